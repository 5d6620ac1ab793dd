"""A rendered frame as another camera would see it."""

import math
from dataclasses import replace

import cv2
import numpy as np

from hls_ros.io.frames import Frame


def _reframed(frame: Frame, rng: np.random.Generator, mirror: bool) -> Frame:
    camera, zoom = frame.camera, rng.uniform(0.78, 1) if mirror else 1
    width, height = round(camera.width * zoom), round(camera.height * zoom)
    left, top = rng.integers(camera.width - width + 1), (camera.height - height) // 2
    camera = camera.cropped(int(left), top, width, height)
    step = -1 if mirror else 1
    flip = np.diag([step, 1, 1])

    def view(array: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(array[top : top + height, left : left + width][:, ::step])

    return replace(
        frame,
        camera=replace(camera, cx=width - 1 - camera.cx) if mirror else camera,
        image=view(frame.image),
        depth=view(frame.depth),
        ground=None if frame.ground is None else view(frame.ground),
        up=None if frame.up is None else flip @ frame.up,
        boxes=tuple(replace(box, cuboid=box.cuboid.transformed(flip)) for box in frame.boxes),
    )


def _degraded(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """White balance, saturation, contrast, vignetting, blur or sharpening, and sensor noise."""
    light = image.astype(np.float32) / 255
    grey = cv2.cvtColor(light, cv2.COLOR_RGB2GRAY)[..., None]
    light = grey + (light - grey) * (0 if rng.random() < 0.04 else rng.uniform(0.55, 1.25))
    light *= np.exp(rng.normal(0, 0.05, 3) + rng.normal(0, 0.12)).astype(np.float32)
    y, x = (np.linspace(-1, 1, side, dtype=np.float32) ** 2 for side in image.shape[:2])
    light *= (1 - rng.uniform(0, 0.15) * (x + y[:, None]))[..., None]
    light = cv2.pow(light.clip(0, 1), math.exp(rng.normal(0, 0.15)))
    blurred = cv2.GaussianBlur(light, (0, 0), rng.uniform(0.5, 1.2), sigmaY=rng.uniform(0.5, 1))
    light += (blurred - light) * rng.uniform(-0.4, 1)
    light += rng.standard_normal(light.shape, np.float32) * (0.03 * rng.random() ** 2)
    if rng.random() < 0.08:  # rectifying or registering leaves a blank rim
        rim = rng.integers(2, 7)
        light[:rim] = light[-rim:] = light[:, :rim] = light[:, -rim:] = rng.integers(2)
    return cv2.convertScaleAbs(light.clip(0), alpha=255)


def varied(frame: Frame, variant: int, seed: int) -> Frame:
    """Odd variants are mirrored and zoomed."""
    rng = np.random.default_rng([seed, variant])
    frame = _reframed(frame, rng, mirror=variant % 2 == 1)
    return replace(frame, image=_degraded(frame.image, rng))
