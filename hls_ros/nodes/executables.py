"""The nodes' entry points. They import nothing heavy before signals are handled."""

import importlib
import os
import signal
from functools import partial

from hls_ros.signals import STOP_SIGNALS, on_stop_signal


def _start(name: str) -> int:
    on_stop_signal(lambda: os._exit(0))  # starting may compile for a minute, and holds no data
    try:
        return int(importlib.import_module(f"hls_ros.nodes.{name}").main())
    finally:
        for number in STOP_SIGNALS:  # Python drops its handlers as it ends
            signal.signal(number, signal.SIG_IGN)


dataset_node = partial(_start, "dataset_node")
navigator_node = partial(_start, "navigator_node")
perception_node = partial(_start, "perception_node")
sim_node = partial(_start, "sim_node")
wall_node = partial(_start, "wall_node")
