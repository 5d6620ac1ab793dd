"""Streets full of what is thin and matters: people in groups, cyclists, posts and trunks."""

import math

import numpy as np

from hls_ros.sim import buildings, meshes
from hls_ros.sim.builder import PEOPLE, Builder, Spot
from hls_ros.sim.scene import Prop
from hls_ros.sim.streets import Street

_REACH = 62.0  # metres along the road, each way


class Promenade(Street):
    def __init__(self, build: Builder) -> None:
        super().__init__(build, cramped=build.chance(0.4))
        for spot in self._scattered(build.pick((2.5, 4, 8))):
            for _ in range(build.pick((1, 2, 3), (6, 3, 1))):
                self._walker(spot.moved(*build.rng.normal(0, 0.6, 2)))
        for spot in self._scattered(build.pick((7, 20))):
            self._cyclist(spot.moved(turn=build.rng.normal(0, build.pick((0.2, 3)))))
        for spot in self._scattered(14):
            self._vehicle(spot.moved(turn=build.pick((0, build.uniform(0, 3)))), large=0.25)
        for side in (-1, 1):
            for along in self._stations(-_REACH, _REACH, 9):
                spot = self._facing(along, side, build.uniform(0.2, self.verge[side] + 5))
                self._trunk(spot) if build.chance(0.5) else buildings.pole(build, spot)
            for along in self._stations(-_REACH, _REACH, 30):
                self._mound(self._facing(along, side, self.verge[side] + build.uniform(2, 5)))

    def _scattered(self, spacing: float) -> list[Spot]:
        """On the road and its verges, heading either way."""
        build, left, right = self.build, *(self.half_width + self.verge[s] for s in (-1, 1))
        return [
            self.spot(along, build.uniform(-left, right)).moved(turn=build.pick((0, math.pi)))
            for along in self._stations(-_REACH, _REACH, spacing)
        ]

    def _walker(self, spot: Spot) -> None:
        build = self.build
        clothes = build.material("fabric", build.color(0.9), 0.5) if build.chance(0.3) else None
        build.person(spot, clothes)

    def _cyclist(self, spot: Spot) -> None:
        """Upright and as tall as a walker, as people ride in towns."""
        build = self.build
        rider = (
            build.model("Characters/Sitting", 1.25) if build.chance(0.6) else build.model(PEOPLE)
        )
        frame = build.paint(build.color(1.0))
        if build.stand(build.model("Vehicles/Bicycle"), spot, frame) and rider:
            lift = max(build.uniform(1.7, 1.85) - rider.size[2], 0)
            shirt = build.paint(build.color(1.0)) if build.chance(0.5) else None
            build.put(rider, spot.moved(dz=lift), shirt, "Cyclist")

    def _trunk(self, spot: Spot) -> None:
        """An old tree, whose crown is mostly out of the picture."""
        build = self.build
        radius, height = build.uniform(0.12, 0.45), build.uniform(4, 8)
        if build.is_free(spot, (2 * radius, 2 * radius)):
            top = np.array([*build.rng.normal(0, 0.4, 2), height])
            trunk = meshes.tube(np.zeros(3), top, radius, build.pick(self.foliage)[1])
            build.scene.props.append(Prop(trunk, spot.position))
            self._grow("bush", spot.moved(dz=height - 1.5), build.uniform(4, 8))

    def _mound(self, spot: Spot) -> None:
        """Lawns and beds are not as level as the road."""
        build = self.build
        radii = build.uniform((4, 2, 0.3), (12, 3.5, 1.3))
        mound = meshes.lump(build.rng, np.zeros(3), radii, self._cover("grass"))
        build.scene.props.append(Prop(mound, spot.position, spot.yaw))
