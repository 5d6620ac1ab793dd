"""Cameras from our JSON, ROS calibration YAML, CameraInfo messages and EXIF."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from PIL import ExifTags

from hls_ros.errors import HlsError
from hls_ros.geometry.camera import Camera, Mount
from hls_ros.io.files import read_json
from hls_ros.io.images import open_image
from hls_ros.options import CameraSettings

_FULL_FRAME_DIAGONAL = math.hypot(36, 24)  # millimetres


@contextmanager
def _reading(source: Path) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise HlsError(f"{source} lacks {error}") from error
    except (HlsError, TypeError, ValueError, OverflowError, yaml.YAMLError) as error:
        raise HlsError(f"{source}: {error}") from error


def camera_from_json(description: dict[str, Any], source: Path) -> Camera:
    with _reading(source):
        fx, fy, cx, cy = (float(description[key]) for key in ("fx", "fy", "cx", "cy"))
        size = int(description["width"]), int(description["height"])
        distortion = _coefficients(description.get("distortion", ()))
        model = description.get("distortion_model", "plumb_bob")
        return Camera(fx, fy, cx, cy, *size, distortion, model)


def camera_to_json(camera: Camera) -> dict[str, Any]:
    """The camera's fields, those of distortion only where it has any."""
    return {
        name: value
        for name, value in vars(camera).items()
        if camera.distortion or not name.startswith("distortion")
    }


def mount_from_json(description: dict[str, Any], source: Path) -> Mount:
    with _reading(source):
        return CameraSettings(
            camera_height=description.get("camera_height"),
            camera_pitch=description.get("camera_pitch"),
        ).mount()


def _coefficients(values: Any) -> tuple[float, ...]:
    coefficients = tuple(float(value) for value in values)
    return coefficients if any(coefficients) else ()


def _camera_from_matrices(
    k: Any, p: Any, distortion: Any, model: str, size: tuple[int, int], rectified: bool
) -> Camera:
    """K and the distortion describe the raw image, P the rectified one; drivers fill either."""
    raw, projection = np.array(k, float).reshape(3, 3), np.array(p, float).reshape(3, 4)
    has_raw, has_projection = raw[0, 0] > 0, projection[0, 0] > 0
    if not has_raw and not has_projection:
        raise HlsError("the camera is not calibrated: neither K nor P has a positive focal length")
    use_raw = has_raw and not (rectified and has_projection)
    (fx, _, cx), (_, fy, cy) = (raw if use_raw else projection)[:2, :3].tolist()
    coefficients = _coefficients(distortion) if use_raw and not rectified else ()
    return Camera(fx, fy, cx, cy, *size, coefficients, model or "plumb_bob")


def camera_from_info(info: Any, width: int, height: int, rectified: bool = False) -> Camera:
    """The camera of an image of this size, from a sensor_msgs/CameraInfo."""
    size = (info.width or width, info.height or height)
    camera = _camera_from_matrices(info.k, info.p, info.d, info.distortion_model, size, rectified)
    roi = info.roi
    if roi.width and roi.height:
        camera = camera.cropped(roi.x_offset, roi.y_offset, roi.width, roi.height)
    bin_x, bin_y = max(info.binning_x, 1), max(info.binning_y, 1)
    columns, rows = camera.width // bin_x, camera.height // bin_y
    binned = camera.cropped(0, 0, columns * bin_x, rows * bin_y).resized(columns, rows)
    return binned.fitted_to(width, height)


def read_camera(path: Path, rectified: bool = False) -> tuple[Camera, dict[str, Any]]:
    """The camera in a frame's JSON file or a ROS calibration file, and the file's other facts."""
    if path.suffix.lower() == ".json":
        description = read_json(path)
        return camera_from_json(description, path), description
    with _reading(path):
        calibration = yaml.safe_load(path.read_bytes())
        if not isinstance(calibration, dict):
            raise HlsError("this is no ROS calibration file (YAML with camera_matrix)")
        camera = _camera_from_matrices(
            calibration["camera_matrix"]["data"],
            calibration.get("projection_matrix", {"data": [0] * 12})["data"],
            calibration.get("distortion_coefficients", {"data": ()})["data"],
            calibration.get("distortion_model", ""),
            (int(calibration["image_width"]), int(calibration["image_height"])),
            rectified,
        )
    return camera, {}


def camera_from_exif(path: Path, width: int, height: int) -> Camera | None:
    """From the 35 mm equivalent focal length, which is defined on the diagonal."""
    with open_image(path) as image:
        exif = image.getexif().get_ifd(ExifTags.IFD.Exif)
    millimetres = exif.get(ExifTags.Base.FocalLengthIn35mmFilm)
    if not isinstance(millimetres, int) or millimetres <= 0:
        return None
    focal = millimetres * math.hypot(width, height) / _FULL_FRAME_DIAGONAL
    return Camera(focal, focal, (width - 1) / 2, (height - 1) / 2, width, height)
