"""Metres from other people's models, by putting the ground where the camera's height says."""

import math

import cv2
import numpy as np

from hls_ros.depth.estimate import DepthEstimate, DepthModel, check_mount
from hls_ros.depth.foreign import Predictor
from hls_ros.geometry.camera import Camera, Mount
from hls_ros.structure.cells import CELLS, make_cells
from hls_ros.structure.patches import analyse_patches, fit_ground

_LEAST_GROUND = 0.03  # share of the picture
_FARTHEST = 200.0  # metres; relative models draw the sky as very far
_GROUND_RANGE = 12  # camera heights; further out the ground is rarely the same plane


def _resized(values: np.ndarray, camera: Camera) -> np.ndarray:
    size = (camera.width, camera.height)
    return cv2.resize(values, size, interpolation=cv2.INTER_NEAREST_EXACT)


def _grid(camera: Camera) -> Camera:
    scale = min(math.sqrt(CELLS / (camera.width * camera.height)), 1)
    return camera.resized(math.ceil(camera.width * scale), math.ceil(camera.height * scale))


class MetricModel:
    """Keeps the model's own scale when the height is unknown or no ground is in view."""

    needs_height = False

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor

    def estimate(self, image: np.ndarray, camera: Camera, mount: Mount) -> DepthEstimate:
        grid = _grid(camera)
        depth = _resized(self._predictor.predict(image), grid)
        depth[depth <= 0] = np.nan
        if mount.height:
            cells = make_cells(depth, grid)
            ground = fit_ground(
                cells, analyse_patches(cells, 1 / grid.fx), Mount(None, mount.pitch)
            )
            if ground.seen:
                depth *= mount.height / ground.height
        return DepthEstimate(depth, grid)


def _fit_line(x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """Slope and offset through the medians of the outer thirds, which outliers do not move."""
    thirds = np.array_split(np.argsort(y), 3)
    (x0, y0), (x1, y1) = (np.median([x[part], y[part]], axis=1) for part in thirds[::2])
    slope = (y1 - y0) / (x1 - x0) if x1 > x0 else math.nan
    return float(slope), float(np.median(y - slope * x))


class RelativeModel:
    """Inverse depth of unknown scale and shift. `guide` tells which pixels are ground.

    With too little ground in view, the guide's own depth is the anchor.
    """

    needs_height = True

    def __init__(self, predictor: Predictor, guide: DepthModel) -> None:
        self._predictor, self._guide = predictor, guide

    def estimate(self, image: np.ndarray, camera: Camera, mount: Mount) -> DepthEstimate:
        check_mount(self, mount)
        values, guide = self._predictor.predict(image), self._guide.estimate(image, camera, mount)
        assert guide.ground is not None and guide.is_ground is not None
        anchor = -(guide.camera.rays() @ guide.ground.up) / guide.ground.height
        used = guide.is_ground & (anchor * guide.ground.height * _GROUND_RANGE > 1)
        if used.mean() < _LEAST_GROUND:
            anchor, used = 1 / guide.depth, np.ones_like(used)
        slope, offset = _fit_line(_resized(values, guide.camera)[used], anchor[used])
        grid = _grid(camera)
        inverse = slope * _resized(values, grid) + offset
        inverse[inverse < 1 / _FARTHEST] = 0
        with np.errstate(divide="ignore"):
            return DepthEstimate(1 / inverse, grid)
