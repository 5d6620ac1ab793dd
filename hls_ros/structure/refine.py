"""Region-wise refinement: a robust plane per region, which replaces the cells that lie near it."""

from dataclasses import dataclass

import numpy as np

from hls_ros.compiled import compiled
from hls_ros.structure.cells import misfit

_SMALLEST = 12  # cells
_AGREEING = 0.75  # share of a region that must lie on its plane


@dataclass(frozen=True, eq=False)
class Surfaces:
    """The refined grid."""

    cells: np.ndarray
    normals: np.ndarray
    on_plane: np.ndarray  # bool: the cell was replaced by its region's plane


@compiled
def _solve(sums: np.ndarray, plane: np.ndarray) -> None:
    """The least-squares plane from weighted sums of 1, x, y, w, xx, xy, yy, xw and yw."""
    x, y, w = sums[1] / sums[0], sums[2] / sums[0], sums[3] / sums[0]
    xx, xy, yy = sums[4] / sums[0] - x * x, sums[5] / sums[0] - x * y, sums[6] / sums[0] - y * y
    xw, yw = sums[7] / sums[0] - x * w, sums[8] / sums[0] - y * w
    determinant = xx * yy - xy * xy
    if not determinant > 1e-5 * (xx + yy) ** 2:  # the cells lie along a line
        determinant = np.nan
    plane[0], plane[1] = (xw * yy - yw * xy) / determinant, (yw * xx - xw * xy) / determinant
    plane[2] = w - plane[0] * x - plane[1] * y


@compiled
def _fit_planes(
    cells: np.ndarray, regions: np.ndarray, count: int, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each region's plane by reweighted least squares, and each cell's misfit to it."""
    planes = np.empty((count, 3))
    errors = np.zeros(regions.shape, np.float32)
    for _ in range(3):
        sums = np.zeros((count, 9))
        for row, column in np.ndindex(regions.shape):
            if regions[row, column] >= 0:
                x, y, w = cells[row, column, 0], cells[row, column, 1], cells[row, column, 2]
                weight = 1 / (w * w * (1 + (2 * errors[row, column] / tolerance) ** 2))
                terms = (np.float32(1), x, y, w, x * x, x * y, y * y, x * w, y * w)
                for index in range(9):
                    sums[regions[row, column], index] += weight * terms[index]
        for region in range(count):
            _solve(sums[region], planes[region])
        for row, column in np.ndindex(regions.shape):
            k = regions[row, column]
            if k >= 0:
                errors[row, column] = misfit(cells, row, column, planes[k, 0], planes[k, 1], planes[k, 2])
    return planes, errors


@compiled
def _replace(
    cells: np.ndarray, normals: np.ndarray, regions: np.ndarray, count: int, tolerance: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    planes, errors = _fit_planes(cells, regions, count, tolerance)
    sizes, agreeing = np.zeros(count), np.zeros(count)
    for row, column in np.ndindex(regions.shape):
        k = regions[row, column]
        if k >= 0:
            sizes[k] += 1
            agreeing[k] += errors[row, column] < tolerance
    cells, normals, on_plane = cells.copy(), normals.copy(), np.zeros(regions.shape, np.bool_)
    for row, column in np.ndindex(regions.shape):
        k = regions[row, column]
        if k < 0 or sizes[k] < _SMALLEST or agreeing[k] < _AGREEING * sizes[k]:
            continue
        if errors[row, column] < tolerance:
            a, b, c = planes[k, 0], planes[k, 1], planes[k, 2]
            cells[row, column, 2] = a * cells[row, column, 0] + b * cells[row, column, 1] + c
            on_plane[row, column] = True
            for axis in range(3):
                normals[row, column, axis] = -planes[k, axis] / np.sqrt(a * a + b * b + c * c)
    return cells, normals, on_plane


def refine(
    cells: np.ndarray, normals: np.ndarray, regions: np.ndarray, count: int, tolerance: float
) -> Surfaces:
    return Surfaces(*_replace(cells, normals, regions, count, tolerance))
