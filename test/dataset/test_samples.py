"""What a sample is, and the check of its label. No Gazebo here."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import CAMERA, camera_from_world, depth_of

from hls_ros.errors import HlsError
from hls_ros.geometry.camera import Camera
from hls_ros.geometry.cuboid import SHAPES
from hls_ros.sim.dataset.checking import shows_sample
from hls_ros.sim.dataset.samples import draw_sample, shape_of, split_of


def oracle(sample):
    box = sample.box
    return depth_of(
        [(*box.center[:2], box.yaw, *box.size)], sample.camera_height, sample.camera_pitch
    )


@pytest.mark.parametrize("count", [152, 1000, 12_345, 152_000])
def test_any_count_has_the_papers_balance(count):
    counts = Counter((split_of(index), shape_of(index)) for index in range(count))
    for shape in SHAPES:
        for split, full in (("train", 33_000), ("test", 5_000)):
            slack = 0 if count % 152 == 0 else 1.5
            assert abs(counts[split, shape] - full * count / 152_000) <= slack


@given(st.integers(0, 2**31 - 1), st.integers(0, 10**6))
def test_scenes_keep_to_their_ranges(seed, index):
    sample = draw_sample(seed, index, CAMERA)
    box, shape = sample.box, shape_of(index)
    center = camera_from_world(sample.camera_pitch) @ np.subtract(
        box.center, (0, 0, sample.camera_height)
    )
    assert sample.cuboid.center == pytest.approx(center)
    assert 6 <= np.linalg.norm(center) <= 35 and 2 <= max(box.size) <= 12
    assert 0.5 <= sample.camera_height <= 3 and abs(sample.camera_pitch) <= 10
    stretch = np.divide(box.size, SHAPES[shape])
    assert stretch.max() / stretch.min() <= 1.15 / 0.85
    assert sample.cuboid.shape == box.label == shape
    pixels = CAMERA.project(sample.cuboid.vertices())
    assert (pixels > 0).all() and (pixels < (639, 479)).all()
    assert draw_sample(seed, index, CAMERA).box.center == box.center
    assert draw_sample(seed + 1, index, CAMERA).box.center != box.center


@pytest.mark.parametrize("index", range(4))
def test_the_check_passes_the_truth_and_nothing_near_it(index):
    sample = draw_sample(5, index, CAMERA)
    box = sample.box
    assert shows_sample(oracle(sample), sample, CAMERA)
    others = [
        draw_sample(5, index + 1, CAMERA),
        replace(sample, camera_height=sample.camera_height + 0.02),
        replace(sample, camera_pitch=sample.camera_pitch + 0.05),
        replace(sample, box=replace(box, center=(box.center[0], box.center[1] + 0.02, 0))),
        replace(sample, box=replace(box, yaw=box.yaw + 0.02)),
        replace(sample, box=replace(box, size=(*box.size[:2], box.size[2] + 0.25))),
    ]
    assert [shows_sample(oracle(other), sample, CAMERA) for other in others] == [False] * 6
    for blank in (0, np.nan, np.inf):
        assert not shows_sample(np.full((480, 640), blank, np.float32), sample, CAMERA)


def test_a_camera_that_cannot_hold_the_box_is_refused():
    with pytest.raises(HlsError, match="does not fit"):
        draw_sample(0, 3, Camera.from_fov(45, 4096, 64))
