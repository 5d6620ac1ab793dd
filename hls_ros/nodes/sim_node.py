"""`sim_node`: a robot with a camera in Gazebo, on ROS topics."""

import math
import time
from dataclasses import dataclass
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock as ClockMessage
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from hls_ros.errors import HlsError
from hls_ros.nodes import messages
from hls_ros.nodes.diagnostics import OK, Diagnostics, Status
from hls_ros.nodes.parameters import Parameters
from hls_ros.nodes.runtime import run_node
from hls_ros.nodes.topics import LATCHED, OVERRIDABLE, subscribe
from hls_ros.settings import setting
from hls_ros.sim.simulation import Moment, Motion, Simulation, SimulationSettings
from hls_ros_interfaces.msg import CuboidArray

ODOM, BASE, CAMERA = "odom", "base_footprint", "camera_optical_frame"
_COMMAND_LIFE = 1.0  # simulated seconds
_REPEAT, _PATIENCE = 0.5, 10.0  # real seconds, in lockstep


@dataclass(frozen=True)
class SimNodeSettings(SimulationSettings):
    stamped: bool = setting(False, "`cmd_vel` is a TwistStamped, not a Twist")
    lockstep: bool = setting(False, "wait at each image for a `cmd_vel` with its stamp")


class SimNode(Node):
    def __init__(self) -> None:
        super().__init__("sim_node")
        names = [declared.name for declared in SimNodeSettings.declarations()]
        settings = self._settings = Parameters(self, SimNodeSettings, names).current
        if settings.lockstep and not settings.stamped:
            raise HlsError("lockstep needs stamped commands: set stamped too")
        self._simulation = Simulation(settings)
        kinds = {"/clock": ClockMessage, "/tf": TFMessage, "odom": Odometry, "truth/odom": Odometry}
        for prefix, wanted in (("", settings.color), ("depth/", settings.depth)):
            if wanted:
                kinds |= {f"{prefix}camera_info": CameraInfo, f"{prefix}image": Image}
        self._outputs = {
            topic: self.create_publisher(
                kind, topic, 2 if kind is Image else 50, qos_overriding_options=OVERRIDABLE
            )
            for topic, kind in kinds.items()
        }
        self._publish_what_is_fixed()
        self._velocity, self._commanded = (0.0, 0.0), -math.inf
        self._moment: Moment = self._simulation.advance(0, 0)
        self._publish(self._moment.motions)
        subscribe(self, TwistStamped if settings.stamped else Twist, "cmd_vel", self._on_command)
        period = _REPEAT if settings.lockstep else settings.frame_seconds
        tick = self._wait if settings.lockstep else self._advance
        self.create_timer(period, tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
        Diagnostics(self, lambda: Status(OK, "Simulating", {"time": self._moment.stamp / 1e9}))

    def _publish_what_is_fixed(self) -> None:
        boxes, header = dict(enumerate(self._simulation.world.boxes, 1)), Header(frame_id=ODOM)
        markers = [messages.box_marker(box, "truth", (150,) * 3, 0.5) for box in boxes.values()]
        mount = messages.to_transform(
            self._settings.base_from_camera, Header(frame_id=BASE), CAMERA
        )
        for topic, kind, message in (
            ("/tf_static", TFMessage, mount),
            ("truth/markers", MarkerArray, messages.to_marker_array(markers, header, 0)),
            ("truth/cuboids", CuboidArray, messages.to_cuboid_array(boxes, header)),
        ):
            self.create_publisher(kind, topic, LATCHED).publish(message)

    def _on_command(self, message: Any) -> None:
        twist, lockstep = (
            message.twist if self._settings.stamped else message,
            self._settings.lockstep,
        )
        if lockstep and Time.from_msg(message.header.stamp).nanoseconds != self._moment.stamp:
            return
        velocity = twist.linear.x, twist.angular.z
        self._velocity = velocity if all(map(math.isfinite, velocity)) else (0.0, 0.0)
        self._commanded = self._moment.stamp / 1e9
        if lockstep:
            self._advance()

    def _wait(self) -> None:
        """Repeat the first moment until it is answered; later, go on when no answer comes."""
        if self._commanded < 0:
            self._publish(self._moment.motions[-1:])
        elif time.monotonic() - self._published > _PATIENCE:
            self._advance()

    def _advance(self) -> None:
        if self._moment.stamp / 1e9 - self._commanded > _COMMAND_LIFE:
            self._velocity = 0.0, 0.0
        self._moment = self._simulation.advance(*self._velocity)
        self._publish(self._moment.motions)

    def _publish(self, motions: list[Motion]) -> None:
        out, camera = self._outputs, self._settings.camera
        for motion in motions:
            stamp = Time(nanoseconds=motion.stamp).to_msg()
            header = Header(stamp=stamp, frame_id=ODOM)
            out["/clock"].publish(ClockMessage(clock=stamp))
            out["/tf"].publish(messages.to_transform(motion.odometry, header, BASE))
            for topic, pose in (("truth/odom", motion.truth), ("odom", motion.odometry)):
                odometry = Odometry(header=header, child_frame_id=BASE)
                odometry.pose.pose, twist = messages.to_pose(pose), odometry.twist.twist
                twist.linear.x, twist.angular.z = motion.speed, motion.turn
                out[topic].publish(odometry)
        header = Header(stamp=stamp, frame_id=CAMERA)
        for prefix, pixels in (("", self._moment.image), ("depth/", self._moment.depth)):
            if pixels is not None:
                out[f"{prefix}camera_info"].publish(messages.to_camera_info(camera, header))
                out[f"{prefix}image"].publish(messages.to_image(pixels, header))
        self._published = time.monotonic()

    def destroy_node(self) -> None:
        self._simulation.close()
        super().destroy_node()


def main() -> int:
    return run_node(SimNode)
