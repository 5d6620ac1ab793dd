"""From the standing regions to the few cuboids that explain them."""

import numpy as np

from hls_ros.geometry.cuboid import Cuboid, yaw_rotation
from hls_ros.structure import boxes
from hls_ros.structure.boxes import View
from hls_ros.structure.grouping import group_regions, heading

_FLAT_ALLOWANCE, _ROUGH_ALLOWANCE = 0.15, 0.3  # of a cell, see `group_regions`
_SMALLEST = 0.002  # share of the grid that a cuboid must explain
_LEAST_CONFIDENCE = 0.7
_LEAST_NEW = 0.3  # share of a structure that larger cuboids must have left unexplained


def _to_cuboid(box: np.ndarray, confidence: float) -> Cuboid:
    low, high = box[1::2], box[2::2]
    center, size, yaw = yaw_rotation(box[0]) @ (low + high) / 2, high - low, box[0]
    if size[1] > size[0]:
        size, yaw = size[[1, 0, 2]], yaw + np.pi / 2
    return Cuboid(center, size, yaw_rotation(yaw), confidence)


def find_cuboids(
    view: View,
    regions: np.ndarray,
    normals: np.ndarray,
    flat: np.ndarray,
    edges: np.ndarray,
    most: int,
) -> list[Cuboid]:
    """Cuboids in the level frame, the largest in view first. `regions` is -1 off structures."""
    standing = regions >= 0
    if not standing.any():
        return []
    with np.errstate(divide="ignore", invalid="ignore"):
        points = (view.rays / view.inverse[..., None]).reshape(-1, 3)
    numbers, sideways, is_flat = regions[standing], normals[standing], flat[standing]
    azimuths = np.square(np.square(sideways[:, 0] + 1j * sideways[:, 1])) * np.where(
        is_flat, 1, 0.1
    )
    bearings = np.bincount(numbers, azimuths.real) + 1j * np.bincount(numbers, azimuths.imag)
    roughness = np.bincount(numbers, np.where(is_flat, _FLAT_ALLOWANCE, _ROUGH_ALLOWANCE))
    owners = regions.copy()
    members = group_regions(view, points, owners, bearings, roughness, edges)

    smallest = max(_SMALLEST * regions.size, 8)
    sizes = np.array([len(cells) for cells in members])
    largest = [k for k in np.argsort(-sizes, kind="stable")[: 2 * most] if sizes[k] >= smallest]
    view = view._replace(boxed=np.isin(owners, largest[:most]))
    owners[standing & (sizes[owners] < smallest)] = boxes.CRUMBS
    unexplained = np.where(standing, 0, -1).astype(np.int32)
    found = []
    for k in largest:
        if (unexplained.ravel()[members[k]] == 0).sum() < max(smallest, _LEAST_NEW * sizes[k]):
            continue
        box = boxes.polish(view, points, members[k], heading(bearings[k]), owners, k)
        explained, through, hidden = boxes.tally(view, box, unexplained, (0, 0), 1, False)
        confidence = explained / (explained + through + hidden + 1)
        if explained - through >= 0.6 * smallest and confidence >= _LEAST_CONFIDENCE:
            boxes.tally(view, box, unexplained, (0, 0), 1, True)
            found.append((explained - through, _to_cuboid(box, confidence)))
    return [cuboid for _, cuboid in sorted(found, key=lambda pair: -pair[0])[:most]]
