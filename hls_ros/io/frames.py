"""The frame format: an image, NAME.depth.png and NAME.json. docs/formats.md describes it."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hls_ros.errors import HlsError
from hls_ros.geometry.camera import Camera, Mount
from hls_ros.geometry.cuboid import Cuboid
from hls_ros.geometry.rectify import rectified, rectify_depth, rectify_image
from hls_ros.io.calibration import camera_from_json, camera_to_json, mount_from_json
from hls_ros.io.files import encode_json, read_json, write_files
from hls_ros.io.images import IMAGE_SUFFIXES, encode_image, open_image, read_rgb

FORMAT_VERSION = 1
SAMPLE = Path(__file__).parents[1] / "samples" / "street.jpg"  # rendered by this package
RENDERED = "rendered"  # the tag of a frame that lacks depth only in the sky
_COMPANIONS = (".depth", ".ground", ".orientation", ".overview")
_LARGEST_COUNT = np.iinfo(np.uint16).max


@dataclass(frozen=True)
class LabelledBox:
    label: str
    cuboid: Cuboid
    track: int | None = None


@dataclass(frozen=True, eq=False)
class Frame:
    image: np.ndarray  # RGB bytes
    camera: Camera
    depth: np.ndarray  # float32 metres; NaN unknown, inf sky
    mount: Mount
    up: np.ndarray | None = None  # the true vertical in the optical frame
    ground: np.ndarray | None = None  # bool; only rendered frames have it
    boxes: tuple[LabelledBox, ...] = ()
    tags: tuple[str, ...] = ()
    timestamp: float | None = None
    normals: np.ndarray | None = None  # exact, straight from the renderer; not stored


def companion(image_path: Path, suffix: str) -> Path:
    return image_path.with_name(image_path.stem + suffix)


def list_images(folder: Path, suffixes: tuple[str, ...] = IMAGE_SUFFIXES) -> list[Path]:
    """The photographs of a folder by name, without hidden files, depth files and our results."""
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() in suffixes
        and not path.name.startswith(".")
        and not path.stem.endswith(_COMPANIONS)
    )


def list_frames(folder: Path) -> list[Path]:
    paths = [path for path in list_images(folder) if companion(path, ".json").exists()]
    if not paths:
        raise HlsError(f"{folder} holds no frames (an image, NAME.depth.png and NAME.json)")
    return paths


def read_description(path: Path) -> dict[str, Any]:
    description = read_json(path)
    if description.get("version", 1) not in range(1, FORMAT_VERSION + 1):
        raise HlsError(
            f"{path} has format version {description['version']!r}; "
            f"this release reads up to {FORMAT_VERSION}"
        )
    return description


def read_depth(path: Path, scale: Any, camera: Camera, area: Any = ...) -> np.ndarray:
    """Metres from a 16-bit image holding `scale` counts per metre; NaN where it holds 0."""
    if not isinstance(scale, int | float) or not 0 < scale < math.inf:
        raise HlsError(
            f"the unit of {path} is unknown: depth_scale is {scale!r}. Give counts per metre "
            "(1000 for millimetres) as depth_scale in the JSON file, or as --depth-scale"
        )
    with open_image(path) as image:
        if not image.mode.startswith("I"):
            raise HlsError(f"{path} must be a 16-bit grey image, not mode {image.mode}")
        counts = np.asarray(image)
    if counts.shape != (camera.height, camera.width):
        raise HlsError(
            f"{path} is {counts.shape[1]}×{counts.shape[0]} but its image is "
            f"{camera.width}×{camera.height}; depth must be registered to the image"
        )
    counts = counts[area].astype(np.float32)
    return np.where(counts > 0, counts / np.float32(scale), np.nan)


def read_frame(image_path: Path) -> Frame:
    """The frame, with any lens distortion removed."""
    source = companion(image_path, ".json")
    description, image = read_description(source), read_rgb(image_path)
    camera = camera_from_json(description, source).fitted_to(image.shape[1], image.shape[0])
    depth = read_depth(companion(image_path, ".depth.png"), description.get("depth_scale"), camera)
    ground = None
    if (ground_path := companion(image_path, ".ground.png")).exists():
        ground = read_rgb(ground_path)[..., 0] > 0
    tags = tuple(description.get("tags", ()))
    if ground is not None or RENDERED in tags:
        depth[np.isnan(depth)] = np.inf
    try:
        boxes = tuple(
            LabelledBox(box["label"], Cuboid.from_json(box), box.get("track"))
            for box in description.get("boxes", ())
        )
        up = np.array(description["up"], float).reshape(3) if "up" in description else None
    except (KeyError, TypeError, ValueError) as error:
        raise HlsError(f"{source} has malformed boxes or up: {error!r}") from error
    mount = mount_from_json(description, source)
    image, depth = rectify_image(image, camera), rectify_depth(depth, camera)
    return Frame(
        image,
        rectified(camera),
        depth,
        mount,
        up,
        ground,
        boxes,
        tags,
        description.get("timestamp"),
    )


def write_frame(image_path: Path, frame: Frame) -> None:
    """Store the frame. Its JSON file appears last, so a frame that has one is whole."""
    write_files(encode_frame(image_path, frame))


def encode_frame(image_path: Path, frame: Frame) -> dict[Path, bytes]:
    depth = np.where((frame.depth > 0) & (frame.depth < np.inf), frame.depth, np.float32(0))
    scale = 1000 if depth.max() * 1000 < _LARGEST_COUNT else 256
    counts = np.rint(depth * scale)
    counts[counts > _LARGEST_COUNT] = 0
    description = {
        "version": FORMAT_VERSION,
        **camera_to_json(frame.camera),
        "depth_scale": scale,
        "camera_height": frame.mount.height,
        "camera_pitch": frame.mount.pitch,
        "timestamp": frame.timestamp,
        "up": None if frame.up is None else frame.up.tolist(),
        "tags": frame.tags,
        "boxes": [
            {
                "label": box.label,
                **box.cuboid.to_json(),
                "vertices": box.cuboid.vertices().round(4).tolist(),
            }
            for box in frame.boxes
        ],
    }
    files = {
        image_path: encode_image(frame.image, image_path.suffix),
        companion(image_path, ".depth.png"): encode_image(counts.astype(np.uint16)),
    }
    if frame.ground is not None:
        files[companion(image_path, ".ground.png")] = encode_image(frame.ground * np.uint8(255))
    known = {key: value for key, value in description.items() if value is not None}
    return {**files, companion(image_path, ".json"): encode_json(known)}
