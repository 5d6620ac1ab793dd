"""The installed executable, over DDS."""

import signal

import numpy as np
import pytest
from scenes import CAMERA, depth_of
from scipy.spatial.transform import Rotation

pytest.importorskip("rclpy", reason="needs ROS 2: use ./run test")
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from visualization_msgs.msg import Marker, MarkerArray

from hls_ros.errors import HlsError
from hls_ros.io.frames import SAMPLE, read_frame
from hls_ros.io.image_messages import decode_depth
from hls_ros.nodes.client import CameraFeed, Client, started
from hls_ros.nodes.messages import to_camera_info, to_image
from hls_ros.nodes.processes import node_command, running
from hls_ros.perception import Perception
from hls_ros_interfaces.msg import CuboidArray

pytestmark = pytest.mark.usefixtures("ros")
BOX = depth_of([(1, 8, 0.7, 4, 2, 2)])
FRAME = read_frame(SAMPLE)


def says(client):
    """A test of whether the node's diagnostics have held a text."""
    arrays, prefix = client.listen("/diagnostics", DiagnosticArray), client.get_namespace()
    return lambda text: (
        lambda: [
            status
            for array in arrays
            for status in array.status
            if status.name.startswith(prefix) and text in status.message
        ]
    )


def set_parameter(client, name, value):
    request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
    return client.call("perception_node/set_parameters", SetParameters, request).results[0]


def xyz(vector):
    return [vector.x, vector.y, vector.z]


def test_a_plain_camera_gives_every_output_with_the_images_stamp():
    kinds = {"markers": MarkerArray, "cuboids": CuboidArray, "depth/camera_info": CameraInfo}
    images = {
        "depth/image": "32FC1",
        "orientation": "mono8",
        "orientation_color": "rgb8",
        "overlay": "rgb8",
    }
    with started("perception_node", camera_height=FRAME.mount.height) as client:
        inbox = {
            name: client.listen(f"hls/{name}", kinds.get(name, Image)) for name in (*kinds, *images)
        }
        feed, image = CameraFeed(client, FRAME.camera), to_image(FRAME.image)
        feed.send_until(image, lambda: all(inbox.values()), "every output")
        header = feed.send(image)

        def headers():
            last = [box[-1] for box in inbox.values()]
            return [last[0].markers[0].header] + [message.header for message in last[1:]]

        client.wait(lambda: headers() == [header] * 7, "the last image's outputs", 30)
    for name, encoding in images.items():
        assert (inbox[name][-1].encoding, inbox[name][-1].width) == (encoding, 640)
    expected = Perception().from_image(FRAME.image, FRAME.camera, FRAME.mount)
    np.testing.assert_allclose(decode_depth(inbox["depth/image"][-1]), expected.depth, rtol=0.02)
    assert len(inbox["cuboids"][-1].cuboids) == len(inbox["markers"][-1].markers) - 1 > 0
    assert inbox["depth/camera_info"][-1].k[0] == FRAME.camera.fx


def test_a_depth_camera_gives_markers_that_follow_the_conventions():
    with started("perception_node", input="depth", camera_height=2, marker_lifetime=3) as client:
        assert set_parameter(client, "camera_height", None).successful
        arrays, feed = client.listen("hls/markers", MarkerArray), CameraFeed(client, CAMERA)
        markers = feed.send_until(to_image(BOX), lambda: arrays, "markers")[0].markers
        assert [marker.action for marker in markers] == [Marker.DELETEALL, Marker.ADD]
        assert len({(marker.ns, marker.id) for marker in markers}) == 2
        assert all(m.header.frame_id and m.lifetime.sec == 3 for m in markers)
        box, turn = markers[1], markers[1].pose.orientation
        assert xyz(box.pose.position) == pytest.approx([1, 0.5, 8], abs=0.1)
        assert xyz(box.scale) == pytest.approx([4, 2, 2], abs=0.2)
        assert Rotation.from_quat([*xyz(turn), turn.w]).apply([0, 0, 1]) == pytest.approx(
            [0, -1, 0], abs=0.01
        )

        feed.camera = CAMERA.resized(320, 240)
        floor = to_image(depth_of([], camera=feed.camera))
        feed.send_until(floor, lambda: len(arrays[-1].markers) == 1, "an empty result")


def test_a_silent_node_says_why_and_recovers(tmp_path):
    with (
        (tmp_path / "log").open("w") as log,
        started("perception_node", log, input="depth") as client,
    ):
        said, arrays = says(client), client.listen("hls/cuboids", CuboidArray)
        client.wait(said("No images"), "a report")
        feed, image = CameraFeed(client, None), to_image(BOX)
        feed.send_until(image, said("No calibration"), "a report")
        blank = to_camera_info(CAMERA, image.header)
        blank.k, blank.p = np.zeros(9), np.zeros(12)
        publisher = client.create_publisher(CameraInfo, "camera_info", 1)
        timer = client.create_timer(0.2, lambda: publisher.publish(blank))
        feed.send_until(image, said("not calibrated"), "a report")
        timer.cancel()
        odd = to_image(BOX)
        odd.encoding = "mystery"
        feed.send_until(odd, said("mystery"), "a report")
        assert not arrays

        assert "5 to 170" in set_parameter(client, "fov", 400.0).reason
        assert not set_parameter(client, "input", "camera").successful
        assert set_parameter(client, "fov", 70).successful
        assert len(feed.send_until(image, lambda: arrays, "cuboids")[0].cuboids) == 1
        feed.send_until(to_image(BOX * np.nan), said("show nothing"), "a report")
    text = (tmp_path / "log").read_text()
    assert all(cause in text for cause in ("No images", "No calibration", "mystery"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_compressed_input_and_a_clean_exit(number, tmp_path):
    with (
        (tmp_path / "log").open("w") as log,
        started("perception_node", log, compressed=True) as client,
    ):
        arrays = client.listen("hls/cuboids", CuboidArray)
        feed = CameraFeed(client, FRAME.camera, "image/compressed", CompressedImage)
        message = CompressedImage(format="jpeg", data=SAMPLE.read_bytes())
        assert feed.send_until(message, lambda: arrays, "cuboids")[0].cuboids
        client.process.send_signal(number)
        assert client.process.wait(20) == 0
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_a_wrong_parameter_stops_the_start(tmp_path):
    with (
        (tmp_path / "log").open("w") as log,
        started("perception_node", log, camera_height=-1.0) as client,
        pytest.raises(HlsError, match="status 1"),
    ):
        client.wait(lambda: False, "its end")
    assert "camera_height must be 0.02 to 100 m" in (tmp_path / "log").read_text()


def test_qos_can_be_overridden():
    client = Client()
    topic = f"{client.get_namespace()}/image"
    override = {f"qos_overrides.{topic}.subscription.reliability": "reliable"}
    with running(
        node_command("perception_node", client.get_namespace(), input="depth", **override)
    ):
        (reader,) = client.wait(lambda: client.get_subscriptions_info_by_topic(topic), "the node")
    client.destroy_node()
    assert reader.qos_profile.reliability == ReliabilityPolicy.RELIABLE
