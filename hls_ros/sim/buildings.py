"""Buildings and boundaries for the outdoor scenes."""

import math

import numpy as np

from hls_ros.sim import meshes
from hls_ros.sim.builder import Builder, Spot
from hls_ros.sim.scene import Material, Prop, Triple

_FOUNDATION = 1.5  # metres below the spot, so that nothing floats on a slope
_WALLS = ((0.85, 0.84, 0.8), (0.82, 0.75, 0.58), (0.6, 0.6, 0.6), (0.62, 0.38, 0.28))
WOOD = ((0.45, 0.3, 0.18), (0.68, 0.52, 0.33), (0.28, 0.18, 0.12))
METAL = ((0.55, 0.56, 0.58), (0.15, 0.16, 0.16), (0.8, 0.8, 0.8))
_ROOF = meshes.gable_roof(Material())


def wall_material(build: Builder) -> Material:
    color = build.near(*_WALLS) if build.chance(0.85) else build.color(0.6, 0.3)
    kind = build.pick(("plaster", "masonry", "wood", "tiles"), (6, 3, 1, 0.5))
    return build.material(kind, color, 2.5)


def building(build: Builder, spot: Spot, size: Triple, pitched: bool = False) -> None:
    """A building centred on the spot, with windows, doors, ledges and balconies."""
    length, depth, height = size
    wall = wall_material(build)
    build.box(spot, size, wall, "Building")
    build.box(spot.moved(dz=-_FOUNDATION), (length, depth, _FOUNDATION), wall)
    trim = build.material("plaster", build.near(*_WALLS), 2)
    if build.chance(0.6):
        plinth = (length + 0.1, depth + 0.1, _FOUNDATION + build.pick((0.5, 0.9, 3.0)))
        build.box(spot.moved(dz=-_FOUNDATION), plinth, wall_material(build))
    eaves = build.uniform(0.1, 1.0)
    build.box(spot.moved(dz=height), (length + eaves, depth + eaves, 0.2), trim)
    if pitched:
        tiles = build.material("masonry", build.near((0.5, 0.25, 0.17), (0.25, 0.24, 0.24)))
        turned = build.chance(0.4)
        ridge, span = (depth, length) if turned else (length, depth)
        top = spot.moved(dz=height + 0.2, turn=turned * math.pi / 2)
        scale = (ridge + eaves / 2, span + eaves, min(span * build.uniform(0.2, 0.5), 6))
        build.scene.props.append(Prop(_ROOF, top.position, top.yaw, scale, (tiles, wall)))
    storey, bay = build.uniform(2.7, 3.6), build.uniform(1.9, 3.8)
    window = (bay * build.pick((0.35, 0.45, 0.6, 0.95)), 0.12, build.uniform(1.1, 2.0))
    panes = [build.material("window", gloss=build.uniform(0.03, 0.15)) for _ in range(2)]
    for side, (width, across) in enumerate([(length, depth), (depth, length)] * 2):
        if side != 2 and build.chance(0.75 if side else 0.93):
            face = spot.moved(turn=side * math.pi / 2).moved(dy=-across / 2)
            _facade(build, face, (width, height), (bay, storey), window, panes, trim)


def _facade(
    build: Builder,
    face: Spot,
    size: tuple[float, float],
    spacing: tuple[float, float],
    window: Triple,
    panes: list[Material],
    trim: Material,
) -> None:
    (width, height), (bay, storey) = size, spacing
    bays = int(width / bay)
    shops, ledges, balconies, sills = (build.chance(p) for p in (0.3, 0.35, 0.2, 0.5))
    for floor in range(max(1, int(height / storey))):
        level = face.moved(dz=floor * storey)
        if ledges and floor:
            build.box(level, (width, 0.3, 0.2), trim)
        for index in range(bays):
            spot = level.moved(dx=(index - (bays - 1) / 2) * bay)
            if floor == 0 and shops:
                build.box(spot.moved(dz=0.3), (bay * 0.88, 0.16, 2.2), panes[0])
                if build.chance(0.4):
                    sign = (bay, build.pick((0.2, 0.2, 2.0)), 0.5)
                    build.box(spot.moved(dz=2.6), sign, build.material("poster"))
            elif floor == 0 and build.chance(0.2):
                door = build.material(build.pick(("wood", "panels")), build.near(*WOOD, *METAL))
                build.box(spot, (build.pick((1.1, bay * 0.85)), 0.2, 2.15), door)
            elif build.chance(0.92):
                build.box(spot.moved(dz=0.95), window, panes[build.chance(0.25)])
                if sills:
                    build.box(spot.moved(dz=0.85), (window[0] + 0.2, 0.3, 0.1), trim)
                if balconies and floor and index % 3 == 1:
                    build.box(spot.moved(dy=-0.6), (bay, 1.2, 1.0), trim)


def barrier(build: Builder, spots: list[Spot], step: float, kind: str) -> None:
    """A "wall", "fence", "railing" or "guard rail" through spots that are `step` apart."""
    height = build.uniform(0.8, 2.2)
    material = build.material("wood", build.near(*WOOD, *METAL), 1.5)
    metal = build.paint(build.near(*METAL))
    if kind == "wall":
        material, height = wall_material(build), height * build.pick((0.5, 1, 1, 1.8))
    gap = build.uniform(0.12, 0.3)
    bar = gap * build.uniform(0.15, 0.7)
    for spot in spots:
        if not build.claim(spot, (step * 0.9, 0.3)):
            continue
        sunk = spot.moved(dz=-0.5)
        if kind in ("wall", "fence"):
            build.box(sunk, (step, 0.3 if kind == "wall" else 0.06, height + 0.5), material)
        elif kind == "guard rail":
            build.box(spot.moved(dz=0.45), (step, 0.1, 0.3), build.paint((0.62, 0.63, 0.65)))
            build.box(sunk, (0.1, 0.12, 1.2), metal)
        else:
            for rail in (0.2, 0.9):
                build.box(spot.moved(dz=rail * height), (step, 0.05, 0.05), metal)
            for offset in np.arange(-step / 2, step / 2, gap):
                build.box(spot.moved(dx=offset), (bar, 0.03, height), metal)


def pole(build: Builder, spot: Spot) -> None:
    """A street lamp, sign, traffic light or bollard."""
    if not build.claim(spot, (0.3, 0.3)):
        return
    metal = build.paint(build.near(*METAL))
    kind = build.pick(("lamp", "sign", "light", "bollard"), (3, 4, 1, 2))
    height = {"lamp": 7.0, "sign": 2.9, "light": 3.3, "bollard": 0.95}[kind]
    height *= build.uniform(0.8, 1.25)
    girth = build.uniform(0.06, 0.1) if kind == "sign" else build.uniform(0.1, 0.22)
    build.box(spot.moved(dz=-0.3), (girth, girth, height + 0.3), metal)
    if kind == "lamp":
        build.box(spot.moved(dy=-0.7, dz=height), (0.15, 1.6, 0.12), metal)
    elif kind == "sign":
        side = build.pick((0.45, 0.6, 0.7, 1.6))
        face = build.material("poster") if build.chance(0.7) else metal
        build.box(spot.moved(dz=height - 0.6), (girth + 0.02, side, side * 1.1), face)
    elif kind == "light":
        build.box(spot.moved(dz=height - 0.9), (0.3, 0.32, 0.95), build.paint((0.08, 0.09, 0.08)))
        lamp = build.paint(build.pick(((1, 0.15, 0.1), (0.1, 1, 0.6))), glow=2)
        build.box(spot.moved(dz=height - 0.3), (0.33, 0.17, 0.17), lamp)
