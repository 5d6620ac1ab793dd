"""The bundled vertex networks on the default path."""

import numpy as np
import pytest
from scenes import CAMERA, camera_from_world, depth_of

from hls_ros.depth.network import BUNDLED
from hls_ros.errors import HlsError
from hls_ros.evaluation.vertices import faces_shown, vertex_errors
from hls_ros.geometry.camera import Camera, level_from_camera, up_vector
from hls_ros.geometry.cuboid import SHAPES, Cuboid, yaw_rotation
from hls_ros.options import PerceptionSettings
from hls_ros.perception import Perception
from hls_ros.structure.portrait import Cutout

perception = Perception()


def standing(x, y, yaw, *size, height=1.5):
    return Cuboid(np.array([x, y, size[2] / 2 - height]), np.array(size, float), yaw_rotation(yaw))


def rms(found, truth):
    return np.sqrt(np.mean(list(vertex_errors(found, truth).values())))


@pytest.mark.parametrize("trouble", ["none", "occluded", "truncated", "wide lens", "noisy"])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_network_alone_finds_the_whole_box(shape, trouble):
    size = np.multiply(SHAPES[shape], 6 / max(SHAPES[shape]))
    box = (9.5 if trouble == "truncated" else 2, 16, 0.6, *size)
    camera = Camera.from_fov(110, 320, 180) if trouble == "wide lens" else CAMERA
    depth, floor = (depth_of(boxes, pitch=5, camera=camera) for boxes in ([box], []))
    inverse = np.where(depth < floor, 1 / depth, 0).astype(np.float32)
    if trouble == "occluded":
        inverse[170:, 370:400] = np.nan
    if trouble == "noisy":
        inverse *= np.random.default_rng(0).normal(1, 0.004, inverse.shape)
    cutout = Cutout(inverse, camera.matrix @ level_from_camera(up_vector(5)).T, -1.5)
    found = perception.vertex_networks.propose(shape, cutout)
    assert rms(found, standing(*box).vertices()) < (0.6 if trouble == "truncated" else 0.3)


@pytest.mark.parametrize("seed", range(6))
def test_exact_depth_gives_the_vertices_within_centimetres(seed):
    rng = np.random.default_rng(seed)
    size = np.multiply(SHAPES[list(SHAPES)[seed % 4]], rng.uniform(1, 3))
    box = (rng.uniform(-3, 3), rng.uniform(15, 33), rng.uniform(0.4, 1.1), *size)
    camera = Camera.from_fov(70, 1920, 1080) if seed == 4 else CAMERA
    (found,) = perception.from_depth(depth_of([box], pitch=4, camera=camera), camera).cuboids
    assert rms(found.vertices(), standing(*box).transformed(camera_from_world(4)).vertices()) < 0.04


def test_one_face_becomes_a_whole_box_unless_that_is_turned_off():
    depth = depth_of([(0, 12, 0, 3, 3, 6)])
    (whole,) = perception.from_depth(depth, CAMERA).cuboids
    (seen,) = Perception(PerceptionSettings(hidden_sides=False)).from_depth(depth, CAMERA).cuboids
    assert whole.shape == "vertical" and whole.size == pytest.approx((3, 3, 6), rel=0.15)
    assert whole.vertices()[:, 2].min() == pytest.approx(10.5, abs=0.02)
    assert seen.size[1] < 0.2 and whole.seen.size == pytest.approx(seen.size)


@pytest.mark.parametrize("noise", [0, 0.004])
def test_a_box_never_grows_over_ground_that_was_seen(noise):
    board = depth_of([(0, 6, 0, 2, 0.04, 1)], height=2.5, pitch=15)
    board *= np.random.default_rng(0).normal(1, noise, board.shape)
    (found,) = perception.from_depth(board, CAMERA).cuboids
    assert found.size[1] < 0.3


def test_a_long_wall_is_no_shape_and_stays_thin():
    (found,) = perception.from_depth(depth_of([(0, 12, 0, 12, 0.1, 2)]), CAMERA).cuboids
    assert found.size[1] < 0.3


def test_other_files_are_refused_as_vertex_networks(tmp_path):
    (tmp_path / "cube.onnx").symlink_to(BUNDLED)
    for folder, cause in ((tmp_path, "must be a vertex network"), (tmp_path / "no", "cannot load")):
        with pytest.raises(HlsError, match=cause):
            _ = Perception(PerceptionSettings(vertex_models=str(folder))).vertex_networks


def test_the_metric_forgives_symmetries_and_nothing_else():
    truth = standing(0, 10, 0.3, 4, 2, 1).vertices()
    for same in ((0.3 + np.pi, 4, 2, 1), (0.3 + np.pi / 2, 2, 4, 1)):
        assert rms(standing(0, 10, *same).vertices(), truth) == pytest.approx(0, abs=1e-9)
    assert rms(standing(0, 10, 0.3 + np.pi / 2, 4, 2, 1).vertices(), truth) > 0.8
    assert vertex_errors(truth + np.array([1, 2, 3]), truth) == pytest.approx(
        {"x": 1, "y": 4, "z": 9}
    )
    views = [(0, 10, 0, 2, 2, 3), (0, 10, 0.5, 2, 2, 3), (0, 10, 0.5, 2, 2, 0.5)]
    boxes = [standing(*view).transformed(camera_from_world()) for view in views]
    assert [faces_shown(box, CAMERA) for box in boxes] == [1, 2, 3]
