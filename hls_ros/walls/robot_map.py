"""From labelled walls to a map that a robot can drive in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hls_ros.errors import HlsError
from hls_ros.sim.scene import Box, Material
from hls_ros.walls.colours import WINDOW_COLOUR, type_colour
from hls_ros.walls.gaps import find_gaps
from hls_ros.walls.grid import FREE, OCCUPIED, UNKNOWN, Grid, unbroken
from hls_ros.walls.masks import at_least, shrunk
from hls_ros.walls.openings import windows_and_outside
from hls_ros.walls.query import WallType, joint_strength
from hls_ros.walls.rectangle import Rectangle
from hls_ros.walls.segments import wall_segments
from hls_ros.walls.settings import MapSettings
from hls_ros.walls.strips import Strips

WINDOW = 0  # the type of a segment that closes a window
_OCCUPYING = 50  # of 255: the share of a cell that a wall must fill


@dataclass(frozen=True, eq=False)
class RobotMap:
    cells: np.ndarray  # int8 FREE, OCCUPIED or UNKNOWN; top row first
    grid: Grid
    segments: Strips  # in the plan's pixels
    types: np.ndarray  # of each segment: k for the k-th query, or WINDOW
    wall_height: float

    @property
    def building_size(self) -> tuple[float, float]:
        """Metres along x and y."""
        width, height = np.ptp(self.grid.metres(self.segments.corners().reshape(-1, 2)), axis=0)
        return float(width), float(height)

    @property
    def free_area(self) -> float:
        return np.count_nonzero(self.cells == FREE) * self.grid.resolution**2

    def centre_lines(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each segment's start, end and thickness, in metres in the map frame."""
        start, end = (self.grid.metres(self.segments.point(share, 0.5)) for share in (0, 1))
        return start, end, self.segments.thickness * self.grid.metres_per_pixel

    def boxes(self) -> list[Box]:
        """The segments as boxes standing on z = 0."""
        boxes = []
        for start, end, thickness, kind in zip(*self.centre_lines(), self.types, strict=True):
            (x, y), (dx, dy) = ((start + end) / 2).tolist(), (end - start).tolist()
            red, green, blue = (v / 255 for v in (type_colour(kind) if kind else WINDOW_COLOUR))
            size = math.hypot(dx, dy), float(thickness), self.wall_height
            label = f"wall_type_{kind}" if kind else "window"
            centre, yaw = (x, y, self.wall_height / 2), math.atan2(dy, dx)
            boxes.append(Box(centre, size, yaw, Material((red, green, blue)), label))
        return boxes


def build_map(
    labels: np.ndarray,
    types: Sequence[WallType],
    crop: Rectangle,
    keep_out: Sequence[Rectangle],
    metres_per_pixel: float,
    settings: MapSettings,
) -> RobotMap:
    """`labels` and `keep_out` are the whole plan's; `types` were adapted within `crop`."""
    thicknesses = [wall.thickness for wall in types]
    factor = max(1, int(min(thicknesses) / 5))
    coarse = np.ascontiguousarray(labels[crop.slices][factor // 2 :: factor, factor // 2 :: factor])
    coverage = shrunk(at_least(labels[crop.slices], 1), factor)
    segments, kinds = wall_segments(coarse, min(thicknesses) / factor, max(thicknesses) / factor)
    if not len(segments):
        raise HlsError("no wall was found, so there is no map; mark a longer, straight piece")
    segments, corner = segments.scaled(factor), (crop.x, crop.y)
    placed = segments.shifted(*corner)
    grid = Grid.around(placed, settings.resolution, metres_per_pixel, len(labels))
    walls = at_least(grid.resampled(coverage, factor, *corner), _OCCUPYING)
    walls |= grid.paint(placed.grown(across=-placed.thickness / 2))  # however thin, never broken

    ink = joint_strength(types)
    gaps = find_gaps(segments, coverage, factor, ink, 1 / metres_per_pixel)
    windows, outdoors = windows_and_outside(gaps, walls, grid, ink, corner)
    half_cell = 0.5 * settings.resolution / metres_per_pixel
    areas = Strips.join([Strips.upright(a.x, a.y, a.width, a.height) for a in keep_out])
    blocked = Strips.join([windows.grown(along=2 * half_cell), areas.grown(half_cell, half_cell)])

    cells = np.where(outdoors, np.int8(UNKNOWN), np.int8(FREE))
    cells[unbroken(walls | grid.paint(blocked)) > 0] = OCCUPIED
    kinds = np.append(kinds, np.full(len(windows), WINDOW))
    return RobotMap(cells, grid, Strips.join([placed, windows]), kinds, settings.wall_height)
