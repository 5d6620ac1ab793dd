"""Orientation regions, and the weighted graph of those that touch."""

import numpy as np

from hls_ros.compiled import compiled

_CREASE = 0.8  # cosine between neighbouring normals below which a region ends


@compiled
def _gap(cells: np.ndarray, normals: np.ndarray, r0: int, c0: int, r1: int, c1: int) -> float:
    """The step in relative depth between two cells that the slope of neither explains."""
    w0, w1 = cells[r0, c0, 2], cells[r1, c1, 2]
    gap = abs(w0 - w1)
    for r, c in ((r0, c0), (r1, c1)):
        nx, ny, nz = normals[r, c, 0], normals[r, c, 1], normals[r, c, 2]
        scale = cells[r, c, 2] / (nx * cells[r, c, 0] + ny * cells[r, c, 1] + nz)
        rise = nx * (cells[r0, c0, 0] - cells[r1, c1, 0]) + ny * (cells[r0, c0, 1] - cells[r1, c1, 1])
        gap = min(gap, abs(w0 - w1 - scale * rise) + 0.2 * abs(w0 - w1))
    return gap / max(w0, w1)


@compiled
def find_regions(
    cells: np.ndarray, labels: np.ndarray, normals: np.ndarray, step: float
) -> tuple[np.ndarray, int]:
    """Number the connected cells of one label with no step in depth; -1 where there is no depth."""
    rows, columns = labels.shape
    regions = np.full((rows, columns), -1, np.int32)
    stack, count = np.empty(rows * columns, np.int64), 0
    for seed in range(rows * columns):
        row, column = divmod(seed, columns)
        if regions[row, column] >= 0 or not cells[row, column, 2] > 0:
            continue
        regions[row, column], stack[0], size = count, seed, 1
        while size:
            size -= 1
            row, column = divmod(stack[size], columns)
            for r, c in ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)):
                if not (0 <= r < rows and 0 <= c < columns) or regions[r, c] >= 0:
                    continue
                if labels[r, c] != labels[row, column] or not cells[r, c, 2] > 0:
                    continue
                cos = 0.0
                for k in range(3):
                    cos += normals[r, c, k] * normals[row, column, k]
                if cos > _CREASE and _gap(cells, normals, row, column, r, c) < step:
                    regions[r, c], stack[size] = count, r * columns + c
                    size += 1
        count += 1
    return regions, count


@compiled
def _contacts(
    cells: np.ndarray, regions: np.ndarray, normals: np.ndarray, count: int, step: float
) -> np.ndarray:
    rows, columns = regions.shape
    pairs, found = np.empty(2 * regions.size, np.int64), 0
    for row in range(rows):
        for column in range(columns):
            own = regions[row, column]
            for r, c in ((row + 1, column), (row, column + 1)):
                if own < 0 or r == rows or c == columns or regions[r, c] < 0 or regions[r, c] == own:
                    continue
                if _gap(cells, normals, row, column, r, c) < step:
                    pairs[found] = min(own, regions[r, c]) * count + max(own, regions[r, c])
                    found += 1
    return pairs[:found]


def region_graph(
    cells: np.ndarray, regions: np.ndarray, normals: np.ndarray, count: int, step: float
) -> np.ndarray:
    """(edges, 2) pairs of regions that touch in space, the one with most touching cells first."""
    pairs, weights = np.unique(_contacts(cells, regions, normals, count, step), return_counts=True)
    return np.stack(np.divmod(pairs[np.argsort(-weights, kind="stable")], max(count, 1)), axis=1)
