import io
import re
import struct
import zlib

import numpy as np
import pypdfium2
import pytest
from PIL import Image, ImageOps
from walls.flats import SOLID, SavedMap, drawn, options, overlap

from hls_ros.cli.main import main
from hls_ros.errors import HlsError
from hls_ros.io.plans import read_plan
from hls_ros.walls.settings import PageSettings

GREY = Image.fromarray(drawn(SOLID))


def on_nothing(colour):
    image = Image.new("RGBA", GREY.size, colour)
    image.putalpha(ImageOps.invert(GREY))
    return image


def turned_by_exif(path):
    exif = Image.Exif()
    exif[0x0112] = 6
    GREY.transpose(Image.Transpose.ROTATE_90).save(path, exif=exif, quality=90)


SAVERS = {
    "exif.jpg": turned_by_exif,
    "exif.tif": lambda path: GREY.rotate(90, expand=True).save(path, tiffinfo={0x0112: 6}),
    "cmyk.jpg": GREY.convert("CMYK").save,
    "fax.tif": lambda path: GREY.convert("1", dither=Image.Dither.NONE).save(
        path, compression="group4"
    ),
    "deep.png": Image.fromarray(drawn(SOLID).astype(np.uint16) * 257).save,
    "twelve_bit.tif": Image.fromarray(drawn(SOLID).astype(np.uint16) * 16).save,
    "float.tif": Image.fromarray(drawn(SOLID) / np.float32(255)).save,
    "palette.png": GREY.convert("RGB").quantize(8).save,
    "transparent.png": on_nothing("black").save,
    "transparent_grey.png": on_nothing("black").convert("LA").save,
    "transparent_palette.png": on_nothing("black").quantize(16).save,
    "white_on_nothing.png": on_nothing("white").save,
    "план 1: a.PNG": GREY.save,
}


def walls(plan, out, *more):
    return main(["walls", str(plan), "--out", str(out), *more])


def labels_in(folder):
    return np.asarray(Image.open(folder / "walls.png"))


@pytest.fixture
def plan(tmp_path):
    GREY.save(tmp_path / "plan.png")
    return tmp_path / "plan.png"


@pytest.mark.parametrize("name", SAVERS)
def test_plans_as_people_save_them(tmp_path, name):
    SAVERS[name](tmp_path / name)
    assert walls(tmp_path / name, tmp_path, *options(SOLID)[:4]) == 0
    assert overlap(labels_in(tmp_path), SOLID.walls()) > 0.98


def test_a_pdf_page_with_its_drawing_scale(tmp_path, capsys):
    path, blank = tmp_path / "plan.pdf", Image.new("L", (100, 100), 255)
    blank.save(path, save_all=True, append_images=[GREY], resolution=127)  # 2 cm a pixel at 1:100
    assert walls(path, tmp_path, "--page", "2", "--drawing-scale", "1:100") == 0
    assert re.search(r"14.[34] × 8.[34] m", capsys.readouterr().out)
    assert read_plan(path, PageSettings(2, dpi=254)).pixels.shape[1] == pytest.approx(1700, abs=1)
    with pytest.raises(HlsError, match="no page 3; its last is 2"):
        read_plan(path, PageSettings(3))


def test_a_large_sheet_is_read_by_default_and_refused_past_the_limit(tmp_path):
    document = pypdfium2.PdfDocument.new()
    document.new_page(42 * 72, 30 * 72)
    document.save(tmp_path / "sheet.pdf")
    assert read_plan(tmp_path / "sheet.pdf").pixels.shape[:2] == (6000, 8400)
    with pytest.raises(HlsError, match="at 600 dpi; the limit is 120 megapixels"):
        read_plan(tmp_path / "sheet.pdf", PageSettings(dpi=600))


def png(width=None):
    """The plan; with a width, its header claims to be that many pixels a side."""
    stream = io.BytesIO()
    GREY.save(stream, "png")
    content = bytearray(stream.getvalue())
    if width:
        content[16:24] = struct.pack(">II", width, width)
        content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return bytes(content)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.png", b"", "damaged"),
        ("cut.png", png()[:2000], "truncated"),
        ("broken.pdf", b"%PDF-1.7 and no more", "cannot read the PDF"),
        ("large.png", png(11_500), "limit"),
        ("huge.png", png(100_000), "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_the_old_map_stays(plan, tmp_path, capsys, name, content, cause):
    out = tmp_path / "out"
    assert walls(plan, out, *options(SOLID)) == 0
    before = {path: path.read_bytes() for path in out.iterdir()}
    (tmp_path / name).write_bytes(content)
    assert walls(tmp_path / name, out, *options(SOLID)) == 1
    assert cause in capsys.readouterr().err
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_no_file_is_replaced_unless_all_can_be(plan, tmp_path):
    (tmp_path / "map.pgm").write_bytes(b"old")
    (tmp_path / "world.sdf").mkdir()
    assert walls(plan, tmp_path, *options(SOLID)) == 1
    assert (tmp_path / "map.pgm").read_bytes() == b"old"


def test_the_plan_itself_is_never_overwritten(plan, tmp_path, capsys):
    content, plan = plan.read_bytes(), plan.rename(tmp_path / "walls.png")
    assert walls(plan, tmp_path) == 1
    assert "would overwrite the plan" in capsys.readouterr().err
    assert plan.read_bytes() == content


def test_without_a_scale_there_is_no_map(plan, tmp_path, capsys):
    assert walls(plan, tmp_path / "out") == 0
    assert "there is no map" in capsys.readouterr().out
    names = {path.name for path in (tmp_path / "out").iterdir()}
    assert names == {"walls.png", "overview.png", "walls.json"}


def test_a_known_distance_and_boxes_that_start_off_the_plan(plan, tmp_path):
    more = "--known-distance", "75,45,675,45,12", "--crop", "-10,-10,900,600"
    assert walls(plan, tmp_path, *more) == 0
    assert SavedMap(tmp_path).free.sum() * 0.05**2 == pytest.approx(92, abs=2.5)
