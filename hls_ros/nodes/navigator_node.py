"""`navigator_node`: an example consumer that drives to a goal by `hls/markers` and odometry."""

import numpy as np
from geometry_msgs.msg import Point, Pose, PoseStamped, Twist, TwistStamped, Vector3
from nav_msgs.msg import Odometry, Path
from rclpy.node import Node
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from hls_ros.errors import HlsError
from hls_ros.geometry.poses import from_message, jumped_back
from hls_ros.navigation import Navigator, NavigatorSettings
from hls_ros.nodes.diagnostics import OK, WARN, Diagnostics, Status
from hls_ros.nodes.messages import from_markers, seconds
from hls_ros.nodes.parameters import Parameters
from hls_ros.nodes.runtime import run_node
from hls_ros.nodes.topics import subscribe


class NavigatorNode(Node):
    def __init__(self) -> None:
        super().__init__("navigator_node")
        self._settings = Parameters(self, NavigatorSettings, ("stamped",))
        kind = TwistStamped if self._settings.current.stamped else Twist
        self._commands = self.create_publisher(kind, "cmd_vel", 5)
        self._plans = self.create_publisher(Path, "plan", 5)
        self._navigator: Navigator | None = None
        self._odometry: Odometry | None = None
        self._goal_frame, self._moving = "", False
        self._odometry_heard = self._markers_heard = self._now()
        self._status = Status(OK, "Waiting for a goal")
        subscribe(self, Odometry, "odom", self._on_odometry)
        subscribe(self, MarkerArray, "hls/markers", self._on_markers)
        self.create_subscription(PoseStamped, "goal_pose", self._on_goal, 5)
        self.create_timer(0.1, self._watch)
        Diagnostics(self, lambda: self._status)

    def _now(self) -> float:
        return float(self.get_clock().now().nanoseconds / 1e9)

    def _on_goal(self, goal: PoseStamped) -> None:
        position = goal.pose.position.x, goal.pose.position.y
        if not np.isfinite(position).all():
            self._give_up(Status(WARN, f"Refused the goal {position}"))
            return
        self._navigator, self._goal_frame = Navigator(position), goal.header.frame_id

    def _on_odometry(self, odometry: Odometry) -> None:
        before, now = self._odometry, seconds(odometry.header.stamp)
        self._odometry, self._odometry_heard = odometry, self._now()
        if before and jumped_back(seconds(before.header.stamp), now):
            self._give_up(Status(OK, "Waiting for a goal, since time went back"))

    def _on_markers(self, array: MarkerArray) -> None:
        if array.markers:
            self._markers_heard = self._now()
        if not (self._navigator and self._odometry and array.markers):
            return
        odometry, header = self._odometry, array.markers[0].header
        frame, timeout = odometry.header.frame_id, self._settings.current.timeout
        if self._goal_frame not in ("", frame):
            self._give_up(Status(WARN, f"Refused a goal in {self._goal_frame}: give it in {frame}"))
        elif header.frame_id != frame:
            self._stop(Status(WARN, f"Stopped: the markers are in {header.frame_id}, not {frame}"))
        elif abs(seconds(odometry.header.stamp) - seconds(header.stamp)) > timeout:
            self._stop(Status(WARN, "Stopped: the markers or the odometry are out of date"))
        else:
            try:
                self._drive(self._navigator, array, odometry.pose.pose)
            except HlsError as error:
                self._stop(Status(WARN, f"Stopped: {error}"))

    def _drive(self, navigator: Navigator, array: MarkerArray, pose: Pose) -> None:
        boxes, header = list(from_markers(array).values()), array.markers[0].header
        here = from_message(pose.position, pose.orientation)
        decision = navigator.decide(boxes, here, self._settings.current)
        self._command(decision.speed, decision.turn, header)
        if self._plans.get_subscription_count():
            poses = [Pose(position=Point(x=x, y=y)) for x, y in decision.path.tolist()]
            stamped = [PoseStamped(header=header, pose=pose) for pose in poses]
            self._plans.publish(Path(header=header, poses=stamped))
        if decision.arrived:
            self._navigator, self._status = None, Status(OK, "Arrived")
        else:
            self._status = Status(WARN, "Blocked") if decision.blocked else Status(OK, "Driving")

    def _watch(self) -> None:
        silence = max(abs(self._now() - at) for at in (self._odometry_heard, self._markers_heard))
        if self._navigator and silence > self._settings.current.timeout:
            self._status = Status(WARN, "Stopped: no markers or no odometry arrive")
            self.halt()

    def _give_up(self, status: Status) -> None:
        self._navigator, self._status = None, status
        self.halt()

    def halt(self) -> None:
        if self._moving:
            self._stop(self._status)

    def _stop(self, status: Status) -> None:
        self._status = status
        self._command(0.0, 0.0, self._odometry.header if self._odometry else Header())

    def _command(self, speed: float, turn: float, source: Header) -> None:
        """A stamped command carries the stamp of what it was decided on."""
        twist = Twist(linear=Vector3(x=float(speed)), angular=Vector3(z=float(turn)))
        base = self._odometry.child_frame_id if self._odometry else ""
        stamped = TwistStamped(header=Header(stamp=source.stamp, frame_id=base), twist=twist)
        self._commands.publish(stamped if self._settings.current.stamped else twist)
        self._moving = bool(speed or turn)

    def destroy_node(self) -> None:
        self.halt()  # many bases keep their last command for ever
        super().destroy_node()


def main() -> int:
    return run_node(NavigatorNode)
