"""A floor plan in memory, and how large one may be."""

from dataclasses import dataclass

import numpy as np

from hls_ros.errors import HlsError
from hls_ros.walls.strips import LONGEST_SIDE

MAX_PLAN_PIXELS = 120_000_000
_SHORTEST_SIDE = 16


@dataclass(frozen=True, eq=False)
class Plan:
    pixels: np.ndarray  # bytes, (height, width) grey or (height, width, 3) RGB
    dpi: float | None = None  # known only for a PDF; the tag in an image file is often wrong

    def __post_init__(self) -> None:
        check_size(*self.pixels.shape[:2])


def check_size(height: int, width: int, note: str = "") -> None:
    size = f"the plan has {width}×{height} pixels{note}"
    if height * width > MAX_PLAN_PIXELS or max(height, width) > LONGEST_SIDE:
        raise HlsError(
            f"{size}; the limit is {MAX_PLAN_PIXELS // 10**6} megapixels "
            f"and {LONGEST_SIDE:,} pixels a side"
        )
    if min(height, width) < _SHORTEST_SIDE:
        raise HlsError(f"{size}; it needs at least {_SHORTEST_SIDE} a side")
