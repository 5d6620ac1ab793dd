"""A node that talks to ours from outside, for the demo, the benchmarks and the tests."""

import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from hls_ros.errors import HlsError
from hls_ros.geometry.camera import Camera
from hls_ros.io.topic_names import info_topic, raw_topic
from hls_ros.nodes.messages import to_camera_info
from hls_ros.nodes.processes import node_command, running, unique_namespace

T = TypeVar("T")
STARTUP = 300.0  # seconds; a node's first start compiles its inner loops
# A robot on the same machine must not hear our clock or transforms.
PRIVATE_TOPICS = [word for t in ("clock", "tf", "tf_static") for word in ("-r", f"/{t}:={t}")]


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

    def peak_megabytes(self) -> float:
        """The most memory that the running node has held."""
        assert self.process
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024e-6

    def call(self, service: str, service_type: Any, request: Any) -> Any:
        caller: Any = self.create_client(service_type, service)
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
            [*node_command(executable, client.get_namespace(), **parameters), *PRIVATE_TOPICS], log
        ) as process:
            client.process = process
            yield client
    finally:
        client.destroy_node()


class CameraFeed:
    """Publishes `image` and `camera_info` as a driver does."""

    def __init__(
        self, client: Client, camera: Camera | None, topic: str = "image", kind: Any = Image
    ) -> None:
        self._client, self.camera = client, camera
        self._images = client.create_publisher(kind, topic, qos_profile_sensor_data)
        self._infos = client.create_publisher(
            CameraInfo, info_topic(raw_topic(topic)), qos_profile_sensor_data
        )

    def send(self, image: Any) -> Header:
        """Stamp the message with the present time and publish it."""
        stamp = self._client.get_clock().now().to_msg()
        image.header = Header(stamp=stamp, frame_id="camera_optical_frame")
        if self.camera:
            self._infos.publish(to_camera_info(self.camera, image.header))
        self._images.publish(image)
        return image.header

    def send_until(self, image: Any, result: Callable[[], T], what: str) -> T:
        """Repeat it five times a second, since discovery drops the first ones."""
        timer = self._client.create_timer(0.2, lambda: self.send(image))
        try:
            return self._client.wait(result, what)
        finally:
            self._client.destroy_timer(timer)
