"""Image files."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from hls_ros.errors import HlsError
from hls_ros.geometry.camera import MAX_PIXELS

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")


@contextmanager
def open_image(source: Path | BinaryIO, max_pixels: int = MAX_PIXELS) -> Iterator[Image.Image]:
    """The file before decoding, its size checked. Errors while decoding it become HlsError."""
    name = f"the image {source}" if isinstance(source, Path) else "the compressed image"
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(source)
        with image:
            if image.width * image.height > max_pixels:
                raise HlsError(
                    f"{name} has {image.width}×{image.height} pixels; the limit is {max_pixels:,}"
                )
            yield image
    except Image.DecompressionBombError as error:
        raise HlsError(f"{name} has more pixels than the limit of {max_pixels:,}") from error
    except UnidentifiedImageError as error:
        raise HlsError(f"cannot read {name}: it is damaged, or in no known format") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise HlsError(f"cannot read {name}: {error}") from error


def to_bytes(image: np.ndarray) -> np.ndarray:
    """Deep samples scaled to 8 bits by their brightest, since 10- and 12-bit cameras use them."""
    return cv2.convertScaleAbs(image, alpha=255 / max(float(image.max()), 255))


def read_rgb(source: Path | BinaryIO, max_pixels: int = MAX_PIXELS) -> np.ndarray:
    """(height, width, 3) bytes, turned upright by EXIF."""
    with open_image(source, max_pixels) as stored:
        image = ImageOps.exif_transpose(stored)
        if image.mode.startswith("I"):  # Pillow would clip 16-bit grey
            return cv2.cvtColor(to_bytes(np.asarray(image, np.float32)), cv2.COLOR_GRAY2RGB)
        return np.asarray(image.convert("RGB"))


def encode_image(image: np.ndarray, suffix: str = ".png") -> bytes:
    """A grey or RGB array as the content of a file with this suffix."""
    if image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return bytes(cv2.imencode(suffix, image)[1])
