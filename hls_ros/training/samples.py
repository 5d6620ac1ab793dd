"""Training samples: a frame's encoder features and the head's targets, computed once."""

import io
import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import onnxruntime

from hls_ros.depth.inputs import image_inputs, output_camera
from hls_ros.evaluation.metrics import is_part_of, object_kind
from hls_ros.geometry.camera import Camera
from hls_ros.geometry.normals import window_normals
from hls_ros.io.files import write_files
from hls_ros.io.frames import Frame, LabelledBox
from hls_ros.training.encoder import FEATURE_LIMIT

Sample = dict[str, np.ndarray]
FEATURE_STEP = FEATURE_LIMIT / 127
_FLAT = 0.012  # relative error from which a window stops being planar
_WORTH = {"people": 1.0, "vehicles": 0.4}
_FEWEST_PIXELS = 8  # a smaller glimpse of an object is worth less
_NEAR = 25.0  # metres; farther objects are scenery


def _object_shares(boxes: Sequence[LabelledBox], depth: np.ndarray, camera: Camera) -> np.ndarray:
    """Each pixel's share of a person or vehicle, so that a small one counts like a large one."""
    shares, known = np.zeros(depth.shape, np.float16), np.flatnonzero(np.isfinite(depth))
    points = camera.rays().reshape(-1, 3)[known] * depth.ravel()[known, None]
    for box in boxes:
        worth = _WORTH.get(object_kind(box.label))
        if worth and np.linalg.norm(box.cuboid.center) < _NEAR:
            pixels = known[is_part_of(box.cuboid, points)]
            shares.flat[pixels] = worth / max(len(pixels), _FEWEST_PIXELS)
    return shares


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
    height, depth = frame.mount.height, sampled(frame.depth, ~np.isnan(frame.depth))
    return {
        "log_depth": np.log(depth).astype(np.float16),
        "objects": _object_shares(frame.boxes, depth, output),
        "normals": normals.astype(np.float16),
        "ground": ground.astype(np.float16),
        "pose": np.array([*up, math.log(height) if height else np.nan], np.float32),
    }


def store_sample(
    frame: Frame, encoder: onnxruntime.InferenceSession, folder: Path, name: str
) -> Path:
    """As COLUMNSxROWS/NAME, because a batch takes samples of one size."""
    inputs = image_inputs(frame.image, frame.camera)
    (features,) = encoder.run(["features"], {"image": inputs.pop("image")})
    sample = {
        "features": (features[0] / FEATURE_STEP).round().astype(np.int8),
        **{key: value[0] for key, value in inputs.items()},
        **_targets(frame),
    }
    (rows, columns), content = sample["log_depth"].shape, io.BytesIO()
    np.savez(content, **sample)
    path = folder / f"{columns}x{rows}" / name
    write_files({path: content.getvalue()})
    return path
