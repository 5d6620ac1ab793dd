"""Subscribing to odometry and /tf_static, and holding an image back until its pose has come."""

import time
from collections.abc import Callable
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from tf2_msgs.msg import TFMessage

from hls_ros.errors import HlsError
from hls_ros.geometry.poses import from_message
from hls_ros.locating import Locator
from hls_ros.nodes.messages import seconds
from hls_ros.nodes.topics import LATCHED, subscribe

# Seconds to wait for newer odometry, when a pose can be guessed from the older and when not.
_SHORT_WAIT, _LONG_WAIT = 0.02, 0.25


class LocationInput:
    """The executor takes one message per topic in turn, so odometry would fall ever further behind
    the slow images if they did not wait for it."""

    def __init__(self, node: Node, on_image: Callable[[Any], None], with_odometry: bool) -> None:
        self.locator, self._on_image, self._log = Locator(), on_image, node.get_logger()
        self._image: Any = None
        self._held_since, self._is_late = 0.0, True
        node.create_subscription(TFMessage, "/tf_static", self._on_transforms, LATCHED)
        if with_odometry:
            subscribe(node, Odometry, "odom", self._on_odometry, depth=50)
        clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._timer = node.create_timer(_SHORT_WAIT, self._release, clock=clock)
        self._timer.cancel()

    def hold(self, image: Any) -> None:
        if self._image is None:
            self._held_since = time.monotonic()
            self._timer.reset()
        self._image = image
        self._release()

    def _release(self) -> None:
        if self._image is None:
            return
        poses, stamp = self.locator.poses, seconds(self._image.header.stamp)
        unknown = poses.at(stamp) is None
        patience = _LONG_WAIT if unknown and not self._is_late else _SHORT_WAIT
        behind = self.locator.odom_frame and (unknown or poses.newest < stamp)
        if not behind or time.monotonic() - self._held_since >= patience:
            image, self._image, self._is_late = self._image, None, unknown
            self._timer.cancel()
            self._on_image(image)

    def _on_odometry(self, odometry: Odometry) -> None:
        header = odometry.header
        try:
            pose = from_message(odometry.pose.pose.position, odometry.pose.pose.orientation)
        except HlsError as error:
            self._log.warning(f"Ignoring odometry: {error}", throttle_duration_sec=10)
            return
        frames = header.frame_id, odometry.child_frame_id
        self.locator.add_odometry(*frames, seconds(header.stamp), pose)
        self._release()

    def _on_transforms(self, message: TFMessage) -> None:
        for each in message.transforms:
            try:
                self.locator.frames.add_message(each)
            except HlsError as error:
                self._log.warning(f"Ignoring the transform of {each.child_frame_id}: {error}")
