"""The pinhole camera. Optical frame: x right, y down, z forward; pixel centres at integers."""

import math
from dataclasses import dataclass, replace

import numpy as np

from hls_ros.errors import HlsError

MAX_PIXELS = 70_000_000  # twice an 8K frame
FISHEYE = "equidistant"
_COEFFICIENT_COUNTS = {"plumb_bob": (4, 5, 8), "rational_polynomial": (8, 12, 14), FISHEYE: (4,)}


@dataclass(frozen=True)
class Camera:
    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int
    distortion: tuple[float, ...] = ()  # in OpenCV's order; empty for none
    distortion_model: str = "plumb_bob"

    def __post_init__(self) -> None:
        values = (self.fx, self.fy, self.cx, self.cy, *self.distortion)
        if not all(map(math.isfinite, values)) or min(self.fx, self.fy) <= 0:
            raise HlsError(
                "invalid calibration: fx and fy must be positive and every value finite, not "
                f"fx={self.fx} fy={self.fy} cx={self.cx} cy={self.cy} distortion={self.distortion}"
            )
        if min(self.width, self.height) < 1 or self.width * self.height > MAX_PIXELS:
            raise HlsError(
                f"an image must have from 1 to {MAX_PIXELS:,} pixels, "
                f"not {self.width}×{self.height}"
            )
        counts = _COEFFICIENT_COUNTS.get(self.distortion_model, ())
        if self.distortion and len(self.distortion) not in counts:
            raise HlsError(
                f"invalid calibration: {len(self.distortion)} coefficients of distortion model "
                f"{self.distortion_model!r}; known models and counts are {_COEFFICIENT_COUNTS}"
            )

    @classmethod
    def from_fov(cls, degrees: float, width: int, height: int) -> "Camera":
        """A centred camera with square pixels and this horizontal field of view."""
        focal = width / 2 / math.tan(math.radians(degrees) / 2)
        return cls(focal, focal, (width - 1) / 2, (height - 1) / 2, width, height)

    @property
    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)

    def resized(self, width: int, height: int) -> "Camera":
        sx, sy = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * sx - 0.5, (self.cy + 0.5) * sy - 0.5
        return replace(
            self, fx=self.fx * sx, fy=self.fy * sy, cx=cx, cy=cy, width=width, height=height
        )

    def cropped(self, left: int, top: int, width: int, height: int) -> "Camera":
        return replace(self, cx=self.cx - left, cy=self.cy - top, width=width, height=height)

    def around(self, points: np.ndarray) -> tuple["Camera", tuple[slice, slice]]:
        """The crop that holds these points and a pixel more, and its rows and columns."""
        pixels, size = self.project(points), (self.width, self.height)
        left, top = (pixels.min(axis=0) - 1).clip(0, np.subtract(size, 1)).astype(int).tolist()
        right, bottom = (pixels.max(axis=0) + 3).clip(1, size).astype(int).tolist()
        crop = self.cropped(left, top, right - left, bottom - top)
        return crop, (slice(top, bottom), slice(left, right))

    def fitted_to(self, width: int, height: int) -> "Camera":
        """This camera for an image that was scaled, refusing one that was cropped or turned."""
        if (width, height) == (self.width, self.height):
            return self
        if abs(width * self.height / (height * self.width) - 1) > 0.01:
            raise HlsError(
                f"the calibration is for {self.width}×{self.height} but the image is "
                f"{width}×{height}, another aspect ratio"
            )
        return self.resized(width, height)

    def ray_axes(self) -> tuple[np.ndarray, np.ndarray]:
        """x/z of each column and y/z of each row."""
        x = (np.arange(self.width, dtype=np.float32) - np.float32(self.cx)) / np.float32(self.fx)
        y = (np.arange(self.height, dtype=np.float32) - np.float32(self.cy)) / np.float32(self.fy)
        return x, y

    def rays(self) -> np.ndarray:
        """(height, width, 3) rays with z = 1, so that depth × ray is the point."""
        x, y = self.ray_axes()
        rays = np.ones((self.height, self.width, 3), np.float32)
        rays[..., 0], rays[..., 1] = x, y[:, None]
        return rays

    def project(self, points: np.ndarray) -> np.ndarray:
        """(..., 2) pixels of (..., 3) points in front of the camera."""
        return points[..., :2] / points[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)


@dataclass(frozen=True)
class Mount:
    """What is known of the camera's pose over the ground; None is "estimate it"."""

    height: float | None = None  # metres
    pitch: float | None = None  # degrees, positive looking down


def up_vector(pitch: float, roll: float = 0.0) -> np.ndarray:
    """Up in the optical frame of a camera pitched down and rolled by these degrees."""
    pitch, roll = math.radians(pitch), math.radians(roll)
    level = math.cos(pitch)
    return np.array([-math.sin(roll) * level, -math.cos(roll) * level, -math.sin(pitch)])


def level_from_camera(up: np.ndarray) -> np.ndarray:
    """Rotation into the level frame, whose axes are right, forward and up."""
    x, y, z = (up / math.hypot(*up)).tolist()
    right = (-y, x, 0.0)
    if math.hypot(x, y) < 1e-3:  # looking straight up or down
        right = (1 - x * x, -x * y, -x * z)
    a, b, c = (part / math.hypot(*right) for part in right)
    return np.array([(a, b, c), (y * c - z * b, z * a - x * c, x * b - y * a), (x, y, z)])
