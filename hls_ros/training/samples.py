"""Training samples: a frame, varied like another camera would see it, and encoded once."""

import io
import math
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
from tqdm import tqdm

from hls_ros.depth.estimate import DepthModel
from hls_ros.depth.inputs import image_inputs, output_camera
from hls_ros.geometry.normals import window_normals
from hls_ros.io.files import write_files
from hls_ros.io.frames import Frame, read_frame
from hls_ros.perception import Perception
from hls_ros.training.encoder import FEATURE_LIMIT

Sample = dict[str, np.ndarray]
FEATURE_STEP = FEATURE_LIMIT / 127
_HIDDEN = 1.2  # a return this many times as far as its neighbour is out of the camera's sight
_FLAT = 0.012  # relative error from which a window stops being planar


def _reframed(frame: Frame, rng: np.random.Generator, mirror: bool) -> Frame:
    camera, zoom = frame.camera, rng.uniform(0.78, 1) if mirror else 1
    width, height = round(camera.width * zoom), round(camera.height * zoom)
    left, top = rng.integers(camera.width - width + 1), (camera.height - height) // 2
    camera = camera.cropped(int(left), top, width, height)
    step = -1 if mirror else 1

    def view(array: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(array[top : top + height, left : left + width][:, ::step])

    return replace(
        frame,
        camera=replace(camera, cx=width - 1 - camera.cx) if mirror else camera,
        image=view(frame.image),
        depth=view(frame.depth),
        ground=None if frame.ground is None else view(frame.ground),
        up=None if frame.up is None else frame.up * (step, 1, 1),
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


def _targets(frame: Frame) -> Sample:
    output = output_camera(frame.camera)
    size = (output.width, output.height)

    def nearest(array: np.ndarray) -> np.ndarray:
        return cv2.resize(array, size, interpolation=cv2.INTER_NEAREST_EXACT)

    def sampled(values: np.ndarray, known: np.ndarray) -> np.ndarray:
        """The central pixel where it is known; sparse depth gives the cell's mean."""
        share = cv2.resize(known.astype(np.float32), size, interpolation=cv2.INTER_AREA)
        total = cv2.resize(np.where(known, values, 0), size, interpolation=cv2.INTER_AREA)
        mean = np.where(share > 0, total / share.clip(1e-6), np.nan)
        return np.where(nearest(known.view(np.uint8)), nearest(values), mean)

    window = max(round(math.sqrt(frame.depth.size) / 40), 5) | 1
    normals, error = window_normals(frame.depth, frame.camera, window)
    # A short normal says that the surface is not flat.
    normals *= (1 / np.hypot(1, error / _FLAT)).astype(np.float32)[..., None]
    normals = np.dstack([sampled(normals[..., axis], np.isfinite(error)) for axis in range(3)])
    unknown = np.full(size[::-1], np.nan)
    ground = unknown if frame.ground is None else nearest(frame.ground.view(np.uint8))
    up = np.full(3, np.nan) if frame.up is None else frame.up
    height = frame.mount.height
    return {
        "log_depth": np.log(sampled(frame.depth, ~np.isnan(frame.depth))).astype(np.float16),
        "normals": normals.astype(np.float16),
        "ground": ground.astype(np.float16),
        "pose": np.array([*up, math.log(height) if height else np.nan], np.float32),
    }


def make_sample(
    frame: Frame, encoder: onnxruntime.InferenceSession, variant: int, seed: int
) -> Sample:
    """Odd variants are mirrored and zoomed."""
    rng = np.random.default_rng([seed, variant])
    frame = _reframed(frame, rng, mirror=variant % 2 == 1)
    inputs = image_inputs(_degraded(frame.image, rng), frame.camera)
    (features,) = encoder.run(["features"], {"image": inputs.pop("image")})
    return {
        "features": (features[0] / FEATURE_STEP).round().astype(np.int8),
        **{name: value[0] for name, value in inputs.items()},
        **_targets(frame),
    }


def _unhidden(depth: np.ndarray) -> np.ndarray:
    """Without the returns that a lidar got from behind an object's edge, or through its glass."""
    known = np.where(np.isnan(depth), np.inf, depth)
    side = max(round(math.sqrt(depth.size) / 100), 1) | 1
    return np.where(
        known / _HIDDEN > cv2.erode(known, np.ones((side, 2 * side + 1))), np.nan, depth
    )


def _completed(frame: Frame, teacher: DepthModel) -> Frame:
    """Sensors label no sky or ground; the model's own answers stop it drifting."""
    estimate = teacher.estimate(frame.image, frame.camera, frame.mount)
    assert estimate.is_ground is not None and estimate.ground is not None
    masks = np.dstack([np.isinf(estimate.depth), estimate.is_ground]).view(np.uint8)
    sky, ground = cv2.resize(masks, frame.depth.shape[::-1]).transpose(2, 0, 1) > 0
    depth = np.where(sky & np.isnan(frame.depth), np.inf, _unhidden(frame.depth))
    plane = Perception().from_depth(frame.depth, frame.camera, frame.mount).ground
    up = (plane if plane.seen else estimate.ground).up if frame.up is None else frame.up
    return replace(frame, depth=depth, ground=ground, up=up)


def encode_frames(
    frames: Sequence[Path],
    folder: Path,
    encoder: onnxruntime.InferenceSession,
    variants: int,
    teacher: DepthModel | None = None,
) -> list[Path]:
    """Each frame's samples, as COLUMNSxROWS/NAME.VARIANT.npz; those already stored are kept."""
    stored, samples = {path.name: path for path in folder.glob("*/*.npz")}, []
    sources = list(dict.fromkeys(path.parent for path in frames))
    for path in tqdm(frames, desc="encoding", unit="frame"):
        key = f"{sources.index(path.parent)}-{path.name}"  # two recordings may share names
        names = [f"{key}.{variant}.npz" for variant in range(variants)]
        if missing := [variant for variant, name in enumerate(names) if name not in stored]:
            frame = read_frame(path)
            frame = _completed(frame, teacher) if teacher and frame.ground is None else frame
        for variant in missing:
            sample = make_sample(frame, encoder, variant, zlib.crc32(key.encode()))
            rows, columns = sample["log_depth"].shape
            content = io.BytesIO()
            np.savez(content, **sample)  # type: ignore[arg-type]
            stored[names[variant]] = folder / f"{columns}x{rows}" / names[variant]
            write_files({stored[names[variant]]: content.getvalue()})
        samples += [stored[name] for name in names]
    return samples
