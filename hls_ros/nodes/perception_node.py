"""`perception_node`: images in; depth, orientations, cuboids and obstacles out."""

import time
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from hls_ros import pictures
from hls_ros.depth.estimate import check_mount
from hls_ros.errors import HlsError
from hls_ros.geometry.cuboid import Cuboid
from hls_ros.io.image_messages import decode_depth, decode_image
from hls_ros.nodes import messages
from hls_ros.nodes.diagnostics import ERROR, OK, WARN, Diagnostics, Status
from hls_ros.nodes.location import LocationInput
from hls_ros.nodes.messages import seconds
from hls_ros.nodes.obstacle_messages import to_cloud, to_level_transform, to_scan
from hls_ros.nodes.parameters import Parameters
from hls_ros.nodes.runtime import run_node
from hls_ros.nodes.topics import OVERRIDABLE, CameraInfoInput, subscribe_images
from hls_ros.options import NodeSettings
from hls_ros.perception import Perception, Result
from hls_ros.tracking import Tracker
from hls_ros_interfaces.msg import CuboidArray

_SILENCE = 2.0  # seconds without an image before it is reported
_FIXED = (
    "input",
    "compressed",
    "model",
    "model_output",
    "vertex_models",
    "threads",
    "use_odometry",
)
_MOSTLY_UNKNOWN = 0.4  # share of the beams
_TRACKED = ("hls/markers", "hls/cuboids")


class PerceptionNode(Node):
    def __init__(self) -> None:
        super().__init__("perception_node")
        self._settings = Parameters(self, NodeSettings, _FIXED)
        settings = self._settings.current
        self._perception, self._takes_depth = Perception(settings), settings.input == "depth"
        if not self._takes_depth:
            check_mount(self._perception.model, settings.mount())
        self.get_logger().info("Starting; the first start compiles for about a minute")
        Tracker().update(self._perception.warm_up(self._takes_depth), 0, np.eye(4))
        self._tracker, self._tracked_frame = Tracker(), ""
        self._last_sight = Time()
        self._conversions = self._conversions_by_topic()
        kinds = dict(zip(_TRACKED, (MarkerArray, CuboidArray), strict=True))
        kinds |= {topic: kind for topic, (kind, _) in self._conversions.items()}
        self._outputs = {
            topic: self.create_publisher(kind, topic, 5, qos_overriding_options=OVERRIDABLE)
            for topic, kind in kinds.items()
        }
        self._transforms = self.create_publisher(TFMessage, "/tf", 100)
        self._info = CameraInfoInput(self)
        location = LocationInput(self, self._on_image, settings.use_odometry)
        self._locator = location.locator
        self._images = subscribe_images(
            self, "image", location.hold, settings.compressed, self._takes_depth
        )
        self._status, self._heard = Status(OK, "Ready"), time.monotonic()
        Diagnostics(self, self._diagnose)

    def _conversions_by_topic(self) -> dict[str, tuple[Any, Callable[[Result, Header], Any]]]:
        """In the order of publishing: what a robot steers by goes first.

        Nav2 takes an empty scan or cloud for a clear way, and stops on silence; so a blind
        camera gives None.
        """
        image = messages.to_image
        return {
            "hls/obstacles": (
                PointCloud2,
                lambda r, h: None if r.is_blind else to_cloud(r.obstacles, h),
            ),
            "hls/scan": (LaserScan, self._scan),
            "hls/depth/camera_info": (
                CameraInfo,
                lambda r, h: messages.to_camera_info(r.camera, h),
            ),
            "hls/depth/image": (Image, lambda r, h: image(r.depth, h)),
            "hls/orientation": (Image, lambda r, h: image(r.orientation, h)),
            "hls/orientation_color": (
                Image,
                lambda r, h: image(pictures.color_orientation(r.orientation), h),
            ),
            "hls/overlay": (Image, lambda r, h: image(pictures.overlay(r), h)),
        }

    def _scan(self, result: Result, header: Header) -> LaserScan | None:
        if result.is_blind or result.scan.is_blind:
            return None
        self._transforms.publish(to_level_transform(result.scan, header))
        return to_scan(result.scan, header)

    def _publish_tracks(self, result: Result, header: Header, wanted: list[str]) -> Status:
        settings, locator, now = self._settings.current, self._locator, seconds(header.stamp)
        found = locator.locate(header.frame_id, now, settings, result.ground.up)
        pose, status = None if isinstance(found, str) else found, Status(OK, "Publishing")
        if pose is not None and self._tracked_frame != locator.odom_frame:
            self._tracker.reset()
            self._tracked_frame = locator.odom_frame
        elif pose is None and locator.odom_frame:
            level = WARN if self._tracked_frame else OK
            status = Status(level, f"Publishing in the camera's frame: {found}")
        tracked = self._tracker.update(result, now, pose, settings.max_tracks)
        if tracked.in_odom:  # while the camera is blind, the stamp stays and shows their age
            if tracked.time == now:
                self._last_sight = header.stamp
            stamp = Time() if tracked.time is None else self._last_sight
            header = Header(stamp=stamp, frame_id=locator.odom_frame)
        if "hls/markers" in wanted:
            self._outputs["hls/markers"].publish(self._markers(tracked.cuboids, header))
        if "hls/cuboids" in wanted:
            self._outputs["hls/cuboids"].publish(messages.to_cuboid_array(tracked.cuboids, header))
        return status

    def _markers(self, cuboids: dict[int, Cuboid], header: Header) -> MarkerArray:
        markers = []
        for box in cuboids.values():
            shape, opacity = box.shape, 0.2 + 0.5 * box.confidence
            markers.append(messages.box_marker(box, shape, pictures.SHAPE_COLORS[shape], opacity))
        lifetime = self._settings.current.marker_lifetime
        return messages.to_marker_array(markers, header, lifetime, cuboids)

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
        wanted = [topic for topic, out in self._outputs.items() if out.get_subscription_count()]
        if not wanted:
            return Status(OK, "Idle: nothing subscribes to the outputs")
        mount = settings.mount(
            self._locator.mount(header.frame_id, seconds(header.stamp), self._takes_depth)
        )
        perceive = self._perception.from_depth if self._takes_depth else self._perception.from_image
        result, status = perceive(pixels, camera, mount), Status(OK, "Publishing")
        if any(topic in wanted for topic in _TRACKED):
            status = self._publish_tracks(result, header, wanted)
        for topic, (_, convert) in self._conversions.items():
            if topic in wanted and (output := convert(result, header)) is not None:
                self._outputs[topic].publish(output)
        if result.is_blind:
            return Status(WARN, "The images show nothing: the camera is covered or blinded")
        if "hls/scan" in wanted and np.isnan(result.scan.ranges).mean() > _MOSTLY_UNKNOWN:
            status = Status(WARN, "Much of the scan is unknown: the ground ahead cannot be seen")
        status.values.update(camera_height=mount.height, camera_pitch=mount.pitch)
        return status

    def _diagnose(self) -> Status:
        if time.monotonic() - self._heard < _SILENCE:
            return self._status
        topic = self._images.topic_name
        cause = "its publisher is silent" if self.count_publishers(topic) else "it has no publisher"
        return Status(ERROR, f"No images on {topic}: {cause}")


def main() -> int:
    return run_node(PerceptionNode)
