import subprocess
import sys

import numpy as np
import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: use ./run test")
from builtin_interfaces.msg import Time
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from hls_ros.geometry.camera import Camera
from hls_ros.io.frames import list_frames, read_frame
from hls_ros.nodes.client import Client
from hls_ros.nodes.messages import to_camera_info, to_image

CAMERA = Camera.from_fov(60, 32, 24)
pytestmark = pytest.mark.usefixtures("ros")


def record(folder, *options, depth_frame="eye", depth_camera=CAMERA, skew=0):
    """Frame n is grey level n and n metres deep; its depth is sent three frames late."""
    client, count = Client(), 4
    topics = {
        "rgb/image": Image,
        "rgb/camera_info": CameraInfo,
        "d/image": Image,
        "d/camera_info": CameraInfo,
    }
    publishers = [client.create_publisher(kind, topic, 5) for topic, kind in topics.items()]

    def send():
        nonlocal count
        count += 1
        now = Header(stamp=Time(sec=count), frame_id="eye")
        late = Header(stamp=Time(sec=count - 3, nanosec=skew), frame_id=depth_frame)
        depth = np.full((depth_camera.height, depth_camera.width), (count - 3) % 60 + 1, np.float32)
        image = to_image(np.full((24, 32, 3), count % 60 + 1, np.uint8), now)
        messages = (
            image,
            to_camera_info(CAMERA, now),
            to_image(depth, late),
            to_camera_info(depth_camera, late),
        )
        for publisher, message in zip(publishers, messages, strict=True):
            publisher.publish(message)

    client.create_timer(0.05, send)
    base = client.get_namespace()
    command = [
        sys.executable,
        "-m",
        "hls_ros.cli",
        "record",
        "--out",
        folder,
        "--count",
        "3",
        *options,
    ]
    command += ["--image", f"{base}/rgb/image", "--depth", f"{base}/d/image"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        client.wait(lambda: process.poll() is not None, "hls record")
        client.destroy_node()
        return process.returncode, process.stderr.read()


def test_frames_are_paired_by_stamp_and_added_to_the_folder(tmp_path):
    for _ in range(2):
        assert record(tmp_path, "--camera-height", "0.4")[0] == 0
    frames = [read_frame(path) for path in list_frames(tmp_path)]
    assert len(frames) == 6
    for frame in frames:
        assert frame.image[0, 0, 0] == frame.depth[0, 0] == frame.timestamp % 60 + 1
        assert (frame.camera, frame.mount.height) == (CAMERA, 0.4)


@pytest.mark.parametrize(
    ("difference", "cause"),
    [
        ({"depth_frame": "infrared"}, "not registered"),
        ({"depth_camera": CAMERA.resized(16, 12)}, "not registered"),
        ({"depth_camera": Camera.from_fov(80, 32, 24)}, "calibrations differ"),
        ({"skew": 300_000_000}, "--max-skew"),
    ],
)
def test_depth_that_does_not_belong_to_the_image_is_refused(tmp_path, difference, cause):
    status, errors = record(tmp_path, "--timeout", "6", **difference)
    assert (status, list(tmp_path.iterdir())) == (1, [])
    assert cause in errors
