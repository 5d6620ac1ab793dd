"""Orientation regions, and the weighted graph of those that touch."""

import numpy as np

from hls_ros.compiled import compiled

_CREASE = 0.8  # cosine between neighbouring normals below which a region ends


@compiled
def neighbours(cell: int, columns: int, count: int) -> tuple[int, int, int, int]:
    """Right, below, left and above in the flattened grid; the cell itself at a border."""
    column = cell % columns
    return (
        cell + (column < columns - 1),
        cell + columns * (cell + columns < count),
        cell - (column > 0),
        cell - columns * (cell >= columns),
    )


@compiled
def cells_of(regions: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """Each region's cells in the flattened grid, and their number."""
    sizes = np.zeros(regions.max() + 1, np.int64)
    for region in regions:
        if region >= 0:
            sizes[region] += 1
    members = [np.empty(size, np.int64) for size in sizes]
    sizes[:] = 0
    for cell, region in enumerate(regions):
        if region >= 0:
            members[region][sizes[region]] = cell
            sizes[region] += 1
    return members, sizes


@compiled
def _gap(cells: np.ndarray, normals: np.ndarray, a: int, b: int) -> float:
    """The step in relative depth between two cells that the slope of neither explains."""
    dx, dy, dw = cells[a, 0] - cells[b, 0], cells[a, 1] - cells[b, 1], cells[a, 2] - cells[b, 2]
    gap = abs(dw)
    for cell in (a, b):
        nx, ny, nz = normals[cell, 0], normals[cell, 1], normals[cell, 2]
        scale = cells[cell, 2] / (nx * cells[cell, 0] + ny * cells[cell, 1] + nz)
        gap = min(gap, abs(dw - scale * (nx * dx + ny * dy)) + 0.2 * abs(dw))
    return gap / max(cells[a, 2], cells[b, 2])


@compiled
def _flood(
    cells: np.ndarray, labels: np.ndarray, normals: np.ndarray, columns: int, step: float
) -> np.ndarray:
    regions = np.full(len(labels), -1, np.int32)
    stack, count = np.empty(len(labels), np.int64), 0
    for seed in range(len(labels)):
        if regions[seed] >= 0 or not cells[seed, 2] > 0:
            continue
        regions[seed], stack[0], size = count, seed, 1
        while size:
            size -= 1
            cell = stack[size]
            for other in neighbours(cell, columns, len(labels)):
                if regions[other] >= 0 or labels[other] != labels[cell] or not cells[other, 2] > 0:
                    continue
                cos = 0.0
                for k in range(3):
                    cos += normals[cell, k] * normals[other, k]
                if cos > _CREASE and _gap(cells, normals, cell, other) < step:
                    regions[other], stack[size], size = count, other, size + 1
        count += 1
    return regions


def find_regions(
    cells: np.ndarray, labels: np.ndarray, normals: np.ndarray, step: float
) -> np.ndarray:
    """Number the connected cells of one label with no step in depth; -1 where there is no depth."""
    flattened = (cells.reshape(-1, 3), labels.ravel(), normals.reshape(-1, 3))
    return _flood(*flattened, labels.shape[1], step).reshape(labels.shape)


@compiled
def _contacts(
    cells: np.ndarray, regions: np.ndarray, normals: np.ndarray, columns: int, step: float
) -> np.ndarray:
    pairs, found = np.empty(2 * len(regions), np.int64), 0
    for cell, own in enumerate(regions):
        for other in neighbours(cell, columns, len(regions))[:2]:
            low, high = min(own, regions[other]), max(own, regions[other])
            if 0 <= low < high and _gap(cells, normals, cell, other) < step:
                pairs[found], found = low * len(regions) + high, found + 1
    return pairs[:found]


def region_graph(
    cells: np.ndarray, regions: np.ndarray, normals: np.ndarray, step: float
) -> np.ndarray:
    """(edges, 2) pairs of regions that touch in space, the one with most touching cells first."""
    flattened = (cells.reshape(-1, 3), regions.ravel(), normals.reshape(-1, 3))
    pairs, weights = np.unique(_contacts(*flattened, regions.shape[1], step), return_counts=True)
    return np.stack(np.divmod(pairs[np.argsort(-weights, kind="stable")], regions.size), axis=1)
