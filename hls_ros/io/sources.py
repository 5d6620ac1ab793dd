"""The files given to `hls extract`: what to call their results, and which camera took them."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hls_ros.errors import HlsError
from hls_ros.geometry.camera import Camera, Mount
from hls_ros.io.calibration import (
    camera_from_exif,
    camera_from_info,
    camera_from_json,
    mount_from_json,
    read_camera,
)
from hls_ros.io.frames import companion, list_images, read_description
from hls_ros.io.images import IMAGE_SUFFIXES
from hls_ros.io.videos import VIDEO_SUFFIXES
from hls_ros.options import CameraSettings

BAG_SUFFIXES = (".mcap", ".db3")
_BAG_INDEX = "metadata.yaml"


def is_bag(path: Path) -> bool:
    """A bag's folder, or one of its files."""
    if not path.is_dir():
        return path.suffix in BAG_SUFFIXES
    stored = (each for suffix in BAG_SUFFIXES for each in path.glob(f"*{suffix}*"))
    return (path / _BAG_INDEX).is_file() and any(stored)


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def list_sources(inputs: Sequence[Path]) -> list[Path]:
    """Folders are opened. An image's depth and JSON, which wildcards catch, are left out."""
    found = []
    for path in inputs:
        inside = [path.parent if path.name == _BAG_INDEX else path]
        if path.is_dir():
            inside = list_images(path, IMAGE_SUFFIXES + VIDEO_SUFFIXES + BAG_SUFFIXES)
            inside += filter(
                is_bag, [path, *sorted(each for each in path.iterdir() if each.is_dir())]
            )
        if not inside:
            raise HlsError(f"{path} holds no images, videos or bags")
        found += [Path(os.path.abspath(each)) for each in inside]
    bags = {path for path in found if path.is_dir()}
    found = [path for path in found if not (path.parent in bags and path.suffix in BAG_SUFFIXES)]
    pictures = [path for path in found if path.suffix != ".json"]
    beside = {
        companion(path, end) for path in pictures for end in (".depth.png", ".ground.png", ".json")
    }
    return [path for path in dict.fromkeys(found) if path not in beside]


def result_names(sources: Sequence[Path]) -> dict[Path, str]:
    """Each file's stem; where two share one, their paths from the folder they have in common."""
    stems = Counter(path.stem.casefold() for path in sources)
    clashing = [path for path in sources if stems[path.stem.casefold()] > 1]
    common = os.path.commonpath(clashing) if clashing else ""
    names = {path: path.stem for path in sources}
    return names | {path: str(path.relative_to(common)) for path in clashing}


class CameraFinder:
    """In order: the calibration file, the field of view, NAME.json or a bag's CameraInfo, EXIF."""

    def __init__(self, settings: CameraSettings, calibration: Path | None) -> None:
        if calibration and settings.fov:
            raise HlsError("give --camera or --fov, not both")
        self._settings, self._camera = settings, None
        self._facts: dict[str, Any] = {}
        self._file_mount = CameraSettings()
        if calibration:
            self._camera, self._facts = read_camera(calibration, settings.rectified)
            mount = mount_from_json(self._facts, calibration)
            self._file_mount = CameraSettings(mount.height, mount.pitch)

    def in_bag(self, info: Any, width: int, height: int, mount: Mount) -> tuple[Camera, Mount]:
        """`info` is the bag's CameraInfo or None, and `mount` what its transforms say."""
        if self._settings.fov:
            camera = Camera.from_fov(self._settings.fov, width, height)
        elif self._camera:
            camera = self._camera.fitted_to(width, height)
        elif info:
            camera = camera_from_info(info, width, height, self._settings.rectified)
        else:
            raise HlsError(
                "the camera is unknown, as the bag has no camera_info beside the images: "
                "give --camera FILE or --fov DEGREES"
            )
        return camera, self._settings.mount(self._file_mount.mount(mount))

    def find(self, path: Path, width: int, height: int) -> tuple[Camera, Mount, dict[str, Any]]:
        """The camera, its mount, and all that the JSON files say."""
        beside = companion(path, ".json")
        facts = (read_description(beside) if beside.is_file() else {}) | self._facts
        camera = self._camera
        if self._settings.fov:
            camera = Camera.from_fov(self._settings.fov, width, height)
        elif camera is None and "fx" in facts:
            camera = camera_from_json(facts, beside)
        elif camera is None and not is_video(path):
            camera = camera_from_exif(path, width, height)
        if camera is None:
            raise HlsError(
                f"the camera is unknown: give --camera FILE or --fov DEGREES, or put fx, fy, cx, "
                f"cy, width and height in {beside.name}"
            )
        return (
            camera.fitted_to(width, height),
            self._settings.mount(mount_from_json(facts, beside)),
            facts,
        )
