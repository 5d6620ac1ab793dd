"""The whole job: a plan and the user's marks in, walls and a robot map out."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from hls_ros.errors import HlsError
from hls_ros.walls.plan import Plan, check_size
from hls_ros.walls.proposals import propose_queries
from hls_ros.walls.query import Fill
from hls_ros.walls.rectangle import Rectangle
from hls_ros.walls.retrieval import retrieve_walls
from hls_ros.walls.robot_map import WINDOW, RobotMap, build_map
from hls_ros.walls.scale import Scale
from hls_ros.walls.settings import WallSettings

MAX_QUERIES = 16
_WALL_METRES = (0.02, 2.5)  # a thickest wall outside this range shows a wrong scale


@dataclass(frozen=True)
class Marks:
    """What the user says about a plan, in its pixels. With no query, some are proposed."""

    queries: tuple[Rectangle, ...] = ()
    scale: Scale = field(default_factory=Scale)
    crop: Rectangle | None = None
    keep_out: tuple[Rectangle, ...] = ()


@dataclass(frozen=True)
class FoundType:
    query: Rectangle
    fill: Fill
    thickness: float  # pixels
    pixels: int  # how many carry its label


@dataclass(frozen=True, eq=False)
class Survey:
    labels: np.ndarray  # the plan's size; 0 for no wall, k for the k-th type
    types: list[FoundType]
    marks: Marks
    map: RobotMap | None  # made only with a scale

    def summary(self) -> str:
        lines = [] if self.marks.queries else ["No query was given; these were proposed."]
        for number, kind in enumerate(self.types, 1):
            size = f"{kind.thickness:.0f} px"
            if self.map:
                size += f" ({kind.thickness * self.map.grid.metres_per_pixel:.2f} m)"
            found = "" if kind.pixels else "; no wall was found for it"
            lines.append(f"Type {number}, query {kind.query}: {kind.fill}, {size} thick{found}.")
        if not self.map:
            return "\n".join([*lines, "No scale was given, so there is no map."])
        width, height = self.map.building_size
        lines.append(
            f"The building measures {width:.1f} × {height:.1f} m, with {self.map.free_area:.0f} m² "
            f"of free floor; {np.count_nonzero(self.map.types == WINDOW)} windows were closed."
        )
        if self.map.free_area < 0.1 * width * height:
            lines.append(
                "The walls enclose little, so most of the map is unknown: mark every kind of "
                "outer wall, and crop away what is not the building."
            )
        return "\n".join(lines)


def survey_plan(plan: Plan, marks: Marks, settings: WallSettings | None = None) -> Survey:
    settings, shape = settings or WallSettings(), plan.pixels.shape
    metres_per_pixel = marks.scale.of(plan)
    crop = (marks.crop or Rectangle(0, 0, shape[1], shape[0])).inside(shape, "the crop")
    check_size(crop.height, crop.width, " after cropping")
    keep_out = [area.inside(shape, "the keep-out area") for area in marks.keep_out]
    pixels = plan.pixels[crop.slices]

    queries = _within(crop, marks.queries, shape) or propose_queries(pixels)
    labels, types = retrieve_walls(pixels, queries, settings)
    found = [
        FoundType(
            query.moved(crop.x, crop.y),
            wall.fill,
            wall.thickness,
            cv2.countNonZero(cv2.compare(labels, k, cv2.CMP_EQ)),
        )
        for k, (query, wall) in enumerate(zip(queries, types, strict=True), 1)
    ]
    if labels.shape != shape[:2]:
        labels, cropped = np.zeros(shape[:2], np.uint8), labels
        labels[crop.slices] = cropped
    if metres_per_pixel is None:
        return Survey(labels, found, marks, None)
    _check_scale(max(wall.thickness for wall in types), metres_per_pixel)
    robot_map = build_map(labels, types, crop, keep_out, metres_per_pixel, settings)
    return Survey(labels, found, marks, robot_map)


def _within(
    crop: Rectangle, queries: tuple[Rectangle, ...], shape: tuple[int, ...]
) -> list[Rectangle]:
    """The queries in the crop's pixels."""
    if len(queries) > MAX_QUERIES:
        raise HlsError(f"there are {len(queries)} queries; the limit is {MAX_QUERIES}")
    parts = []
    for query in queries:
        part = query.inside(shape, "the query").moved(-crop.x, -crop.y)
        parts.append(part.clipped((crop.height, crop.width)))
        if not (parts[-1].width and parts[-1].height):
            raise HlsError(f"the query {query} lies outside the crop {crop}")
    return parts


def _check_scale(thickest: float, metres_per_pixel: float) -> None:
    if not _WALL_METRES[0] <= thickest * metres_per_pixel <= _WALL_METRES[1]:
        raise HlsError(
            f"at {metres_per_pixel:g} metres per pixel the thickest wall would be "
            f"{thickest * metres_per_pixel:.3g} m thick; check the scale and its unit"
        )
