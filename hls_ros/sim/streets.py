"""Random streets: a road that bends and climbs, lined by blocks, houses, woods or fields."""

import itertools
import math
from functools import cache

import numpy as np

from hls_ros.sim import buildings, meshes, vegetation
from hls_ros.sim.builder import Builder, Spot
from hls_ros.sim.scene import Material, Mesh, Prop

_END = 115.0  # the street runs from -_END to _END metres
_DETAIL = 75.0  # and has small things only this far
_CARS = "Vehicles/(Ford|Concept Sedan 01|VW|Seat|Peugeot|Renault|SUV|Chevrolet|Smart|Van)"
_STREET_FURNITURE = "Exterior/.*(bench|bank|trashcan|hydrant|box|chair|table|rock|railing|hut)|"
_STREET_FURNITURE += "/(Recycling|Barrel|Crate|Cone|Pallet|Stroller|Dog$)"
_PAINTS = ((0.75, 0.76, 0.78), (0.1, 0.1, 0.12), (0.92, 0.92, 0.92), (0.3, 0.32, 0.36))
_GREENS = ((0.3, 0.42, 0.17), (0.22, 0.33, 0.16), (0.4, 0.46, 0.2), (0.42, 0.4, 0.2))
_GREYS = ((0.45, 0.45, 0.46), (0.55, 0.53, 0.5), (0.33, 0.33, 0.35))
# How often each land use lines the road, by kind of district.
_LAND_USES = ("block", "houses", "woods", "field", "parking", "yard")
_DISTRICTS = ((8, 1, 0.5, 0, 1, 1), (1, 8, 2, 0.5, 1, 1), (0, 0.5, 6, 4, 0.3, 0.3), (1,) * 6)


@cache
def _plant(kind: str, variant: int) -> Mesh:
    rng = np.random.default_rng(variant)
    if kind == "hedge":
        return vegetation.hedge(rng)
    leaf_count = {"tree": 4000, "far tree": 800, "bush": 1300}[kind]
    return vegetation.tree(rng, leaf_count, 0 if kind == "bush" else rng.uniform(0.1, 0.36))


class Street:
    """Places are given as `along` the road and `across` it (to the right), in metres."""

    def __init__(self, build: Builder, cramped: bool = False) -> None:
        """A cramped street is a lane with parked cars, and walls or hedges right behind them."""
        self.build, self.cramped, uniform = build, cramped, build.uniform
        self.land_weights = build.pick(_DISTRICTS, (2, 3, 0, 0) if cramped else (3, 3, 2, 3))
        self.rural = self.land_weights[0] == 0
        self.half_width = build.pick(
            (uniform(1.6, 3), uniform(3, 5), uniform(5, 10), uniform(10, 15)), (2, 4, 2.5, 1)
        )
        self.bend = build.rng.normal(0, 0.003) * build.chance(0.5)
        self.hill = build.rng.normal(0, 0.5) * build.chance(0.6)
        self.hill_phase = uniform(0, 6.3)
        self.camber = uniform(0, 0.025)
        self.verge = {
            side: uniform(0.8, 3.5) + uniform(0, 8) * build.chance(0.25) for side in (-1, 1)
        }
        if cramped:
            self.half_width = uniform(2.3, 4.8)
            self.verge = {side: uniform(0.7, 2) for side in (-1, 1)}
        self.bank = {side: uniform(-0.2, 0.6) * build.chance(0.6 * self.rural) for side in (-1, 1)}
        self.crossing = uniform(-50, 50) if build.chance(0.4) and not self.rural else math.inf
        self.foliage = [
            (
                build.material("foliage", build.near(*_GREENS)),
                build.material("plaster", build.near((0.3, 0.26, 0.2))),
            )
            for _ in range(6)
        ]
        self._ground()
        for side in (-1, 1):
            self._roadside(side)
        self._traffic()
        self._horizon()

    def viewpoint(self) -> Spot:
        """A place on the road or the pavement; the heading is the spot's +y."""
        build = self.build
        reach = self.half_width * 0.7 if build.chance(0.8) else self.half_width + 2
        along = build.uniform(-55, 55)
        turn = build.rng.normal(0, build.pick((0.03, 0.3, 3), (6, 2, 2)))
        backwards = build.chance(0.5 + along / 130)
        return self.spot(along, build.uniform(-reach, reach)).moved(turn=turn + backwards * math.pi)

    def spot(self, along: float, across: float) -> Spot:
        x, y, z = self._surface(np.array(along), np.array(across)).tolist()
        return Spot(x, y, z, -self.bend * along)

    def _facing(self, along: float, side: int, offset: float) -> Spot:
        """`offset` from the kerb, facing the road."""
        return self.spot(along, side * (self.half_width + offset)).moved(turn=-side * math.pi / 2)

    def _surface(self, along: np.ndarray, across: np.ndarray) -> np.ndarray:
        heading = self.bend * along
        x = along * np.sin(heading / 2) * np.sinc(heading / (2 * np.pi)) + across * np.cos(heading)
        y = along * np.sinc(heading / np.pi) - across * np.sin(heading)
        beyond = np.abs(across) - self.half_width
        z = self.hill * np.sin(along / 35 + self.hill_phase) + 0.1 * (beyond > 0.01)
        z = z - self.camber * np.minimum(np.abs(across), self.half_width)
        for side in (-1, 1):
            z = z + self.bank[side] * (side * across - self.half_width - self.verge[side]).clip(
                0, 9
            )
        return np.stack([x, y, z], axis=-1)

    def _strip(
        self, along: tuple[float, float], across: list[float], material: Material, lift: float = 0
    ) -> None:
        # Every strip bends at the same stations, so that none sinks into the one below it.
        inner = np.arange(math.floor(along[0] / 5) + 1, along[1] / 5) * 5
        grid = np.meshgrid([along[0], *inner, along[1]], across)
        mesh = meshes.sheet(self._surface(*grid), np.dstack(grid) / (material.tile or 1), material)
        self.build.scene.props.append(Prop(mesh, (0, 0, lift)))

    def _cover(self, kind: str) -> Material:
        build = self.build
        if kind == "grass":
            return build.material(kind, build.near(*_GREENS, (0.45, 0.38, 0.27)), 3, ground=True)
        tile = 4 if kind == "asphalt" else 2
        return build.material(kind, build.near(*_GREYS), tile, ground=True, gloss=0.005)

    def _ground(self) -> None:
        build, half = self.build, self.half_width
        whole = (-2 * _END, 2 * _END)
        self.asphalt = self._cover(build.pick(("asphalt", "masonry"), (8, 1)))
        self._strip(whole, [-half, 0, half], self.asphalt)
        for _ in range(build.rng.integers(8)):
            start, left = build.uniform(-80, 80), build.uniform(0, half - 1)
            edges = np.array([left, build.uniform(left + 0.3, half)]) * build.pick((-1, 1))
            self._strip(
                (start, start + build.uniform(1, 30)), [*edges], self._cover("asphalt"), 0.003
            )
        white = build.paint(build.near((0.88, 0.88, 0.86)), ground=True)
        if half > 2.6 and build.chance(0.75):
            lines = np.linspace(0.2 - half, half - 0.2, max(2, round(half / 1.7)) + 1)
            for line in lines:
                dash = 2 * _END if abs(line) > half - 1 else build.pick((1.5, 3, 6, 2 * _END))
                for start in np.arange(-_END, _END, dash * build.uniform(2, 3)):
                    self._strip((start, start + dash), [line - 0.07, line + 0.07], white, 0.008)
            start, length = build.uniform(-70, 70), build.pick((0.3, 3))
            for left in np.arange(0.3 - half, half - 0.6):
                self._strip((start, start + length), [left, left + 0.5], white, 0.008)
        for side in (-1, 1):
            kerb = side * (half + np.array([0, 0.02, 0.2]))
            self._strip(whole, [*kerb], self._cover("grass" if self.rural else "asphalt"))
            kind = build.pick(("grass", "masonry", "asphalt"), (8 if self.rural else 1, 2, 1.5))
            self._strip(whole, [kerb[2], side * (half + self.verge[side])], self._cover(kind))

    def _roadside(self, side: int) -> None:
        build, start = self.build, -_END
        land = [side * (self.half_width + self.verge[side] + x) for x in (0, 9, 140)]
        for beyond in ((-2 * _END, -_END), (_END, 2 * _END)):
            self._strip(beyond, land, self._cover("grass"))
        while start < _END:
            end = min(start + build.uniform(25, 80), _END)
            if start < self.crossing < end:
                end = self.crossing
            use = build.pick(_LAND_USES, self.land_weights)
            if start == self.crossing:
                end = start + build.uniform(7, 22) + self.half_width
                self._strip((start, end), land, self.asphalt)
            else:
                green = use in ("houses", "woods", "field")
                self._strip((start, end), land, self._cover("grass" if green else "asphalt"))
                getattr(self, f"_{use}")(side, start, end)
                self._verge(side, start, end)
            start = end

    def _stations(self, start: float, end: float, spacing: float) -> np.ndarray:
        count = self.build.rng.poisson(max(end - start, 0) / spacing)
        return self.build.uniform(start, max(start, end), count)

    def _grow(self, kind: str, spot: Spot, height: float) -> None:
        build = self.build
        if kind == "tree" and math.hypot(spot.x, spot.y) > _DETAIL - 10:
            kind = "far tree"
        if not build.claim(spot, (0.5, 0.5)):
            return
        mesh = _plant(kind, int(build.rng.integers(30)))
        wide = height * build.uniform(0.8, 1.25)
        materials = build.pick(self.foliage)
        prop = Prop(mesh, spot.position, build.uniform(0, 6.3), (wide, wide, height), materials)
        build.scene.props.append(prop)

    def _boundary(self, side: int, start: float, end: float, kind: str, offset: float) -> None:
        build = self.build
        spots = [self._facing(s, side, offset) for s in np.arange(start + 1.5, end - 1.4, 3)]
        if kind != "hedge":
            buildings.barrier(build, spots, 3, kind)
            return
        scale = (
            3.3,
            build.uniform(0.7, 1.4),
            build.uniform(1.5, 3.5) if self.cramped else build.uniform(0.8, 2.6),
        )
        materials = build.pick(self.foliage)
        for spot in spots:
            if build.claim(spot.moved(dy=0.4), (2.7, scale[1])):
                mesh = _plant("hedge", int(build.rng.integers(8)))
                position = spot.moved(dy=0.4).position
                build.scene.props.append(Prop(mesh, position, spot.yaw, scale, materials))

    def _erect(
        self, side: int, lot: tuple[float, float], setback: float, height: float, pitched: bool
    ) -> None:
        size = (lot[1] - lot[0], self.build.uniform(7, 14), height)
        spot = self._facing(sum(lot) / 2, side, self.verge[side] + setback + size[1] / 2)
        self.build.claim(spot, size)
        buildings.building(self.build, spot, size, pitched)

    def _lots(self, start: float, end: float, width: float) -> list[tuple[float, float]]:
        count = max(1, round((end - start) / width))
        edges = np.linspace(start, end, count + 1)
        edges[1:-1] += self.build.uniform(-0.2, 0.2, count - 1) * width
        return list(itertools.pairwise(edges)) if end - start > 6 else []

    def _block(self, side: int, start: float, end: float) -> None:
        build = self.build
        setback, height = (
            build.pick((0.2, 0.2, 2, 6), (9, 1, 1, 0) if self.cramped else None),
            build.uniform(6, 19),
        )
        for lot in self._lots(start, end, build.uniform(10, 30)):
            step = build.pick((0, 0, 0.4, 2))
            self._erect(
                side, lot, setback + step, height * build.uniform(0.8, 1.2), build.chance(0.5)
            )

    def _houses(self, side: int, start: float, end: float) -> None:
        build, verge = self.build, self.verge[side]
        for low, high in self._lots(start, end, build.uniform(13, 22)):
            setback, gap = build.pick((0.3, 2, 4, 6, 10)), (high - low) * build.uniform(0.15, 0.45)
            self._erect(side, (low + gap, high), setback, build.uniform(3, 9), build.chance(0.85))
            if gap > 3.5 and build.chance(0.5):
                self._erect(side, (low, low + 3.3), build.uniform(0.5, 7), 2.7, False)
            kind = build.pick(("hedge", "wall", "fence", "railing"), (3, 2, 2, 2))
            if build.chance(0.85):
                self._boundary(side, low + 3 * build.chance(0.5), high, kind, verge)
            for along in self._stations(low, high, 4):
                spot = self._facing(along, side, verge + build.uniform(0.8, setback + 3))
                if build.chance(0.35):
                    self._grow("tree", spot, build.uniform(4, 13))
                else:
                    self._grow("bush", spot, build.uniform(1, 3.8))

    def _woods(self, side: int, start: float, end: float, setback: float | None = None) -> None:
        build = self.build
        edge = self.verge[side] + (setback or build.pick((1, 2, 4, 8)))
        height = build.uniform(7, 20)
        for along in self._stations(start, end, build.pick((1.8, 3, 12))):
            spot = self._facing(along, side, edge + build.uniform(0, 3))
            self._grow("bush", spot, build.uniform(1.2, 4.5))
        for along in self._stations(start, end, 2.2):
            behind = build.uniform(0.5, 20)
            kind = "tree" if behind + edge < 14 else "far tree"
            self._grow(
                kind, self._facing(along, side, edge + behind), height * build.uniform(0.6, 1.2)
            )
        for along in self._stations(start, end, 6):
            self._grow("bush", self._facing(along, side, edge + 18), build.uniform(6, 11))

    def _field(self, side: int, start: float, end: float) -> None:
        build = self.build
        if build.chance(0.6):
            kind = build.pick(("guard rail", "railing", "hedge"), (4, 1, 1))
            self._boundary(side, start, end, kind, build.uniform(0.4, 1.5))
        for along in self._stations(start, end, 12):
            spot = self._facing(along, side, build.uniform(3, 35))
            self._grow(build.pick(("bush", "tree")), spot, build.uniform(1.5, 9))
        if build.chance(0.6):
            self._woods(side, start, end, build.uniform(14, 55))

    def _parking(self, side: int, start: float, end: float) -> None:
        build = self.build
        for row in (2.6, 13):
            for along in np.arange(start + 1.5, end - 1, 2.6):
                if build.chance(0.6):
                    spot = self._facing(along, side, self.verge[side] + row)
                    self._vehicle(spot.moved(turn=build.pick((0, math.pi))))
        for lot in self._lots(start, end, 35):
            self._erect(side, lot, build.uniform(17, 35), build.uniform(4, 18), False)

    def _yard(self, side: int, start: float, end: float) -> None:
        """Sheds, containers and crates at any angle."""
        build = self.build
        if build.chance(0.5):
            self._boundary(side, start, end, build.pick(("wall", "railing")), self.verge[side])
        for along in self._stations(start, end, 4):
            size = tuple(build.uniform(0.5, 1.5, 3) * build.pick((0.8, 2, 4, 9)))
            offset = self.verge[side] + build.uniform(0, 16) + max(size) * 0.7
            spot = self._facing(along, side, offset).moved(
                turn=build.pick((0, build.uniform(0, 3)))
            )
            if not build.claim(spot, size):
                continue
            if min(size) > 4:
                buildings.building(build, spot, size)
            else:
                plain = build.paint(build.color(0.8, 0.3))
                build.box(
                    spot, size, plain if build.chance(0.4) else buildings.wall_material(build)
                )
        self._woods(side, start, end, build.uniform(25, 45))

    def _verge(self, side: int, start: float, end: float) -> None:
        build, verge = self.build, self.verge[side]

        def anywhere(spacing: float) -> list[Spot]:
            stations = self._stations(max(start, -_DETAIL), min(end, _DETAIL), spacing)
            return [self._facing(along, side, build.uniform(0.3, verge)) for along in stations]

        if build.chance(0.4):
            height, offset = build.uniform(6, 16), build.uniform(0.5, verge)
            for along in np.arange(start, end, build.uniform(7, 16)):
                self._grow(
                    "tree", self._facing(along, side, offset), height * build.uniform(0.8, 1.2)
                )
        for spot in anywhere(25 if self.rural else 10):
            buildings.pole(build, spot)
        if not self.rural:
            for spot in anywhere(build.pick((5, 12, 40))):
                build.person(spot)
            for spot in anywhere(14):
                build.stand(build.model(_STREET_FURNITURE, 0.4, 3), spot)
            for spot in anywhere(30):
                self._two_wheeler(spot.moved(turn=build.uniform(0, 6.3)), ridden=False)
        if not self.rural and self.half_width > 2.2 and build.chance(0.8 if self.cramped else 0.6):
            offset = build.uniform(-1.0, -0.6 if self.half_width > 3.5 else 0.6)
            turn, fill = build.pick((math.pi / 2, -math.pi / 2)), build.uniform(0.3, 1)
            for along in np.arange(start + 2.5, end - 2, build.uniform(5, 6.2)):
                if build.chance(fill):
                    spot = self._facing(along, side, offset)
                    self._vehicle(spot.moved(turn=turn + build.rng.normal(0, 0.03)))

    def _vehicle(self, spot: Spot, large: float = 0.03) -> None:
        build = self.build
        if abs(spot.y) > _DETAIL + 10:
            return
        is_large = build.chance(large)
        model = build.model("Vehicles/.*(truck|bus|van)" if is_large else _CARS)
        color = build.near(*_PAINTS) if build.chance(0.7) else build.color(1.0, 0.25)
        paint = build.paint(color, gloss=build.uniform(0.03, 0.1))
        build.stand(model, spot, paint, "Truck" if is_large else "Car")

    def _two_wheeler(self, spot: Spot, ridden: bool) -> None:
        build = self.build
        model = build.model("Vehicles/(Bicycle|Scooter|Yamaha)|Motorbike", 1.3)
        rider = build.model("Characters/Sitting", 1.15)
        if build.stand(model, spot) and ridden and rider:
            build.put(rider, spot.moved(dz=0.35), label="Cyclist")

    def _traffic(self) -> None:
        build, half = self.build, self.half_width

        def on_road(spacing: float, reach: float) -> list[Spot]:
            stations = self._stations(-_DETAIL, _DETAIL, spacing)
            spots = [self.spot(along, build.uniform(-reach, reach)) for along in stations]
            return [spot.moved(turn=build.pick((0, math.pi))) for spot in spots]

        for spot in on_road(
            (300 if self.cramped else build.pick((35, 70, 160))) / min(half, 6), half - 1
        ):
            self._vehicle(spot.moved(turn=build.rng.normal(0, build.pick((0.02, 1), (9, 1)))), 0.15)
        for spot in on_road(60, half):
            self._two_wheeler(spot, ridden=True)
        for spot in on_road(build.pick((8, 30, 200, 200)), half):
            build.person(spot)

    def _horizon(self) -> None:
        build = self.build
        for angle in build.uniform(0, 6.3, build.pick((15, 60, 110))):
            radius = build.uniform(_END, _END + 50)
            spot = Spot(radius * math.cos(angle), radius * math.sin(angle), -2, angle - math.pi / 2)
            if not self.rural and build.chance(0.2):
                buildings.building(build, spot, (build.uniform(12, 30), 12, build.uniform(9, 25)))
            else:
                self._grow("bush", spot, build.uniform(10, 22))
