"""A node's state, on /diagnostics once a second and in its log when it changes."""

from collections.abc import Callable
from dataclasses import dataclass, field

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from rclpy.node import Node

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR


@dataclass(frozen=True)
class Status:
    level: bytes
    message: str
    values: dict[str, object] = field(default_factory=dict)


class Diagnostics:
    def __init__(self, node: Node, status: Callable[[], Status]) -> None:
        self._node, self._status, self._logged = node, status, ""
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        # A steady clock, since a simulated one that stands still is worth reporting too.
        node.create_timer(1.0, self._report, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _report(self) -> None:
        status, node = self._status(), self._node
        if status.message != self._logged:
            self._logged = status.message
            if status.level == OK:  # rclpy ties a severity to the line that logs
                node.get_logger().info(status.message)
            else:
                node.get_logger().warning(status.message)
        entry = DiagnosticStatus(
            level=status.level,
            name=node.get_fully_qualified_name(),
            message=status.message,
            values=[KeyValue(key=key, value=str(value)) for key, value in status.values.items()],
        )
        array = DiagnosticArray(status=[entry])
        array.header.stamp = node.get_clock().now().to_msg()
        self._publisher.publish(array)
