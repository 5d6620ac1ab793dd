"""The nodes' entry points. They import nothing heavy before signals are handled."""

import importlib
import os
import signal
from collections.abc import Callable
from functools import partial

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def on_stop_signal(action: Callable[[], object]) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, lambda *_: action())


def unwind_on_stop_signal() -> None:
    """Treat SIGTERM as Ctrl-C, so that child processes are stopped on the way out."""
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)


def _start(name: str) -> int:
    on_stop_signal(lambda: os._exit(0))  # starting may compile for a minute, and holds no data
    try:
        return int(importlib.import_module(f"hls_ros.nodes.{name}").main())
    finally:
        for number in _STOP_SIGNALS:  # Python drops its handlers as it ends
            signal.signal(number, signal.SIG_IGN)


dataset_node = partial(_start, "dataset_node")
navigator_node = partial(_start, "navigator_node")
perception_node = partial(_start, "perception_node")
sim_node = partial(_start, "sim_node")
wall_node = partial(_start, "wall_node")
