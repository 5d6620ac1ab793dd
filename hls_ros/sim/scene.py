"""The one scene description. World frame: metres, z up, yaw in radians about z."""

from dataclasses import dataclass, field

import numpy as np

from hls_ros.geometry.cuboid import Cuboid, yaw_rotation

Triple = tuple[float, ...]  # three of them; tuples made from arrays have no fixed length


@dataclass(frozen=True, eq=False)
class Material:
    color: Triple = (0.7, 0.7, 0.7)  # sRGB from 0 to 1; tints the texture
    texture: np.ndarray | None = None  # from `textures.prepare`
    tile: float = 0.0  # metres per repeat; 0 stretches the texture over the face or follows its uv
    gloss: float = 0.0  # mirror reflectance when seen head-on
    glow: float = 0.0  # emitted light, in units of a lit white surface
    ground: bool = False


@dataclass(frozen=True, eq=False)
class Box:
    center: Triple
    size: Triple
    yaw: float = 0.0
    material: Material = Material()
    label: str = ""  # labelled boxes and props are the scene's ground truth


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles around the z axis, standing on z = 0 and facing -y."""

    vertices: np.ndarray  # (n, 3) float32
    normals: np.ndarray  # (n, 3) float32; zero for flat shading
    uv: np.ndarray  # (n, 2) float32
    faces: np.ndarray  # (m, 3) int32
    face_materials: np.ndarray  # (m,) int32 indices into `materials`
    materials: tuple[Material, ...]
    size: Triple


@dataclass(frozen=True, eq=False)
class Prop:
    mesh: Mesh
    position: Triple
    yaw: float = 0.0
    scale: Triple = (1.0, 1.0, 1.0)
    materials: tuple[Material, ...] = ()  # replaces the mesh's own
    label: str = ""


@dataclass
class Scene:
    boxes: list[Box] = field(default_factory=list)
    props: list[Prop] = field(default_factory=list)
    lamps: list[Triple] = field(default_factory=list)  # a scene with lamps is indoors


def bounds(thing: Box | Prop) -> Cuboid:
    if isinstance(thing, Box):
        return Cuboid(np.array(thing.center), np.array(thing.size), yaw_rotation(thing.yaw))
    size = np.multiply(thing.mesh.size, thing.scale)
    return Cuboid(np.add(thing.position, (0, 0, size[2] / 2)), size, yaw_rotation(thing.yaw))
