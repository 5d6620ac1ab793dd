"""Gaps between walls, and the lines that run along them."""

from dataclasses import dataclass

import numpy as np

from hls_ros.walls.ink import PALE_LEVEL
from hls_ros.walls.strips import Strips, batches, centres, leading

_WIDEST = 12.0  # metres of glazing between two walls
_NARROWEST, _STEP = 0.12, 0.025


@dataclass(frozen=True, eq=False)
class Gaps:
    strips: Strips  # in the plan's pixels, from one wall to the next
    lines: np.ndarray  # how many drawn lines run the whole way
    panes: np.ndarray  # 1 where one of them lies between the wall's faces, else 0
    in_line: np.ndarray  # whether it carries on a wall's direction, rather than leaving its side
    from_end: np.ndarray  # whether that wall stops there, rather than turning a corner


def find_gaps(
    segments: Strips, walls: np.ndarray, factor: int, ink: np.ndarray, metre: float
) -> Gaps:
    """`walls` is a mask shrunk by `factor`; `metre` is a metre in the plan's pixels."""
    caster = _Caster(walls, factor, metre)
    ends = segments.beyond_ends()
    long = np.tile(segments.length > 2 * segments.thickness, 2)
    ahead, ahead_clear, ahead_hits = caster.cast(ends)
    # Glazing may also leave the side of a wall just before its end, or turn a corner.
    aside, _, aside_hits = caster.cast(_sideways(ends, np.minimum(ends.length, 0.3 * metre)))
    loose = _open_ended(ahead[ahead_clear], ink, metre)
    tips = loose.moved(loose.length)
    turns, _, turn_hits = caster.cast(_sideways(tips, tips.thickness))
    turns = turns[turn_hits & (turns.length < 3 * metre)]

    strips = Strips.join([ahead[ahead_hits], loose, turns, aside[aside_hits]])
    in_line = np.ones(len(strips), bool)
    in_line[len(strips) - aside_hits.sum() :] = np.tile(~long, 2)[aside_hits]
    from_end = np.zeros(len(strips), bool)
    from_end[: ahead_hits.sum()] = (long & caster.stands_free(ahead))[ahead_hits]
    lines, panes = _count_lines(strips, ink)
    lines[lines > 0] *= ~_on_pattern(strips[lines > 0], lines[lines > 0], ink)
    return Gaps(strips, lines, panes, in_line, from_end)


def _sideways(rays: Strips, width: np.ndarray) -> Strips:
    """Rays to the left and to the right, from just behind where these start."""
    return rays.moved(-width).sized(width).turned().beyond_ends()


@dataclass(frozen=True, eq=False)
class _Caster:
    walls: np.ndarray
    factor: int
    metre: float

    def cast(self, rays: Strips) -> tuple[Strips, np.ndarray, np.ndarray]:
        """Each ray's first stretch of no wall; whether that is a gap; whether it ends at a wall."""
        metre, step, columns = self.metre, _STEP * self.metre, round(_WIDEST / _STEP)
        core = rays.grown(across=-0.2 * rays.thickness).sized(_WIDEST * metre)
        blocked = self._wall_in(core, 4, columns).max(axis=1)
        blocked[:, 3::-1] = np.maximum.accumulate(blocked[:, 3::-1], axis=1)  # ends may be ragged
        leaves = leading(blocked)
        meets = leading(~blocked | (np.arange(columns) < leaves[:, None]))
        rays = rays.moved(leaves * step).sized((meets - leaves) * step)
        flanks = rays.grown(across=0.15 * rays.thickness + 0.05 * metre)
        hugs_wall = self._wall_in(flanks, 12, 16).any(axis=1).mean(axis=1) > 0.7
        clear = (leaves * step < 0.7 * metre) & (rays.length > _NARROWEST * metre) & ~hugs_wall
        return rays, clear, clear & (meets < columns)

    def stands_free(self, rays: Strips) -> np.ndarray:
        """Whether the wall that each leaves has no other wall on either side."""
        behind = rays.moved(-0.08 * self.metre).sized(0).grown(across=0.25 * self.metre)
        return ~self._wall_in(behind, 12, 1)[:, [0, -1], 0].max(axis=1)

    def _wall_in(self, strips: Strips, rows: int, columns: int) -> np.ndarray:
        return strips.scaled(1 / self.factor).sample(self.walls, rows, columns, nearest=True) > 127


def _lines_across(strips: Strips, ink: np.ndarray, columns: int) -> np.ndarray:
    """The lines cut by evenly spaced cross sections: (all and inner ones, n, columns)."""
    wide = strips.grown(across=0.15 * strips.thickness + 3)
    counts = np.empty((2, len(strips), columns), int)
    order = np.argsort(wide.thickness)
    for batch in (order[part] for part in batches(len(strips), 64)):
        rows = int(min(wide.thickness[batch].max(), 200))
        patches = wide[batch].sample(ink, rows, columns)
        above = np.minimum.accumulate(patches, axis=1)
        below = np.minimum.accumulate(patches[:, ::-1], axis=1)[:, ::-1]
        line = patches - np.maximum(above, below) >= PALE_LEVEL
        begins = line[:, 1:] & ~line[:, :-1]
        reach = (0.36 * strips.thickness[batch] - 1) / wide.thickness[batch]
        inner = np.abs(centres(rows) - 0.5) < reach[:, None]
        counts[:, batch] = begins.sum(axis=1), np.any(line & inner[:, :, None], axis=1)
    return counts


def _count_lines(strips: Strips, ink: np.ndarray) -> np.ndarray:
    """Dashed lines do not count: they show what is overhead."""
    counts = _lines_across(strips.grown(along=-0.08 * strips.length), ink, 29)
    return np.sort(counts, axis=2)[:, :, 3]


def _on_pattern(strips: Strips, lines: np.ndarray, ink: np.ndarray) -> np.ndarray:
    """Whether as many lines run on both sides, as on a tiled floor."""
    left, right = (
        _count_lines(strips.moved(across=side * (1.3 * strips.thickness + 6)), ink)[0]
        for side in (-1, 1)
    )
    return np.minimum(left, right) >= np.maximum(0.5 * lines, 2)


def _open_ended(rays: Strips, ink: np.ndarray, metre: float) -> Strips:
    """Glazing that carries a thick wall on and stops short of the next, as at a corner."""
    columns, step = 100, 0.05 * metre
    rays = rays[rays.thickness >= 0.15 * metre]
    rays = rays[_count_lines(rays.sized(0.3 * metre), ink)[0] >= 2]
    glazed = _lines_across(rays.sized(columns * step), ink, columns)[0] >= 2
    glazed[:, :2] = True
    glazed[:, 1:-1] |= glazed[:, :-2] & glazed[:, 2:]
    length = leading(glazed) * step
    return rays.sized(length)[length < rays.length - 0.25 * metre]
