"""Proposing queries: the kinds of long band that hold most of a plan's ink."""

from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from hls_ros.errors import HlsError
from hls_ros.walls.ink import MIN_CONTRAST, contrast_with_paper, pen_width
from hls_ros.walls.masks import at_least
from hls_ros.walls.query import Fill, adapt_queries
from hls_ros.walls.rectangle import Rectangle
from hls_ros.walls.strips import Strips, leading, trace_edges

_MOST_QUERIES = 4
_MOST_PLACES = 3000
_BEFORE = 4  # rows sampled in front of an edge
_ALIKE = 1.18  # ratio within which two thicknesses are one kind's
_COLUMNS = 13
_ROWS, _MARGIN = 64, 12  # rows of a profile, and those of them on each side of the band
_TRIES = 4
_READ_AS = {
    Fill.SOLID: (Fill.SOLID, Fill.SPECKLED),
    Fill.HATCHED: (Fill.HATCHED,),
    Fill.OUTLINED: (Fill.OUTLINED, Fill.SPECKLED),
}


@dataclass(frozen=True, eq=False)
class _Kind:
    """Bands of one fill and nearly one thickness."""

    fill: Fill
    bands: Strips
    profiles: np.ndarray  # (n, _ROWS) ink across each band and its margins

    @property
    def thickness(self) -> float:
        return float(np.median(self.bands.thickness))

    @property
    def length(self) -> float:
        return float(self.bands.length.sum())

    @property
    def tone(self) -> float:
        """The share of ink in its middle."""
        return float(np.median(self.profiles[:, 24:40].mean(axis=1)))

    @property
    def ink(self) -> float:
        """The width of a solid band with as much ink."""
        return self.thickness * float(self.profiles[:, _MARGIN:-_MARGIN].mean())

    @property
    def outline(self) -> float:
        """The width of the lines on its faces."""
        return self.thickness * float(self.profiles[:, _MARGIN - 2 : _MARGIN + 8].mean()) / 4

    @property
    def weight(self) -> float:
        """Its ink. An outline counts less, since furniture and windows are outlines too."""
        return self.length * self.ink * {Fill.OUTLINED: 0.7, Fill.HATCHED: 1.5}.get(self.fill, 1)


def propose_queries(plan: np.ndarray) -> list[Rectangle]:
    """One box for each kind of wall, the main kind first."""
    strength = _ink(plan)
    pen = pen_width(strength)
    places, size = _long_edges(strength)
    kinds = [
        kind
        for fill, bands in _read_bands(strength, places, size, pen).items()
        for kind in _by_thickness(fill, bands, strength)
        if kind.length >= 0.15 * size
    ]
    chosen: dict[_Kind, Rectangle] = {}
    for kind in sorted(kinds, key=lambda kind: -kind.weight):
        wanted = not chosen or _belongs_with(kind, list(chosen), pen)
        if wanted and len(chosen) < _MOST_QUERIES and (box := _typical_box(kind, plan)):
            chosen[kind] = box
    if not chosen:
        raise HlsError("found nothing that looks like a wall; mark a piece of one with a query")
    return list(chosen.values())


def _ink(plan: np.ndarray) -> np.ndarray:
    """Ink strength, scaled so that Otsu's threshold lies half way."""
    contrast = contrast_with_paper(plan)
    sample = contrast[:: max(1, len(contrast) // 500)]
    level, _ = cv2.threshold(sample, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    marks = sample[sample > level]
    if not marks.size or marks.max() < MIN_CONTRAST:
        raise HlsError("the plan is blank")
    return cv2.convertScaleAbs(contrast, alpha=255 / np.quantile(marks, 0.6))


def _long_edges(strength: np.ndarray) -> tuple[Strips, float]:
    """Evenly spread pieces of the ink's long edges, and the size of the drawing."""
    shortest = max(10, max(strength.shape) / 150)
    edges, extent = trace_edges(at_least(strength, 110), tolerance=1.4, shortest=shortest)
    if not len(edges):
        return edges, 1.0
    size = float(np.ptp(np.quantile(edges.point(0.5, 0), (0.02, 0.98), axis=0), axis=0).max())
    length = max(10, size / 50)
    stride = max(length, edges.length.sum() / _MOST_PLACES)
    places, _ = edges[(edges.length >= length) & (extent >= size / 14)].pieces(length, stride)
    return places[:: 1 + len(places) // (2 * _MOST_PLACES)], size


def _read_bands(
    strength: np.ndarray, places: Strips, size: float, pen: float
) -> dict[Fill, Strips]:
    """Read the ink behind each edge as a solid, a hatched and an outlined wall."""
    depth = int(np.clip(size / 14, 24, 240))
    # Lengths vary, or the samples could keep step with the hatching everywhere.
    lengths = places.length * (1 - 0.4 * (np.arange(len(places)) * 0.618 % 1))
    window = places.moved(across=-_BEFORE).sized(lengths, depth + _BEFORE)
    patches = window.sample(strength, depth + _BEFORE, _COLUMNS)
    mean = patches.mean(axis=2, dtype=np.float32) / 255
    clear_before = mean[:, : _BEFORE - 1].min(axis=1) < 0.4
    mean, darkest = mean[:, _BEFORE:], patches[:, _BEFORE:].max(axis=2) / 255
    row, each = np.arange(depth), np.arange(len(mean))
    line = mean >= 0.45
    solid = leading(line | (row == 0))
    # A row of a pattern is neither a line nor even; a tint on the floor is even.
    marked = darkest - patches[:, _BEFORE:].min(axis=2) / 255 > 0.25
    inked = line | marked | (row == 0)
    inked[:, 1:-1] |= inked[:, :-2] & inked[:, 2:]
    band = leading(inked)
    hatched = depth - (line & (row < band[:, None]))[:, ::-1].argmax(axis=1)
    hatch_rows = np.sum(marked & ~line & (row < hatched[:, None]), axis=1)
    inside = (marked & ~line & (row < hatched[:, None]))[:, :, None]
    spread = np.any(inside & (patches[:, _BEFORE:] > 70), axis=1).mean(axis=1) > 0.6
    second = leading(~line | (row < solid[:, None]))
    outlined = leading(line | (row < second[:, None]))
    between = (row > solid[:, None]) & (row < second[:, None] - 1)
    fits = {
        Fill.SOLID: (solid, solid >= max(3, size / 700, min(2 * pen, pen + 3, size / 200))),
        Fill.HATCHED: (
            hatched,
            spread & (band <= hatched + 3) & (hatch_rows >= np.maximum(0.35 * hatched, 3)),
        ),
        Fill.OUTLINED: (
            outlined,
            (second - solid >= 2)
            & (outlined >= max(5, size / 700))
            & (outlined <= size / 28)
            & (np.sum(marked & between, axis=1) <= 0.2 * (second - solid))
            & (mean[each, np.minimum(outlined + 2, depth - 1)] < 0.3),
        ),
    }
    bands = {}
    for fill, (thickness, fit) in fits.items():
        own = places.sized(thickness=thickness)[fit & clear_before & (thickness < depth - 2)]
        corners = own.grown(across=1.5).corners()  # a scanner's black rim is no wall
        bands[fill] = own[np.all((corners > -1) & (corners < strength.shape[::-1]), axis=(1, 2))]
    return bands


def _by_thickness(fill: Fill, bands: Strips, strength: np.ndarray) -> list[_Kind]:
    """Split off the most frequent thickness again and again."""
    kinds: list[_Kind] = []
    while len(bands) and len(kinds) < 6:
        values, counts = np.unique(bands.thickness, return_counts=True)
        near = np.abs(values[:, None] - values) <= np.maximum(0.06 * values[:, None], 0.5)
        usual = values[(near @ counts + 0.5 * counts).argmax()]
        alike = np.abs(bands.thickness - usual) <= max((_ALIKE - 1) * usual, 1)
        own, bands = bands[alike], bands[~alike]
        profiles = own.grown(across=0.3 * own.thickness).sample(strength, _ROWS, _COLUMNS)
        kinds.append(_Kind(fill, own, profiles.mean(axis=2) / 255))
    return kinds


def _belongs_with(kind: _Kind, chosen: list[_Kind], pen: float) -> bool:
    """Whether a lesser kind is another wall of the same drawing, not furniture or a frame."""
    main = chosen[0]
    for other in chosen:
        ratio = max(kind.thickness / other.thickness, other.thickness / kind.thickness)
        if ratio < 1.3 and other.fill is kind.fill:
            return False
    ratio, share = kind.thickness / main.thickness, kind.length / main.length
    match main.fill, kind.fill:
        case Fill.SOLID, Fill.SOLID:
            dark = kind.tone > main.tone - 0.2 or kind.thickness >= 6
            outline = ratio < 0.5 and kind.tone > main.tone + 0.25
            return dark and not outline and ratio > 1 / 7 and share > 0.06
        case Fill.HATCHED, Fill.HATCHED:
            return -0.1 < kind.tone - main.tone < 0.22 and 1 / 6 < ratio < 2.4 and share > 0.06
        case Fill.OUTLINED, Fill.OUTLINED:
            like_lines = kind.ink > (0.65 if share > 0.7 and ratio < 1 else 0.75) * main.ink
            return like_lines and 1 / 3 < ratio < 3 and share > 0.25
        case Fill.OUTLINED, Fill.HATCHED:
            return ratio < 5 and share > 0.2
        case Fill.SOLID, _:  # solid partitions within outer walls that are not solid
            return 2 < ratio < 7 and share > 0.45
        case _, Fill.SOLID:
            return kind.thickness > 1.6 * max(main.outline, pen) and share > 0.25
    return False


def _typical_box(kind: _Kind, plan: np.ndarray) -> Rectangle | None:
    """Around a typical band, upright and with clear margins, that query adaptation reads alike."""
    typical = np.median(kind.profiles, axis=0)
    typical[: _MARGIN - 4] = typical[4 - _MARGIN :] = 0
    oddness = np.abs(kind.profiles - typical).mean(axis=1)
    oddness += np.abs(np.log(kind.bands.thickness / kind.thickness))
    oddness += 0.3 * np.abs(kind.bands.along).min(axis=1)
    bands = kind.bands[np.argsort(oddness)[:_TRIES]]
    length = np.clip(bands.length, 1.3 * bands.thickness, np.maximum(2.5 * bands.thickness, 16))
    for corners in bands.grown((length - bands.length) / 2, 0.2 * bands.thickness + 1.5).corners():
        box = Rectangle.around(corners).clipped(plan.shape)
        window = box.grown(4 * max(box.width, box.height)).clipped(plan.shape)
        with suppress(HlsError):
            [wall] = adapt_queries(plan[window.slices], [box.moved(-window.x, -window.y)])
            as_thick = abs(wall.thickness - kind.thickness) <= 1.2 + 0.12 * kind.thickness
            if as_thick and wall.fill in _READ_AS[kind.fill]:
                return box
    return None
