"""What the scene generators share: random materials, and placing things without overlap."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, TypeVar

import cv2
import numpy as np

from hls_ros.sim import textures
from hls_ros.sim.assets import Assets, Model
from hls_ros.sim.scene import Box, Material, Prop, Scene, Triple

T = TypeVar("T")
PEOPLE = "Characters/(Female|Male|Holding|Boy|Girl|Mannequin)"
_PATTERN_VARIANTS = 40


@cache
def _pattern(kind: str, variant: int) -> np.ndarray:
    return textures.prepare(textures.PATTERNS[kind](np.random.default_rng(variant)))


@dataclass(frozen=True)
class Spot:
    """A place and heading. Things stand on it with their front towards its -y."""

    x: float
    y: float
    z: float = 0.0
    yaw: float = 0.0

    def moved(self, dx: float = 0, dy: float = 0, dz: float = 0, turn: float = 0) -> "Spot":
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        x, y = self.x + cos * dx - sin * dy, self.y + sin * dx + cos * dy
        return Spot(x, y, self.z + dz, self.yaw + turn)

    @property
    def position(self) -> Triple:
        return (self.x, self.y, self.z)


class Builder:
    def __init__(self, rng: np.random.Generator, assets: Assets) -> None:
        self.rng, self.assets, self.scene = rng, assets, Scene()
        self.uniform = rng.uniform
        self._footprints: list[Any] = []
        self._circles = np.empty((0, 3))  # around the footprints, to rule most out at once

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def pick(self, options: Sequence[T], weights: Sequence[float] | None = None) -> T:
        shares = None if weights is None else np.divide(weights, sum(weights))
        return options[self.rng.choice(len(options), p=shares)]

    def color(self, saturation: float = 0.6, darkest: float = 0.1) -> np.ndarray:
        return textures.random_color(self.rng, saturation, darkest)

    def near(self, *colors: Triple) -> np.ndarray:
        """One of the colours, a little lighter, darker or off."""
        varied = np.multiply(self.pick(colors), self.uniform(0.75, 1.2))
        return (varied * self.rng.normal(1, 0.025, 3)).clip(0.02, 0.97)

    def material(self, kind: str, color: Any = None, tile: float = 0, **finish: Any) -> Material:
        """A texture of this kind, tinted so that its mean is `color` where one is given."""
        photos = self.assets.photos(kind)
        if photos and self.chance(min(0.6, 0.15 * len(photos))):
            texture = self.pick(photos)
        else:
            texture = _pattern(kind, int(self.rng.integers(_PATTERN_VARIANTS)))
        tint = np.ones(3) if color is None else color / (texture[-4:].mean(axis=0) / 255).clip(0.05)
        return Material(tuple(tint), texture, tile * self.uniform(0.7, 1.4), **finish)

    def paint(self, color: Any, **finish: Any) -> Material:
        return Material(tuple(color), **finish)

    def box(self, spot: Spot, size: Triple, material: Material, label: str = "") -> None:
        center = (spot.x, spot.y, spot.z + size[2] / 2)
        self.scene.boxes.append(Box(center, size, spot.yaw, material, label))

    def is_free(self, spot: Spot, size: Sequence[float]) -> bool:
        footprint, (x, y, radius) = self._footprint(spot, size), self._circles.T
        close = np.hypot(x - spot.x, y - spot.y) < radius + math.hypot(*size[:2]) / 2
        return not any(
            cv2.rotatedRectangleIntersection(footprint, self._footprints[index])[0]
            for index in np.flatnonzero(close)
        )

    def claim(self, spot: Spot, size: Sequence[float]) -> bool:
        """Reserve this floor area if nothing else has it."""
        free = self.is_free(spot, size)
        if free:
            self._footprints.append(self._footprint(spot, size))
            circle = (spot.x, spot.y, math.hypot(*size[:2]) / 2)
            self._circles = np.vstack([self._circles, circle])
        return free

    @staticmethod
    def _footprint(spot: Spot, size: Sequence[float]) -> Any:
        centre = (float(spot.x), float(spot.y))
        return (centre, (float(size[0]), float(size[1])), math.degrees(spot.yaw))

    def model(self, pattern: str, smallest: float = 0, largest: float = 99) -> Model | None:
        """A matching model, light meshes more often; None when the assets have none."""
        found = self.assets.models(pattern, smallest, largest)
        return self.pick(found, [(2e5 + m.bytes) ** -1.1 for m in found]) if found else None

    def put(
        self, model: Model, spot: Spot, paint: Material | None = None, label: str = ""
    ) -> float:
        """Add the model, its largest surface repainted where `paint` is given; return its scale."""
        materials = list(model.mesh.materials)
        if paint is not None:
            materials[_largest_surface(model)] = paint
        if label == "Pedestrian":
            materials = [replace(m, color=tuple(m.color * self.color(0.3, 0.6))) for m in materials]
        factor = self.uniform(0.92, 1.05)
        scale = tuple(factor * self.rng.uniform(0.96, 1.04, 2)) + (factor,)  # noqa: RUF005
        prop = Prop(model.mesh, spot.position, spot.yaw, scale, tuple(materials), label)
        self.scene.props.append(prop)
        return factor

    def stand(
        self, model: Model | None, spot: Spot, paint: Material | None = None, label: str = ""
    ) -> bool:
        """`put`, if there is a model and room for it."""
        if model is None or not self.claim(spot, model.size.tolist()):
            return False
        self.put(model, spot, paint, label)
        return True

    def person(self, spot: Spot, clothes: Material | None = None) -> None:
        self.stand(self.model(PEOPLE), spot.moved(turn=self.uniform(0, 6.3)), clothes, "Pedestrian")


@cache
def _largest_surface(model: Model) -> int:
    """The material with the most area, dark ones (tyres, glass, interiors) counting less."""
    mesh = model.mesh
    a, b, c = mesh.vertices[mesh.faces].transpose(1, 0, 2)
    areas = np.linalg.norm(np.cross(b - a, c - a), axis=1) * (a[:, 2] > 0.15 * mesh.size[2])
    total = np.bincount(mesh.face_materials, areas, len(mesh.materials))
    return int((total * [0.1 + (max(m.color) > 0.3) for m in mesh.materials]).argmax())
