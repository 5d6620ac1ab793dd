"""The planner with a point-mass robot, the courses, and the referee."""

import math

import cv2
import numpy as np
import pytest

from hls_ros.errors import HlsError
from hls_ros.evaluation.episodes import Episode
from hls_ros.geometry.cuboid import Cuboid, yaw_rotation
from hls_ros.geometry.poses import planar
from hls_ros.navigation import Navigator, NavigatorSettings
from hls_ros.sim.courses import Course, course_among, roomiest_spot
from hls_ros.sim.driving_town import lay_out, write_town
from hls_ros.sim.gazebo.installation import world_path
from hls_ros.sim.world_file import WorldFile


def box(x, y, length, width, yaw=0.0, bottom=0.0):
    return Cuboid(np.array([x, y, bottom + 1.0]), np.array([length, width, 2.0]), yaw_rotation(yaw))


def distance(boxes, point):
    """By OpenCV; negative inside a box."""
    plots = [
        (b.center[:2], b.size[:2], math.degrees(math.atan2(*b.rotation[1::-1, 0]))) for b in boxes
    ]
    return min(
        -cv2.pointPolygonTest(cv2.boxPoints(p), tuple(map(float, point)), True) for p in plots
    )


def drive(boxes, goal, steps=120):
    navigator, (x, y, yaw), path = Navigator(goal), (0, 0, 0), []
    for _ in range(steps):
        decision = navigator.decide(boxes, planar(x, y, yaw), NavigatorSettings())
        if decision.arrived:
            break
        for _ in range(4):
            x, y = np.add((x, y), 0.1 * decision.speed * np.array([np.cos(yaw), np.sin(yaw)]))
            yaw += 0.1 * decision.turn
            path.append((x, y))
    return decision, min(distance(boxes, point) for point in path)


ROOM = [box(0, y, 6, 0.1) for y in (-3, 3)] + [box(x, 0, 0.1, 6) for x in (-3, 3)]


@pytest.mark.parametrize(
    "boxes",
    [
        [box(3, 0, 0.02, 11)],
        [*ROOM[:3], box(3, -1, 0.1, 4), box(3, 2.45, 0.1, 1.1)],
        [box(3, 0, 2, 2, 0.7)],
    ],
    ids=["long thin wall", "door", "corner"],
)
def test_it_goes_round_boxes(boxes):
    decision, least = drive(boxes, (6, 0))
    assert decision.arrived and least > 0.28


@pytest.mark.parametrize(("boxes", "goal"), [(ROOM, (6, 0)), ([box(4, 0, 2, 2)], (3.5, 0))])
def test_it_stops_before_a_goal_that_it_cannot_reach(boxes, goal):
    decision, least = drive(boxes, goal, 22)
    assert decision.blocked and decision.speed == 0 and least > 0.28


def test_it_drives_straight_where_nothing_stands():
    path = Navigator((14, 5)).decide([], np.eye(4), NavigatorSettings()).path
    assert np.abs(path @ (5, -14)).max() / math.hypot(14, 5) < 0.15


def test_it_leaves_a_box_that_grew_around_it_and_passes_under_a_high_one():
    assert drive([box(0.2, 0, 1, 1)], (-3, 1))[0].arrived
    decision, least = drive([box(2, 0, 1, 9, bottom=2)], (4, 0))
    assert decision.arrived and least < 0


@pytest.mark.parametrize("seed", range(3))
def test_a_town_has_a_structure_on_the_straight_line(tmp_path, seed):
    path, course = write_town(tmp_path, seed)
    world = WorldFile(path)
    assert world.start == course.start and not world.unread
    assert lay_out(seed)[1] == course != lay_out(seed + 1)[1]
    assert min(distance(world.boxes, p) for p in np.linspace((0, 0), course.goal, 200)) < -0.2
    assert min(distance(world.boxes, p) for p in ((0, 0), course.goal)) > 2


def test_the_bundled_town_is_whole():
    world = WorldFile(world_path("town.sdf"))
    assert len(world.boxes) > 10 and world.start == (0, 0, 0)


def test_a_course_in_any_world_is_blocked_on_the_line_only():
    boxes = [*ROOM, box(0, 1, 0.1, 4)]
    course = course_among(boxes, 0)
    assert (
        course.start[0] * course.goal[0] < 0 and np.abs([course.start[:2], course.goal]).max() < 3
    )
    assert distance(boxes, roomiest_spot(boxes)[:2]) > 1.3
    with pytest.raises(HlsError, match="no two connected places"):
        course_among([*ROOM, box(0, 0, 0.1, 6)], 0)


@pytest.mark.parametrize(("y", "outcome"), [(1.26, "collided"), (1.4, "reached"), (3, "timed out")])
def test_the_referee_judges_the_robots_rim(y, outcome):
    episode = Episode(0, Course((0, y, 0), (8, 1.3)), [box(4, 0, 2, 2)], time_limit=9)
    for x in np.arange(0, 10, 0.05):
        episode.judge(x, np.array([x, y]))
    assert episode.outcome == outcome


def world(tmp_path, body):
    (tmp_path / "w.sdf").write_text(f"<sdf><world name='w'>{body}</world></sdf>")
    return WorldFile(tmp_path / "w.sdf")


def test_a_worlds_poses_compose_and_other_shapes_are_named(tmp_path):
    found = world(
        tmp_path,
        """<model name="m"><pose degrees="true">1 0 0 0 0 90</pose><link name="l">
        <collision name="c"><pose>2 0 1 0 0 0</pose>
          <geometry><box><size>4 1 2</size></box></geometry></collision>
        <collision name="ball"><geometry><sphere/></geometry></collision></link></model>""",
    )
    assert found.boxes[0].center == pytest.approx((1, 2, 1)) and found.unread == ["ball"]
    assert found.boxes[0].rotation[:, 0] == pytest.approx((0, 1, 0))


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("<include><uri>https://models.example/house</uri></include>", "would download"),
        ("<model><pose>1 2</pose></model>", "malformed"),
        ("<model>", "cannot read"),
    ],
)
def test_a_bad_world_is_refused(tmp_path, body, complaint):
    with pytest.raises(HlsError, match=complaint):
        world(tmp_path, body)
