"""The hidden sides: a shape's network proposes the whole box, and what was seen corrects it.

A box grows only into space that the camera cannot see, and never moves a face that it saw.
"""

import math
from dataclasses import replace

import numpy as np

from hls_ros.compiled import compiled
from hls_ros.geometry.cuboid import SHAPES, Cuboid, yaw_rotation
from hls_ros.structure.boxes import BOTTOM, TOP, YAW, crossing
from hls_ros.structure.cuboids import LARGEST_FEW, Fit, SeenBoxes, to_cuboid
from hls_ros.structure.portrait import Cutout
from hls_ros.structure.vertices import VertexNetworks

_LONGEST = 2.8  # the greatest ratio of two edges among the shapes, with their spread
_WORST_SHAPE = 0.1  # squared log error of the proportions, beyond which a structure is no shape
_SMALL_FIRST = 0.004  # weight of the log volume, which decides between shapes that fit alike
_TRUST = 0.25  # share of an edge over which the network knows better than the room that is left
_SKIN = 1e-4  # of the distance; rays that touch a box within it have hit it
_CLEARANCE = 0.002  # of the distance; rays this low end on the ground

_NAMES = [name for name in SHAPES for _ in range(2)]
_PROPORTIONS = np.log([(a, b, z) for x, y, z in SHAPES.values() for a, b in ((x, y), (y, x))])
_SCALES = np.linspace(-1.2, 0.6, 37)[:, None, None]


@compiled
def _room(rays: np.ndarray, inverse: np.ndarray, box: np.ndarray, face: int, most: float) -> float:
    """How far a face can move outwards before the box covers a further ray's end."""
    sign = 1 if face % 2 == 0 else -1
    if face == BOTTOM or sign * box[face] < 0:  # it is turned to the camera
        return 0.0
    distance = math.hypot(box[1] + box[2], box[3] + box[4]) / 2
    seen, added = box.copy(), box.copy()
    seen[1::2] -= _SKIN * distance
    seen[2::2] += _SKIN * distance
    added[face - sign], added[face] = box[face], box[face] + sign * most
    added[BOTTOM] += _CLEARANCE * distance * (face != TOP)
    cos, sin = math.cos(box[YAW]), math.sin(box[YAW])
    for i in range(len(rays)):
        if np.isnan(inverse[i]):
            continue
        x, y = rays[i, 0], rays[i, 1]
        u, v, z = cos * x + sin * y, cos * y - sin * x, float(rays[i, 2])
        enter, leave = crossing(added, u, v, z)
        if enter > leave or leave < 0 or enter * inverse[i] >= 1:
            continue
        first, last = crossing(seen, u, v, z)
        if first > last or last < 0:
            along = sign * (u if face < 3 else v if face < 5 else z)
            depth = max(enter, 0) if along > 0 else min(leave, 1 / inverse[i])
            most = min(most, along * depth - sign * box[face])
    return max(most, 0.0)


def likeliest_shape(least: np.ndarray, most: np.ndarray) -> str | None:
    """The shape whose edges fit best between these lengths; the smaller one of two that do."""
    low, high = np.log(least), np.log(most)
    edges = low.max() + _SCALES + _PROPORTIONS
    misfits = np.square(edges - edges.clip(low, high)).sum(axis=2)
    best = np.unravel_index((misfits + _SMALL_FIRST * edges.sum(axis=2)).argmin(), misfits.shape)
    return _NAMES[best[1]] if misfits[best] < _WORST_SHAPE else None


def _complete(
    box: np.ndarray,
    cutout: Cutout,
    sight: tuple[np.ndarray, np.ndarray],
    networks: VertexNetworks,
    exact: bool,
) -> np.ndarray:
    """`sight` holds rays and their 1 / depth. An `exact` box lies wholly inside the true one."""
    size = box[2::2] - box[1::2]
    reach = _LONGEST * size.max()
    rooms = np.array([_room(*sight, box, face, reach) for face in range(1, 7)]).reshape(3, 2)
    shape = likeliest_shape(size, size + rooms.sum(axis=1))
    if shape is None or (vertices := networks.propose(shape, cutout)) is None:
        return box
    ordered = np.sort(vertices @ yaw_rotation(box[YAW]), axis=0)
    proposed = ordered[4:].mean(axis=0) - ordered[:4].mean(axis=0)
    whole, has_grown = box.copy(), False
    for axis in np.argsort(rooms.sum(axis=1)):
        faces, room = [1 + 2 * axis, 2 + 2 * axis], rooms[axis]
        if has_grown:  # two faces that move also fill the corner between them
            room = np.array([_room(*sight, whole, *each) for each in zip(faces, room, strict=True)])
        if not (free := room.sum()):
            continue
        trust = free**2 / (free**2 + (_TRUST * proposed[axis]) ** 2)
        wanted = np.clip(proposed[axis] - size[axis], 0, free if exact else free / 2)
        growth = trust * wanted + (1 - trust) * exact * free / 2
        whole[faces] += growth * room / free * (-1, 1)
        has_grown |= growth > 0.05 * proposed[axis]
    return whole


def whole_cuboids(seen: SeenBoxes, networks: VertexNetworks | None) -> list[Cuboid]:
    """In the level frame. The largest few get their hidden sides, if there are `networks`."""
    view, cuboids = seen.view, [to_cuboid(fit.box, fit.confidence) for fit in seen.fits]
    if not (networks and cuboids):
        return cuboids
    # A box may grow behind another, which accounts for what it hides, but behind nothing else.
    boxed = np.logical_or.reduce([np.isnan(view.inverse), *(fit.cells for fit in seen.fits)])
    rays, ends = view.rays.reshape(-1, 3), np.where(boxed, view.inverse, np.float32(0))
    for rank, fit in enumerate(seen.fits[:LARGEST_FEW]):
        sight = rays, np.where(fit.cells, np.float32(np.nan), ends).ravel()
        if sharp := fit.sharp:
            sight = np.concatenate([rays, sharp.rays]), np.concatenate([sight[1], sharp.beyond])
        cutout = sharp.cutout if sharp else _cut_out(fit, seen)
        whole = _complete(fit.box, cutout, sight, networks, exact=bool(sharp))
        cuboids[rank] = replace(to_cuboid(whole, fit.confidence), observed=cuboids[rank])
    return cuboids


def _cut_out(fit: Fit, seen: SeenBoxes) -> Cutout:
    view = seen.view
    in_front = seen.standing & (view.inverse > view.inverse[fit.cells].mean())
    around = np.where(in_front | np.isnan(view.inverse), np.float32(np.nan), np.float32(0))
    return Cutout(np.where(fit.cells, view.inverse, around), view.projection, view.floor)
