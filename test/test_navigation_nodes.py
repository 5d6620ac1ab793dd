"""Tracks, obstacles and the navigator over DDS, then in closed loop with Gazebo."""

import itertools
import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image as Picture
from scenes import CAMERA, depth_of
from scipy.spatial.transform import Rotation

pytest.importorskip("rclpy", reason="needs ROS 2: use ./run test")
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, Pose, PoseStamped, Twist, Vector3
from nav_msgs.msg import Odometry
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from hls_ros.geometry.poses import rigid
from hls_ros.io.image_messages import decode_depth
from hls_ros.nodes import messages
from hls_ros.nodes.client import started
from hls_ros.nodes.topics import LATCHED
from hls_ros.sim.scene import Box, Scene
from hls_ros.sim.sdf import world_sdf
from hls_ros_interfaces.msg import CuboidArray

pytestmark = pytest.mark.usefixtures("ros")
SMALL = CAMERA.resized(160, 120)
OPTICAL = Rotation.from_euler("xyz", (-90, 0, -90), degrees=True).as_matrix()


def header(time, frame):
    return Header(stamp=Time(nanoseconds=round(time * 1e9)).to_msg(), frame_id=frame)


def odometry(time, x=0.0):
    message = Odometry(header=header(time, "odom"), child_frame_id="base_link")
    message.pose.pose.position.x = x
    return message


def repeat(client, action, result, what):
    timer = client.create_timer(0.1, action)
    try:
        return client.wait(result, what)
    finally:
        client.destroy_timer(timer)


def reports(client):
    arrays, prefix = client.listen("/diagnostics", DiagnosticArray), client.get_namespace()
    statuses = lambda: [s for a in arrays for s in a.status if s.name.startswith(prefix)]  # noqa: E731
    return lambda text: lambda: [status for status in statuses() if text in status.message]


def test_tracks_and_obstacles_and_what_a_blind_camera_does_to_them():
    with started("perception_node", input="depth") as client:
        kinds = {"hls/markers": MarkerArray, "hls/cuboids": CuboidArray, "tf": TFMessage}
        kinds |= {"hls/scan": LaserScan, "hls/obstacles": PointCloud2}
        inboxes = markers, cuboids, frames, scans, clouds = [
            *map(client.listen, kinds, kinds.values())
        ]
        said, clock = reports(client), itertools.count(100, 0.1)
        mount = messages.to_transform(rigid(OPTICAL, (0.5, 0, 1.5)), header(0, "base_link"), "eye")
        client.create_publisher(TFMessage, "tf_static", LATCHED).publish(mount)
        inputs = {"odom": Odometry, "camera_info": CameraInfo, "image": Image}
        odom, infos, images = (client.create_publisher(k, topic, 5) for topic, k in inputs.items())

        def show(depth, result, what):
            def send():  # the robot passes x = 20 at the image's time, between two of its poses
                now = next(clock)
                infos.publish(messages.to_camera_info(SMALL, header(now, "eye")))
                odom.publish(odometry(now - 0.01, 19.9))
                odom.publish(odometry(now + 0.03, 20.3))
                images.publish(messages.to_image(depth, header(now, "eye")))

            repeat(client, send, result, what)

        scene = depth_of([(1, 8, 0.7, 4, 2, 2)], camera=SMALL)
        show(scene, lambda: all(inboxes) and cuboids[-1].header.frame_id == "odom", "tracks")
        (box,) = cuboids[-1].cuboids
        at, scan, cloud = box.pose.position, scans[-1], clouds[-1]
        assert (at.x, at.y, at.z) == pytest.approx((28.5, -1, 1), abs=0.15)

        (level,) = frames[-1].transforms
        assert (level.header.frame_id, level.child_frame_id) == ("eye", scan.header.frame_id)
        turn = level.transform.rotation
        assert Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix() == pytest.approx(
            OPTICAL.T, abs=0.01
        )
        beams = np.linspace(scan.angle_min, scan.angle_max, len(scan.ranges))
        nearest, corner = np.nanargmin(scan.ranges), (5.95, -0.11)
        point = scan.ranges[nearest] * np.exp(1j * beams[nearest])
        assert (point.real, point.imag) == pytest.approx(corner, abs=0.12)
        points = np.frombuffer(cloud.data, "<f4").reshape(cloud.width, 3)
        assert cloud.header.frame_id == "eye" and points[:, 2].min() == pytest.approx(5.95, abs=0.1)

        show(scene * np.nan, said("show nothing"), "a warning")
        counts, stamp, wanted = (
            (len(scans), len(clouds)),
            cuboids[-1].header.stamp,
            len(cuboids) + 3,
        )
        show(scene * np.nan, lambda: len(cuboids) >= wanted, "more")
        assert (len(scans), len(clouds)) == counts and cuboids[-1].header.stamp == stamp
        assert [marker.id for marker in markers[-1].markers] == [0, box.id]

        clock = itertools.count(1, 0.1)
        show(
            scene,
            lambda: cuboids[-1].header.stamp.sec < 99 and cuboids[-1].header.frame_id == "odom",
            "a restart",
        )
        assert [each.id > box.id for each in cuboids[-1].cuboids] == [True]


def test_the_navigator_drives_only_on_fresh_markers_in_its_own_frame():
    with started("navigator_node") as client:
        commands = client.listen("cmd_vel", Twist)
        kinds = {"odom": Odometry, "hls/markers": MarkerArray, "goal_pose": PoseStamped}
        odom, markers, goals = (client.create_publisher(k, topic, 5) for topic, k in kinds.items())

        def send_no_markers():
            goals.publish(PoseStamped(header=header(9, "odom"), pose=Pose(position=Point(x=5.0))))
            odom.publish(odometry(9))

        def send(frame="odom", age=0):
            send_no_markers()
            markers.publish(messages.to_marker_array([], header(9 - age, frame), 1))

        for fault, reason in (
            (send_no_markers, "no markers"),
            (lambda: send(age=2), "out of date"),
            (lambda: send("camera"), "are in camera"),
        ):
            repeat(client, send, lambda: commands and commands[-1].linear.x > 0.5, "driving")
            repeat(client, fault, reports(client)(reason), reason)
            assert commands[-1] == Twist()
        repeat(client, send, lambda: commands[-1].linear.x > 0.5, "driving")
        process, client.process = client.process, None
        process.terminate()
        client.wait(lambda: commands[-1] == Twist(), "a last stop", 20)
        assert process.wait(20) == 0


@pytest.fixture
def rooms(tmp_path):
    """Two rooms and a door, written as `hls walls` writes a world."""
    walls = [((0, y), (8, 0.1)) for y in (-2.5, 2.5)] + [((x, 0), (0.1, 5)) for x in (-4, 4)]
    walls += [((0, -1), (0.1, 3)), ((0, 2), (0.1, 1))]
    boxes = [Box((*centre, 1.25), (*size, 2.5)) for centre, size in walls]
    (tmp_path / "a & b.sdf").write_bytes(world_sdf(Scene(boxes), "floor_plan"))
    return tmp_path / "a & b.sdf"


def test_the_simulated_robot_obeys_and_its_depth_matches_its_odometry(gazebo, rooms):
    start = {"start_x": 1, "start_y": -1, "start_yaw": 0}
    with started("sim_node", world=str(rooms), color=False, image_width=80, **start) as client:
        poses, depths = client.listen("odom", Odometry, 100), client.listen("depth/image", Image)
        truth = client.listen("truth/cuboids", CuboidArray, LATCHED)
        commands = client.create_publisher(Twist, "cmd_vel", 1)
        repeat(
            client,
            lambda: commands.publish(Twist(linear=Vector3(x=0.5))),
            lambda: truth and depths and poses and poses[-1].pose.pose.position.x > 1.5,
            "motion",
        )
        client.wait(lambda: poses[-1].twist.twist.linear.x == 0, "a stop without commands", 60)
        depths.clear()
        ahead = decode_depth(client.wait(lambda: depths, "depth")[-1])[25, 40]
        assert ahead == pytest.approx(3.95 - 0.25 - poses[-1].pose.pose.position.x, abs=0.02)
        assert len(truth[0].cuboids) == 6
        client.process.terminate()
        assert client.process.wait(20) == 0


def drive(out, *options):
    command = [sys.executable, "-m", "hls_ros.cli", "drive", "--episodes", "1", "--out", out]
    subprocess.run([*command, *options], check=True, timeout=900)
    result = json.loads((out / "result.json").read_text())
    assert Picture.open(out / "paths.png").width > 300
    assert Picture.open(out / "drive.gif").n_frames > 3
    return result["episodes"], result["reached"], result["collisions"]


def test_a_plain_camera_gets_round_what_a_blind_robot_hits(gazebo, tmp_path):
    assert drive(tmp_path, "--seed", "1004") == (1, 1, 0)
    assert drive(tmp_path, "--seed", "1004", "--input", "off") == (1, 0, 1)


def test_a_depth_camera_finds_the_door(gazebo, rooms, tmp_path):
    assert drive(tmp_path, "--world", rooms, "--input", "depth") == (1, 1, 0)
