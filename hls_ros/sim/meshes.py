"""Procedural meshes."""

from collections.abc import Sequence

import numpy as np

from hls_ros.sim.scene import Material, Mesh


def make_mesh(
    vertices: np.ndarray,
    faces: np.ndarray,
    uv: np.ndarray,
    material: Material,
    normals: np.ndarray | None = None,
) -> Mesh:
    vertices = vertices.astype(np.float32)
    return Mesh(
        vertices,
        np.zeros_like(vertices) if normals is None else normals.astype(np.float32),
        uv.astype(np.float32),
        faces.astype(np.int32),
        np.zeros(len(faces), np.int32),
        (material,),
        tuple(np.ptp(vertices, axis=0).tolist()),
    )


def join(meshes: Sequence[Mesh]) -> Mesh:
    vertex_starts = np.cumsum([0] + [len(mesh.vertices) for mesh in meshes], dtype=np.int32)
    material_starts = np.cumsum([0] + [len(mesh.materials) for mesh in meshes], dtype=np.int32)
    vertices = np.concatenate([mesh.vertices for mesh in meshes])
    return Mesh(
        vertices,
        np.concatenate([mesh.normals for mesh in meshes]),
        np.concatenate([mesh.uv for mesh in meshes]),
        np.concatenate([mesh.faces + vertex_starts[i] for i, mesh in enumerate(meshes)]),
        np.concatenate([mesh.face_materials + material_starts[i] for i, mesh in enumerate(meshes)]),
        tuple(material for mesh in meshes for material in mesh.materials),
        tuple(float(np.ptp(vertices[:, axis])) for axis in range(3)),  # type: ignore[arg-type]
    )


def sheet(
    points: np.ndarray, uv: np.ndarray, material: Material, normals: np.ndarray | None = None
) -> Mesh:
    """The surface through a (rows, columns, 3) grid of points."""
    index = np.arange(points.shape[0] * points.shape[1]).reshape(points.shape[:2])
    quads = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], axis=-1)
    faces = quads.reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    flat_normals = None if normals is None else normals.reshape(-1, 3)
    return make_mesh(points.reshape(-1, 3), faces, uv.reshape(-1, 2), material, flat_normals)


def tube(start: np.ndarray, end: np.ndarray, radius: float, material: Material) -> Mesh:
    axis = np.subtract(end, start)
    side = np.cross(axis, (0.6, 0.8, 0.01))
    frame = np.array([side, np.cross(axis, side)])
    angles = np.linspace(0, 2 * np.pi, 8)
    ring = np.c_[np.cos(angles), np.sin(angles)] @ (frame / np.linalg.norm(frame, axis=1)[:, None])
    uv = np.stack(np.meshgrid(np.linspace(0, 1, 8), (0, 4)), axis=-1)
    points = np.array([start + radius * ring, end + 0.8 * radius * ring])
    return sheet(points, uv, material, np.array([ring, ring]))


def lump(
    rng: np.random.Generator, center: np.ndarray, radii: np.ndarray, material: Material
) -> Mesh:
    """An uneven ellipsoid."""
    around, polar = np.meshgrid(np.linspace(0, 2 * np.pi, 10), np.linspace(0, np.pi, 7))
    ball = np.dstack(
        [np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around), np.cos(polar)]
    )
    bumps = 1 + 0.12 * np.sin(ball @ rng.normal(0, 3, (3, 3))).sum(axis=-1, keepdims=True)
    return sheet(center + ball * bumps * radii, np.dstack([around, polar]) / 2, material, ball)


def leaves(rng: np.random.Generator, centers: np.ndarray, size: float, material: Material) -> Mesh:
    corners = centers[:, None] + rng.normal(0, size / 2, (len(centers), 3, 3))
    uv = rng.random((len(centers), 1, 2)) + rng.normal(0, 0.04, (len(centers), 3, 2))
    faces = np.arange(3 * len(centers)).reshape(-1, 3)
    return make_mesh(corners.reshape(-1, 3), faces, uv.reshape(-1, 2), material)


def gable_roof(material: Material) -> Mesh:
    """A unit prism whose ridge runs along x."""
    profile = [(-0.5, 0.0), (0.0, 1.0), (0.5, 0.0), (-0.5, 0.0)]
    points = np.array([[(x, y, z) for y, z in profile] for x in (-0.5, 0.5)])
    slopes = sheet(points, points[..., [0, 2]] * (4, 2), material)
    ends = points[:, :3].reshape(-1, 3)
    return join([slopes, make_mesh(ends, np.arange(6).reshape(2, 3), ends[:, 1:] * 3, material)])


def curtain(rng: np.random.Generator, material: Material) -> Mesh:
    """A unit square with vertical folds."""
    x, z = np.meshgrid(np.linspace(-0.5, 0.5, 60), (0.0, 1.0))
    y = 0.04 * np.sin(np.cumsum(rng.uniform(0.3, 1.4, x.shape), axis=1))
    return sheet(np.dstack([x, y, z]), np.dstack([x, z]) * 2, material)
