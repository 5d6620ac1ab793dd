"""Random interiors: homes, offices, corridors, shops and warehouses."""

import math
from dataclasses import dataclass

import numpy as np

from hls_ros.sim import meshes
from hls_ros.sim.assets import Model
from hls_ros.sim.builder import Builder, Spot
from hls_ros.sim.buildings import METAL, WOOD
from hls_ros.sim.scene import Material, Prop

_PALE = ((0.88, 0.87, 0.84), (0.85, 0.8, 0.68), (0.72, 0.72, 0.72))
_TABLES = "(Living room|Office)/.*(table|desk)"
_CHAIRS = "(Living room|Office|Kitchen)/.*(chair|stool|seat$)"
_CLUTTER = (
    "^(Kitchen|Office|Miscellaneous|Bedroom|Living room|Bathroom)/(?!.*(plug|switch))|/.*lamp"
)


@dataclass(frozen=True)
class RoomKind:
    """Ranges are in metres. Furniture is a pattern for `Assets.models`."""

    share: float
    width: tuple[float, float]
    length: tuple[float, float]
    height: tuple[float, float]
    furniture: str
    shelving: float = 0.12  # share of the walls' furniture that is built-in shelving
    counters: float = 0.15  # and that is cupboards or desks
    tables: float = 0.05  # per square metre
    aisles: bool = False
    fill: float = 0.85


_LOW, _HIGH = (2.35, 2.9), (2.6, 3.6)
KINDS = {
    "bedroom": RoomKind(3, (2.8, 5), (3, 6), _LOW, "Bedroom/|Dresser|Armchair|Desk", tables=0),
    "living room": RoomKind(3, (3.2, 6), (4, 9), _LOW, "Living room/"),
    "kitchen": RoomKind(2, (2.4, 4.5), (3, 6), _LOW, "Kitchen/", 0.03, 0.5, 0.03),
    "bathroom": RoomKind(1, (1.8, 3), (2.3, 4), _LOW, "Bathroom/", 0.02, 0.2, 0),
    "office": RoomKind(2.5, (2.8, 7), (3.5, 9), _HIGH, "Office/|Bookcase", 0.25, 0.35),
    "hall": RoomKind(1.5, (6, 12), (7, 16), _HIGH, "Office/|Living room/", 0.2, 0.2, 0.12),
    "corridor": RoomKind(1, (1.3, 3.2), (8, 30), _HIGH, "Miscellaneous/", 0.1, 0.1, 0, fill=0.2),
    "shop": RoomKind(1.2, (6, 14), (8, 20), (2.8, 4.5), "Clothes|Table", 0.8, 0.1, 0.03, True),
    "bookshop": RoomKind(1.5, (3.5, 7), (5, 12), _HIGH, "Bookcase|Table", 0.9, 0.05, 0.05, True),
    "warehouse": RoomKind(
        0.8, (8, 20), (12, 35), (4, 8), "Pallet|Crate|Barrel|Fork lift|box", 0.6, 0, 0, True
    ),
}


class Room:
    def __init__(self, build: Builder) -> None:
        self.build = build
        kinds = list(KINDS.values())
        self.kind = kind = build.pick(kinds, [kind.share for kind in kinds])
        self.width, self.length, self.height = (
            build.uniform(*span) for span in (kind.width, kind.length, kind.height)
        )
        self.mess = build.pick((0.3, 1, 2.5))
        color = build.near(*_PALE) if build.chance(0.75) else build.color(0.6, 0.35)
        texture = build.pick(("plaster", "tiles", "masonry", "wood"), (9, 1, 0.6, 0.4))
        self.wall = build.material(texture, color, 2) if build.chance(0.5) else build.paint(color)
        self.trim = build.paint(build.near(*_PALE, *WOOD))
        self._shell()
        for side, (span, across) in enumerate(
            [(self.width, self.length), (self.length, self.width)] * 2
        ):
            wall = Spot(0, 0, 0, side * math.pi / 2).moved(dy=across / 2)
            self._wall(wall, span)
            self._furnish_wall(wall, span)
        self._furnish_floor()

    def viewpoint(self) -> Spot:
        """A place in the room, mostly looking across it; the heading is the spot's +y."""
        spot = self._anywhere(0.25)
        if self.build.chance(0.25):  # a close look at what stands along a wall
            return spot.moved(turn=self.build.uniform(0, 6.3))
        inwards = math.atan2(spot.x, -spot.y)
        return Spot(spot.x, spot.y, 0, inwards + self.build.rng.normal(0, 0.65))

    def _anywhere(self, margin: float = 0.4) -> Spot:
        build = self.build
        x, y = build.uniform(-1, 1, 2) * (self.width / 2 - margin, self.length / 2 - margin)
        square = build.rng.integers(4) * math.pi / 2
        return Spot(x, y, 0, square if build.chance(0.7) else build.uniform(0, 6.3))

    def _finish(self) -> Material:
        build = self.build
        if build.chance(0.5):
            return build.material("wood", build.near(*WOOD), 1.5, gloss=0.02)
        return build.paint(build.near(*_PALE, *METAL) if build.chance(0.8) else build.color())

    def _cloth(self) -> Material:
        return self.build.material(self.build.pick(("fabric", "plaster")), self.build.color(), 0.8)

    def _shell(self) -> None:
        build = self.build
        kind = build.pick(("wood", "tiles", "asphalt", "plaster"))
        color = build.near(*WOOD) if kind == "wood" else build.near(*_PALE, *WOOD, *METAL)
        floor = build.material(kind, color, 1.6, ground=True, gloss=build.pick((0, 0.01, 0.03)))
        outer = (self.width + 7, self.length + 7, 0.2)  # doorways lead to a passage all around
        build.box(Spot(0, 0, -0.2), outer, floor)
        ceiling = build.material(build.pick(("plaster", "tiles"), (2, 1)), build.near(_PALE[0]), 3)
        build.box(Spot(0, 0, self.height), outer, ceiling)
        for side in range(4):
            reach = (self.length, self.width)[side % 2] / 2 + build.uniform(1.2, 3.4)
            wall = Spot(0, 0, 0, side * math.pi / 2).moved(dy=reach)
            build.box(wall, (max(outer), 0.1, self.height), self.wall)
        panel = build.pick(((0.6, 0.6, 0.05), (0.25, 1.3, 0.08), (0.3, 0.3, 0.15)))
        spacing = build.uniform(2.5, 4.5)
        for x in self._spread(self.width, spacing):
            for y in self._spread(self.length, spacing):
                build.box(Spot(x, y, self.height - panel[2]), panel, build.paint((1, 1, 1), glow=3))
                build.scene.lamps.append((x, y, self.height - 0.5))
        if self.height > 3 and build.chance(0.6):
            for y in self._spread(self.length, 3):
                build.box(Spot(0, y + 1, self.height - 0.3), (self.width, 0.25, 0.3), self.trim)

    @staticmethod
    def _spread(span: float, spacing: float) -> np.ndarray:
        count = max(1, round(span / spacing))
        return ((np.arange(count) + 0.5) / count - 0.5) * span

    def _wall(self, wall: Spot, span: float) -> None:
        build = self.build
        material = self.wall if build.chance(0.85) else build.paint(build.color(0.7, 0.3))
        bays = self._spread(span, build.uniform(1.3, 2.2))
        bay, outer = span / len(bays), build.chance(0.35)
        for x in bays:
            spot = wall.moved(dx=x)
            feature = build.pick(
                ("plain", "window", "door", "doorway", "pictures", "board", "pier"),
                (3, 6 * outer, 1, 0.9, 2.5, 0.7, 0.5),
            )
            if feature == "doorway":
                self._doorway(spot, bay, material)
                continue
            build.box(spot.moved(dy=0.06), (bay, 0.12, self.height), material)
            build.box(spot, (bay, 0.03, 0.1), self.trim)
            if feature == "window":
                self._window(spot, bay)
            elif feature == "door":
                build.claim(spot.moved(dy=-0.3), (0.9, 0.6))
                build.box(spot, (1.02, 0.05, 2.1), self.trim)
                self._door(spot)
            elif feature == "pictures":
                for _ in range(build.rng.integers(1, 4)):
                    width, height = build.uniform(0.2, 0.9, 2)
                    place = spot.moved(build.uniform(-0.4, 0.4) * bay, 0, build.uniform(1, 1.6))
                    build.box(place, (width + 0.06, 0.03, height + 0.06), self._finish())
                    build.box(place.moved(dz=0.03), (width, 0.04, height), build.material("poster"))
            elif feature == "board":
                self._board(spot.moved(dz=build.uniform(0.8, 1.1)), bay * 0.9)
            elif feature == "pier":
                size = (build.uniform(0.3, bay), build.uniform(0.3, 1.4), self.height)
                if build.claim(spot, size):
                    build.box(spot, size, material)

    def _board(self, spot: Spot, width: float) -> None:
        """A whiteboard, pinboard or mirror, with notes on it."""
        build = self.build
        face = build.paint(build.near(_PALE[0], WOOD[1]), gloss=build.pick((0, 0.03, 0.6)))
        build.box(spot, (width, 0.03, 1.1), build.paint(build.near(*METAL)))
        build.box(spot.moved(dz=0.02), (width - 0.04, 0.036, 1.06), face)
        for _ in range(build.rng.poisson(3 * self.mess)):
            note = spot.moved(build.uniform(-0.4, 0.4) * width, 0, build.uniform(0, 0.8))
            build.box(note, (0.21, build.uniform(0.04, 0.05), 0.29), build.material("poster"))

    def _door(self, spot: Spot) -> None:
        build = self.build
        model = build.model("Doors and windows/(Exterior )?Door$")
        if model and build.chance(0.4):
            build.put(model, spot, self._finish())
        else:
            build.box(spot, (0.86, 0.07, 2.02), self._finish())
            build.box(spot.moved(0.33, 0, 1), (0.12, 0.16, 0.03), build.paint(build.near(*METAL)))

    def _doorway(self, spot: Spot, bay: float, material: Material) -> None:
        build = self.build
        gap = min(build.pick((0.9, 0.9, 1.6)), bay - 0.1)
        build.claim(spot.moved(dy=-0.3), (gap, 0.6))
        build.box(spot.moved(0, 0.06, 2.05), (gap, 0.12, self.height - 2.05), material)
        build.box(spot.moved(0, 0.06, 2.03), (gap + 0.14, 0.16, 0.08), self.trim)
        for side in (-1, 1):
            jamb = spot.moved(side * (bay + gap) / 4, 0.06)
            build.box(jamb, ((bay - gap) / 2, 0.12, self.height), material)
            build.box(spot.moved(side * (gap / 2 + 0.03), 0.06), (0.08, 0.16, 2.05), self.trim)
        if build.chance(0.5):
            self._door(spot.moved(-gap / 2, turn=build.uniform(-2, 1.6)).moved(0.43))
        if build.chance(0.6):
            build.scene.lamps.append(spot.moved(0, 0.7, 2.1).position)

    def _window(self, spot: Spot, bay: float) -> None:
        build = self.build
        sill, width = build.pick((0.2, 0.8, 1.0)), bay * build.uniform(0.5, 0.95)
        height = min(self.height - 0.25 - sill, 2.2)
        view = build.material(
            build.pick(("foliage", "plaster", "tiles")), (0.8, 0.87, 0.95), glow=2.5
        )
        if build.chance(0.35):  # the building opposite
            view = build.material("window", (0.7, 0.68, 0.66), 0.3, glow=2)
        build.box(spot.moved(dz=sill), (width, 0.02, height), view)
        for x in np.linspace(-width / 2, width / 2, build.rng.integers(2, 5)):
            build.box(spot.moved(dx=x, dz=sill), (0.06, 0.08, height), self.trim)
        for z in np.linspace(sill, sill + height, build.pick((2, 3, 3, 25))):
            build.box(spot.moved(dz=z), (width + 0.06, 0.1, 0.045), self.trim)
        build.scene.lamps.append(spot.moved(0, -0.6, sill + height / 2).position)
        if build.chance(0.5):
            mesh, drawn = meshes.curtain(build.rng, self._cloth()), build.uniform(0.25, 0.6) * width
            for side in (-1, 1):
                at = spot.moved(side * (width - drawn + 0.2) / 2, -0.12, 0.1)
                build.scene.props.append(Prop(mesh, at.position, at.yaw, (drawn, 1, sill + height)))

    def _furnish_wall(self, wall: Spot, span: float) -> None:
        build, kind = self.build, self.kind
        x = -span / 2 + build.uniform(0.01, 0.4)
        while x < span / 2 - 0.4:
            choice, width = build.rng.random(), min(build.uniform(0.6, 2.2), span / 2 - x)
            model = build.model(kind.furniture, 0.55, 2.6)
            if not build.chance(kind.fill):
                pass
            elif choice < kind.shelving:
                self._shelves(wall.moved(x + width / 2), width)
            elif choice < kind.shelving + kind.counters or model is None:
                self._counter(wall.moved(x + width / 2), width)
            elif model.size[0] < span / 2 - x:
                width = model.size[0]
                spot = wall.moved(x + width / 2, -model.size[1] / 2 - 0.03, model.elevation)
                self._furniture(model, spot)
            else:
                width = 0.15
            x += width + build.pick((0.02, 0.02, 0.3))

    def _furniture(self, model: Model, spot: Spot) -> bool:
        build = self.build
        if not build.claim(spot, model.size.tolist()):
            return False
        soft = any(
            word in model.entry["name"].lower() for word in ("sofa", "chair", "bed", "couch")
        )
        paint = (self._cloth() if soft else self._finish()) if build.chance(0.5) else None
        scale = build.put(model, spot, paint)
        if 0.25 < model.top < 1.5:
            self._clutter(spot.moved(dz=model.top * scale), *model.size[:2] * (0.5 if soft else 1))
        return True

    def _clutter(self, top: Spot, width: float, depth: float) -> None:
        build = self.build
        for _ in range(build.rng.poisson(min(6 * self.mess * width * depth + 0.5, 16))):
            dx, dy = build.uniform(-0.4, 0.4, 2) * (width, depth)
            spot = top.moved(dx, dy, turn=build.rng.normal(0, 0.5))
            model = build.model(_CLUTTER, 0.12, 0.65)
            if model and model.bytes < 5e5 and build.chance(0.5):
                build.put(model, spot)
            else:
                self._odd_thing(spot, build.pick((0.1, 0.2, 0.3)))

    def _odd_thing(self, spot: Spot, largest: float) -> None:
        """A carton, a pile of paper, a screen or a heap of cloth."""
        build = self.build
        size = build.uniform(0.3, 1.1, 3) * largest
        kind = build.pick(("carton", "pile", "screen", "heap"), (3, 2, 1, 2))
        if kind == "heap":
            mesh = meshes.lump(
                build.rng, size * (0, 0, 0.3), size * (0.7, 0.7, 0.45), self._cloth()
            )
            build.scene.props.append(Prop(mesh, spot.position))
        elif kind == "screen":
            dark = build.paint((0.07, 0.07, 0.08), gloss=0.03)
            build.box(spot, (0.08, 0.08, 0.12), dark)
            build.box(spot.moved(dz=0.1), (1.7 * size[0] + 0.15, 0.04, size[0] + 0.1), dark)
        else:
            size[2] *= 0.3 if kind == "pile" else 1
            carton = build.material("plaster", build.near((0.68, 0.54, 0.36)))
            build.box(spot, tuple(size), build.material("poster") if build.chance(0.6) else carton)

    def _counter(self, wall: Spot, width: float) -> None:
        build = self.build
        depth, height = build.uniform(0.4, 0.8), build.pick((0.55, 0.74, 0.74, 0.9, 0.9, 1.3, 2.0))
        spot = wall.moved(dy=-depth / 2 - 0.02)
        if not build.claim(spot, (width, depth)):
            return
        front = build.material("panels", build.near(*_PALE, *WOOD))
        if height == 0.74:
            self._table(spot, width, depth)
            build.stand(
                build.model(_CHAIRS, 0.7),
                spot.moved(0, -depth / 2 - 0.4, turn=build.rng.normal(3, 0.6)),
            )
        else:
            build.box(spot, (width, depth, height - 0.04), front)
            build.box(
                spot.moved(dz=height - 0.04), (width + 0.02, depth + 0.04, 0.04), self._finish()
            )
            self._clutter(spot.moved(dz=height), width, depth)
        if height < 1 and build.chance(self.kind.counters * 1.4):
            build.box(wall.moved(0, -0.17, 1.42), (width, 0.34, build.uniform(0.5, 0.9)), front)

    def _table(self, spot: Spot, width: float, depth: float) -> None:
        finish = self._finish()
        self.build.box(spot.moved(dz=0.7), (width, depth, 0.04), finish)
        for dx, dy in ((-1, -1), (-1, 1), (1, -1), (1, 1)):
            leg = spot.moved(dx * (width / 2 - 0.05), dy * (depth / 2 - 0.05))
            self.build.box(leg, (0.05, 0.05, 0.7), finish)
        self._clutter(spot.moved(dz=0.74), width, depth)

    def _shelves(self, wall: Spot, width: float, height: float | None = None) -> None:
        build = self.build
        scale = 2.6 if self.height > 4.5 else 1  # pallet racks
        depth, pitch = 0.33 * scale, build.uniform(0.3, 0.42) * scale
        height = (height or build.uniform(1, 2.3)) * min(scale, 1.9)
        spot = wall.moved(dy=-depth / 2 - 0.01)
        if not build.claim(spot, (width - 0.02, depth)):
            return
        finish, books = self._finish(), scale == 1 and build.chance(0.65)
        for side in (-1, 1):
            build.box(spot.moved(side * (width / 2 - 0.02)), (0.03, depth, height), finish)
        if scale == 1:
            build.box(spot.moved(dy=depth / 2), (width, 0.015, height), finish)
        for z in np.arange(0.06, height, pitch):
            build.box(spot.moved(dz=z), (width, depth, 0.025 * scale), finish)
            slots = self._spread(width - 0.06, 0.45 if books else 0.28 * scale)
            for x in slots[build.rng.random(len(slots)) < 0.85]:
                place = spot.moved(x, build.uniform(-0.03, 0.05), z + 0.025)
                if books and build.chance(0.85):
                    size = ((width - 0.06) / len(slots), 0.22, pitch * build.uniform(0.55, 0.85))
                    build.box(place, size, build.material("spines"))
                else:
                    self._odd_thing(place, pitch * 0.8)

    def _furnish_floor(self) -> None:
        build, kind, area = self.build, self.kind, self.width * self.length
        if kind.aisles:
            height = build.uniform(1.3, 2.3)
            for x in self._spread(self.width - 2, build.uniform(1.7, 3 if self.width < 7 else 4.5)):
                for y in self._spread(self.length - 3.5, 1.8):
                    for turn in (-1, 1) if build.chance(0.75) else ():
                        self._shelves(Spot(x, y, 0, turn * math.pi / 2), 1.55, height)
        for _ in range(build.rng.poisson(area / 60) * (self.width > 6)):
            spot = self._anywhere()
            if build.claim(spot, (0.5, 0.5)):
                build.box(spot, (0.5, 0.5, self.height), self.wall)
        for _ in range(build.rng.poisson(kind.tables * area * 1.5)):
            self._table_with_chairs(self._anywhere(1))
        if build.chance(0.35):
            rug = build.material("fabric", build.color(), 1.2, ground=True)
            build.box(self._anywhere(0.6), (*build.uniform(1, 2.8, 2), 0.012), rug)
        for _ in range(build.rng.poisson(min(area, 120) * 0.1 * kind.fill)):
            if model := build.model(f"{kind.furniture}|{_CHAIRS}|plant", 0.4, 2.3):
                self._furniture(model, self._anywhere(0.6)) if not model.elevation else None
        for _ in range(build.rng.poisson(min(area, 100) * 0.1 * self.mess)):
            spot, size = self._anywhere(), build.uniform(0.15, 0.65)
            if build.claim(spot, (size, size)):
                self._odd_thing(spot, size)
        for _ in range(build.rng.poisson(0.3 + area / 70)):
            build.person(self._anywhere())

    def _table_with_chairs(self, spot: Spot) -> None:
        build = self.build
        model, chair = build.model(_TABLES, 0.8), build.model(_CHAIRS, 0.7, 1.2)
        width, depth = build.uniform(0.8, 2.2), build.uniform(0.7, 1.1)
        if model and build.chance(0.5):
            width, depth = model.size[:2]
            if not self._furniture(model, spot):
                return
        elif build.claim(spot, (width, depth)):
            self._table(spot, width, depth)
        else:
            return
        for turn in (0, math.pi):
            for x in self._spread(width, 0.75):
                if chair and build.chance(0.7):
                    seat = spot.moved(turn=turn).moved(x, (depth + chair.size[1]) / 2 + 0.08)
                    build.stand(chair, seat.moved(turn=build.rng.normal(0, 0.1)))
