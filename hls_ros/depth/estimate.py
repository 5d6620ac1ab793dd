"""Depth as the structure stages take it, from a network or from a sensor."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from hls_ros.errors import HlsError
from hls_ros.geometry.camera import Camera, Mount
from hls_ros.geometry.ground import Ground

UNSURE = 0.3  # expected relative error from which predicted depth says nothing


@dataclass(frozen=True, eq=False)
class DepthEstimate:
    depth: np.ndarray  # (rows, columns) float32 metres; NaN unknown, inf sky
    camera: Camera  # of `depth`, which may be smaller than the image
    measured: bool = False
    # What only the bundled network and those adapted from it also give:
    normals: np.ndarray | None = None  # (rows, columns, 3); short where the surface is not flat
    is_ground: np.ndarray | None = None
    error: np.ndarray | None = None  # expected error relative to depth
    ground: Ground | None = None


class DepthModel(Protocol):
    needs_height: bool

    def estimate(self, image: np.ndarray, camera: Camera, mount: Mount) -> DepthEstimate: ...


def check_mount(model: DepthModel, mount: Mount) -> None:
    if model.needs_height and mount.height is None:
        raise HlsError(
            "this model gives relative depth, which has no scale without the camera's height: "
            "set camera_height (--camera-height)"
        )
