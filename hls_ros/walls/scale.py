"""A plan's scale. It is always the user's word, never a guess."""

import math
from dataclasses import dataclass

from hls_ros.errors import HlsError
from hls_ros.walls.plan import Plan

_METRES_PER_INCH = 0.0254
_RANGE = (1e-5, 1.0)  # metres per pixel


@dataclass(frozen=True)
class KnownDistance:
    """Two points in the plan's pixels, and how far apart they really are."""

    x1: float
    y1: float
    x2: float
    y2: float
    metres: float

    def __str__(self) -> str:
        return ",".join(f"{value:g}" for value in vars(self).values())


@dataclass(frozen=True)
class Scale:
    """At most one of the three is given."""

    metres_per_pixel: float | None = None
    known_distance: KnownDistance | None = None
    drawing_scale: float | None = None  # 100 for 1:100

    def of(self, plan: Plan) -> float | None:
        """Metres per pixel, if a scale was given."""
        given = [name for name, value in vars(self).items() if value is not None]
        if len(given) > 1:
            raise HlsError(f"give the scale in one way only, not as {' and '.join(given)}")
        scale = self.metres_per_pixel
        if known := self.known_distance:
            pixels = math.dist((known.x1, known.y1), (known.x2, known.y2))
            if not pixels >= 5:
                raise HlsError("the two points of a known distance must be 5 pixels or more apart")
            scale = known.metres / pixels
        if self.drawing_scale is not None:
            if plan.dpi is None:
                raise HlsError(
                    "a drawing scale needs a PDF, whose paper size is known; "
                    "for an image give metres per pixel or a known distance"
                )
            scale = self.drawing_scale * _METRES_PER_INCH / plan.dpi
        if scale is not None and not _RANGE[0] <= scale <= _RANGE[1]:
            raise HlsError(
                f"the scale must be {_RANGE[0]:g} to {_RANGE[1]:g} metres per pixel, not {scale:g}"
            )
        return scale
