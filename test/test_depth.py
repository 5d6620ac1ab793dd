import hashlib
from dataclasses import replace

import cv2
import numpy as np
import pytest

from hls_ros.depth.network import BUNDLED
from hls_ros.errors import HlsError
from hls_ros.evaluation.metrics import depth_errors
from hls_ros.geometry.camera import Camera, Mount
from hls_ros.io.frames import SAMPLE, read_frame
from hls_ros.perception import Perception

FRAME = read_frame(SAMPLE)  # a rendered street that training never saw
perceive = Perception().from_image


@pytest.mark.parametrize(
    "window", [(0, 0, 640, 480), (0, 150, 640, 200), (300, 0, 340, 480), (160, 120, 400, 300)]
)
def test_scale_holds_for_any_lens_and_aspect_ratio(window):
    left, top, width, height = window
    crop = np.s_[top : top + height, left : left + width]
    depth = perceive(FRAME.image[crop], FRAME.camera.cropped(*window), FRAME.mount).depth
    assert depth_errors(depth, FRAME.depth[crop])["δ1"] > 0.8


def test_sky_is_infinite_and_ground_faces_up():
    result = perceive(FRAME.image, FRAME.camera, FRAME.mount)
    assert np.isposinf(result.depth[np.isinf(FRAME.depth)]).mean() > 0.9
    assert (result.orientation[FRAME.ground] == 8).mean() > 0.9


def test_the_given_height_sets_the_grounds_distance():
    low, high = (
        np.median(perceive(FRAME.image, FRAME.camera, Mount(height)).depth[FRAME.ground])
        for height in (1.2, 1.8)
    )
    assert high / low == pytest.approx(1.5, rel=0.15)


def test_resolution_does_not_change_the_answer():
    large = perceive(cv2.resize(FRAME.image, (1920, 1440)), FRAME.camera, FRAME.mount).depth
    assert depth_errors(large[1::3, 1::3], FRAME.depth)["δ1"] > 0.85


@pytest.mark.parametrize("size", [(1, 1), (2, 900), (900, 2), (17, 23)])
def test_odd_sizes(size):
    image = np.random.default_rng(0).integers(256, size=(*size, 3), dtype=np.uint8)
    result = perceive(image, Camera.from_fov(60, *size[::-1]))
    assert result.depth.shape == result.orientation.shape == size
    assert all(np.isfinite(box.vertices()).all() for box in result.cuboids)


@pytest.mark.parametrize("level", [0, 255])
def test_a_covered_or_blinded_lens_is_unknown_not_free(level):
    result = perceive(np.full_like(FRAME.image, level), FRAME.camera)
    assert result.is_blind and result.cuboids == [] and np.isnan(result.depth).all()


def test_wrong_input_is_refused():
    with pytest.raises(HlsError, match="uint8"):
        perceive(FRAME.image / 255, FRAME.camera)
    with pytest.raises(HlsError, match="aspect ratio"):
        perceive(FRAME.image, replace(FRAME.camera, height=360))


def test_bundled_weights_are_the_listed_ones_and_small():
    lines = (BUNDLED.parent / "SHA256SUMS").read_text().splitlines()
    listed = {BUNDLED.parent / name: digest for digest, name in map(str.split, lines)}
    assert listed == {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in listed}
    assert BUNDLED in listed
    assert sum(path.stat().st_size for path in BUNDLED.parent.rglob("*")) <= 35e6
