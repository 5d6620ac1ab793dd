"""What counts as ink: taken from the query, so any colour on any paper works."""

from dataclasses import dataclass
from functools import cached_property, reduce

import cv2
import numpy as np

from hls_ros.walls.masks import at_least, shrunk
from hls_ros.walls.strips import Strips, runs, trace_edges

INK_LEVEL = 120  # of 255: ink strength from which a pixel is ink
FAINT_LEVEL = 70  # from which it may be part of a thin line
PALE_LEVEL = 40  # from which it may be part of a pale one, as windows and doors often are
MIN_CONTRAST = 20.0  # RGB distance below which a mark is not told from the paper
_WORKING_THICKNESS = 8  # a wall is sampled where it is this thick, or up to twice that


@dataclass(frozen=True, eq=False)
class Ink:
    paper: np.ndarray  # RGB
    colour: np.ndarray

    @property
    def contrast(self) -> float:
        return float(np.linalg.norm(self.colour - self.paper))

    def strength(self, pixels: np.ndarray) -> np.ndarray:
        """0 for paper to 255 for full ink, from grey or RGB pixels."""
        weights = 255 * (self.colour - self.paper) / self.contrast**2
        offset = -weights @ self.paper
        if pixels.ndim == 2:
            table = np.clip(np.rint(weights.sum() * np.arange(256) + offset), 0, 255)
            return cv2.LUT(pixels, table.astype(np.uint8))
        return cv2.transform(pixels, np.append(weights, offset)[None])

    def covers(self, other: "Ink") -> bool:
        """Whether the other's marks and paper read as marks and paper in this ink too."""
        paper, mark = self.strength(np.array([[other.paper, other.colour]], np.uint8))[0]
        return bool(paper < 0.4 * INK_LEVEL and mark > 1.5 * INK_LEVEL)


def as_colours(pixels: np.ndarray) -> np.ndarray:
    """Grey or RGB pixels as an (n, 3) array."""
    flat = pixels.reshape(pixels.shape[0] * pixels.shape[1], -1)
    return np.broadcast_to(flat, (len(flat), 3)).astype(np.float32)


def paper_colour(pixels: np.ndarray) -> np.ndarray:
    step = max(1, max(pixels.shape[:2]) // 100)
    colours = as_colours(pixels[::step, ::step])
    return colours[np.argsort(colours.sum(axis=1))[len(colours) // 2]]


def contrast_with_paper(plan: np.ndarray) -> np.ndarray:
    """How far each pixel is from the paper's colour, in its most different channel."""
    paper = paper_colour(plan).tolist()
    channels = cv2.split(cv2.absdiff(plan, (*paper, 0)))
    return reduce(cv2.max, channels)


def pen_width(strength: np.ndarray) -> float:
    """The usual width of a stroke, in pixels."""
    rows = strength[:: max(1, len(strength) // 200)] >= INK_LEVEL
    strokes = runs(np.pad(rows, ((0, 0), (0, 1))).ravel())
    return float(np.median(strokes[:, 1] - strokes[:, 0])) if len(strokes) else 1.0


class Drawing:
    """A plan as seen in one ink."""

    def __init__(self, plan: np.ndarray, ink: Ink) -> None:
        self.ink = ink
        self.strength = ink.strength(plan)
        self._pyramid = [self.strength]

    @cached_property
    def edges(self) -> tuple[Strips, np.ndarray]:
        """The ink's straight edges, and the extent of the outline that each belongs to."""
        return trace_edges(at_least(self.strength, INK_LEVEL), tolerance=1.4, shortest=5)

    def sample(self, strips: Strips, rows: int, columns: int, thickness: float) -> np.ndarray:
        """Patches of ink strength from 0 to 1, at the resolution that suits this wall thickness."""
        level = max(0, int(np.log2(thickness / _WORKING_THICKNESS)))
        while len(self._pyramid) <= level:
            self._pyramid.append(shrunk(self._pyramid[-1], 2))
        patches = strips.scaled(0.5**level).sample(self._pyramid[level], rows, columns)
        return patches * np.float32(1 / 255)
