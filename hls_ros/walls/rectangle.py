"""Upright rectangles in a plan's pixels: queries, crops and keep-out areas."""

from dataclasses import dataclass

import numpy as np

from hls_ros.errors import HlsError


@dataclass(frozen=True)
class Rectangle:
    """From the corner (x, y); a negative width or height runs left or up from it."""

    x: int
    y: int
    width: int
    height: int

    @staticmethod
    def around(points: np.ndarray) -> "Rectangle":
        """The whole pixels that these (x, y) points span."""
        low, high = np.rint([points.min(axis=0) + 0.5, points.max(axis=0) + 0.5]).astype(int)
        return Rectangle(*low.tolist(), *(high - low).tolist())

    def __str__(self) -> str:
        return f"{self.x},{self.y},{self.width},{self.height}"

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.y, self.y + self.height), slice(self.x, self.x + self.width)

    def moved(self, dx: int, dy: int) -> "Rectangle":
        return Rectangle(self.x + dx, self.y + dy, self.width, self.height)

    def grown(self, margin: int) -> "Rectangle":
        return Rectangle(
            self.x - margin, self.y - margin, self.width + 2 * margin, self.height + 2 * margin
        )

    def shrunk(self, factor: int) -> "Rectangle":
        """The same place in the plan shrunk by `factor`."""
        return Rectangle(*(round(value / factor) for value in vars(self).values()))

    def clipped(self, shape: tuple[int, ...]) -> "Rectangle":
        """The part inside an image of this shape, from its top left corner. May be empty."""
        left, right = sorted(min(max(x, 0), shape[1]) for x in (self.x, self.x + self.width))
        top, bottom = sorted(min(max(y, 0), shape[0]) for y in (self.y, self.y + self.height))
        return Rectangle(left, top, right - left, bottom - top)

    def inside(self, shape: tuple[int, ...], role: str) -> "Rectangle":
        """As `clipped`, but an empty part is the user's mistake."""
        part = self.clipped(shape)
        if not (self.width and self.height):
            raise HlsError(f"{role} {self} has no area; give it a width and a height")
        if not (part.width and part.height):
            raise HlsError(f"{role} {self} lies outside the plan of {shape[1]}×{shape[0]} pixels")
        return part
