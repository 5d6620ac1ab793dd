"""Which gaps are windows, which are doorways, and what lies outside the building."""

import numpy as np

from hls_ros.walls.gaps import Gaps
from hls_ros.walls.grid import Grid, outside
from hls_ros.walls.strips import Strips
from hls_ros.walls.swings import swings

# Lengths in metres.
_DOOR = (0.5, 1.4)
_DOUBLE_DOOR = (0.9, 2.2)
_WIDEST_DOORWAY = 3.5
_GLAZED_WALL = (0.15, 0.25)  # the least thickness indoors, with and without a line inside it


def windows_and_outside(
    gaps: Gaps, walls: np.ndarray, grid: Grid, ink: np.ndarray, corner: tuple[int, int]
) -> tuple[Strips, np.ndarray]:
    """`walls` and the outside are cells; the gaps and the ink start at `corner` of the plan."""
    length, lines = gaps.strips.length * grid.metres_per_pixel, gaps.lines
    strips = gaps.strips.shifted(*corner)
    joints = strips.grown(along=1.5 * grid.resolution / grid.metres_per_pixel)
    shut = (lines >= np.where(gaps.in_line, 1, 2)) | gaps.from_end & (length <= _WIDEST_DOORWAY)
    outdoors = outside(walls | grid.paint(joints[shut]), grid.resolution)

    beside = grid.cells(
        strips.grown(-strips.length / 4, np.where(gaps.in_line, 0.4, 0.15) / grid.metres_per_pixel)
    )
    facade = beside.sample(outdoors.view(np.uint8), 12, 3, nearest=True).max(axis=(1, 2)) > 0
    # Indoors, lines on the wall's faces are a threshold, and a thin pair is a shut door.
    thick = strips.thickness * grid.metres_per_pixel >= np.where(gaps.panes, *_GLAZED_WALL)
    glazed_indoors = (lines >= 2) & (thick | (length > _DOUBLE_DOOR[1]))
    window = shut & np.where(facade, lines >= 1, gaps.in_line & glazed_indoors)
    window[window] = _distinct(strips[window], grid)
    doubtful = np.flatnonzero(window & (length > _DOOR[0]) & (length < _DOUBLE_DOOR[1]))
    single, double = swings(gaps.strips[doubtful], ink)
    # Two leaves in a facade are French windows as often as doors, so they stay shut.
    double &= ~facade[doubtful] & (length[doubtful] > _DOUBLE_DOOR[0])
    doors = grid.paint(strips[doubtful[single & (length[doubtful] < _DOOR[1]) | double]])
    window &= grid.cells(strips).sample(doors, 3, 8).mean(axis=(1, 2)) < 80
    return strips[window], outdoors


def _distinct(strips: Strips, grid: Grid) -> np.ndarray:
    """Which to keep so that a gap counts once, though it was found from both its ends."""
    taken, keep = np.zeros(grid.shape, np.uint8), np.zeros(len(strips), bool)
    cells = grid.cells(strips)
    for k in np.argsort(-strips.length * strips.thickness, kind="stable"):
        keep[k] = cells[[k]].grown(across=-cells.thickness[k] / 2).sample(taken, 1, 16).mean() < 240
        if keep[k]:
            cells[[k]].grown(along=1, across=0.5).paint(taken, 255)
    return keep
