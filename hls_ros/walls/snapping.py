"""From retrieved stretches to pixel-exact walls, labelled by type."""

from collections.abc import Sequence

import cv2
import numpy as np

from hls_ros.walls.cells import fill_hollow_walls
from hls_ros.walls.clutter import without_clutter
from hls_ros.walls.ink import INK_LEVEL, pen_width
from hls_ros.walls.masks import (
    at_least,
    enlarged,
    opened,
    painted,
    run_lengths,
    shrunk,
    thick_parts,
)
from hls_ros.walls.query import Fill, WallType, joint_strength
from hls_ros.walls.strips import Strips

# A wall may be this much thinner than its query.
_THINNING = {Fill.SOLID: 0.6, Fill.SPECKLED: 0.8, Fill.HATCHED: 0.8, Fill.OUTLINED: 0.7}
# Widths in pixels up to which a mark may be a line, or a word blurred into one blot.
_LINE_WIDTH, _BLOT_WIDTH = 3, 8


def snap_to_drawing(types: Sequence[WallType], found: Sequence[Strips]) -> np.ndarray:
    """A label image: 0 for no wall, k for the k-th type."""
    strength = joint_strength(types)
    walls = _wall_shaped_parts(strength, types, found)
    for wall, stretches in zip(types, found, strict=True):
        if wall.fill is Fill.HATCHED and wall.thickness >= _BLOT_WIDTH:
            _erase_windows(walls, wall, stretches, _rivals(wall, types, found))

    # Whole pieces are kept and named, which needs less resolution than their edges do.
    factor = max(1, int(min(wall.thickness for wall in types) / 3.5))
    queries = Strips.join([wall.piece for wall in types]).scaled(1 / factor)
    found = [stretches.scaled(1 / factor) for stretches in found]
    coarse = at_least(shrunk(walls, factor), 128)
    kept = without_clutter(coarse, shrunk(strength, factor), Strips.join(found), queries)
    return enlarged(_label_by_type(kept, queries.thickness, found), factor, walls.shape) & walls


def _wall_shaped_parts(
    strength: np.ndarray, types: Sequence[WallType], found: Sequence[Strips]
) -> np.ndarray:
    """The ink and the paper that walls enclose, less whatever is too thin for a wall."""
    body = at_least(strength, INK_LEVEL)
    hollow = [k for k, wall in enumerate(types) if wall.fill is not Fill.SOLID]
    if hollow:
        body |= fill_hollow_walls(strength, [types[k] for k in hollow], [found[k] for k in hollow])
    narrowest, stretches = _narrowest(types, pen_width(strength)), Strips.join(found)
    walls = thick_parts(body, max(narrowest, _LINE_WIDTH), stretches)
    for wall, own in zip(types, found, strict=True):
        if wall.fill is Fill.OUTLINED:
            own[run_lengths(own, walls.shape) >= 8 * wall.thickness].paint(walls, 255)
    if narrowest < 5:  # thickness alone no longer tells walls from text
        retrieved = painted(stretches.grown(2 * stretches.thickness, 1), walls.shape)
        walls &= retrieved | opened(walls, _BLOT_WIDTH)
    if narrowest < _LINE_WIDTH:
        long = stretches[stretches.length >= 8 * stretches.thickness]
        walls |= body & painted(long.grown(along=long.thickness), walls.shape)
    return walls


def _narrowest(types: Sequence[WallType], pen: float) -> float:
    """The least width of a wall. Solid ink much wider than the pen is wall, marked or not."""
    marked = [_THINNING[wall.fill] * wall.thickness for wall in types]
    solid = [max(2 * pen, 0.27 * wall.thickness, 4) for wall in types if wall.fill is Fill.SOLID]
    clear_of_lines = min(1.7 * pen, 0.75 * min(wall.thickness for wall in types))
    return max(min(marked + solid), clear_of_lines)


def _rivals(wall: WallType, types: Sequence[WallType], found: Sequence[Strips]) -> Strips:
    """Stretches of other types that may carry a hatched wall on without its pattern."""
    stretches = Strips.join(
        [
            own
            for other, own in zip(types, found, strict=True)
            if other.fill in (Fill.SOLID, Fill.SPECKLED)
            or (other.fill is Fill.OUTLINED and other.thickness > 0.6 * wall.thickness)
        ]
    )
    return stretches[stretches.length >= 3 * stretches.thickness]


def _erase_windows(walls: np.ndarray, wall: WallType, stretches: Strips, spared: Strips) -> None:
    """Where a hatched wall goes on as lengthwise lines only, it has a window."""
    size = wall.thickness

    def variation(strips: Strips) -> tuple[np.ndarray, np.ndarray]:
        """Of the ink along the wall, and across it."""
        inside = strips.grown(across=-0.2 * strips.thickness).sample(wall.drawing.strength, 11, 17)
        patches = inside.astype(np.float32)
        return np.abs(np.diff(patches)).mean(axis=(1, 2)), patches.mean(axis=2).std(axis=1)

    places, _ = stretches[stretches.length >= 2 * size].grown(8 * size).pieces(size, size / 2)
    along, across = variation(places)
    plain = (along < 0.35 * variation(wall.piece.sized(size))[0][0]) & (along < 0.5 * across)
    plain[1:-1] &= plain[2:] & plain[:-2]
    plain[plain] = places[plain].sample(walls, 3, 3).any(axis=(1, 2))
    if plain.any():
        windows = painted(places[plain].grown(across=0.15 * size), walls.shape)
        spared.paint(windows, 0)
        cv2.subtract(walls, windows, dst=walls)


def _label_by_type(walls: np.ndarray, thicknesses: np.ndarray, found: list[Strips]) -> np.ndarray:
    """The type retrieved at each place, or else the thickest that fits. Spills over by a pixel."""
    order = np.argsort(-thicknesses, kind="stable")[::-1]
    labels = np.full_like(walls, order[0] + 1)
    for k in order[1:]:
        fits = cv2.dilate(opened(walls, 0.75 * thicknesses[k]), None)
        cv2.copyTo(np.full_like(walls, k + 1), fits, labels)
    for k in order:
        # A type also retrieves walls of other thicknesses, and the faces of thicker ones.
        own = found[k][np.abs(np.log(found[k].thickness / thicknesses[k])) <= 0.2]
        own = own[own.length >= 3 * own.thickness]
        behind = own.moved(across=1.2 * own.thickness + 1.5).sized(thickness=0)
        own = own[behind.sample(walls, 1, 9).mean(axis=(1, 2)) < 128]
        own.grown(thicknesses[k] / 2, 1).paint(labels, int(k + 1))
    return labels & cv2.dilate(walls, None)
