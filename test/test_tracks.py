import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import CAMERA, camera_from_world, depth_of
from scipy.spatial.transform import Rotation, Slerp

from hls_ros.geometry.camera import Mount
from hls_ros.geometry.poses import FrameTree, PoseHistory, from_quaternion, rigid
from hls_ros.locating import Locator
from hls_ros.options import NodeSettings
from hls_ros.perception import Perception
from hls_ros.tracking import Tracker

SMALL = CAMERA.resized(160, 120)
HOUSE = (0, 0, 0.4, 3, 2, 2)
OPTICAL = Rotation.from_euler("xyz", (-90, 0, -90), degrees=True).as_matrix()


def view(boxes, x, y, turn=0.0, scale=1.0):
    """From (x, y), facing +y turned left by `turn`: the result and odom_from_camera."""
    rotation = Rotation.from_euler("z", turn).as_matrix()
    moved = [(*(bx - x, by - y) @ rotation[:2, :2], yaw - turn, *s) for bx, by, yaw, *s in boxes]
    depth = depth_of(moved, camera=SMALL) * np.float32(scale)
    pose = rigid(rotation @ camera_from_world().T, (x, y, 1.5))
    return Perception().from_depth(depth, SMALL), pose


def watch(tracker, views, start=0, **options):
    return [
        tracker.update(result, time, pose, **options).cuboids
        for time, (result, pose) in enumerate(views, start)
    ]


def test_circling_a_house_gives_one_id_and_its_true_box():
    angles = np.linspace(0.4, 6, 30)
    seen = watch(Tracker(), (view([HOUSE], 8 * np.sin(a), -8 * np.cos(a), a) for a in angles))
    assert all(list(boxes) == [1] for boxes in seen)
    first, last = seen[0][1], seen[-1][1]
    assert first.size[1] < 0.5  # one face
    assert last.size == pytest.approx(HOUSE[3:], abs=0.15)
    assert last.center == pytest.approx((0, 0, 1), abs=0.08)
    assert abs(last.rotation[:, 0] @ (np.cos(0.4), np.sin(0.4), 0)) > 0.999


def test_errors_of_single_views_average_out():
    scales = 1 + 0.02 * np.resize((1, -1), 13)
    seen = watch(Tracker(), (view([(0, 0, 0, 3, 2, 2)], 0, -9, scale=s) for s in scales))
    fronts = [boxes[1].vertices()[:, 1].min() for boxes in seen]
    assert abs(fronts[0] + 1) > 0.1 and abs(fronts[-1] + 1) < 0.05


def test_a_structure_stays_until_it_is_seen_to_be_gone():
    tracker, screen = Tracker(), (0, -5, 0, 6, 0.2, 4)
    (first,) = watch(tracker, [view([HOUSE], 0, -8)])
    nothing = Perception().from_depth(np.full((120, 160), np.nan, np.float32), SMALL)
    unseen = [view([], 0, -8, np.pi), (nothing, view([], 0, -8)[1]), view([screen], 0, -8)]
    for boxes in watch(tracker, [each for each in unseen for _ in range(4)], 1):
        assert boxes[1].center == pytest.approx(first[1].center, abs=0.02)
    assert watch(tracker, [view([], 0, -8)] * 3, 20)[-1] == {}


def test_it_also_goes_when_the_sensor_gives_no_value_for_the_sky():
    tracker, depth = Tracker(), depth_of([], camera=SMALL)
    result, pose = view([(0, 0, 0.4, 3, 2, 3)], 0, -8)
    empty = Perception().from_depth(np.where(depth < 30, depth, np.nan), SMALL)
    seen = watch(tracker, [(result, pose), *[(empty, pose)] * 3])
    assert len(seen[0]) == 1 and seen[-1] == {}


def test_a_blind_image_keeps_the_old_time():
    tracker, (result, pose) = Tracker(), view([HOUSE], 0, -8)
    tracker.update(result, 1, pose)
    covered = Perception().from_image(np.zeros((120, 160, 3), np.uint8), SMALL)
    assert tracker.update(covered, 2, pose).time == 1


def test_the_walls_of_a_room_never_fill_it():
    walls = [(0, y, 0, 12, 0.2, 3) for y in (-6, 6)] + [(x, 0, 0, 0.2, 12, 3) for x in (-6, 6)]
    seen = watch(Tracker(), (view(walls, 0, 0, a) for a in np.arange(0, 6.3, 0.2)))
    floor = np.random.default_rng(0).uniform((-5, -5, 1), (5, 5, 1), (500, 3))
    for box in seen[-1].values():
        assert not (np.abs(box.local(floor)) < box.size / 2).all(axis=1).any()
    assert sum(box.size[0] for box in seen[-1].values()) > 44


def test_time_going_back_starts_afresh_with_new_ids():
    tracker = Tracker()
    watch(tracker, [view([HOUSE], 0, -8)], 10)
    (boxes,) = watch(tracker, [view([(50, 0, 0, 3, 2, 2)], 50, -8)], 0)
    assert list(boxes) == [2] and boxes[2].center[0] == pytest.approx(50, abs=0.2)


def test_memory_is_bounded_and_the_furthest_go():
    views = [view([(30 * k, *HOUSE[1:])], 30 * k, -8) for k in range(8)]
    assert sorted(watch(Tracker(), views, most=3)[-1]) == [6, 7, 8]


def test_without_odometry_ids_follow_structures_whose_ranks_change():
    tracker, boxes = Tracker(), [(-3, 0, 0.5, 2, 2, 2), (3, 4, 0.5, 2.5, 2.5, 2.5)]
    sides, leaders = set(), set()
    for time, y in enumerate(np.arange(-24, -7, 0.5)):
        tracked = tracker.update(view(boxes, 0, y)[0], time)
        assert not tracked.in_odom
        sides |= {(id_, box.center[0] > 0) for id_, box in tracked.cuboids.items()}
        leaders.add(next(iter(tracked.cuboids)))
    assert len(sides) == len(leaders) == 2


@given(st.integers(0, 10**6), st.floats(0, 1))
def test_poses_are_interpolated_as_scipy_does(seed, share):
    turns, ends = Rotation.random(2, seed), np.random.default_rng(seed).normal(size=(2, 3))
    history = PoseHistory()
    for time, turn, end in zip((5, 5.5), turns.as_quat(), ends, strict=True):
        history.add(time, from_quaternion(end, turn))
    pose = history.at(5 + share / 2)
    assert pose[:3, :3] == pytest.approx(Slerp((0, 1), turns)(share).as_matrix(), abs=1e-4)
    assert pose[:3, 3] == pytest.approx(ends[0] + share * (ends[1] - ends[0]))
    assert history.at(4) is None and history.at(6) is None
    history.add(1, np.eye(4))
    assert history.at(5.25) is None


def test_fixed_transforms_chain_through_a_common_parent_and_survive_a_loop():
    tree = FrameTree()
    tree.add("/base", "mast", rigid(Rotation.from_euler("z", np.pi / 2).as_matrix(), (1, 0, 0)))
    tree.add("mast", "camera", rigid(np.eye(3), (2, 0, 1)))
    tree.add("base", "foot", rigid(np.eye(3), (0, 0, -0.1)))
    tree.add("a", "b", np.eye(4))
    tree.add("b", "a", np.eye(4))
    assert tree.lookup("foot", "camera")[:3, 3] == pytest.approx((1, 2, 1.1))
    assert tree.lookup("base", "a") is None


def test_the_mount_comes_from_transforms_and_else_from_settings():
    locator, up = Locator(), np.array([0, -1, 0])
    locator.add_odometry("odom", "base_link", 1, rigid(np.eye(3), (10, 0, 0)))
    assert "camera_height" in locator.locate("camera", 1, NodeSettings(), up)
    backwards = NodeSettings(camera_height=0.4, camera_x=-0.2, camera_yaw=180)
    assert locator.locate("camera", 1, backwards, up) @ (0, 0, 2, 1) == pytest.approx(
        (7.8, 0, 0.4, 1)
    )
    dipped = Rotation.from_euler("y", 10, degrees=True).as_matrix() @ OPTICAL
    locator.frames.add("base_link", "camera", rigid(dipped, (0.3, 0, 0.5)))
    assert locator.locate("camera", 1, backwards, up)[:3, 3] == pytest.approx((10.3, 0, 0.5))
    assert locator.mount("camera", 1, measured=True).height is None
    locator.frames.add("base_footprint", "base_link", rigid(np.eye(3), (0, 0, 0.1)))
    assert locator.mount("camera", 1, True) == Mount(pytest.approx(0.6), pytest.approx(10))
    locator.frames.add("base_link", "housing", rigid(np.eye(3), (0, 0, 0.5)))
    assert "no optical frame" in locator.locate("housing", 1, NodeSettings(), up)
