"""Fitting one upright box to cells, and scoring it against everything that the camera saw.

All is in the level frame (right, forward, up) with the camera at the origin. A box is the array
(yaw, u low, u high, v low, v high, bottom, top), u and v being the axes turned by yaw.
"""

import math
from typing import NamedTuple

import numpy as np

from hls_ros.compiled import compiled, inlined

CRUMBS = -2  # the owner of cells in structures too small for a box of their own
YAW, BOTTOM, TOP = 0, 5, 6
_FIT_SAMPLES, _GOLDEN = 160, 0.6180339887
_THROUGH_PENALTY = 2.0  # for a cell seen through a box, against 1 for a cell explained
_MISFIT_PENALTY = 0.4  # for a cell explained only just
_STANDING_BONUS = 0.05  # share of its score that a box may lose by reaching down to the ground
_SKY_PENALTY = 0.3  # a box that covers sky misleads less than one that covers a way through
_THINNEST = 0.01  # of a box's distance


class View(NamedTuple):
    """The grid of cells, as the box fit needs it."""

    rays: np.ndarray  # (rows, columns, 3); times depth gives the point
    inverse: np.ndarray  # (rows, columns) 1 / depth; NaN unknown, 0 sky
    projection: np.ndarray  # (3, 3) from a point to (column, row, 1) × depth
    floor: float  # height of the ground
    tolerance: float  # relative depth error up to which a face explains a cell
    boxed: np.ndarray  # (rows, columns) bool: cells whose own box accounts for what they hide


@compiled
def _order_statistics(values: np.ndarray, skip: int) -> tuple[float, float]:
    """The lowest and highest values after passing over `skip` at each end; reorders them."""
    last = len(values) - 1
    for rank in range(skip + 1):
        for i in range(rank + 1, last - rank + 1):
            if values[i] < values[rank]:
                values[i], values[rank] = values[rank], values[i]
            if values[i] > values[last - rank]:
                values[i], values[last - rank] = values[last - rank], values[i]
    return values[skip], values[last - skip]


@compiled
def enclose(points: np.ndarray, members: np.ndarray, yaw: float, trim: float) -> np.ndarray:
    """The box at this yaw around the member points, less the share `trim` on every side."""
    count = min(len(members), _FIT_SAMPLES) if trim else len(members)
    local = np.empty((3, count), np.float32)
    cos, sin = math.cos(yaw), math.sin(yaw)
    for i in range(count):
        # An uneven step, since an even one can fall on the same column of every row.
        at = members[i if count == len(members) else int(i * _GOLDEN % 1 * len(members))]
        x, y = points[at, 0], points[at, 1]
        local[0, i], local[1, i], local[2, i] = cos * x + sin * y, cos * y - sin * x, points[at, 2]
    box = np.empty(7)
    box[YAW] = yaw
    for axis in range(3):
        box[1 + 2 * axis], box[2 + 2 * axis] = _order_statistics(local[axis], int(trim * count))
    thinnest = _THINNEST * math.hypot(box[1] + box[2], box[3] + box[4]) / 2
    for low in (1, 3):  # a lone face gets its thickness behind it
        if box[low + 1] - box[low] < thinnest:
            if box[low] > 0:
                box[low + 1] = box[low] + thinnest
            else:
                box[low] = box[low + 1] - thinnest
    box[BOTTOM] = min(box[BOTTOM], box[TOP] - thinnest)
    return box


@compiled
def bounding_window(
    projection: np.ndarray, shape: tuple[int, int], box: np.ndarray, margin: int
) -> tuple[int, int, int, int]:
    """First and past-the-last row, then column, of what the box may cover in an image."""
    rows, columns = shape
    cos, sin, p = math.cos(box[YAW]), math.sin(box[YAW]), projection
    top = left = np.inf
    bottom = right = -np.inf
    for u in (box[1], box[2]):
        for v in (box[3], box[4]):
            for z in (box[BOTTOM], box[TOP]):
                x, y = cos * u - sin * v, sin * u + cos * v
                depth = p[2, 0] * x + p[2, 1] * y + p[2, 2] * z
                if not depth > 1e-3:
                    return 0, rows, 0, columns
                column = (p[0, 0] * x + p[0, 1] * y + p[0, 2] * z) / depth
                row = (p[1, 0] * x + p[1, 1] * y + p[1, 2] * z) / depth
                top, bottom, left, right = (
                    min(top, row),
                    max(bottom, row),
                    min(left, column),
                    max(right, column),
                )
    return (
        max(int(top) - margin, 0),
        min(int(bottom + 2) + margin, rows),
        max(int(left) - margin, 0),
        min(int(right + 2) + margin, columns),
    )


@compiled
def window(view: View, box: np.ndarray) -> tuple[int, int, int, int]:
    return bounding_window(view.projection, view.inverse.shape, box, 0)


@inlined
def crossing(box: np.ndarray, u: float, v: float, z: float) -> tuple[float, float]:
    """Where a ray along the box's axes enters and leaves it; it misses if that is out of order."""
    per_u, per_v, per_z = 1 / u, 1 / v, 1 / z
    u0, u1, v0, v1 = box[1] * per_u, box[2] * per_u, box[3] * per_v, box[4] * per_v
    z0, z1 = box[BOTTOM] * per_z, box[TOP] * per_z
    return max(min(u0, u1), min(v0, v1), min(z0, z1)), min(max(u0, u1), max(v0, v1), max(z0, z1))


@compiled
def stride_for(view: View, box: np.ndarray, samples: int) -> int:
    top, bottom, left, right = window(view, box)
    return 1 + int(math.sqrt(max(bottom - top, 0) * max(right - left, 0) / samples))


@compiled
def tally(
    view: View, box: np.ndarray, owners: np.ndarray, own: tuple[int, int], stride: int, claim: bool
) -> tuple[float, float, float]:
    """Cells explained, seen through and hiding the box, counted on every `stride`-th.

    Only cells whose owner is in `own` count as explained; `claim` then disowns them.
    """
    top, bottom, left, right = window(view, box)
    cos, sin, rays = math.cos(box[YAW]), math.sin(box[YAW]), view.rays
    explained = through = hidden = 0.0
    for row in range(top + -top % stride, bottom, stride):
        for column in range(left + -left % stride, right, stride):
            w = view.inverse[row, column]
            if np.isnan(w):
                continue
            x, y = rays[row, column, 0], rays[row, column, 1]
            enter, leave = crossing(box, cos * x + sin * y, cos * y - sin * x, rays[row, column, 2])
            if enter > leave or leave < 0:
                continue
            error = (max(enter, 0) * w - 1) / view.tolerance
            if error < -1:
                through += 1 if w > 0 else _SKY_PENALTY
            elif error > 1:
                hidden += not view.boxed[row, column]
            elif owners[row, column] == own[0] or owners[row, column] == own[1]:
                explained += 1 - _MISFIT_PENALTY * abs(error)
                if claim:
                    owners[row, column] = -1
    return explained * stride**2, through * stride**2, hidden * stride**2


@compiled
def score(
    view: View, box: np.ndarray, owners: np.ndarray, own: tuple[int, int], stride: int
) -> float:
    explained, through, hidden = tally(view, box, owners, own, stride, False)
    return explained - _THROUGH_PENALTY * through - hidden


@compiled
def polish(
    view: View, points: np.ndarray, members: np.ndarray, yaw: float, owners: np.ndarray, owner: int
) -> np.ndarray:
    """The best scoring box for a structure: a search over yaw, then over one face at a time."""
    own, box = (owner, CRUMBS), enclose(points, members, yaw, 0.02)
    stride = stride_for(view, box, 500)
    best = score(view, box, owners, own, stride)
    for turn in (0.5, 0.25, 0.1, 0.04, 0.015):
        for sign in (-1, 1):
            trial = enclose(points, members, box[YAW] + sign * turn, 0.02)
            value = score(view, trial, owners, own, stride)
            if value > best + 0.06 * turn * len(members):  # the normals' yaw stands unless beaten
                box, best = trial, value
                break
    whole = enclose(points, members, box[YAW], 0.0)
    for face in range(1, 7):  # trimming was for outliers; take back what was true
        trial = box.copy()
        trial[face] = whole[face]
        value = score(view, trial, owners, own, stride)
        if value >= best:
            box, best = trial, value
    distance = math.hypot(box[1] + box[2], box[3] + box[4]) / 2
    for share in (0.15, 0.05, 0.015):
        for face in range(1, 7):
            low = face - (face - 1) % 2
            extent = box[low + 1] - box[low]
            step = share * min(extent, 0.5 * distance) * (1 if face == low else -1)
            for move in (step, -step):
                before = best
                for _ in range(3):
                    trial = box.copy()
                    trial[face] += move
                    value = score(view, trial, owners, own, stride)
                    if not value > best + 0.02 * share * len(members):
                        break
                    box, best = trial, value
                if best > before:
                    break
    trial = box.copy()
    trial[BOTTOM] = min(view.floor, box[BOTTOM])
    if score(view, trial, owners, own, stride) > best - _STANDING_BONUS * len(members):
        box = trial
    return box
