import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import CAMERA, camera_from_world, depth_of

from hls_ros.depth.inputs import output_camera
from hls_ros.depth.network import read_outputs
from hls_ros.geometry.camera import Mount
from hls_ros.io.frames import SAMPLE, read_frame
from hls_ros.perception import Perception

FRAME, SMALL = read_frame(SAMPLE), CAMERA.resized(320, 240)
WALL = (0, 6.1, 0, 30, 0.2, 3)
PERCEPTION = Perception()


def measured(boxes, height=0.5, camera=CAMERA, **tilt):
    return PERCEPTION.from_depth(depth_of(boxes, height, camera=camera, **tilt), camera)


def angles(scan):
    return scan.first_angle + scan.angle_step * np.arange(len(scan.ranges))


@settings(max_examples=12)
@given(st.floats(0.2, 1.5), st.floats(0, 15), st.floats(-8, 8))
def test_the_scan_is_level_however_the_camera_tilts(height, pitch, roll):
    scan = measured([WALL], height, SMALL, pitch=pitch, roll=roll).scan
    assert np.isfinite(scan.ranges).mean() > 0.8 and not np.isinf(scan.ranges).any()
    assert scan.points()[:, 0] == pytest.approx(6, abs=0.06)
    assert scan.camera_from_level[:, 2] == pytest.approx(
        camera_from_world(pitch, roll)[:, 2], abs=0.01
    )


def test_the_cloud_holds_clutter_but_no_ground_and_nothing_overhead():
    points = measured([(-1, 3, 0, 0.2, 0.2, 0.2), WALL]).obstacles
    heights, near = 0.5 - points[:, 1], points[:, 2] < 5.9
    assert heights.min() > 0.03 and heights.max() < 2.02
    assert near.sum() > 20 and (np.abs(points[near][:, ::2] - (-1, 3)) < 0.11).all()


@pytest.mark.parametrize("x", np.linspace(-1, 1, 6))
@pytest.mark.parametrize("size", [(0.03, 0.03, 1), (0.1, 0.1, 0.1)], ids=["pole", "block"])
def test_the_smallest_obstacles_of_the_manual_are_seen_on_their_side(x, size):
    points = measured([(x, 2, 0, *size)]).scan.points()
    assert len(points) and np.abs(points - (2, -x)).max() < 0.08


def test_open_ground_is_free_only_as_far_as_it_is_seen():
    assert np.isposinf(measured([]).scan.ranges).mean() > 0.95
    assert measured([], pitch=45).scan.reach < 0.5 / np.tan(np.radians(45 - 28))
    for beyond in (np.nan, np.inf):  # a sensor whose range ends at 3 m
        depth = depth_of([], 1.0)
        depth[depth > 3] = beyond
        assert PERCEPTION.from_depth(depth, CAMERA).scan.is_blind


def test_something_that_returns_no_depth_is_not_cleared_but_speckle_is():
    depth = depth_of([WALL], 0.5)
    depth[depth_of([(0, 2, 0, 0.6, 0.4, 0.3), WALL], 0.5) < depth] = np.nan
    depth[np.random.default_rng(0).random(depth.shape) < 0.1] = np.nan
    scan = PERCEPTION.from_depth(depth, CAMERA).scan
    assert np.isnan(scan.ranges[np.abs(angles(scan)) < 0.14]).all()
    assert np.isfinite(scan.ranges[np.abs(angles(scan)) > 0.2]).all()


def noisy(values, deviation):
    noise = np.random.default_rng(0).normal(0, deviation, FRAME.image.shape)
    return (values + noise).clip(0, 255).astype(np.uint8)


GLOW = cv2.GaussianBlur(np.pad(np.ones((200, 200)), ((100, 180), (300, 140))), (0, 0), 150)


@pytest.mark.parametrize(
    "image",
    [
        noisy(0, 0),
        noisy(20, 10),
        noisy(GLOW[..., None] * (600, 90, 60), 3),
        noisy(FRAME.image * 40.0 + 200, 1),
        noisy(128, 80),
    ],
    ids=["black", "dark noise", "finger", "blown out", "static"],
)
def test_a_picture_of_nothing_clears_nothing(image):
    result = PERCEPTION.from_image(image, FRAME.camera, FRAME.mount)
    assert result.is_blind and result.scan.is_blind and not len(result.obstacles)


@pytest.mark.parametrize("mount", [Mount(), Mount(1.5, 0)], ids=str)
def test_a_network_that_gives_no_numbers_clears_nothing(mount):
    class Broken:
        def estimate(self, image, camera, mount):
            grid = output_camera(camera)
            maps = np.full((grid.height, grid.width, 7), np.nan, np.float32)
            return read_outputs(maps, np.full(4, np.nan), camera)

    perception = Perception()
    perception.model = Broken()
    result = perception.from_image(FRAME.image, FRAME.camera, mount)
    assert result.is_blind and result.scan.is_blind and not len(result.obstacles)


def test_dim_and_half_covered_pictures_are_used_as_far_as_they_show_something():
    assert not PERCEPTION.from_image(noisy(FRAME.image / 6, 2), FRAME.camera).is_blind
    image = FRAME.image.copy()
    image[:, :320] = noisy(15, 4)[:, :320]
    scan = PERCEPTION.from_image(image, FRAME.camera, FRAME.mount).scan
    assert np.isnan(scan.ranges[angles(scan) > 0.02]).all()
    assert (~np.isnan(scan.ranges[angles(scan) < -0.15])).mean() > 0.8
    assert scan.reach == 6


def test_a_bare_wall_is_ranged_from_its_foot():
    depth = depth_of([(0, 1.6, 0, 30, 0.2, 3)], 0.2, camera=SMALL)
    image = np.where((depth > 1.499)[..., None], (70, 130, 90), 205).astype(np.uint8)
    scan = PERCEPTION.from_image(image, SMALL, Mount(0.2, 0)).scan
    assert np.median(scan.points()[:, 0]) == pytest.approx(1.5, abs=0.08)
    assert scan.reach == pytest.approx(3)
