"""Runs under Gazebo's own Python, so it imports nothing of this package.

Reads (method, arguments) from the socket given as its argument. When that closes, however its
owner ended, it kills its process group, which holds the server.
"""

import importlib
import os
import pkgutil
import signal
import subprocess
import sys
import time
from multiprocessing.connection import Connection
from typing import Any

import gz.msgs
from google.protobuf import json_format, symbol_database
from gz.transport import Node

_PATIENCE = 120  # seconds; loading a world on a busy machine takes long


def message_type(name: str) -> Any:
    return symbol_database.Default().GetSymbol(f"gz.msgs.{name}")


def build(kind: str, fields: dict[str, Any]) -> Any:
    return json_format.ParseDict(fields, message_type(kind)())


def plain(message: Any) -> dict[str, Any]:
    """Fields by name. Unlike protobuf's JSON, bytes stay bytes and zeros are present."""
    fields: dict[str, Any] = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        convert = plain if field.message_type else lambda same: same
        if field.is_repeated:
            fields[field.name] = [convert(each) for each in value]
        else:
            fields[field.name] = convert(value)
    return fields


class Worker:
    def __init__(self, owner: Connection) -> None:
        self._owner, self._node = owner, Node()
        self._publishers: dict[str, Any] = {}
        self._services: set[str] = set()

    def serve(self, world: str) -> None:
        # A shell ends us with the server: a thread could not, while a request holds the GIL.
        script = 'gz sim -s --headless-rendering -v 1 "$1"; kill -KILL 0'
        subprocess.Popen(["sh", "-c", script, "sh", world])

    def request(self, service: str, kind: str, fields: dict[str, Any], reply: str) -> None:
        if service not in self._services:
            self._wait(lambda: service in self._node.service_list(), f"the service {service}")
            self._services.add(service)
        types = message_type(kind), message_type(reply)
        answered, answer = self._node.request(
            service, build(kind, fields), *types, _PATIENCE * 1000
        )
        if not answered:
            raise TimeoutError(f"{service} did not answer")
        self._owner.send(plain(answer))

    def publish(self, topic: str, kind: str, fields: dict[str, Any]) -> None:
        if topic not in self._publishers:
            self._publishers[topic] = self._node.advertise(topic, message_type(kind))
            self._wait(self._publishers[topic].has_connections, f"a subscriber of {topic}")
        self._publishers[topic].publish(build(kind, fields))

    def subscribe(self, topic: str, kind: str) -> None:
        def forward(message: Any) -> None:
            self._owner.send((topic, plain(message)))

        self._node.subscribe(message_type(kind), topic, forward)

    def _wait(self, ready: Any, what: str) -> None:
        deadline = time.monotonic() + _PATIENCE
        while not ready():
            if time.monotonic() > deadline:
                raise TimeoutError(f"{what} did not appear")
            time.sleep(0.02)


def main() -> None:
    for module in pkgutil.iter_modules(gz.msgs.__path__):  # importing registers the types
        importlib.import_module(f"gz.msgs.{module.name}")
    owner = Connection(int(sys.argv[1]))
    worker = Worker(owner)
    try:
        while True:
            method, arguments = owner.recv()
            getattr(worker, method)(*arguments)
    except Exception as error:
        print(repr(error), file=sys.stderr, flush=True)
    finally:
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main()
