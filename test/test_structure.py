import numpy as np
import pytest
from scenes import CAMERA, camera_from_world, depth_of
from sklearn.tree import DecisionTreeClassifier

from hls_ros.geometry.camera import Camera, Mount
from hls_ros.options import PerceptionSettings
from hls_ros.perception import Perception
from hls_ros.structure.orientation import walk_tree

perceive = Perception().from_depth


@pytest.mark.parametrize("seed", range(8))
def test_a_box_with_two_faces_in_view_is_recovered(seed):
    rng = np.random.default_rng(seed)
    x, y, yaw = rng.uniform(-1, 1), rng.uniform(8, 10), rng.uniform(0.5, 1.0)
    size, pitch, roll = (
        rng.uniform((3, 1.5, 1.8), (4, 2.5, 3)),
        rng.uniform(0, 10),
        rng.normal(0, 3),
    )
    depth = depth_of([(x, y, yaw, *size)], 1.5, pitch, roll)
    result = perceive(depth * rng.normal(1, 0.003, depth.shape), CAMERA)
    (box,) = result.cuboids
    rotation = camera_from_world(pitch, roll)
    assert box.center == pytest.approx(rotation @ (x, y, size[2] / 2 - 1.5), abs=0.2)
    assert box.size == pytest.approx(size, rel=0.1)
    assert box.rotation[:, 2] == pytest.approx(rotation[:, 2], abs=0.01)
    assert abs(box.rotation[:, 0] @ rotation @ (np.cos(yaw), np.sin(yaw), 0)) > 0.998
    assert np.linalg.det(box.rotation) == pytest.approx(1)
    assert result.ground.height == pytest.approx(1.5, abs=0.02)


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ("cube", (2, 2, 2)),
        ("half_cube", (2, 2, 1)),
        ("horizontal", (4, 2, 2)),
        ("vertical", (1.5, 1.5, 3)),
    ],
)
def test_shapes(shape, size):
    assert [box.shape for box in perceive(depth_of([(0, 8, 0.7, *size)]), CAMERA).cuboids] == [
        shape
    ]


def test_a_gap_between_boxes_stays_open_and_limits_apply():
    depth = depth_of([(-2.2, 7, 1.0, 2, 2, 2.5), (2, 11, 0.6, 2, 2, 2)])
    assert [round(box.center[2]) for box in perceive(depth, CAMERA).cuboids] == [7, 11]
    for settings in (PerceptionSettings(max_cuboids=1), PerceptionSettings(max_range=9)):
        (box,) = Perception(settings).from_depth(depth, CAMERA).cuboids
        assert round(box.center[2]) == 7


def test_orientations_of_a_street_follow_the_papers_numbers():
    walls = [(-4, 10, 0, 2, 30, 9), (4, 10, 0, 2, 30, 9), (0, 21, 0, 8, 2, 6)]
    labels = perceive(depth_of(walls), CAMERA).orientation
    at = {
        "ground": (460, 320),
        "left": (200, 30),
        "right": (200, 610),
        "end": (200, 320),
        "sky": (5, 320),
    }
    assert {name: labels[pixel] for name, pixel in at.items()} == {
        "ground": 8,
        "left": 4,
        "right": 6,
        "end": 5,
        "sky": 0,
    }


def test_refinement_removes_noise_and_invents_nothing():
    truth = depth_of([(0, 6, 0.6, 4, 3, 3)])
    noisy = truth * np.random.default_rng(0).normal(1, 0.01, truth.shape)
    noisy[300:320, 100:140] = 0
    refined, near = perceive(noisy, CAMERA).depth, (truth < 15) & (noisy > 0)
    assert np.abs(refined[near] / truth[near] - 1).mean() < 0.002
    assert np.isnan(refined[300:320, 100:140]).all()
    assert np.isposinf(refined[np.isinf(truth)]).all()


@pytest.mark.parametrize("value", [np.nan, 0.0, np.inf, -np.inf, -1.0])
def test_depth_without_measurements_gives_nothing(value):
    result = perceive(np.full((480, 640), value), CAMERA)
    assert result.cuboids == []
    assert not result.orientation.any()
    assert not np.isfinite(result.depth).any()


def test_a_bare_floor_has_no_cuboids():
    assert perceive(depth_of([], pitch=20), CAMERA).cuboids == []


def test_a_wall_that_fills_the_view_is_one_box():
    (box,) = perceive(np.full((480, 640), 0.8), CAMERA, Mount(height=1.0)).cuboids
    assert box.vertices()[:, 2].min() == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (1, 500), (500, 1), (97, 131)])
def test_odd_sizes_and_random_depth(size):
    depth = np.random.default_rng(0).uniform(0.5, 9, size)
    result = perceive(depth, Camera.from_fov(60, *size[::-1]))
    assert result.depth.shape == result.orientation.shape == size
    assert all(np.isfinite(box.vertices()).all() for box in result.cuboids)


def test_the_stored_tree_decides_as_scikit_learn_does():
    pytest.importorskip("embreex")
    from hls_ros.training.tree import tree_to_json

    rng = np.random.default_rng(0)
    features = rng.normal(size=(500, 4)).astype(np.float32)
    tree = DecisionTreeClassifier(random_state=0).fit(features[:250], rng.integers(2, 9, 250))
    arrays = tuple(np.array(values) for values in tree_to_json(tree).values())
    assert (walk_tree(features, arrays) == tree.predict(features)).all()


@pytest.mark.parametrize("slope", [12, 25, 40])
def test_a_small_slope_does_not_tilt_a_room_whose_floor_is_hidden(slope):
    corner = [(-1.5, 3, 0.8, 8, 0.2, 6), (1.5, 3, -0.8, 8, 0.2, 6)]
    depth = depth_of(corner, height=3)
    # A plane that rises away from the camera and meets the walls low in the picture.
    normal = np.array([0, -np.cos(np.radians(slope)), -np.sin(np.radians(slope))])
    along = CAMERA.rays() @ normal
    ramp = depth[400, 320] * along[400, 320] / np.minimum(along, -1e-6)
    assert 0.01 < (ramp < depth).mean() < 0.12
    ground = perceive(np.minimum(depth, ramp), CAMERA).ground
    assert ground.up == pytest.approx((0, -1, 0), abs=0.02)
