"""Query adaptation: from a roughly dragged box to the piece of wall inside it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import reduce

import cv2
import numpy as np

from hls_ros.errors import HlsError
from hls_ros.walls.ink import MIN_CONTRAST, Drawing, Ink, as_colours, paper_colour
from hls_ros.walls.rectangle import Rectangle
from hls_ros.walls.strips import Strips, runs

_ANALYSED_PIXELS = 6000  # a larger box is shrunk to this before its direction is sought
_LINE_SHARE = 0.45  # of the strongest line's ink, from which a row is part of a line
_THICKEST = 600  # pixels; a metre of wall at 1:50 and 600 dpi is 470


class Fill(StrEnum):
    """How the inside of a wall is drawn."""

    SOLID = "solid"
    SPECKLED = "speckled"
    HATCHED = "hatched"
    OUTLINED = "outlined"


@dataclass(frozen=True, eq=False)
class WallType:
    """An adapted query."""

    drawing: Drawing
    piece: Strips  # one strip, tight around the wall
    fill: Fill

    @property
    def thickness(self) -> float:
        return float(self.piece.thickness[0])


def adapt_queries(plan: np.ndarray, queries: Sequence[Rectangle]) -> list[WallType]:
    """Find each query's ink, direction and thickness. Queries in like ink share a drawing."""
    found = [_find_ink(plan, query, number) for number, query in enumerate(queries, 1)]
    drawings: list[Drawing] = []
    for ink, _ in sorted(found, key=lambda pair: -pair[0].contrast):
        if not any(drawing.ink.covers(ink) for drawing in drawings):
            drawings.append(Drawing(plan, ink))
    return [
        _fit_wall(next(d for d in drawings if d.ink.covers(ink)), query, along, number)
        for number, (query, (ink, along)) in enumerate(zip(queries, found, strict=True), 1)
    ]


def joint_strength(types: Sequence[WallType]) -> np.ndarray:
    """The plan as seen in all the queries' inks."""
    return reduce(cv2.max, (drawing.strength for drawing in {wall.drawing for wall in types}))


def _no_wall(number: int, cause: str) -> HlsError:
    return HlsError(f"query {number} {cause}; drag it across one straight piece of wall")


def _find_ink(plan: np.ndarray, query: Rectangle, number: int) -> tuple[Ink, np.ndarray]:
    """The ink of the strongest line through the box, and that line's direction."""
    surroundings = query.grown(4 * max(query.width, query.height, 16)).clipped(plan.shape)
    paper = paper_colour(plan[surroundings.slices])
    box = query.grown(1 + min(query.width, query.height) // 10).clipped(plan.shape)
    pixels = plan[box.slices]
    step = max(1, min(pixels.shape[:2]) // 500)
    pixels = pixels[::step, ::step]
    colours = as_colours(pixels)
    distance = np.linalg.norm(colours - paper, axis=1)
    along = _direction(distance.reshape(pixels.shape[:2]))
    line = _line_numbers(pixels.shape, along[None])[0]
    counts = np.bincount(line)
    strength = np.bincount(line, distance) / np.maximum(counts, counts.max() / 2)
    strongest = line == strength.argmax()
    marks = strongest & (distance >= np.median(distance[strongest]))
    ink = Ink(paper, colours[marks].mean(axis=0))
    if strength.max() < MIN_CONTRAST or ink.contrast < MIN_CONTRAST:
        raise _no_wall(number, "is blank")
    return ink, along


def _line_numbers(shape: tuple[int, ...], along: np.ndarray) -> np.ndarray:
    """For each direction, which of the parallel lines each pixel lies on."""
    y, x = np.indices(shape[:2], np.float32).reshape(2, -1)
    across = np.outer(along[:, 1], x) - np.outer(along[:, 0], y)
    return (across - across.min(axis=1, keepdims=True) + 0.5).astype(int)


def _direction(marks: np.ndarray) -> np.ndarray:
    """The direction along which the box changes least. Blurring keeps hatching from winning."""
    shrink = min(1.0, (_ANALYSED_PIXELS / marks.size) ** 0.5)
    size = [max(1, round(side * shrink)) for side in marks.shape[::-1]]
    marks = cv2.resize(marks, size, interpolation=cv2.INTER_AREA)
    marks = cv2.GaussianBlur(marks, (0, 0), max(min(size) / 25, 0.5))
    values = (marks - marks.mean()).ravel()
    best = 0.0
    for offsets in (np.arange(0, 180, 5), np.array([0, -1, 1, -2, 2, -3, 3])):
        angles = best + np.radians(offsets)
        along = np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)
        explained = [
            np.sum(np.bincount(line, values) ** 2 / np.maximum(np.bincount(line), 1))
            for line in _line_numbers(marks.shape, along)
        ]
        best = angles[np.argmax(explained)]
    return np.array([np.cos(best), np.sin(best)])


def _fit_wall(drawing: Drawing, query: Rectangle, along: np.ndarray, number: int) -> WallType:
    """Shrink the box to the outermost lines that cross it, finishing any that its sides cut."""
    size = np.array([query.width, query.height])
    centre = np.array([query.x, query.y]) + (size - 1) / 2
    length = float(np.min(size / np.maximum(np.abs(along), 1e-6)))
    breadth = float(size @ np.abs(along[::-1]))
    window = Strips(centre[None], along[None], np.zeros(1), np.zeros(1))
    window = window.grown(length / 2, breadth * 1.5)
    rows = int(min(12 * breadth, 6000))
    row = 3 * breadth / rows
    profile = window.sample(drawing.strength, rows, int(np.clip(length, 4, 128)))[0].mean(axis=1)
    peak = profile[rows // 3 : rows - rows // 3].max()
    if peak < 0.15 * 255:
        raise _no_wall(number, "is blank")
    lines = _wall_lines(runs(profile >= _LINE_SHARE * peak), rows, hairline=5 / row)
    (low, a), (b, high) = lines[0], lines[-1]
    low += np.argmax(profile[low:a] >= 0.5 * profile[low:a].max())
    high -= np.argmax(profile[b:high][::-1] >= 0.5 * profile[b:high].max())
    piece = window.moved(across=low * row).sized(thickness=max((high - low) * row, 1.0))
    if piece.thickness[0] > min(_THICKEST, min(drawing.strength.shape) / 3):
        raise _no_wall(number, f"spans {piece.thickness[0]:.0f} pixels, too much for a wall")
    inside = piece.grown(across=-0.2 * piece.thickness).sample(drawing.strength, 8, 64)[0] / peak
    return WallType(drawing, piece, _fill(profile[low:high] / peak, inside))


def _wall_lines(lines: np.ndarray, rows: int, hairline: float) -> np.ndarray:
    """Which lines, as runs of rows, form the wall. The box is the middle third of the rows."""
    first, last = rows // 3, rows - rows // 3
    in_box = (lines[:, 1] > first) & (lines[:, 0] < last)
    lines, others = lines[in_box], lines[~in_box]
    widths = lines[:, 1] - lines[:, 0]
    if len(lines) == 1 and widths[0] < min(0.27 * (last - first), hairline):
        # The box has caught one face of an outlined wall; the other lies just outside it.
        others = others[others[:, 1] - others[:, 0] < 3 * widths[0]]
        offsets = np.abs(others.mean(axis=1) + lines.mean() - rows)
        if len(others) and offsets.min() < last - first:
            return np.sort(np.vstack([lines, others[offsets.argmin()]]), axis=0)
    widest = lines[widths.argmax()]
    dominant = widths.max() >= max(0.65 * widths.sum(), 0.45 * (lines[-1, 1] - lines[0, 0]))
    if dominant and widest[0] <= rows // 2 < widest[1]:
        return widest[None]  # a solid wall; the other lines only pass by
    whole = (lines[:, 0] > first) & (lines[:, 1] < last)
    return lines[whole] if whole.sum() >= 2 else lines


def _fill(profile: np.ndarray, inside: np.ndarray) -> Fill:
    """From the ink across the wall and a patch of its inside, both relative to the strongest."""
    if profile.mean() > 0.8 and inside[2:-2].mean(axis=1).min() > 0.87:
        return Fill.SOLID
    if profile.mean() > 0.65:
        return Fill.SPECKLED
    varies = np.abs(inside - np.median(inside, axis=1, keepdims=True)).mean() > 0.05
    return Fill.HATCHED if varies else Fill.OUTLINED
