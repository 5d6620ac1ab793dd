"""What the benchmarks share."""

import statistics
import time
from collections.abc import Callable, Iterable
from functools import cache
from typing import TypeVar

from hls_ros.geometry.camera import Camera
from hls_ros.io.frames import Frame
from hls_ros.sim.assets import Assets
from hls_ros.sim.views import photograph

T = TypeVar("T")
SMALL, LARGE = (640, 480), (1920, 1080)
_SEED = 2_000_003  # outside those of training, evaluation and profiling


def median_ms(action: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[1:])


def mean_ms(action: Callable[[T], object], inputs: Iterable[T], repeats: int) -> float:
    """The mean over the inputs of each one's median."""
    return statistics.fmean(median_ms(lambda each=each: action(each), repeats) for each in inputs)


@cache
def frames(size: tuple[int, int]) -> list[Frame]:
    """A street, a town and a room."""
    lens, assets = Camera.from_fov(75, *size), Assets(None)
    return [next(photograph(kind, _SEED, assets, lens)) for kind in ("street", "town", "room")]
