"""The grid that every later stage works on, whatever the size and density of the depth image.

A cell holds (x/z, y/z, 1/z). A plane is linear in these, so means of them stay on the plane.
1/z is NaN for an unknown cell and 0 for the sky.
"""

import math

import numpy as np

from hls_ros.compiled import compiled
from hls_ros.geometry.camera import Camera

CELLS = 19_200
_SAME_SURFACE = 0.06  # relative depth within which a cell's pixels are averaged
_BORROW_REACH = 2
_SAMPLES = 3  # along a large cell of dense depth, at the least


def cell_size(camera: Camera) -> int:
    return max(round(math.sqrt(camera.width * camera.height / CELLS)), 1)


def cell_camera(camera: Camera) -> Camera:
    """The camera whose pixels are the cells."""
    size = cell_size(camera)
    columns, rows = -(-camera.width // size), -(-camera.height // size)
    return camera.cropped(0, 0, columns * size, rows * size).resized(columns, rows)


@compiled
def _average(depth: np.ndarray, xs: np.ndarray, ys: np.ndarray, size: int) -> np.ndarray:
    height, width = depth.shape
    cells = np.empty((-(-height // size), -(-width // size), 3), np.float32)
    for row in range(cells.shape[0]):
        top, bottom = row * size, min(row * size + size, height)
        for column in range(cells.shape[1]):
            left, right = column * size, min(column * size + size, width)
            my, mx = (top + bottom) // 2, (left + right) // 2
            anchor = depth[my, mx]
            is_dense = anchor > 0 and depth[top, left] > 0 and depth[bottom - 1, right - 1] > 0
            step = max(size // _SAMPLES, 1) if is_dense else 1
            if not anchor > 0:  # sparse depth: the nearest return hides those behind it
                for y in range(top, bottom):
                    for x in range(left, right):
                        if depth[y, x] > 0 and not depth[y, x] >= anchor > 0:
                            anchor = depth[y, x]
            sum_x = sum_y = sum_w = count = 0.0
            if 0 < anchor < np.inf:
                for y in range(top + (my - top) % step, bottom, step):
                    for x in range(left + (mx - left) % step, right, step):
                        if abs(depth[y, x] - anchor) < _SAME_SURFACE * anchor:
                            sum_x, sum_y, sum_w = (
                                sum_x + xs[x],
                                sum_y + ys[y],
                                sum_w + 1 / depth[y, x],
                            )
                            count += 1
            else:
                sum_x, sum_y, sum_w, count = xs[mx], ys[my], 0 if anchor > 0 else np.nan, 1
            cells[row, column, 0], cells[row, column, 1] = sum_x / count, sum_y / count
            cells[row, column, 2] = sum_w / count
    return cells


@compiled
def _bridge_gaps(cells: np.ndarray) -> np.ndarray:
    """An empty cell between two lidar lines repeats the nearer line's point."""
    bridged, rows = cells.copy(), cells.shape[0]
    for row in range(rows):
        for column in range(cells.shape[1]):
            if not np.isnan(cells[row, column, 2]):
                continue
            above, below = row, row
            while above > max(row - _BORROW_REACH, 0) and np.isnan(cells[above, column, 2]):
                above -= 1
            while below < min(row + _BORROW_REACH, rows - 1) and np.isnan(cells[below, column, 2]):
                below += 1
            if cells[above, column, 2] > 0 and cells[below, column, 2] > 0:
                source = above if row - above <= below - row else below
                for k in range(3):
                    bridged[row, column, k] = cells[source, column, k]
    return bridged


def make_cells(depth: np.ndarray, camera: Camera) -> np.ndarray:
    """(rows, columns, 3) float32."""
    return _bridge_gaps(_average(depth, *camera.ray_axes(), cell_size(camera)))


def cell_points(cells: np.ndarray) -> np.ndarray:
    """(..., 3) points in the optical frame; NaN for unknown cells and the sky."""
    depth = 1 / np.where(cells[..., 2] > 0, cells[..., 2], np.nan)
    return np.stack([cells[..., 0] * depth, cells[..., 1] * depth, depth], axis=-1)


@compiled
def misfit(x: float, y: float, w: float, a: float, b: float, c: float) -> float:
    """How far a cell lies from the plane 1/z = a·x/z + b·y/z + c, relative to its depth."""
    return abs(a * x + b * y + c - w) / w
