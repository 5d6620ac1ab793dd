"""Running this package's executables, for the demo, the benchmarks and the tests."""

import json
import os
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from ament_index_python import get_package_prefix


def stay_on_this_machine() -> None:
    """Call before ROS starts; children inherit it."""
    os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", GZ_IP="127.0.0.1")
    os.environ.pop("ROS_STATIC_PEERS", None)


def unique_namespace() -> str:
    """So that a robot running on the same machine never hears us."""
    return f"/hls_{uuid.uuid4().hex[:8]}"


@contextmanager
def running(command: list[str], log: IO[Any] | None = None) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(15)
            except subprocess.TimeoutExpired:
                process.kill()


def node_command(executable: str, namespace: str, **parameters: Any) -> list[str]:
    path = os.path.join(get_package_prefix("hls_ros"), "lib", "hls_ros", executable)
    command = [path, "--ros-args", "-r", f"__ns:={namespace}"]
    for name, value in parameters.items():
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    return command
