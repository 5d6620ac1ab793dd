"""The launch files under the real `ros2 launch`, wherever that is installed."""

import shutil
import signal
import subprocess

import pytest
from scenes import CAMERA, depth_of

pytest.importorskip("launch_ros", reason="the embedded runtime has no ros2 launch")
from geometry_msgs.msg import Point, Pose, PoseStamped
from nav_msgs.msg import Odometry

from hls_ros.nodes.client import CameraFeed, Client
from hls_ros.nodes.messages import to_image
from hls_ros.nodes.processes import running, unique_namespace
from hls_ros_interfaces.msg import CuboidArray


def test_arguments_reach_the_node(ros):
    client = Client()
    command = [
        shutil.which("ros2"),
        "launch",
        "--noninteractive",
        "hls_ros",
        "perception.launch.py",
    ]
    command += [f"namespace:={client.get_namespace()}", "image:=front/depth", "input:=depth"]
    with running([*command, "max_cuboids:=1", "max_range:=30"]) as client.process:
        arrays, feed = (
            client.listen("hls/cuboids", CuboidArray),
            CameraFeed(client, CAMERA, "front/depth"),
        )
        depth = to_image(depth_of([(-2.2, 7, 1.0, 2, 2, 2.5), (2, 11, 0.6, 2, 2, 2)]))
        try:
            assert len(feed.send_until(depth, lambda: arrays, "cuboids")[0].cuboids) == 1
        finally:
            client.process.send_signal(signal.SIGINT)  # launch passes on no other signal
        assert client.process.wait(30) == 0


def test_one_launch_file_drives_the_robot_to_a_goal(ros, gazebo):
    client = Client()
    arguments = [f"namespace:={client.get_namespace()}", "input:=depth", "color:=false"]
    command = [shutil.which("ros2"), "launch", "--noninteractive", "hls_ros"]
    with running([*command, "simulation.launch.py", *arguments]) as client.process:
        poses = client.listen("truth/odom", Odometry)
        goals = client.create_publisher(PoseStamped, "goal_pose", 1)
        client.create_timer(
            0.5, lambda: goals.publish(PoseStamped(pose=Pose(position=Point(x=2.0))))
        )
        try:
            client.wait(lambda: poses and poses[-1].pose.pose.position.x > 1.7, "the goal")
        finally:
            client.process.send_signal(signal.SIGINT)
        assert client.process.wait(30) == 0


def test_the_dataset_launch_file_generates_and_ends(ros, gazebo, tmp_path):
    command = [shutil.which("ros2"), "launch", "--noninteractive", "hls_ros", "dataset.launch.py"]
    arguments = [f"namespace:={unique_namespace()}", f"out:={tmp_path}", "count:=8", "workers:=1"]
    subprocess.run([*command, *arguments], check=True, timeout=300)
    assert len(list(tmp_path.glob("train/*/*.jpg"))) == 8
