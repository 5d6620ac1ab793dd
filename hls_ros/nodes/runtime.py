"""Starting and stopping ROS."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

import rclpy
from ament_index_python import get_package_share_path
from rclpy.executors import Executor, SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future

from hls_ros.errors import HlsError
from hls_ros.signals import on_stop_signal

T = TypeVar("T")
_PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")


@contextmanager
def ros_context(arguments: list[str] | None = None) -> Iterator[None]:
    """rclpy with room for images, unless the user has a Fast DDS profile. Signals stay Python's."""
    if not any(name in os.environ for name in _PROFILE_VARIABLES):
        variable = _PROFILE_VARIABLES[os.environ.get("ROS_DISTRO") == "jazzy"]
        os.environ[variable] = str(get_package_share_path("hls_ros") / "config" / "fastdds.xml")
    try:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:  # such as a parameter file that is missing or no YAML
        raise HlsError(str(error)) from error
    try:
        yield
    finally:
        rclpy.try_shutdown()


async def in_thread(node: Node, pool: ThreadPoolExecutor, work: Callable[[], T]) -> T:
    """The work's result or exception. The node's executor stays free meanwhile."""
    executor = node.executor
    assert executor is not None
    finished: Any = Future(executor=executor)

    def wake(_: object) -> None:
        finished.set_result(True)
        executor.wake()

    job = pool.submit(work)
    job.add_done_callback(wake)
    await finished
    return job.result()


def run_node(
    create: Callable[[], Node], executor_type: Callable[[], Executor] = SingleThreadedExecutor
) -> int:
    """Spin until SIGINT or SIGTERM, and return the exit status."""
    try:
        with ros_context():
            node, stop, executor = create(), threading.Event(), executor_type()
            on_stop_signal(stop.set)
            executor.add_node(node)
            while not stop.is_set():
                executor.spin_once(timeout_sec=0.2)
            executor.shutdown()
            node.destroy_node()
    except HlsError as error:
        get_logger("hls_ros").fatal(str(error))
        return 1
    return 0
