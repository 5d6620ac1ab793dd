"""Procedural trees, bushes and hedges, of unit height. Materials: foliage first, then bark."""

from dataclasses import replace

import numpy as np

from hls_ros.sim import meshes
from hls_ros.sim.scene import Material, Mesh

_PLACEHOLDER = Material()


def _plant(foliage: list[Mesh], wood: list[Mesh]) -> Mesh:
    mesh = meshes.join(foliage + wood)
    is_wood = mesh.face_materials >= len(foliage)
    return replace(mesh, face_materials=is_wood.astype(np.int32), materials=(_PLACEHOLDER,) * 2)


def tree(rng: np.random.Generator, leaf_count: int, trunk: float) -> Mesh:
    """A broadleaf or a conifer whose crown starts at `trunk`; a bush when that is 0."""
    conifer = trunk > 0 and rng.random() < 0.2
    spread = rng.uniform(0.2, 0.42) if trunk else rng.uniform(0.4, 0.7)
    count = 26
    rise = rng.uniform(0.05, 0.92, count)
    reach = spread * (1.02 - rise if conifer else np.sqrt(1 - (2 * rise - 0.85) ** 2).clip(0.2))
    angle = rng.uniform(0, 2 * np.pi, count)
    distance = reach * rng.uniform(0.35, 0.85, count)
    clumps = np.c_[distance * np.cos(angle), distance * np.sin(angle), trunk + (1 - trunk) * rise]
    radii = (0.25 * reach + 0.035) * rng.uniform(0.8, 1.3, count)
    owner = rng.integers(count, size=leaf_count)
    outward = rng.normal(size=(leaf_count, 3))
    outward *= rng.uniform(0.6, 1.2, (leaf_count, 1)) / np.linalg.norm(outward, axis=1)[:, None]
    centers = clumps[owner] + outward * radii[owner, None]
    leaf_size = (1.2 if trunk else 2.0) * rng.uniform(0.8, 1.2) / np.sqrt(leaf_count)
    foliage = [meshes.leaves(rng, centers, leaf_size, _PLACEHOLDER)]
    if not trunk or rng.random() < 0.7:  # an opaque heart saves most of the leaves
        heart = np.array([0.5 * spread, 0.5 * spread, 0.34 * (1 - trunk)])
        center = np.array([0, 0, trunk + 0.42 * (1 - trunk)])
        foliage.append(meshes.lump(rng, center, heart * (0.7 if conifer else 1), _PLACEHOLDER))
    fork, girth = np.array([*rng.normal(0, 0.015, 2), trunk + 0.08]), rng.uniform(0.012, 0.026)
    wood = [meshes.tube(np.array([0, 0, -0.1]), fork, girth, _PLACEHOLDER)]
    wood += [meshes.tube(fork, clump, girth / 2.5, _PLACEHOLDER) for clump in clumps[:7]]
    return _plant(foliage, wood)


def hedge(rng: np.random.Generator) -> Mesh:
    """Leaves around a unit cube; looks right stretched to 3 × 1 × 1.5 m."""
    profile = [(-0.4, -0.2), (-0.42, 0.85), (0.0, 0.95), (0.42, 0.85), (0.4, -0.2)]
    stations = [(-0.5, 0), (-0.49, 1), (0.49, 1), (0.5, 0)]
    body = np.array([[(x, y * wide, z) for y, z in profile] for x, wide in stations])
    points = rng.uniform(-0.5, 0.5, (1500, 3))
    points /= 2.2 * np.abs(points).max(axis=1, keepdims=True)
    points += rng.normal(0, rng.uniform(0.01, 0.05), points.shape) + np.array([0, 0, 0.5])
    uv = np.dstack([2 * body[..., 0], body[..., 1] + body[..., 2]])
    shell = meshes.leaves(rng, points, 0.06, _PLACEHOLDER)
    return _plant([meshes.sheet(body, uv, _PLACEHOLDER), shell], [])
