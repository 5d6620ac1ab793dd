"""A node that talks to ours from outside, for the demo, the benchmarks and the tests."""

import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any, TypeVar

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from hls_ros.errors import HlsError
from hls_ros.nodes.processes import node_command, running, unique_namespace

T = TypeVar("T")
STARTUP = 300.0  # seconds; a node's first start compiles its inner loops


class Client(Node):
    def __init__(self) -> None:
        super().__init__("client", namespace=unique_namespace(), use_global_arguments=False)
        self.process: subprocess.Popen[bytes] | None = None  # waiting ends when this one does
        self._own_executor = SingleThreadedExecutor()
        self._own_executor.add_node(self)

    def listen(self, topic: str, message_type: Any, qos: Any = 10) -> list[Any]:
        """A list that grows as messages arrive during `wait`."""
        received: list[Any] = []
        self.create_subscription(message_type, topic, lambda message: received.append(message), qos)
        return received

    def wait(self, result: Callable[[], T], what: str, seconds: float = STARTUP) -> T:
        """Spin until `result` gives something true, and return that."""
        deadline = time.monotonic() + seconds
        while not (value := result()):
            if self.process and self.process.poll() is not None:
                raise HlsError(
                    f"the node ended with status {self.process.returncode} before {what}"
                )
            if time.monotonic() > deadline:
                raise HlsError(f"waited {seconds:g} s in vain for {what}")
            self._own_executor.spin_once(timeout_sec=0.05)
        return value

    def call(self, service: str, service_type: Any, request: Any) -> Any:
        caller = self.create_client(service_type, service)
        self.wait(caller.service_is_ready, f"the service {service}")
        future = caller.call_async(request)
        self.wait(future.done, f"an answer from {service}")
        self.destroy_client(caller)
        return future.result()


@contextmanager
def started(executable: str, log: IO[Any] | None = None, **parameters: Any) -> Iterator[Client]:
    """Run the executable in a namespace of its own, with a client there. Needs `ros_context`."""
    client = Client()
    try:
        with running(
            node_command(executable, client.get_namespace(), **parameters), log
        ) as process:
            client.process = process
            yield client
    finally:
        client.destroy_node()
