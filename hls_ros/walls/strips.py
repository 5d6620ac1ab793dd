"""Rectangles at any angle, in bulk: ink edges, RoIs, wall segments and openings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

_SUBPIXEL_BITS = 4
_BATCH = 2**16  # samples at a time, so that they stay in the cache
LONGEST_SIDE = 32_000  # cv2.remap takes images under 32,767 pixels a side


@dataclass(frozen=True, eq=False)
class Strips:
    """Each runs `length` pixels from `start` along one face, and `thickness` pixels across."""

    start: np.ndarray  # (n, 2) x, y; pixel centres are at integers
    along: np.ndarray  # (n, 2) unit vectors
    length: np.ndarray  # (n,)
    thickness: np.ndarray  # (n,)

    def __len__(self) -> int:
        return len(self.length)

    def __getitem__(self, index: Any) -> "Strips":
        return Strips(*(values[index] for values in vars(self).values()))

    @staticmethod
    def join(parts: Sequence["Strips"]) -> "Strips":
        none = Strips(np.empty((0, 2)), np.empty((0, 2)), np.empty(0), np.empty(0))
        columns = zip(*(vars(part).values() for part in (none, *parts)), strict=True)
        return Strips(*(np.concatenate(column) for column in columns))

    @staticmethod
    def upright(x: float, y: float, width: float, height: float) -> "Strips":
        """One strip over the pixels from column x and row y."""
        start = np.array([[x - 0.5, y + height - 0.5]])
        return Strips(start, np.array([[1.0, 0.0]]), np.array([width]), np.array([height]))

    @property
    def across(self) -> np.ndarray:
        return self.along[:, ::-1] * (1, -1)

    def point(self, u: float, v: float) -> np.ndarray:
        """The points at the share `u` of each length and `v` of each thickness."""
        return self.moved(u * self.length, v * self.thickness).start

    def moved(self, along: Any = 0.0, across: Any = 0.0) -> "Strips":
        shift = np.reshape(along, (-1, 1)) * self.along + np.reshape(across, (-1, 1)) * self.across
        return replace(self, start=self.start + shift)

    def shifted(self, x: float, y: float) -> "Strips":
        return replace(self, start=self.start + np.array([x, y]))

    def sized(self, length: Any = None, thickness: Any = None) -> "Strips":
        zeros = np.zeros(len(self))
        return replace(
            self,
            length=self.length if length is None else zeros + length,
            thickness=self.thickness if thickness is None else zeros + thickness,
        )

    def grown(self, along: Any = 0.0, across: Any = 0.0) -> "Strips":
        moved = self.moved(-along, -across)
        return moved.sized(self.length + 2 * along, self.thickness + 2 * across)

    def turned(self) -> "Strips":
        """The same rectangles, described from their next side."""
        return Strips(self.point(1, 0), self.across, self.thickness, self.length)

    def reversed(self) -> "Strips":
        """The same rectangles, described from their other end."""
        return Strips(self.point(1, 1), -self.along, self.length, self.thickness)

    def beyond_ends(self) -> "Strips":
        """Each carried on past its end, then each carried on past its start."""
        return Strips.join([self.moved(self.length), self.reversed().moved(self.length)])

    def scaled(self, factor: float) -> "Strips":
        """The same places in the image resized by `factor`."""
        start = (self.start + 0.5) * factor - 0.5
        return Strips(start, self.along, self.length * factor, self.thickness * factor)

    def corners(self) -> np.ndarray:
        return np.stack([self.point(u, v) for u, v in ((0, 0), (1, 0), (1, 1), (0, 1))], axis=1)

    def pieces(self, length: float, stride: float) -> tuple["Strips", np.ndarray]:
        """Cover each strip from end to end with pieces; also returns each piece's strip."""
        spare = np.maximum(self.length - length, 0)
        counts = np.ceil(spare / stride).astype(int) + 1
        owner = np.repeat(np.arange(len(self)), counts)
        rank = np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
        offset = rank * (spare / np.maximum(counts - 1, 1))[owner]
        whole = self[owner]
        return whole.moved(offset).sized(np.minimum(whole.length, length)), owner

    def sample(
        self, image: np.ndarray, rows: int, columns: int, nearest: bool = False
    ) -> np.ndarray:
        """Patches (n, rows across, columns along); zero outside the image."""
        v, u = np.meshgrid(centres(rows), centres(columns), indexing="ij")
        grid = np.stack([np.ones(u.size), u.ravel(), v.ravel()]).astype(np.float32)
        sides = self.along * self.length[:, None], self.across * self.thickness[:, None]
        frames = np.stack([self.start, *sides], axis=2).astype(np.float32)
        patches = np.empty((len(self), rows, columns), image.dtype)
        step = max(1, min(_BATCH // (rows * columns), LONGEST_SIDE))
        width = rows * columns if rows * columns <= LONGEST_SIDE else columns
        method = cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR
        for batch in batches(len(self), step):
            x, y = ((frames[batch, axis] @ grid).reshape(-1, width) for axis in (0, 1))
            patches[batch] = cv2.remap(image, x, y, method).reshape(-1, rows, columns)
        return patches

    def paint(self, image: np.ndarray, value: Any) -> None:
        """Set the pixels whose centres lie inside, and at least an unbroken line."""
        inner = self.grown(-np.minimum(self.length, 1) / 2, -np.minimum(self.thickness, 1) / 2)
        for polygon in np.rint(inner.corners() * 2**_SUBPIXEL_BITS).astype(np.int32):
            cv2.fillConvexPoly(image, polygon, value, cv2.LINE_8, _SUBPIXEL_BITS)


def batches(count: int, size: int = 2048) -> list[slice]:
    """Slices that cover `count` rows, so that memory does not grow with them."""
    return [slice(first, first + size) for first in range(0, count, size)]


def centres(count: int) -> np.ndarray:
    """The middles of `count` equal parts of the range 0 to 1."""
    return (np.arange(count) + 0.5) / count


def leading(flags: np.ndarray) -> np.ndarray:
    """How many values are true before the first false one, along the last axis."""
    return np.where(flags.all(axis=-1), flags.shape[-1], flags.argmin(axis=-1))


def runs(flags: np.ndarray) -> np.ndarray:
    """The (start, stop) of each stretch of true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def trace_edges(mask: np.ndarray, tolerance: float, shortest: float) -> tuple[Strips, np.ndarray]:
    """The straight edges of a mask, with the mask on their `across` side.

    Curves become chords within `tolerance`. Also returns the extent of each edge's contour.
    """
    contours, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    polygons, extents = [], []
    for contour in contours:
        extent = max(cv2.boundingRect(contour)[2:])
        if extent >= shortest:
            polygons.append(cv2.approxPolyDP(contour, tolerance, True)[:, 0])
            extents.append(extent)
    if not polygons:
        return Strips.join([]), np.empty(0)
    counts = np.array([len(polygon) for polygon in polygons])
    start = np.concatenate(polygons).astype(float)
    following = np.arange(len(start)) + 1
    following[np.cumsum(counts) - 1] -= counts
    step = start[following] - start
    length = np.hypot(*step.T)
    keep = length >= max(shortest - 1, 1)
    edges = Strips(start[keep], step[keep] / length[keep, None], length[keep], 0 * length[keep])
    # Contours run through pixel centres; the true edge is half a pixel further out.
    return edges.grown(along=0.5).moved(across=-0.5), np.repeat(extents, counts)[keep]
