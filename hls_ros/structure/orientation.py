"""The nine semantic orientations: the decision tree, and Markov filling of null patches.

    1 right-down   2 down    3 left-down
    4 right        5 front   6 left          0 is null: unknown, or sky
    7 right-up     8 up      9 left-up

An orientation is where a surface faces, so the ground is 8 and a street's left-hand wall 4.
"""

from functools import cache
from pathlib import Path

import numpy as np

from hls_ros.compiled import compiled
from hls_ros.geometry.camera import level_from_camera
from hls_ros.io.files import read_json
from hls_ros.structure.cells import misfit
from hls_ros.structure.patches import RADIUS

NAMES = (
    "none",
    "right-down",
    "down",
    "left-down",
    "right",
    "front",
    "left",
    "right-up",
    "up",
    "left-up",
)
NULL, DOWN, UP = 0, 2, 8
TREE_FILE = Path(__file__).parents[1] / "weights" / "orientation.json"
_FILL_ROUNDS = 3


def orientation_of(normals: np.ndarray, up: np.ndarray) -> np.ndarray:
    """The definition: the label of exact (..., 3) camera-facing unit normals."""
    right, _, upward = np.moveaxis(normals @ level_from_camera(up).T.astype(normals.dtype), -1, 0)
    row = 1 + (upward > 0.5).astype(np.uint8) - (upward < -0.5)
    column = 1 + (right < -0.5).astype(np.uint8) - (right > 0.5)
    return 3 * row + column + 1


@cache
def _tree() -> tuple[np.ndarray, ...]:
    """As scikit-learn fitted it, kept as plain arrays: no pickle, and no import at start-up."""
    stored = read_json(TREE_FILE)
    return tuple(
        np.array(stored[key]) for key in ("feature", "threshold", "left", "right", "label")
    )


@compiled
def walk_tree(samples: np.ndarray, tree: tuple[np.ndarray, ...]) -> np.ndarray:
    feature, threshold, left, right, label = tree
    labels = np.empty(len(samples), np.uint8)
    for i in range(len(samples)):
        node = 0
        while left[node] >= 0:
            node = left[node] if samples[i, feature[node]] <= threshold[node] else right[node]
        labels[i] = label[node]
    return labels


def classify(features: np.ndarray) -> np.ndarray:
    return walk_tree(features.reshape(-1, features.shape[-1]), _tree()).reshape(features.shape[:2])


@compiled
def fill_nulls(
    cells: np.ndarray, labels: np.ndarray, normals: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Labels and normals with null patches taking after the neighbours whose plane they lie on.

    The paper's Markov chain converges to the neighbours' label frequencies, so those are counted
    directly. As there, the demand is lowered in each round.
    """
    rows, columns = labels.shape
    normals, votes, closest, source = (
        normals.copy(),
        np.empty(10),
        np.empty(10),
        np.empty((10, 2), np.int64),
    )
    for attempt in range(_FILL_ROUNDS):
        known, labels = labels, labels.copy()
        reach = tolerance * (1 + attempt)
        for row in range(rows):
            for column in range(columns):
                x, y, w = cells[row, column, 0], cells[row, column, 1], cells[row, column, 2]
                if known[row, column] != NULL or not w > 0:
                    continue
                votes[:], closest[:] = 0, np.inf
                for r in range(max(row - RADIUS, 0), min(row + RADIUS + 1, rows)):
                    for c in range(max(column - RADIUS, 0), min(column + RADIUS + 1, columns)):
                        label = known[r, c]
                        if label == NULL:
                            continue
                        nx, ny, nz = normals[r, c, 0], normals[r, c, 1], normals[r, c, 2]
                        scale = cells[r, c, 2] / (nx * cells[r, c, 0] + ny * cells[r, c, 1] + nz)
                        error = misfit(x, y, w, nx * scale, ny * scale, nz * scale)
                        if error < reach:
                            votes[label] += 1 - error / reach
                            if error < closest[label]:
                                closest[label], source[label, 0], source[label, 1] = error, r, c
                best = votes.argmax()
                if votes[best] > 0:
                    labels[row, column] = best
                    for k in range(3):
                        normals[row, column, k] = normals[source[best, 0], source[best, 1], k]
    return labels, normals
