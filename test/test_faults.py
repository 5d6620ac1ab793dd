"""What a robot's day throws at the real processes."""

import os
import resource
import signal
import struct
import subprocess
import sys
import time
import zlib
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest
from scenes import CAMERA, depth_of

pytest.importorskip("rclpy", reason="needs ROS 2: use ./run test")
from diagnostic_msgs.msg import DiagnosticArray
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, LaserScan

from hls_ros.geometry.camera import Camera
from hls_ros.io.frames import SAMPLE, read_frame
from hls_ros.nodes.client import CameraFeed, started
from hls_ros.nodes.messages import to_image
from hls_ros.nodes.processes import node_command, unique_namespace
from hls_ros.perception import Perception
from hls_ros_interfaces.msg import CuboidArray

pytestmark = pytest.mark.usefixtures("ros")


def box_at(distance, camera=CAMERA):
    return to_image(depth_of([(0, distance, 0.7, 3, 2, 2)], camera=camera))


def answer(feed, arrays, image):
    """The cuboids of this very image."""
    arrays.clear()
    feed.send(image)
    first = (image.header.stamp.sec, image.header.stamp.nanosec)

    def own():
        return [a for a in arrays if (a.header.stamp.sec, a.header.stamp.nanosec) >= first]

    return feed.send_until(image, own, "cuboids")[0].cuboids


def damaged(image, **fields):
    for name, value in fields.items():
        setattr(image, name, value)
    return image


def test_a_camera_that_changes_stops_and_sends_rubbish(tmp_path):
    with (
        (tmp_path / "log").open("w") as log,
        started("perception_node", log, input="depth") as client,
    ):
        arrays, feed = client.listen("hls/cuboids", CuboidArray), CameraFeed(client, CAMERA)
        scans, reports = (
            client.listen("hls/scan", LaserScan),
            client.listen("/diagnostics", DiagnosticArray),
        )

        def reported(text):
            reports.clear()
            own = client.get_namespace()
            return lambda: [
                s for r in reports for s in r.status if s.name.startswith(own) and text in s.message
            ]

        for camera in (CAMERA, Camera.from_fov(100, 640, 480), Camera.from_fov(50, 848, 480)):
            feed.camera = camera
            answer(feed, arrays, box_at(9, camera))  # its calibration may arrive after it
            (box,) = answer(feed, arrays, box_at(9, camera))
            assert (box.pose.position.z, box.size.x) == pytest.approx((9, 3), abs=0.1)

        feed.camera = CAMERA
        short = box_at(9)
        for image, cause in (
            (damaged(short, data=short.data[:-7]), "1228793 bytes"),
            (damaged(box_at(9), step=100), "step 100"),
            (Image(encoding="32FC1"), "0×0"),
            (to_image(np.ones((1, 1), np.float32)), "aspect ratio"),
        ):
            feed.send_until(image, reported(cause), "a report")
        scans.clear()
        for value in (np.nan, 0, np.inf):
            assert answer(feed, arrays, to_image(np.full((480, 640), value, np.float32))) == []
        assert not scans
        client.wait(reported("No images"), "a report")
        assert len(answer(feed, arrays, box_at(9))) == 1
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_two_robots_keep_apart_and_one_runs_on_a_simulated_clock():
    with (
        started("perception_node", input="depth") as first,
        started("perception_node", input="depth", use_sim_time=True) as second,
    ):
        heard = [robot.listen("hls/cuboids", CuboidArray) for robot in (first, second)]
        feeds = [CameraFeed(robot, CAMERA) for robot in (first, second)]
        clock = second.create_publisher(Clock, "clock", 1)  # `started` keeps it private
        for _ in range(2):  # before the clock has started, and with one far from the stamps
            for feed, arrays, distance in zip(feeds, heard, (7, 12), strict=True):
                (box,) = answer(feed, arrays, box_at(distance))
                assert box.pose.position.z == pytest.approx(distance, abs=0.1)
            second.wait(clock.get_subscription_count, "a listener to the clock")
            tick = Clock()
            tick.clock.sec = 5
            clock.publish(tick)


@pytest.mark.parametrize(
    ("executable", "parameters"),
    [
        ("perception_node", {}),
        ("wall_node", {}),
        ("navigator_node", {}),
        ("sim_node", {}),
        ("dataset_node", {"autostart": True, "workers": 1}),
    ],
)
def test_a_signal_at_any_moment_ends_a_node_cleanly(executable, parameters, tmp_path, request):
    if executable in ("sim_node", "dataset_node"):
        request.getfixturevalue("gazebo")
    command = node_command(executable, unique_namespace(), **parameters)
    for number, delay in ((signal.SIGINT, 0), (signal.SIGTERM, 0.4), (signal.SIGINT, 3)):
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
            status = Path(f"/proc/{process.pid}/status")
            # Until Python reaches the entry point, signals are the interpreter's.
            while not int(status.read_text().split("SigCgt:")[1].split()[0], 16) >> 14 & 1:
                assert process.poll() is None
                time.sleep(0.005)
            time.sleep(delay)
            children = psutil.Process(process.pid).children(recursive=True)
            while process.poll() is None:  # an impatient user
                process.send_signal(number)
                time.sleep(0.02)
            assert "Traceback" not in process.stderr.read()
        assert process.returncode == 0
        _, left = psutil.wait_procs(children, 60)
        assert not left


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("\ufeff/**:\r\n  ros__parameters:\r\n    camera_height: -1\r\n", "not -1.0"),
        ("/**:\n  ros__parameters:\n    camera_height: 1,2\n", "not '1,2'"),
        ("/**:\n\tros__parameters:\n\t\tcamera_height: 1\n", "parse params file"),
    ],
)
def test_parameter_files_as_people_save_them(content, cause, tmp_path):
    (tmp_path / "my robot.yaml").write_bytes(content.encode())
    command = node_command("perception_node", unique_namespace())
    command += ["--params-file", tmp_path / "my robot.yaml"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.returncode == 1
    assert cause in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize("size", [(1, 1), (7680, 4320)])
def test_the_smallest_and_the_largest_picture(size):
    frame = read_frame(SAMPLE)
    image, perception = cv2.resize(frame.image[60:420], size), Perception()
    result = perception.from_image(image, Camera.from_fov(75, *size), frame.mount)
    assert result.is_blind == (size == (1, 1)) == (not result.cuboids)
    assert result.orientation.shape == size[::-1]
    black = perception.from_image(np.zeros_like(image), Camera.from_fov(75, *size))
    assert black.is_blind and not black.cuboids


@pytest.mark.parametrize("command", [["extract", "--fov=70"], ["walls"]])
@pytest.mark.parametrize("side", [13_000, 2**31 - 1])
def test_a_huge_picture_is_refused_under_a_memory_cap(command, side, tmp_path):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0))
    picture = tmp_path / "huge.png"
    picture.write_bytes(b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(bytes(99))))
    result = subprocess.run(
        [sys.executable, "-m", "hls_ros.cli", *command, picture, "--out", tmp_path / "out"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (600 << 20,) * 2),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert "limit" in result.stderr and "Traceback" not in result.stderr
