"""Haar features: in each window, the one kernel to which the query responds most."""

from functools import cache

import numpy as np

from hls_ros.walls.query import WallType
from hls_ros.walls.rois import Rois, margin, roi_length
from hls_ros.walls.strips import Strips, batches

_SIDE = 16  # an RoI is resampled to this square
_WINDOW, _STRIDE = _SIDE // 4, _SIDE // 8


def haar_features(rois: Rois, wall: WallType) -> np.ndarray:
    """One row per RoI."""
    spare = max(wall.piece.length[0] - roi_length(wall), 0)
    query = _patches(wall.piece.grown(along=-spare / 2), wall)[0].ravel()
    bank = _kernel_bank()
    strongest = np.abs(bank @ query).argmax(axis=1)
    chosen = bank[np.arange(len(bank)), strongest]
    features = np.empty((len(rois), len(chosen) + _SIDE), np.float32)
    for batch in batches(len(rois)):
        patches, mirrored = _patches(rois.strips[batch], wall), rois.mirrored[batch]
        patches[mirrored] = patches[mirrored, ::-1, ::-1]
        # The sign of a response follows the phase of hatching; its size does not.
        responses = np.abs(patches.reshape(-1, _SIDE**2) @ chosen.T)
        features[batch] = np.hstack([responses, patches.mean(axis=2)])
    return features


def _patches(strips: Strips, wall: WallType) -> np.ndarray:
    return wall.drawing.sample(strips.grown(across=margin(wall)), _SIDE, _SIDE, wall.thickness)


@cache
def _kernel_bank() -> np.ndarray:
    """Viola and Jones's five kernels at every window: (windows, 5, pixels of a patch)."""
    flat, edge, line = np.array([[1, 1, 1, 1], [1, 1, -1, -1], [-1, 1, 1, -1]])
    pairs = (edge, flat), (flat, edge), (line, flat), (flat, line), (edge, edge)
    kernels = np.array([np.outer(*pair) for pair in pairs]) / (_WINDOW**2 / 2)
    corners = range(0, _SIDE - _WINDOW + 1, _STRIDE)
    bank = np.zeros((len(corners), len(corners), len(kernels), _SIDE, _SIDE), np.float32)
    for i, top in enumerate(corners):
        for j, left in enumerate(corners):
            bank[i, j, :, top : top + _WINDOW, left : left + _WINDOW] = kernels
    return bank.reshape(-1, len(kernels), _SIDE**2)
