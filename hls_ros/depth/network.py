"""The bundled depth network and those adapted from it, under ONNX Runtime."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime

from hls_ros.depth.estimate import DepthEstimate
from hls_ros.depth.inputs import image_inputs, mount_input, output_camera
from hls_ros.errors import HlsError
from hls_ros.geometry.camera import Camera, Mount
from hls_ros.geometry.ground import Ground

BUNDLED = Path(__file__).parents[1] / "weights" / "depth.onnx"
FORMAT_KEY, FORMAT_VERSION = "hls_ros_depth_format", 2
_GPU_PROVIDERS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "ROCMExecutionProvider")
_DEFAULT_THREADS = 4
_ANCHOR_RANGE = 8  # camera heights
_LEAST_ANCHOR = 0.02  # share of the picture
_MOST_DRIFT = 1.15  # beyond this the ground in view is not the one under the camera


def thread_count(threads: int) -> int:
    return threads or min(len(os.sched_getaffinity(0)), _DEFAULT_THREADS)


def open_session(model: Path | bytes, threads: int = 0) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = thread_count(threads)
    options.log_severity_level = 3
    # Idle workers would otherwise spin on cores that the next stages and other nodes need.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    gpus = [name for name in _GPU_PROVIDERS if name in onnxruntime.get_available_providers()]
    try:
        return onnxruntime.InferenceSession(model, options, [*gpus, "CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        name = model if isinstance(model, Path) else "in memory"
        raise HlsError(f"cannot load the ONNX model {name}: {error}") from error


def format_version(session: onnxruntime.InferenceSession) -> str | None:
    """None for a model that this package did not write."""
    return session.get_modelmeta().custom_metadata_map.get(FORMAT_KEY)


class DepthNetwork:
    needs_height = False

    def __init__(self, session: onnxruntime.InferenceSession) -> None:
        version = format_version(session)
        if version is None:
            raise HlsError("this needs the bundled depth model, or one adapted from it")
        if version not in map(str, range(1, FORMAT_VERSION + 1)):
            raise HlsError(
                f"the depth model has format version {version}; "
                f"this release reads up to {FORMAT_VERSION}"
            )
        self._session = session

    def estimate(self, image: np.ndarray, camera: Camera, mount: Mount) -> DepthEstimate:
        inputs = {**image_inputs(image, camera), "mount": mount_input(mount)}
        maps, pose = self._session.run(["maps", "pose"], inputs)
        estimate = read_outputs(maps[0], pose[0], camera)
        return _anchored(estimate, mount.height) if mount.height else estimate


def _anchored(estimate: DepthEstimate, height: float) -> DepthEstimate:
    """The network is told the height, but on real pictures its scale still drifts a little."""
    assert estimate.ground is not None and estimate.is_ground is not None
    near = estimate.is_ground & (estimate.depth < _ANCHOR_RANGE * height)
    if near.mean() < _LEAST_ANCHOR:
        return estimate
    below = -(estimate.camera.rays()[near] @ estimate.ground.up) * estimate.depth[near]
    scale = 1 / np.clip(np.median(below) / height, 1 / _MOST_DRIFT, _MOST_DRIFT)
    return replace(estimate, depth=estimate.depth * np.float32(scale))


def read_outputs(maps: np.ndarray, pose: np.ndarray, camera: Camera) -> DepthEstimate:
    log_depth, sky, ground, log_error = (maps[..., channel] for channel in (0, 4, 5, 6))
    return DepthEstimate(
        np.where(sky > 0, np.inf, np.exp(log_depth)),
        output_camera(camera),
        normals=np.ascontiguousarray(maps[..., 1:4]),
        is_ground=ground > 0,
        error=np.exp(log_error - 2),
        ground=Ground(pose[:3].astype(float), float(np.exp(pose[3]))),
    )
