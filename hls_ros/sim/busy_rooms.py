"""Rooms in use: tall shelves, stacked tables, partitions, hanging clothes and crowded walls."""

import math

import numpy as np

from hls_ros.sim import meshes
from hls_ros.sim.builder import Spot
from hls_ros.sim.rooms import Room
from hls_ros.sim.scene import Prop


class BusyRoom(Room):
    def viewpoint(self) -> Spot:
        """Often along the room, where walls and shelves are seen at a grazing angle."""
        spot = super().viewpoint()
        if self.build.chance(0.3):
            return Spot(spot.x, spot.y, 0, math.pi * (spot.y > 0) + self.build.rng.normal(0, 0.3))
        return spot

    def _furnish_wall(self, wall: Spot, span: float) -> None:
        build = self.build
        if build.chance(0.1 + 0.6 * self.kind.shelving):
            bays = self._spread(span - 0.8, build.uniform(0.8, 1.3))
            height = min(build.uniform(2, 3.2), self.height - 0.1)
            for x in bays:
                self._shelves(wall.moved(x), (span - 0.8) / len(bays), height)
        elif build.chance(0.3):  # a bulkhead over ducts
            size = (span, build.uniform(0.5, 2), build.uniform(0.2, self.height - 2.05))
            build.box(wall.moved(dz=self.height - size[2]), size, self.wall)
        super()._furnish_wall(wall, span)
        for _ in range(build.rng.poisson(0.3 * span)):
            spot = wall.moved(build.uniform(-0.42, 0.42) * span, -0.13, build.uniform(1.1, 1.9))
            if build.chance(0.4):
                self._garment(spot)
            else:
                width = build.uniform(0.4, 1.4)
                build.box(spot, (width, 0.26, 0.025), self._finish())
                self._clutter(spot.moved(dz=0.025), width, 0.26)

    def _furnish_floor(self) -> None:
        build, area = self.build, min(self.width * self.length, 160)
        fixtures = (self._display, self._rail, self._partition, self._heap, self._table_with_chairs)
        shares = build.rng.dirichlet((0.5 + self.kind.aisles, 0.4, 0.7, 0.5, 0.6)).tolist()
        for _ in range(build.rng.poisson(area * build.uniform(0.08, 0.25))):
            build.pick(fixtures, shares)(self._anywhere(0.6))
        super()._furnish_floor()

    def _garment(self, hook: Spot) -> None:
        """A coat, towel or bag that hangs from this spot."""
        radii = self.build.uniform((0.14, 0.04, 0.2), (0.28, 0.12, 0.55))
        mesh = meshes.lump(self.build.rng, radii * (0, 0, -1), radii, self._cloth())
        self.build.scene.props.append(Prop(mesh, hook.position, hook.yaw))

    def _rail(self, spot: Spot) -> None:
        build = self.build
        width, height = build.uniform(0.7, 1.6), build.uniform(1.2, 1.9)
        if not build.claim(spot, (width, 0.5)):
            return
        finish, turn = self._finish(), build.pick((0, math.pi / 2))
        build.box(spot.moved(dz=height), (width, 0.03, 0.03), finish)
        for side in (-1, 1):
            build.box(spot.moved(side * width / 2), (0.03, 0.03, height), finish)
        for z in (height, height / 2)[: 1 + (height > 1.5)]:
            for x in self._spread(width, 0.14 if turn else 0.35):
                self._garment(spot.moved(x, 0, z, turn))

    def _display(self, spot: Spot) -> None:
        """A table under piles of books or goods."""
        build = self.build
        width, depth = build.uniform((0.8, 0.6), (2.2, 1.1))
        if not build.claim(spot, (width, depth)):
            return
        self._table(spot, width, depth)
        tallest = build.uniform(0.1, 0.45)
        for x in self._spread(width, 0.22):
            for y in self._spread(depth, 0.28):
                height = build.uniform(0.03, tallest)
                pages = build.material("wood", build.near((0.85, 0.83, 0.78)), 0.3)
                build.box(spot.moved(x, y, 0.74), (0.18, 0.25, height), pages)
                cover = build.material("poster")
                build.box(spot.moved(x, y, 0.74 + height), (0.185, 0.255, 0.01), cover)

    def _partition(self, spot: Spot) -> None:
        """A cubicle's screen, a cabinet, or a wall or pillar that stands in the room."""
        build = self.build
        height = build.pick((build.uniform(1.1, 2), self.height), (3, 2))
        size = (build.uniform(0.5, 2.4), build.pick((0.06, 0.12, 0.5)), height)
        if build.claim(spot, size):
            build.box(spot, size, self.wall if height == self.height else self._finish())

    def _heap(self, spot: Spot) -> None:
        build = self.build
        if build.claim(spot, (0.7, 0.7)):
            for z in np.linspace(0, build.uniform(0, 0.4), 5):
                offset = build.rng.normal(0, 0.2 - z / 3, 2)
                self._odd_thing(spot.moved(offset[0], offset[1], z, build.uniform(0, 3)), 0.45)
