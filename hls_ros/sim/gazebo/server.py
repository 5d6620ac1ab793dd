"""A headless Gazebo server that starts paused and never outlives its owner."""

import contextlib
import os
import re
import signal
import subprocess
import tempfile
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from multiprocessing import connection
from pathlib import Path
from typing import Any, Self

from hls_ros.errors import HlsError
from hls_ros.sim.gazebo.installation import find_gazebo, private_environment
from hls_ros.sim.sdf import read_world

Fields = dict[str, Any]  # a message of gz.msgs, by field name; `kind` names its type
_KEPT = 64  # unread messages per topic


class GazeboError(HlsError):
    """The server crashed or fell silent."""


def stamp_of(message: Fields) -> int:
    """Simulated nanoseconds."""
    stamp = message["header"]["stamp"]
    return int(stamp["sec"] * 10**9 + stamp["nsec"])


class Gazebo:
    """Use as a context manager, from one thread. Relative service names are under the world's."""

    def __init__(self, world: Path) -> None:
        self._prefix = find_gazebo()
        _, element = read_world(world)
        self.name = element.get("name", "")
        self.step_size = round(float(element.findtext("physics/max_step_size", "0.001")) * 1e9)
        self.now = 0  # simulated nanoseconds, once the steps asked for are done
        self._environment = private_environment(self._prefix)
        self._inbox: dict[str, deque[Fields]] = defaultdict(lambda: deque(maxlen=_KEPT))
        self._resources = contextlib.ExitStack()
        self._log = self._resources.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        # A request holds the GIL that subscription callbacks need, so each has its own process.
        self._caller, self._listener = self._start_worker(), self._start_worker()
        self._send(self._caller, "serve", str(world.absolute()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._resources.close()

    def request(self, service: str, kind: str, fields: Fields, reply: str = "Boolean") -> Fields:
        """Success means only that a command is queued: it takes effect with the next step."""
        service = service if service.startswith("/") else f"/world/{self.name}/{service}"
        self._send(self._caller, "request", service, kind, fields, reply)
        with self._alive():
            return dict(self._caller.recv())

    def publish(self, topic: str, kind: str, fields: Fields) -> None:
        self._send(self._caller, "publish", topic, kind, fields)

    def subscribe(self, topic: str, kind: str) -> None:
        """Takes effect after a moment: step until `receive` gives a first message."""
        self._send(self._listener, "subscribe", topic, kind)

    def step(self, count: int = 1) -> int:
        """Start these steps, and return the stamp at which they end."""
        self.request("control", "WorldControl", {"pause": True, "multi_step": count})
        self.now += count * self.step_size
        return self.now

    def run_for(self, nanoseconds: int) -> int:
        """As `step`, but to an absolute time: a server that is still loading can lose steps."""
        self.now += nanoseconds
        until = dict(zip(("sec", "nsec"), divmod(self.now, 10**9), strict=True))
        self.request("control", "WorldControl", {"run_to_sim_time": until})
        return self.now

    def receive(self, topic: str, stamp: int = 0, patience: float = 60) -> Fields:
        """The topic's next message that is stamped `stamp` or later, waiting `patience` seconds."""
        if (message := self.poll(topic, stamp, patience)) is None:
            raise self._failure(f"sent nothing on {topic} for {patience:g} s")
        return message

    def poll(self, topic: str, stamp: int = 0, patience: float = 0) -> Fields | None:
        """As `receive`, with None for no message."""
        deadline, waiting = time.monotonic() + patience, self._inbox[topic]
        while True:
            while waiting:
                if stamp_of(message := waiting.popleft()) >= stamp:
                    return message
            left = max(deadline - time.monotonic(), 0)
            if not (ready := connection.wait([self._caller, self._listener], left)):
                return None
            if self._caller in ready:  # it speaks unasked only by closing
                raise self._failure("stopped")
            with self._alive():
                source, message = self._listener.recv()
            self._inbox[source].append(message)

    def _start_worker(self) -> connection.Connection:
        ours, theirs = connection.Pipe()
        script = Path(__file__).with_name("worker.py")
        with theirs:
            process = subprocess.Popen(
                [self._prefix / "bin" / "python", "-P", script, str(theirs.fileno())],
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._resources.enter_context(ours)
        self._resources.callback(process.wait)
        self._resources.callback(os.killpg, process.pid, signal.SIGKILL)
        return ours

    def _send(self, worker: connection.Connection, method: str, *arguments: Any) -> None:
        with self._alive():
            worker.send((method, arguments))

    @contextlib.contextmanager
    def _alive(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError) as error:
            raise self._failure("stopped") from error

    def _failure(self, what: str) -> GazeboError:
        self._log.seek(0)
        log = re.sub(r"\x1b\[[0-9;]*m", "", self._log.read()[-1500:].decode(errors="replace"))
        return GazeboError(f"Gazebo {what}. {log.strip()}".strip())
