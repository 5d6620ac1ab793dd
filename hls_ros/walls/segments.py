"""Walls as straight segments with a thickness and a type."""

import numpy as np

from hls_ros.compiled import compiled
from hls_ros.walls.masks import at_least
from hls_ros.walls.strips import Strips, leading, runs, trace_edges


def wall_segments(
    labels: np.ndarray, thinnest: float, thickest: float
) -> tuple[Strips, np.ndarray]:
    """Rectangles that together cover the labelled pixels, and the type of each."""
    mask = at_least(labels, 1)
    candidates = _rectangles_on_edges(mask, thinnest, thickest)
    candidates = candidates[np.argsort(-candidates.length * candidates.thickness, kind="stable")]
    first, last = _claim(
        mask, candidates.start, candidates.along, candidates.length, candidates.thickness, thinnest
    )
    segments = candidates.moved(first).sized(last - first)[last > first]
    middle = segments.moved(across=segments.thickness / 2).sized(thickness=0)
    samples = middle.sample(labels, 1, 15, nearest=True)[:, 0]
    votes = samples[:, :, None] == np.arange(1, int(labels.max(initial=1)) + 1)
    return segments, votes.sum(axis=1).argmax(axis=1) + 1


def _rectangles_on_edges(mask: np.ndarray, thinnest: float, thickest: float) -> Strips:
    """On each straight edge, for each depth of wall behind it, the longest rectangles that deep."""
    edges, _ = trace_edges(mask, tolerance=max(1.0, 0.15 * thinnest), shortest=2)
    edges = _squared(edges)
    step, rows = max(thinnest / 2, 1), int(6 * thickest) + 8
    pieces, owner = edges.pieces(step, step)
    inside = pieces.sized(thickness=rows / 2).sample(mask, rows, 1)[:, :, 0] > 127
    skipped = leading(~inside[:, :3])  # an edge is a chord, so it may run just outside
    depths = leading(inside | (np.arange(rows) < skipped[:, None])) / 2 * (skipped < 3)
    found = []
    for edge, depth in enumerate(np.split(depths, np.flatnonzero(np.diff(owner)) + 1)):
        left = np.sort(depth[depth > 0])
        while len(left):
            alike = left <= 1.15 * left[0] + 1
            usual = left[alike.sum() // 2]
            for start, stop in runs(depth >= left[0]) * edges.length[edge] / len(depth):
                if stop - start >= 0.8 * usual:
                    found.append((edge, start, stop - start, usual))
            left = left[~alike]
    index, offset, length, thickness = np.reshape(found, (-1, 4)).T
    return edges[index.astype(int)].moved(offset).sized(length, thickness)


def _squared(edges: Strips) -> Strips:
    """Edges too short to show their direction well take the building's, if that fits them."""
    heading = edges.along @ (1, 1j)
    main = np.exp(0.25j * np.angle(heading**4 @ edges.length**2))
    error = np.angle((heading / main) ** 4) / 4
    turned = heading * np.exp(-1j * error * (np.abs(error) < np.minimum(4 / edges.length, 0.3)))
    along = np.stack([turned.real, turned.imag], axis=1)
    start = edges.point(0.5, 0) - along * edges.length[:, None] / 2
    return Strips(start, along, edges.length, edges.thickness)


@compiled
def _claim(
    unclaimed: np.ndarray,
    start: np.ndarray,
    along: np.ndarray,
    length: np.ndarray,
    thickness: np.ndarray,
    thinnest: float,
) -> tuple[np.ndarray, np.ndarray]:
    """In turn, each rectangle that adds enough takes its pixels. Returns the range that it adds."""
    first, last = np.zeros(len(length)), np.zeros(len(length))
    for k in range(len(length)):
        (dx, dy), added, low, high = along[k], 0.0, length[k], 0.0
        for taking in (False, True):
            for u in np.arange(0.25, length[k], 0.5):
                across = 0
                for v in np.arange(0.25, thickness[k], 0.5):
                    x, y = (
                        round(start[k, 0] + u * dx + v * dy),
                        round(start[k, 1] + u * dy - v * dx),
                    )
                    if 0 <= y < unclaimed.shape[0] and 0 <= x < unclaimed.shape[1]:
                        across += unclaimed[y, x] > 0
                        if taking:
                            unclaimed[y, x] = 0
                if not taking and across > 0.4 * thickness[k] + 1:
                    added, low, high = added + across / 4, min(low, u - 0.25), u + 0.25
            if added < 0.5 * thinnest**2:
                break
            first[k], last[k] = low, high
    return first, last
