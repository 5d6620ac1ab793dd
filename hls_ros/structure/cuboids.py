"""From the standing regions to the few cuboids that explain them."""

from dataclasses import dataclass

import numpy as np

from hls_ros.geometry.cuboid import Cuboid, yaw_rotation
from hls_ros.structure import boxes
from hls_ros.structure.boxes import View
from hls_ros.structure.grouping import group_regions, heading
from hls_ros.structure.sharpening import Pixels, Sharp, sharpen

_FLAT_ALLOWANCE, _ROUGH_ALLOWANCE = 0.15, 0.3  # of a cell, see `group_regions`
_SMALLEST = 0.002  # share of the grid that a cuboid must explain, unless its pixels are a true box
_LEAST_CONFIDENCE = 0.7
_LEAST_NEW = 0.3  # share of a structure that larger cuboids must have left unexplained
LARGEST_FEW = 3  # structures that are fitted to pixels, and that get their hidden sides
_SIZES_BEHIND = 3  # how far a face too slanted for the cells may reach, in sizes of its box


@dataclass(frozen=True, eq=False)
class Structures:
    """Regions that one box explains, on the grid of `view`."""

    view: View
    points: np.ndarray  # (cells, 3)
    owners: np.ndarray  # each cell's structure; -1 for none
    cells: np.ndarray  # of one structure after the other
    sizes: np.ndarray  # how many each has
    bearings: np.ndarray

    def members(self, number: int) -> np.ndarray:
        return self.cells[self.sizes[:number].sum() :][: self.sizes[number]]


@dataclass(frozen=True, eq=False)
class Fit:
    box: np.ndarray
    cells: np.ndarray  # (rows, columns) bool: those that it explains
    confidence: float
    importance: float
    sharp: Sharp | None


@dataclass(frozen=True, eq=False)
class SeenBoxes:
    """Boxes around what was seen, in the level frame; the largest in view first."""

    fits: list[Fit]
    view: View
    standing: np.ndarray  # (rows, columns) bool: the cells of all structures


def find_structures(
    view: View, regions: np.ndarray, normals: np.ndarray, flat: np.ndarray, edges: np.ndarray
) -> Structures:
    """`regions` is -1 off structures."""
    standing = regions >= 0
    with np.errstate(divide="ignore", invalid="ignore"):
        points = (view.rays / view.inverse[..., None]).reshape(-1, 3)
    if not standing.any():
        return Structures(view, points, regions, np.zeros(0, int), np.zeros(1, int), np.zeros(1))
    numbers, sideways, is_flat = regions[standing], normals[standing], flat[standing]
    azimuths = np.square(np.square(sideways[:, 0] + 1j * sideways[:, 1]))
    azimuths = azimuths * np.where(is_flat, 1, 0.1)
    bearings = np.bincount(numbers, azimuths.real) + 1j * np.bincount(numbers, azimuths.imag)
    roughness = np.bincount(numbers, np.where(is_flat, _FLAT_ALLOWANCE, _ROUGH_ALLOWANCE))
    owners = regions.copy()
    cells, sizes = group_regions(view, points, owners, bearings, roughness, edges)
    return Structures(view, points, owners, cells, sizes, bearings)


def fit_boxes(structures: Structures, pixels: Pixels | None, most: int) -> SeenBoxes:
    sizes, owners = structures.sizes, structures.owners.copy()
    standing, smallest = owners >= 0, max(_SMALLEST * owners.size, 8)
    ranked = np.argsort(-sizes, kind="stable")[: 2 * most]
    view = structures.view._replace(boxed=np.isin(owners, ranked[sizes[ranked] >= smallest][:most]))
    owners[standing & (sizes[owners] < smallest)] = boxes.CRUMBS
    unexplained = np.where(standing, 0, -1).astype(np.int32)
    fits: list[Fit] = []
    tries = LARGEST_FEW if pixels else 0
    for k in ranked:
        members = structures.members(k)
        new = int(np.count_nonzero(unexplained.ravel()[members] == 0))
        if new < max(1 if tries else smallest, _LEAST_NEW * sizes[k]):
            continue
        yaw = heading(structures.bearings[k])
        box, sharp = boxes.polish(view, structures.points, members, yaw, owners, k), None
        if pixels and tries:
            sharp, tries = _sharpened(view, pixels, box, unexplained, new < smallest), tries - 1
            box = sharp.box if sharp else box
        explained, through, hidden = boxes.tally(view, box, unexplained, (0, 0), 1, False)
        confidence = explained / (explained + through + hidden + (1 if not sharp else 1e-9))
        is_large = new >= smallest and explained - through >= 0.6 * smallest
        if (sharp or is_large) and confidence >= _LEAST_CONFIDENCE:
            before = unexplained.copy()
            boxes.tally(view, box, unexplained, (0, 0), 1, True)
            fits.append(Fit(box, before != unexplained, confidence, explained - through, sharp))
    return SeenBoxes(sorted(fits, key=lambda fit: -fit.importance)[:most], view, standing)


def _sharpened(
    view: View, pixels: Pixels, box: np.ndarray, unexplained: np.ndarray, is_small: bool
) -> Sharp | None:
    """A small structure counts only if it stands alone on the ground."""
    cell = np.hypot(box[1] + box[2], box[3] + box[4]) / 2 / np.linalg.norm(view.projection[0, :2])
    far = _SIZES_BEHIND * ((box[2::2] - box[1::2]).max() + 2 * cell)
    least = 0.95 * boxes.score(view, box, unexplained, (0, 0), 2) - 8
    for reach in (far,) if is_small else (far, 2 * cell):
        sharp = sharpen(pixels, box, reach)
        if not sharp or (is_small and sharp.box[boxes.BOTTOM] != pixels.floor):
            continue
        if boxes.score(view, sharp.box, unexplained, (0, 0), 2) >= least:
            return sharp
    return None


def to_cuboid(box: np.ndarray, confidence: float) -> Cuboid:
    low, high = box[1::2], box[2::2]
    center, size, yaw = yaw_rotation(box[0]) @ (low + high) / 2, high - low, box[0]
    if size[1] > size[0]:
        size, yaw = size[[1, 0, 2]], yaw + np.pi / 2
    return Cuboid(center, size, yaw_rotation(yaw), confidence)
