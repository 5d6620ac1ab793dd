"""The one ray caster: a scene as triangles in Embree."""

from dataclasses import dataclass

import numpy as np
from embreex import mesh_construction, rtcore_scene

from hls_ros.geometry.camera import Camera, level_from_camera, up_vector
from hls_ros.geometry.cuboid import Cuboid, yaw_rotation
from hls_ros.sim import meshes
from hls_ros.sim.scene import Box, Mesh, Prop, Scene

# Each face of the unit cube as its outward normal, then its right and up seen from outside.
_FACES = np.array(
    [
        [(0, -1, 0), (1, 0, 0), (0, 0, 1)],
        [(0, 1, 0), (-1, 0, 0), (0, 0, 1)],
        [(1, 0, 0), (0, 1, 0), (0, 0, 1)],
        [(-1, 0, 0), (0, -1, 0), (0, 0, 1)],
        [(0, 0, 1), (1, 0, 0), (0, 1, 0)],
        [(0, 0, -1), (1, 0, 0), (0, -1, 0)],
    ]
)
_QUAD = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
_CUBE = (_FACES[:, :1] / 2 + (_QUAD - 0.5) @ _FACES[:, 1:]).reshape(24, 3)


@dataclass(frozen=True)
class Pose:
    """A camera in the world."""

    position: np.ndarray
    world_from_camera: np.ndarray

    @classmethod
    def looking(cls, position: np.ndarray, yaw: float, pitch: float, roll: float = 0) -> "Pose":
        """Facing +y turned by `yaw` radians, pitched down and rolled by degrees."""
        return cls(position, yaw_rotation(yaw) @ level_from_camera(up_vector(pitch, roll)))

    def seen(self, cuboid: Cuboid) -> Cuboid:
        camera_from_world = self.world_from_camera.T
        return cuboid.transformed(camera_from_world, -camera_from_world @ self.position)


def _box_mesh(boxes: list[Box]) -> Mesh:
    sizes = np.array([box.size for box in boxes])
    rotations = np.array([yaw_rotation(box.yaw).T for box in boxes])
    centers = np.array([box.center for box in boxes])
    vertices = ((_CUBE * sizes[:, None]) @ rotations + centers[:, None]).reshape(-1, 3)
    tiles = np.array([box.material.tile for box in boxes])[:, None, None]
    face_sizes = np.einsum("fak,bk->bfa", np.abs(_FACES[:, 1:]), sizes)
    repeats = np.where(tiles > 0, face_sizes / tiles.clip(1e-6), 1)
    corners = np.arange(len(vertices), dtype=np.int32).reshape(-1, 4)
    return Mesh(
        vertices.astype(np.float32),
        np.zeros(vertices.shape, np.float32),
        (repeats[:, :, None] * _QUAD).reshape(-1, 2).astype(np.float32),
        corners[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3),
        np.arange(len(boxes), dtype=np.int32).repeat(12),
        tuple(box.material for box in boxes),
        (0, 0, 0),
    )


def _placed(prop: Prop) -> Mesh:
    mesh, rotation = prop.mesh, yaw_rotation(prop.yaw).astype(np.float32)
    stretch = rotation * np.asarray(prop.scale, np.float32)
    vertices = mesh.vertices @ stretch.T + np.asarray(prop.position, np.float32)
    materials = prop.materials or mesh.materials
    normals = mesh.normals @ rotation.T
    return Mesh(vertices, normals, mesh.uv, mesh.faces, mesh.face_materials, materials, mesh.size)


@dataclass(frozen=True)
class Hits:
    face: np.ndarray  # -1 for a miss
    distance: np.ndarray  # in multiples of the ray; inf for a miss
    u: np.ndarray
    v: np.ndarray


class RayCaster:
    def __init__(self, scene: Scene) -> None:
        self.mesh = meshes.join([_box_mesh(scene.boxes), *map(_placed, scene.props)])
        self._embree = rtcore_scene.EmbreeScene()
        mesh_construction.TriangleMesh(self._embree, self.mesh.vertices, self.mesh.faces)

    def cast(self, origins: np.ndarray, rays: np.ndarray) -> Hits:
        """The first surface along each of (n, 3) rays."""
        origins = np.ascontiguousarray(np.broadcast_to(origins, rays.shape), np.float32)
        found = self._embree.run(origins, np.ascontiguousarray(rays, np.float32), output=1)
        face = np.where(found["geomID"] < 0, -1, found["primID"]).astype(np.int32)
        return Hits(face, np.where(face < 0, np.inf, found["tfar"]), found["u"], found["v"])

    def view(self, camera: Camera, pose: Pose) -> tuple[np.ndarray, Hits]:
        """Each pixel's ray in the world, and its hit, whose distance is the z-depth."""
        rays = camera.rays().reshape(-1, 3) @ pose.world_from_camera.T.astype(np.float32)
        return rays, self.cast(pose.position, rays)

    def depth(self, camera: Camera, pose: Pose) -> np.ndarray:
        return self.view(camera, pose)[1].distance.reshape(camera.height, camera.width)
