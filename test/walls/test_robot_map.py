import json
import subprocess
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from walls.flats import SOLID, SavedMap, drawn, metres

from hls_ros.errors import HlsError
from hls_ros.io.maps import save_survey
from hls_ros.sim.floor_plan import DOORS, ROOMS, WINDOWS, Flat
from hls_ros.sim.gazebo.installation import private_environment
from hls_ros.sim.scene import Box, Scene
from hls_ros.sim.sdf import world_sdf
from hls_ros.walls.grid import Grid
from hls_ros.walls.plan import Plan
from hls_ros.walls.query import Fill
from hls_ros.walls.rectangle import Rectangle
from hls_ros.walls.scale import KnownDistance, Scale
from hls_ros.walls.settings import WallSettings
from hls_ros.walls.strips import Strips
from hls_ros.walls.survey import Marks, survey_plan


def mapped(folder, flat=SOLID, pixels=None, settings=None, **marks):
    plan = Plan(drawn(flat) if pixels is None else pixels)
    marks = {"queries": flat.queries(), "scale": Scale(flat.metres_per_pixel)} | marks
    save_survey(folder, plan, survey_plan(plan, Marks(**marks), settings), None)
    return SavedMap(folder)


def box_of(flat, *corners):
    return Rectangle.around(flat.pixels_of(corners))


@pytest.mark.parametrize(
    "flat",
    [SOLID, Flat(), Flat(Fill.OUTLINED), Flat(turn=-2), Flat(Fill.SOLID, 0.02, 45)],
    ids=str,
)
def test_doors_are_open_windows_closed_and_the_outside_unknown(tmp_path, flat):
    saved = mapped(tmp_path, flat)
    rooms, street = (
        saved.cell(metres(flat, list(ROOMS.values()))),
        saved.cell(metres(flat, (5, -1))),
    )
    regions = saved.regions(radius=0.3)
    assert set(regions[rooms]) == {regions[street]} != {0}
    assert saved.unknown[street]
    floor = np.mgrid[4.3:11.5:0.05, 0.3:4.7:0.05].reshape(2, -1).T  # with a table and a name on it
    assert saved.free[saved.cell(metres(flat, floor))].all()
    assert saved.free.sum() * 0.05**2 == pytest.approx(92, abs=2.5)

    # With the front door shut, not even a point gets out.
    shut = mapped(
        tmp_path, flat, keep_out=(box_of(flat, (8, 7.4), (9.3, 7.4), (8, 8.4), (9.3, 8.4)),)
    )
    regions = shut.regions(radius=0)
    assert (
        regions[shut.cell(metres(flat, (5, -1)))] not in regions[shut.cell(metres(flat, [(9, 4)]))]
    )


def test_thin_slanted_walls_stay_unbroken_in_coarse_cells(tmp_path):
    pixels = np.full((900, 900), 255, np.uint8)
    cv2.polylines(pixels, [np.array([(100, 100), (800, 100), (800, 500), (330, 820)])], True, 0, 4)
    marks = {"queries": (Rectangle(400, 92, 30, 16),), "scale": Scale(0.005)}  # walls of 2.5 cm
    for resolution in 0.05, 0.2:
        saved = mapped(
            tmp_path, pixels=pixels, settings=WallSettings(resolution=resolution), **marks
        )
        assert saved.regions(radius=0).max() == 2
        assert saved.free[saved.cell((2.5, 2.5))]


def test_the_saved_map_follows_nav2s_conventions(tmp_path):
    saved = mapped(tmp_path)
    assert set(np.unique(cv2.imread(str(tmp_path / "map.pgm")))) == {0, 205, 254}
    steps = np.divide(saved.fields["origin"], saved.fields["resolution"])
    assert steps == pytest.approx(np.rint(steps))
    assert saved.fields["hls_format_version"] == 1
    walls = metres(SOLID, [(4, 1), (2, 3.6), (14, 2), (11.25, 7.25), *np.mean(WINDOWS, axis=1)])
    assert saved.occupied[saved.cell(walls)].all()
    assert saved.free[saved.cell(metres(SOLID, np.mean(DOORS, axis=1)))].all()
    description = json.loads((tmp_path / "walls.json").read_text())
    assert description["building_size"] == pytest.approx([14.3, 8.3], abs=0.08)
    for kind, thickness in (1, 0.32), (2, 0.13):
        own = [each["thickness"] for each in description["segments"] if each["type"] == kind]
        assert np.median(own) == pytest.approx(thickness, abs=0.03)


def test_a_crop_removes_a_legend_and_keeps_the_coordinates(tmp_path):
    pixels = drawn(SOLID).copy()
    pixels[545:560, 100:700] = 0
    cropped = mapped(tmp_path, pixels=pixels, crop=Rectangle(33, 41, 800, 490))
    assert not cv2.imread(str(tmp_path / "walls.png"), 0)[540:].any()
    clean = mapped(tmp_path)
    assert cropped.fields == clean.fields
    assert np.mean(cropped.occupied != clean.occupied) < 0.002


def test_a_keep_out_area_is_occupied(tmp_path):
    saved = mapped(tmp_path, keep_out=(box_of(SOLID, (10, 3), (9, 1)),))
    points = metres(SOLID, [(9.02, 1.02), (9.98, 2.98), (8.8, 2), (9.5, 3.2)])
    assert saved.occupied[saved.cell(points)].tolist() == [True, True, False, False]


def test_each_way_to_give_the_scale():
    image, pdf = Plan(drawn(SOLID)), Plan(drawn(SOLID), dpi=254)
    assert Scale(known_distance=KnownDistance(10, 10, 310, 410, 5)).of(image) == pytest.approx(0.01)
    assert Scale(drawing_scale=100).of(pdf) == pytest.approx(0.01)
    assert survey_plan(image, Marks(SOLID.queries())).map is None


@pytest.mark.parametrize(
    ("scale", "cause"),
    [
        (Scale(drawing_scale=100), "needs a PDF"),
        (Scale(0.01, drawing_scale=100), "one way only"),
        (Scale(-0.01), "must be"),
        (Scale(float("nan")), "must be"),
        (Scale(known_distance=KnownDistance(5, 5, 5, 5, 3)), "apart"),
        (Scale(0.9), "check the scale"),
    ],
)
def test_bad_scales_are_named(scale, cause):
    with pytest.raises(HlsError, match=cause):
        survey_plan(Plan(drawn(SOLID)), Marks(SOLID.queries(), scale))


@pytest.mark.parametrize("flat", [SOLID, Flat(turn=30)], ids=str)
def test_the_world_stands_where_the_map_is_occupied(tmp_path, flat):
    saved = mapped(tmp_path, flat)
    rows, columns = np.indices(saved.occupied.shape) + 0.5
    points = (columns + 1j * rows) * 0.05 + complex(*saved.fields["origin"][:2])
    solid = np.zeros_like(saved.occupied)
    for part in ElementTree.parse(tmp_path / "world.sdf").iterfind(".//collision[pose]"):
        x, y, z, _, _, yaw = map(float, part.findtext("pose").split())
        length, width, height = map(float, part.findtext("geometry/box/size").split())
        local = (points - complex(x, y)) * np.exp(-1j * yaw)
        solid |= (np.abs(local.real) <= length / 2) & (np.abs(local.imag) <= width / 2)
        assert (z, height) == (1.25, 2.5)
    assert saved.occupied[solid].mean() > 0.99
    assert ndimage.binary_dilation(solid, np.ones((3, 3)))[saved.occupied].mean() > 0.99


def test_names_stay_text_in_a_world():
    name = '<a> & "b"'
    world = ElementTree.fromstring(world_sdf(Scene([Box((0, 0, 1), (1, 1, 2), label=name)]), name))[
        0
    ]
    assert world.get("name") == name
    assert world.find(".//collision[pose]").get("name").startswith(name)


def test_gazebo_runs_the_world(tmp_path, gazebo):
    mapped(tmp_path)
    environment = private_environment(gazebo)
    command = ["gz", "sim", "-s", "-r", "-v", "3", "--iterations", "10", tmp_path / "world.sdf"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0
    assert "World [floor_plan] initialized" in result.stdout + result.stderr
    assert "error" not in (result.stdout + result.stderr).lower()


@given(
    st.tuples(st.floats(0, 900), st.floats(0, 900)),
    st.floats(0.004, 0.05),
    st.sampled_from([0.02, 0.05, 0.1]),
)
def test_a_mark_on_the_plan_lands_where_nav2_reads_it(pixel, scale, resolution):
    """Nav2: the origin is the bottom left corner of the bottom left cell."""
    side = 0.4 / scale
    mark = Strips.upright(*pixel, side, side)
    grid = Grid.around(mark, resolution, scale, 1000)
    rows, columns = np.nonzero(grid.paint(mark))
    cells = np.array([columns.mean() + 0.5, grid.shape[0] - rows.mean() - 0.5])
    expected = np.array([pixel[0] + side / 2, 1000 - pixel[1] - side / 2]) * scale
    assert grid.origin + cells * resolution == pytest.approx(expected, abs=0.6 * resolution)
    multiples = np.divide(grid.origin, resolution)
    assert multiples == pytest.approx(multiples.round())
