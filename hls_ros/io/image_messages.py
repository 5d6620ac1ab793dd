"""Decoding sensor_msgs Image and CompressedImage, without importing ROS."""

import io
import re
import struct
from typing import Any

import cv2
import numpy as np

from hls_ros.errors import HlsError
from hls_ros.geometry.camera import MAX_PIXELS
from hls_ros.io.images import open_image, read_rgb, to_bytes

# Channels and conversion. OpenCV names a Bayer pattern by its second row, ROS by its first.
_LAYOUTS = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2RGB),
}
_PACKED = {
    "uyvy": cv2.COLOR_YUV2RGB_UYVY,
    "yuv422": cv2.COLOR_YUV2RGB_UYVY,
    "yuyv": cv2.COLOR_YUV2RGB_YUY2,
    "yuv422_yuy2": cv2.COLOR_YUV2RGB_YUY2,
}
_PLANAR = {"nv12": cv2.COLOR_YUV2RGB_NV12, "nv21": cv2.COLOR_YUV2RGB_NV21}
_ALIASES = {"8UC1": "mono8", "8UC3": "bgr8", "8UC4": "bgra8"}  # as cv_bridge's users send them
_DEPTH_TYPES = {"32FC1": "f4", "16UC1": "u2", "mono16": "u2"}
_DEPTH_HEADER = struct.Struct("<iff")  # of compressed_depth_image_transport


def _samples(message: Any, kind: str, channels: int, rows: int, max_pixels: int) -> np.ndarray:
    """(rows, width, channels) in native byte order, without the rows' padding."""
    width, step, data = message.width, message.step, np.frombuffer(message.data, np.uint8)
    if not 0 < width * message.height <= max_pixels:
        raise HlsError(
            f"an image must have from 1 to {max_pixels:,} pixels, not {width}×{message.height}"
        )
    stored = np.dtype((">" if message.is_bigendian else "<") + kind)
    used = width * channels * stored.itemsize
    if step < used or len(data) != rows * step:
        raise HlsError(
            f"a {width}×{message.height} {message.encoding} image needs {rows} rows of step "
            f"{used} or more; this one has step {step} and {len(data)} bytes"
        )
    packed = np.ascontiguousarray(data.reshape(rows, step)[:, :used])
    return packed.view(stored).astype(kind, copy=False).reshape(rows, width, channels)


def decode_image(message: Any, max_pixels: int = MAX_PIXELS) -> np.ndarray:
    """(height, width, 3) RGB bytes."""
    if hasattr(message, "format"):
        return read_rgb(io.BytesIO(message.data), max_pixels)
    encoding, rows = _ALIASES.get(message.encoding, message.encoding), message.height
    named = re.fullmatch(r"(\D+)(8|16)", encoding)
    conversion: int | None
    # OpenCV 4.6 would read past the end of such a row.
    if encoding in _PACKED and message.width % 2:
        raise HlsError(f"{encoding} cannot have the odd size {message.width}×{rows}")
    if encoding in _PACKED:
        pixels, conversion = _samples(message, "u1", 2, rows, max_pixels), _PACKED[encoding]
    elif encoding in _PLANAR:
        pixels = _samples(message, "u1", 1, rows * 3 // 2, max_pixels)
        conversion = _PLANAR[encoding]
    elif named and named[1] in _LAYOUTS:
        channels, conversion = _LAYOUTS[named[1]]
        deep = named[2] == "16"
        pixels = _samples(message, "u2" if deep else "u1", channels, rows, max_pixels)
        pixels = to_bytes(pixels) if deep else pixels
    elif encoding in _DEPTH_TYPES:
        raise HlsError(
            f"encoding {encoding} is depth, not a picture; a depth camera needs input:=depth"
        )
    else:
        known = ", ".join([*(f"{name}8/16" for name in _LAYOUTS), *_PACKED, *_PLANAR])
        raise HlsError(f"unknown image encoding {encoding!r}; known are {known}")
    try:
        return pixels if conversion is None else cv2.cvtColor(pixels, conversion)
    except cv2.error as error:
        raise HlsError(f"{encoding} cannot have the size {message.width}×{rows}") from error


def _decompress_depth(message: Any) -> np.ndarray:
    encoding, _, codec = message.format.partition("; ")
    if codec not in ("compressedDepth", "compressedDepth png") or encoding not in _DEPTH_TYPES:
        raise HlsError(f"compressed depth must be compressedDepth png, not {message.format!r}")
    with open_image(io.BytesIO(message.data[_DEPTH_HEADER.size :])) as image:
        counts = np.asarray(image, np.float32)
    counts = np.where(counts > 0, counts, np.nan)
    _, scale, offset = _DEPTH_HEADER.unpack_from(message.data)
    return scale / (counts - offset) if encoding == "32FC1" else counts / 1000


def decode_depth(message: Any) -> np.ndarray:
    """(height, width) float32 metres, NaN where unknown. 16-bit input is millimetres (REP 118)."""
    if hasattr(message, "format"):
        return _decompress_depth(message)
    if message.encoding not in _DEPTH_TYPES:
        raise HlsError(
            f"unknown depth encoding {message.encoding!r}; known are {', '.join(_DEPTH_TYPES)}"
        )
    values = _samples(message, _DEPTH_TYPES[message.encoding], 1, message.height, MAX_PIXELS)[
        ..., 0
    ]
    metres = values if values.dtype.kind == "f" else values / np.float32(1000)
    unknown = metres <= 0
    return np.where(unknown, np.nan, metres) if unknown.any() else metres
