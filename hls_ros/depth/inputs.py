"""What the network is given, prepared the same way for training and for inference."""

import math

import cv2
import numpy as np

from hls_ros.geometry.camera import Camera, Mount

PATCH = 14  # pixels per token of the encoder
DETAIL = 6  # output pixels per token
TOKENS = 324


def token_grid(camera: Camera) -> tuple[int, int]:
    """Columns and rows of tokens that keep the picture's true proportions."""
    aspect = (camera.width / camera.fx) / (camera.height / camera.fy)
    rows = min(max(int(math.sqrt(TOKENS / aspect) + 0.3), 4), TOKENS // 4)
    return min(max(round(rows * aspect), 4), (TOKENS + 12) // rows), rows


def shrink(image: np.ndarray, width: int, height: int) -> np.ndarray:
    """Area resampling; halving first is several times quicker on large pictures."""
    while image.shape[1] >= 2 * width and image.shape[0] >= 2 * height:
        image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))
    return cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)


def output_camera(camera: Camera) -> Camera:
    columns, rows = token_grid(camera)
    return camera.resized(columns * DETAIL, rows * DETAIL)


def image_inputs(image: np.ndarray, camera: Camera) -> dict[str, np.ndarray]:
    """`image` for the encoder; `guide` and `rays`, at the output's size, for the head."""
    columns, rows = token_grid(camera)
    small, output = shrink(image, columns * PATCH, rows * PATCH), output_camera(camera)
    return {
        "image": small[None],
        "guide": shrink(small, output.width, output.height)[None],
        "rays": np.ascontiguousarray(output.rays()[None, ..., :2]),
    }


def mount_input(mount: Mount) -> np.ndarray:
    """Log height and pitch in radians, each followed by whether it is known."""
    height = (0, 0) if mount.height is None else (math.log(mount.height), 1)
    pitch = (0, 0) if mount.pitch is None else (math.radians(mount.pitch), 1)
    return np.array([[*height, *pitch]], np.float32)
