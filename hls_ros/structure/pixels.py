"""From the grid of cells back to an image."""

import numpy as np

from hls_ros.compiled import compiled

_EDGE = 1.12  # ratio of neighbouring depths from which interpolating would leave points in the air
_NEAREST, _FARTHEST = 1e-3, 1e4  # metres; outside them a value is no measurement


@compiled
def plausible(depth: np.ndarray) -> np.ndarray:
    """A float32 copy in which what is too near is unknown and what is too far is beyond range."""
    copy = np.empty(depth.shape, np.float32)
    source, target = depth.ravel(), copy.ravel()
    for i in range(len(source)):
        value = source[i] if source[i] <= _FARTHEST else np.float32(np.inf)
        target[i] = value if source[i] >= _NEAREST else np.float32(np.nan)
    return copy


@compiled
def enlarge_depth(inverse: np.ndarray, width: int, height: int) -> np.ndarray:
    """Depth from a smaller image of inverse depth: bilinear on surfaces, nearest across edges."""
    rows, columns = inverse.shape
    depth = np.empty((height, width), np.float32)
    at = np.clip((np.arange(width) + 0.5) * columns / width - 0.5, 0, columns - 1)
    lefts, shares = at.astype(np.int64), (at % 1).astype(np.float32)
    line = np.empty(columns + 1, np.float32)
    for y in range(height):
        position = min(max((y + 0.5) * rows / height - 0.5, 0), rows - 1)
        top = int(position)
        for column in range(columns):
            below = inverse[min(top + 1, rows - 1), column]
            line[column] = _blend(inverse[top, column], below, np.float32(position - top), _EDGE**2)
        line[columns] = line[columns - 1]
        for x in range(width):
            depth[y, x] = np.float32(1) / _blend(
                line[lefts[x]], line[lefts[x] + 1], shares[x], _EDGE
            )
    return depth


@compiled
def _blend(a: float, b: float, share: float, edge: float) -> float:
    if a < edge * b and b < edge * a:
        return a + (b - a) * share
    return a if share < 0.5 else b


@compiled
def assign_pixels(
    depth: np.ndarray,
    ray_axes: tuple[np.ndarray, np.ndarray],
    size: int,
    surfaces: tuple[np.ndarray, np.ndarray, np.ndarray],
    labels: np.ndarray,
    tolerance: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Refined depth and labels for measured pixels, from the nearby cell whose plane fits best."""
    (xs, ys), (cells, normals, on_plane) = ray_axes, surfaces
    rows, columns = labels.shape
    planes = np.empty((rows, columns, 3), np.float32)
    for r, c in np.ndindex(rows, columns):
        along_ray = normals[r, c, 0] * cells[r, c, 0] + normals[r, c, 1] * cells[r, c, 1]
        for k in range(3):
            planes[r, c, k] = normals[r, c, k] * cells[r, c, 2] / (along_ray + normals[r, c, 2])
    refined, pixel_labels = depth.copy(), np.zeros(depth.shape, np.uint8)
    for y in range(depth.shape[0]):
        row = y // size
        other_row = min(max(row + (1 if 2 * (y % size) >= size else -1), 0), rows - 1)
        for x in range(depth.shape[1]):
            if not 0 < depth[y, x] < np.inf:
                continue
            column = x // size
            other = min(max(column + (1 if 2 * (x % size) >= size else -1), 0), columns - 1)
            least = np.inf
            for r, c in ((row, column), (row, other), (other_row, column), (other_row, other)):
                w = planes[r, c, 0] * xs[x] + planes[r, c, 1] * ys[y] + planes[r, c, 2]
                error = abs(w * depth[y, x] - 1)
                if error < least:
                    least, pixel_labels[y, x] = error, labels[r, c]
                    if error < tolerance:
                        refined[y, x] = 1 / w if on_plane[r, c] else depth[y, x]
                        break
    return refined, pixel_labels
