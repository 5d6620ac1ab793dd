"""Floor plan files: images, and pages of a PDF."""

import math
import threading
from pathlib import Path

import cv2
import numpy as np
import pypdfium2
from PIL import Image, ImageOps

from hls_ros.errors import HlsError
from hls_ros.io.images import open_image, to_bytes
from hls_ros.walls.plan import MAX_PLAN_PIXELS, Plan, check_size
from hls_ros.walls.settings import PageSettings

_POINTS_PER_INCH = 72
_USUAL_DPI = 200
_PDFIUM = threading.Lock()  # PDFium is not thread-safe, even across documents
_GREY_MODES = ("1", "L", "LA")


def read_plan(path: Path, settings: PageSettings | None = None) -> Plan:
    settings = settings or PageSettings()
    if not path.is_file():
        raise HlsError(f"the plan {path} is not a file")
    if path.suffix.lower() == ".pdf":
        return _read_pdf(path, settings)
    with open_image(path, MAX_PLAN_PIXELS) as image:
        if settings.page > 1:
            _check_page(path, settings.page, getattr(image, "n_frames", 1))
            image.seek(settings.page - 1)
        check_size(image.height, image.width)
        ImageOps.exif_transpose(image, in_place=True)
        return Plan(flattened(image))


def _check_page(path: Path, page: int, pages: int) -> None:
    if page > pages:
        raise HlsError(f"{path} has no page {page}; its last is {pages}")


def flattened(image: Image.Image) -> np.ndarray:
    """Grey or RGB bytes, with paper behind what is transparent."""
    if image.mode.startswith(("I", "F")):  # Pillow would clip deep samples
        deep = np.asarray(image, np.float32)
        return to_bytes(deep * 255 if deep.max() <= 1 else deep)
    mode = "L" if image.mode in _GREY_MODES else "RGB"
    if image.has_transparency_data:
        layer = image if image.mode == mode + "A" else image.convert(mode + "A")
        if layer.getchannel("A").getextrema()[0] != 255:
            image = Image.new(mode, image.size, _backing(layer))
            image.paste(layer, mask=layer)
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _backing(layer: Image.Image) -> str:
    """White, unless the lines are white themselves, as in exports from a dark CAD screen."""
    sample = layer.resize((512, 512), Image.Resampling.NEAREST).convert("LA")
    grey, alpha = np.asarray(sample).reshape(-1, 2).T
    marks = grey[alpha > 127]
    white, dark = np.count_nonzero(marks > 230), np.count_nonzero(marks < 100)
    return "black" if white > marks.size / 2 and dark < marks.size / 1000 else "white"


def _read_pdf(path: Path, settings: PageSettings) -> Plan:
    with _PDFIUM:
        try:
            document = pypdfium2.PdfDocument(path)
            try:
                _check_page(path, settings.page, len(document))
                return _render(document[settings.page - 1], settings.dpi)
            finally:
                document.close()
        except pypdfium2.PdfiumError as error:
            raise HlsError(f"cannot read the PDF {path}: {error}") from error


def _render(page: pypdfium2.PdfPage, dpi: float | None) -> Plan:
    width, height = (side / _POINTS_PER_INCH for side in page.get_size())
    dpi = dpi or min(_USUAL_DPI, math.floor(math.sqrt(0.6 * MAX_PLAN_PIXELS / (width * height))))
    check_size(math.ceil(height * dpi), math.ceil(width * dpi), f" at {dpi:g} dpi")
    bitmap = page.render(scale=dpi / _POINTS_PER_INCH)
    try:
        return Plan(cv2.cvtColor(bitmap.to_numpy(), cv2.COLOR_BGR2RGB), dpi)
    finally:
        bitmap.close()
