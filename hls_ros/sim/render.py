"""Pictures of a scene under random light: sun or lamps, shadows, one bounce, reflections, haze."""

from dataclasses import dataclass

import cv2
import numpy as np

from hls_ros.geometry.camera import Camera
from hls_ros.sim import shading, textures
from hls_ros.sim.raycast import Pose, RayCaster
from hls_ros.sim.scene import Scene

_FAR = 1e4  # stands for the sky's distance in arithmetic
_ONES = np.ones(3, np.float32)
Rng = np.random.Generator


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)[:, None]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(_dot(vectors, vectors) + 1e-12)


def _rgb(*values: float) -> np.ndarray:
    return np.array(values, np.float32)


class _Daylight:
    def __init__(self, rng: Rng) -> None:
        azimuth, elevation = rng.uniform(0, 6.3), rng.uniform(0.25, 1.15)
        self.sun = _unit(_rgb(np.cos(azimuth), np.sin(azimuth), np.tan(elevation))[None])[0]
        sunny = rng.random() < 0.72
        self.sunlight = _rgb(1, 0.94, 0.82) * (rng.uniform(2, 9) if sunny else rng.uniform(0, 0.6))
        self.zenith = _rgb(0.4, 0.72, 1.45) if sunny else _rgb(1.0, 1.03, 1.1)
        self.horizon = _rgb(1.15, 1.3, 1.5)
        self.brightness = rng.uniform(0.6, 2.5)  # of the sky as seen, against the light it gives
        self.clouds = np.clip(textures.noise(rng, 1.6) + rng.uniform(-2.5, 1), 0, 1)
        self.visibility = rng.uniform(600, 6000)

    def sky(self, directions: np.ndarray) -> np.ndarray:
        rise = directions[:, 2:].clip(0, 1)
        at = (directions[:, :2] / (rise + 0.15) * 45).astype(np.int32) % textures.SIDE
        cloud = self.clouds[at[:, 0], at[:, 1], None]
        clear = self.horizon + (self.zenith - self.horizon) * np.sqrt(np.minimum(2.5 * rise, 1))
        return clear + (1.7 - clear) * cloud


@dataclass(frozen=True)
class Rendering:
    radiance: np.ndarray  # (height, width, 3) linear RGB
    depth: np.ndarray  # metres; inf for sky
    ground: np.ndarray  # bool
    normals: np.ndarray  # (height, width, 3) in the world, facing the camera


class Renderer:
    def __init__(self, scene: Scene) -> None:
        self.caster = RayCaster(scene)
        self._lamps = np.array(scene.lamps, np.float32)
        materials = self.caster.mesh.materials
        unique = {id(m.texture): m.texture for m in materials if m.texture is not None}
        slots = {key: slot for slot, key in enumerate(unique)}
        self._bank = np.array([*unique.values(), textures.prepare(np.full((1, 1, 3), 255))])
        texture_slots = np.array([slots.get(id(m.texture), -1) for m in materials], np.int32)
        self._face_textures = texture_slots[self.caster.mesh.face_materials]
        self._tint = np.array([m.color for m in materials], np.float32)
        self._gloss = np.array([[m.gloss] for m in materials], np.float32)
        self._glow = np.array([[m.glow] for m in materials], np.float32)
        self._ground = np.array([m.ground for m in materials])
        mean_color = self._tint * self._bank[texture_slots, -1] / 255
        self._mean_albedo = mean_color.clip(0, 1) ** 2

    def render(self, camera: Camera, pose: Pose, rng: Rng) -> Rendering:
        shape, mesh = (camera.height, camera.width), self.caster.mesh
        rays, hits = self.caster.view(camera, pose)
        texel, normals = shading.surfaces(
            (mesh.vertices, mesh.normals, mesh.uv, mesh.faces),
            (hits.face, hits.distance, hits.u, hits.v),
            rays,
            1 / camera.fx,
            self._bank,
            self._face_textures,
        )
        sky, material = hits.face < 0, mesh.face_materials[hits.face]
        depth = np.minimum(hits.distance, _FAR)[:, None]
        points = pose.position.astype(np.float32) + rays * depth + normals * (0.002 + 2e-4 * depth)
        directions = _unit(rays)
        day = None if len(self._lamps) else _Daylight(rng)
        albedo = (texel * self._tint.take(material, axis=0)).clip(0.03, 0.97) ** 2
        albedo *= self._stains(points, shape, rng, 0.1 if day else 0.03)

        sampled = np.arange(len(rays)).reshape(shape)[::2, ::2]
        at = sampled.ravel()
        light = self._bounce(points[at], normals[at], day, rng)
        if day is None:
            light += self._lamplight(points[at], normals[at], pose, rng)
        light = shading.spread_light(
            light.reshape(*sampled.shape, 3), depth.reshape(shape), normals.reshape(*shape, 3)
        ).reshape(-1, 3)
        if day:
            light += self._sunlight(points, normals, day)
        radiance = albedo * (light + self._glow[material])
        glossy = np.flatnonzero((self._gloss[material, 0] > 0.025) & ~sky)
        gloss = self._gloss[material[glossy]]
        radiance[glossy] += self._mirror(
            points[glossy], normals[glossy], directions[glossy], gloss, day
        )
        if day:
            radiance += (day.horizon - radiance) * np.minimum(depth / day.visibility, 1) * 0.6
            radiance[sky] = day.sky(directions[sky]) * day.brightness
        ground = self._ground[material] & ~sky
        return Rendering(
            radiance.reshape(*shape, 3),
            hits.distance.reshape(shape),
            ground.reshape(shape),
            normals.reshape(*shape, 3),
        )

    @staticmethod
    def _stains(
        points: np.ndarray, shape: tuple[int, int], rng: Rng, strength: float
    ) -> np.ndarray:
        """Blotches fixed to the world, which hide the repetition of tiled textures."""
        at = (points @ _rgb(9, 0, 0, 9, 5, 6).reshape(3, 2)) % textures.SIDE
        blotches = cv2.remap(
            textures.noise(rng, 1.4), at.reshape(*shape, 2), None, cv2.INTER_LINEAR
        )
        return np.exp(blotches * rng.uniform(0, 2 * strength)).reshape(-1, 1)

    def _incoming(self, points: np.ndarray, rays: np.ndarray, day: _Daylight | None) -> np.ndarray:
        """Radiance arriving along unit rays; surfaces that are close by count as shaded."""
        hits = self.caster.cast(points, rays)
        material = self.caster.mesh.face_materials[hits.face]
        openness = 1 - np.exp(-np.minimum(hits.distance, _FAR) / (1.5 if day else 0.6))[:, None]
        ambient = 0.6 + 0.22 * day.sunlight if day else _ONES
        radiance = self._mean_albedo[material] * (ambient * openness + self._glow[material] / 2)
        missed = hits.face < 0
        radiance[missed] = day.sky(rays[missed]) if day else 1
        return radiance

    def _bounce(
        self, points: np.ndarray, normals: np.ndarray, day: _Daylight | None, rng: Rng
    ) -> np.ndarray:
        rays = _unit(normals + _unit(rng.standard_normal(normals.shape, np.float32)) * 0.99)
        light = self._incoming(points, rays, day)
        return 0.5 * light + 0.5 * light.mean(axis=1, keepdims=True) + 0.03

    def _sunlight(self, points: np.ndarray, normals: np.ndarray, day: _Daylight) -> np.ndarray:
        lit = np.maximum(normals @ day.sun, 0)
        facing = np.flatnonzero(lit)
        rays = np.broadcast_to(day.sun, (len(facing), 3))
        lit[facing] *= self.caster.cast(points[facing], rays).face < 0
        return lit[:, None] * day.sunlight

    def _lamplight(
        self, points: np.ndarray, normals: np.ndarray, pose: Pose, rng: Rng
    ) -> np.ndarray:
        nearness = 1 / (4 + ((self._lamps - pose.position) ** 2).sum(axis=1))
        lamps = rng.choice(self._lamps, 3, p=nearness / nearness.sum())
        light = np.zeros_like(points)
        tested = rng.integers(3, size=len(points))
        visible = (
            self.caster.cast(
                points,
                lamps[tested] + 0.15 * rng.standard_normal(points.shape, np.float32) - points,
            ).distance[:, None]
            > 1
        )
        for lamp in lamps:
            towards = lamp - points
            falloff = 1 / (1.5 + _dot(towards, towards) * rng.uniform(0.2, 1))
            light += np.maximum(_dot(_unit(towards), normals), 0) * falloff
        return light * (0.15 + visible) * _rgb(1, 0.95, 0.85) * rng.uniform(0.5, 4)

    def _mirror(
        self,
        points: np.ndarray,
        normals: np.ndarray,
        directions: np.ndarray,
        gloss: np.ndarray,
        day: _Daylight | None,
    ) -> np.ndarray:
        cos = -_dot(directions, normals)
        mirrored = directions + 2 * cos * normals
        radiance = self._incoming(points, mirrored, day)
        if day:
            glint = np.exp(80 * (mirrored @ day.sun - 1))[:, None]
            radiance = radiance + 6 * glint * day.sunlight
        return radiance * gloss * (1 + 4 * (1 - cos.clip(0, 1)) ** 4)


def expose(radiance: np.ndarray, rng: Rng) -> np.ndarray:
    """RGB bytes as a camera with automatic exposure, flare and a random tone curve gives them."""
    height, width = radiance.shape[:2]
    flare = cv2.resize(cv2.blur(radiance[::8, ::8], (5, 5)), (width, height))
    light = radiance + flare * rng.uniform(0, 0.04)
    metered = np.percentile(light[height // 4 :: 4, ::4], rng.uniform(68, 94))
    light *= rng.uniform(0.15, 0.65) / (metered + 1e-6)
    shoulder = rng.uniform(0, 0.8)
    light = light * (1 + shoulder) / (1 + shoulder * light)
    return cv2.convertScaleAbs(cv2.pow(light.clip(0, 1), 1 / rng.uniform(1.2, 2.3)), alpha=255)
