"""Random towns: free-standing buildings of the paper's four shapes on a flat square."""

import math

import numpy as np

from hls_ros.geometry.cuboid import SHAPES
from hls_ros.sim import buildings
from hls_ros.sim.builder import Builder, Spot

_HALF_SIDE = 45.0


class Town:
    def __init__(self, build: Builder) -> None:
        self.build = build
        plain = build.chance(0.4)
        color = build.color(0.3, 0.3)
        paving = build.material(build.pick(("asphalt", "masonry", "grass")), color, 3, ground=True)
        ground = build.paint(color, ground=True) if plain and build.chance(0.5) else paving
        build.box(Spot(0, 0, -1), (500, 500, 1), ground)
        grid = build.uniform(0, 1.6) if build.chance(0.5) else None
        for _ in range(build.rng.integers(20, 60)):
            proportions = np.multiply(
                build.pick(list(SHAPES.values())), build.uniform(0.85, 1.15, 3)
            )
            size = tuple(proportions / proportions.max() * build.uniform(2, 16))
            yaw = build.uniform(0, 6.3) if grid is None else grid
            x, y = build.uniform(-_HALF_SIDE, _HALF_SIDE, 2)
            spot = Spot(x, y, 0, yaw)
            if not build.claim(spot, (size[0] + 3, size[1] + 3)):
                continue
            if plain:
                build.box(spot, size, build.paint(build.color(0.9, 0.3)), "Building")
            elif min(size) < 3.5:
                build.box(spot, size, buildings.wall_material(build), "Building")
            else:
                buildings.building(build, spot, size)

    def viewpoint(self) -> Spot:
        build = self.build
        while True:
            x, y = build.uniform(-1.1 * _HALF_SIDE, 1.1 * _HALF_SIDE, 2)
            spot = Spot(x, y, 0, math.atan2(x, -y) + build.rng.normal(0, 0.6))
            if build.is_free(spot, (1, 1)):
                return spot
