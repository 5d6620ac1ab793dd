"""`perception_node`: images in; depth, orientations and cuboids out."""

import time
import traceback
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from hls_ros import pictures
from hls_ros.depth.estimate import check_mount
from hls_ros.errors import HlsError
from hls_ros.io.image_messages import decode_depth, decode_image
from hls_ros.nodes import messages
from hls_ros.nodes.diagnostics import ERROR, OK, WARN, Diagnostics, Status
from hls_ros.nodes.parameters import Parameters
from hls_ros.nodes.runtime import run_node
from hls_ros.nodes.topics import OVERRIDABLE, CameraInfoInput, subscribe_images
from hls_ros.options import NodeSettings
from hls_ros.perception import Perception, Result
from hls_ros_interfaces.msg import CuboidArray

_SILENCE = 2.0  # seconds without an image before it is reported
_FIXED = ("input", "compressed", "model", "model_output", "threads")


class PerceptionNode(Node):
    def __init__(self) -> None:
        super().__init__("perception_node")
        self._settings = Parameters(self, NodeSettings, _FIXED)
        settings = self._settings.current
        self._perception, self._takes_depth = Perception(settings), settings.input == "depth"
        if not self._takes_depth:
            check_mount(self._perception.model, settings.mount())
        self.get_logger().info("Starting; the first start compiles for about a minute")
        self._perception.warm_up(self._takes_depth)
        self._outputs = [
            (self.create_publisher(kind, topic, 5, qos_overriding_options=OVERRIDABLE), convert)
            for topic, kind, convert in self._conversions()
        ]
        self._info = CameraInfoInput(self)
        self._images = subscribe_images(
            self, "image", self._on_image, settings.compressed, self._takes_depth
        )
        self._status, self._heard = Status(OK, "Ready"), time.monotonic()
        Diagnostics(self, self._diagnose)

    def _conversions(self) -> list[tuple[str, Any, Callable[[Result, Header], Any]]]:
        """In the order of publishing: what a robot steers by goes first."""
        image = messages.to_image
        return [
            ("hls/markers", MarkerArray, self._markers),
            ("hls/cuboids", CuboidArray, lambda r, h: messages.to_cuboid_array(r.cuboids, h)),
            (
                "hls/depth/camera_info",
                CameraInfo,
                lambda r, h: messages.to_camera_info(r.camera, h),
            ),
            ("hls/depth/image", Image, lambda r, h: image(r.depth, h)),
            ("hls/orientation", Image, lambda r, h: image(r.orientation, h)),
            (
                "hls/orientation_color",
                Image,
                lambda r, h: image(pictures.color_orientation(r.orientation), h),
            ),
            ("hls/overlay", Image, lambda r, h: image(pictures.overlay(r), h)),
        ]

    def _markers(self, result: Result, header: Header) -> MarkerArray:
        markers = [
            messages.box_marker(
                box, box.shape, pictures.SHAPE_COLORS[box.shape], 0.2 + 0.5 * box.confidence
            )
            for box in result.cuboids
        ]
        return messages.to_marker_array(markers, header, self._settings.current.marker_lifetime)

    def _on_image(self, message: Any) -> None:
        started = time.monotonic()
        try:
            self._status = self._process(message)
        except HlsError as error:
            self._status = Status(ERROR, str(error))
        except Exception as error:  # one image must not end the robot's sight
            self.get_logger().error(traceback.format_exc(), throttle_duration_sec=10)
            self._status = Status(ERROR, f"Failed on an image: {error!r}")
        self._heard = time.monotonic()
        self._status.values["processing_ms"] = round(1000 * (self._heard - started), 1)

    def _process(self, message: Any) -> Status:
        settings = self._perception.settings = self._settings.current
        pixels = decode_depth(message) if self._takes_depth else decode_image(message)
        camera = self._info.camera(pixels.shape[1], pixels.shape[0], settings)
        header = Header(
            stamp=message.header.stamp, frame_id=message.header.frame_id or self._info.frame
        )
        wanted = [output for output in self._outputs if output[0].get_subscription_count()]
        if not wanted:
            return Status(OK, "Idle: nothing subscribes to the outputs")
        perceive = self._perception.from_depth if self._takes_depth else self._perception.from_image
        result = perceive(pixels, camera, settings.mount())
        for publisher, convert in wanted:
            publisher.publish(convert(result, header))
        if result.is_blind:
            return Status(WARN, "The images show nothing: the camera is covered or blinded")
        return Status(OK, "Publishing")

    def _diagnose(self) -> Status:
        if time.monotonic() - self._heard < _SILENCE:
            return self._status
        topic = self._images.topic_name
        cause = "its publisher is silent" if self.count_publishers(topic) else "it has no publisher"
        return Status(ERROR, f"No images on {topic}: {cause}")


def main() -> int:
    return run_node(PerceptionNode)
