"""Region-wise refinement: each flat region's plane replaces the cells that lie on it.

The largest region goes first, and its plane spreads over its border, so that noise or a facing
between two labels does not cut a wall into pieces.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from hls_ros.compiled import compiled
from hls_ros.structure.cells import misfit
from hls_ros.structure.regions import cells_of, neighbours

_SMALLEST = 10  # cells
_AGREEING = 0.6  # share of a region that must lie on its plane
_ALIGNED = 0.9  # cosine between a plane and the normal of a cell that it may spread to


@dataclass(frozen=True, eq=False)
class Surfaces:
    """The refined grid."""

    cells: np.ndarray
    normals: np.ndarray
    regions: np.ndarray  # -1 where there is no depth
    on_plane: np.ndarray  # bool: the cell was replaced by its region's plane


@compiled
def _fit(cells: np.ndarray, members: np.ndarray, plane: np.ndarray, tolerance: float) -> None:
    """Update (a, b, c) by least squares in which cells far from the old plane count little."""
    n = sx = sy = sw = xx = xy = yy = xw = yw = 0.0
    for cell in members:
        x, y, w = float(cells[cell, 0]), float(cells[cell, 1]), float(cells[cell, 2])
        error = 2 * misfit(x, y, w, plane[0], plane[1], plane[2]) / tolerance
        weight = 1 / (w * w * (1 + error * error))
        n, sx, sy, sw = n + weight, sx + weight * x, sy + weight * y, sw + weight * w
        xx, xy, yy = xx + weight * x * x, xy + weight * x * y, yy + weight * y * y
        xw, yw = xw + weight * x * w, yw + weight * y * w
    xx, xy, yy = xx - sx * sx / n, xy - sx * sy / n, yy - sy * sy / n
    xw, yw = xw - sx * sw / n, yw - sy * sw / n
    determinant = xx * yy - xy * xy
    if not determinant > 1e-5 * (xx + yy) ** 2:  # the cells lie along a line
        determinant = np.nan
    plane[0], plane[1] = (xw * yy - yw * xy) / determinant, (yw * xx - xw * xy) / determinant
    plane[2] = (sw - plane[0] * sx - plane[1] * sy) / n


@compiled
def _lies_on(cells: np.ndarray, cell: int, plane: np.ndarray, tolerance: float) -> bool:
    x, y, w = cells[cell, 0], cells[cell, 1], cells[cell, 2]
    return w > 0 and misfit(x, y, w, plane[0], plane[1], plane[2]) < tolerance


@compiled
def _replace(
    cells: np.ndarray, normals: np.ndarray, regions: np.ndarray, columns: int, tolerance: float
) -> np.ndarray:
    """Refine the flattened grid in place; return which cells lie on a plane."""
    members, sizes = cells_of(regions)
    on_plane, grown = np.zeros(len(regions), np.bool_), np.empty(len(regions), np.int64)
    for region in np.argsort(-sizes):
        if sizes[region] < _SMALLEST:
            break
        seeds, plane = members[region][~on_plane[members[region]]], np.zeros(3)
        if len(seeds) < _SMALLEST:
            continue
        for _ in range(3):
            _fit(cells, seeds, plane, tolerance)
        size = 0
        for cell in seeds:
            if _lies_on(cells, cell, plane, tolerance):
                grown[size], size = cell, size + 1
        if size < _AGREEING * len(seeds):
            continue
        on_plane[grown[:size]] = True
        done, fitted, normal = 0, size, -plane / np.sqrt((plane**2).sum())
        while done < size:
            for cell in neighbours(grown[done], columns, len(regions)):
                if on_plane[cell] or not _lies_on(cells, cell, plane, tolerance):
                    continue
                cos = normals[cell, 0] * normal[0] + normals[cell, 1] * normal[1]
                if cos + normals[cell, 2] * normal[2] > _ALIGNED:
                    on_plane[cell], grown[size], size = True, cell, size + 1
            done += 1
            if size > 1.5 * fitted or (done == size and size > fitted):
                _fit(cells, grown[:size], plane, tolerance)
                fitted, normal = size, -plane / np.sqrt((plane**2).sum())
        for cell in grown[:size]:
            if _lies_on(cells, cell, plane, 2 * tolerance):
                regions[cell] = region
                cells[cell, 2] = plane[0] * cells[cell, 0] + plane[1] * cells[cell, 1] + plane[2]
                normals[cell, 0], normals[cell, 1], normals[cell, 2] = (
                    normal[0],
                    normal[1],
                    normal[2],
                )
    return on_plane


def close_sky_holes(cells: np.ndarray) -> None:
    """Specks of predicted sky in foliage and façades are no way through: fill them, in place."""
    inverse = cells[..., 2]
    closed = cv2.morphologyEx(np.nan_to_num(inverse), cv2.MORPH_CLOSE, np.ones((3, 3)))
    np.copyto(inverse, closed, where=inverse == 0)


def refine(
    cells: np.ndarray, normals: np.ndarray, regions: np.ndarray, tolerance: float
) -> Surfaces:
    cells, normals, regions = cells.copy(), normals.copy(), regions.copy()
    flattened = (cells.reshape(-1, 3), normals.reshape(-1, 3), regions.ravel())
    on_plane = _replace(*flattened, regions.shape[1], tolerance)
    return Surfaces(cells, normals, regions, on_plane.reshape(regions.shape))
