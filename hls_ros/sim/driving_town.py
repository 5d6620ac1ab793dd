"""Towns to drive in, laid out from a seed. No training scene comes from here.

`python -m hls_ros.sim.driving_town worlds` writes worlds/town.sdf.
"""

import math
import sys
from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import SubElement

import cv2
import numpy as np

from hls_ros.geometry.cuboid import SHAPES
from hls_ros.io.files import write_files
from hls_ros.sim import textures
from hls_ros.sim.courses import Course
from hls_ros.sim.robot import RobotSettings, add_robot
from hls_ros.sim.scene import Box, Material, Scene
from hls_ros.sim.sdf import World, add
from hls_ros.sim.textures import PATTERNS, SIDE, Rng

_LANE = 2.2  # metres, at least, between two structures
_SQUARE = 4.0  # metres kept free around the start and the goal
_WHITE = (1.0, 1.0, 1.0)


def lay_out(seed: int) -> tuple[Scene, Course]:
    """The start is the origin, facing +x. The first structure stands on the line to the goal."""
    rng = np.random.default_rng([seed, *b"driving town"])
    bearing = rng.uniform(-0.4, 0.4)
    goal = rng.uniform(13, 16) * np.array([math.cos(bearing), math.sin(bearing)])
    paving = PATTERNS[rng.choice(["asphalt", "masonry"])](rng) * rng.uniform(0.45, 0.8)
    ground = Material(_WHITE, textures.prepare(paving), 4, ground=True)
    houses = [_facade(rng) for _ in range(5)]
    crates = [_tinted(rng, PATTERNS[kind](rng)) for kind in ("wood", "masonry")]
    boxes = [Box((0, 0, -0.5), (200, 200, 1), material=ground)]
    taken = [((x, y), (_SQUARE - _LANE,) * 2, 0.0) for x, y in ((0.0, 0.0), goal.tolist())]

    def place(at: np.ndarray, longest: float) -> bool:
        proportions = list(SHAPES.values())[rng.integers(4)] * rng.uniform(0.85, 1.15, 3)
        size, yaw = (proportions / proportions.max() * longest).round(2), rng.uniform(0, 3.14)
        plot = (at.tolist(), (size[:2] + _LANE).tolist(), math.degrees(yaw))
        if any(cv2.rotatedRectangleIntersection(plot, other)[0] for other in map(_grown, taken)):
            return False
        taken.append((plot[0], size[:2].tolist(), plot[2]))
        image = houses[rng.integers(5)] if size.min() > 1.8 else crates[rng.integers(2)]
        center = (*at.round(2).tolist(), size[2] / 2)
        boxes.append(Box(center, tuple(size), round(yaw, 3), Material(_WHITE, image), "building"))
        return True

    while not place(goal * rng.uniform(0.4, 0.6) + rng.uniform(-0.4, 0.4, 2), rng.uniform(3, 6)):
        pass
    for spread, sizes, count in ((8, (1.2, 5.5), 9), (22, (5, 11), 18)):
        for _ in range(300):
            if len(boxes) <= count:
                place(goal / 2 + rng.uniform(-spread, spread, 2), rng.uniform(*sizes))
    return Scene(boxes), Course((0.0, 0.0, 0.0), (float(goal[0]), float(goal[1])))


def write_town(folder: Path, seed: int, extras: Sequence[Box] = ()) -> tuple[Path, Course]:
    """town.sdf, with the robot at the start, and its textures."""
    scene, course = lay_out(seed)
    world = World(Scene([*scene.boxes, *extras]), "town")
    sky = SubElement(world.element, "scene")
    add(sky, ambient=(0.75, 0.75, 0.75, 1), background=(0.6, 0.75, 0.95, 1))
    add_robot(world.element, RobotSettings(), course.start)
    write_files({folder / name: content for name, content in world.files().items()})
    return folder / "town.sdf", course


def _grown(plot: tuple) -> tuple:
    return plot[0], (plot[1][0] + _LANE, plot[1][1] + _LANE), plot[2]


def _tinted(rng: Rng, pattern: np.ndarray) -> np.ndarray:
    return textures.prepare(pattern * 1.15 * textures.random_color(rng, 0.5, 0.55))


def _facade(rng: Rng) -> np.ndarray:
    wall = PATTERNS[rng.choice(["plaster", "masonry", "wood"])](rng).astype(float)
    wall = cv2.resize(np.tile(wall, (2, 2, 1)), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    wall *= 1.15 * textures.random_color(rng, 0.5, 0.55)
    bay, storey = (SIDE // rng.integers((2, 1), (4, 3))).tolist()
    window = cv2.resize(
        PATTERNS["window"](rng), (bay // 2, storey // 3), None, 0, 0, cv2.INTER_AREA
    )
    for top in range(storey // 4, SIDE - storey // 2, storey):
        for left in range(bay // 4, SIDE - bay // 2, bay):
            wall[top : top + storey // 3, left : left + bay // 2] = window
    return textures.prepare(wall)


if __name__ == "__main__":
    write_town(Path(sys.argv[1]), 0)
