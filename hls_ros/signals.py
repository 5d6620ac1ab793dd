"""What SIGINT and SIGTERM do. This imports nothing heavy, so a process can call it first."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def on_stop_signal(action: Callable[[], object]) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: action())


@contextmanager
def unwinding_on_stop_signal() -> Iterator[None]:
    """Treat SIGTERM as Ctrl-C, so that child processes are stopped on the way out."""
    before = {number: signal.signal(number, signal.default_int_handler) for number in STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
