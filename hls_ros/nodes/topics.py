"""Subscribing to a camera and other sensors."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.subscription import Subscription
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from hls_ros.errors import HlsError
from hls_ros.geometry.camera import Camera
from hls_ros.io.calibration import camera_from_info
from hls_ros.io.topic_names import info_topic as info_topic
from hls_ros.options import CameraSettings

OVERRIDABLE = QoSOverridingOptions(
    [QoSPolicyKind[name] for name in ("HISTORY", "DEPTH", "RELIABILITY", "DURABILITY")]
)
LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_UNNAMED_FRAME = "camera_optical_frame"


def subscribe(
    node: Node, kind: Any, topic: str, callback: Callable[[Any], None], depth: int = 1
) -> Subscription:
    """Best effort, which hears every publisher; by default the newest message only."""
    qos = QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
    return node.create_subscription(kind, topic, callback, qos, qos_overriding_options=OVERRIDABLE)


def subscribe_images(
    node: Node, topic: str, callback: Callable[[Any], None], compressed: bool, is_depth: bool
) -> Subscription:
    """As image_transport does, a compressed topic follows the remapping of its base."""
    if not compressed:
        return subscribe(node, Image, topic, callback)
    transport = "compressedDepth" if is_depth else "compressed"
    return subscribe(
        node, CompressedImage, f"{node.resolve_topic_name(topic)}/{transport}", callback
    )


class CameraInfoInput:
    """The newest CameraInfo of a topic."""

    def __init__(self, node: Node, topic: str = "camera_info") -> None:
        self.latest: CameraInfo | None = None
        self.topic = subscribe(node, CameraInfo, topic, self._keep).topic_name

    def _keep(self, info: CameraInfo) -> None:
        self.latest = info

    @property
    def frame(self) -> str:
        return (self.latest and self.latest.header.frame_id) or _UNNAMED_FRAME

    def camera(self, width: int, height: int, settings: CameraSettings) -> Camera:
        """The camera of an image of this size. A field of view in the settings comes first."""
        if settings.fov:
            return Camera.from_fov(settings.fov, width, height)
        advice = "Calibrate the camera, or set fov"
        if self.latest is None:
            raise HlsError(f"No calibration on {self.topic}. {advice}")
        try:
            return camera_from_info(self.latest, width, height, settings.rectified)
        except HlsError as error:
            raise HlsError(f"Unusable calibration on {self.topic}: {error}. {advice}") from error
