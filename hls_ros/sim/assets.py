"""Meshes and photographs for the training scenes, read from the archives that they ship in."""

import io
import logging
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path, PurePosixPath

import numpy as np
import trimesh
from PIL import Image

from hls_ros.errors import HlsError
from hls_ros.sim import meshes, textures
from hls_ros.sim.scene import Material, Mesh

_MAX_MODEL_BYTES = 4_000_000  # larger meshes cost more to render than they add
_PHOTOS = {
    "plaster": "plaster|stucco|drywall|concrete_[1-4]|marble",
    "asphalt": "asphalt|concrete_[1-4]|dirt",
    "masonry": "brick|cinder|rock",
    "tiles": "tile",
    "wood": "wood",
    "grass": "grass|dirt",
    "fabric": "felt",
    "poster": "cereal|cardboard|soda|door_garage|door_steel",
}
_Z_UP_FROM_Y_UP = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])

logging.getLogger("trimesh").setLevel(logging.ERROR)


@dataclass(frozen=True, eq=False)
class Model:
    """One piece of a Sweet Home 3D furniture library."""

    archive: zipfile.ZipFile
    entry: dict[str, str]

    @cached_property
    def size(self) -> np.ndarray:
        return np.array([float(self.entry[side]) for side in ("width", "depth", "height")]) / 100

    @property
    def elevation(self) -> float:
        return float(self.entry.get("elevation", 0)) / 100

    @property
    def top(self) -> float:
        """Height at which things rest on it; not positive where they cannot."""
        return float(self.entry.get("dropOnTopElevation", self.entry["height"])) / 100

    @cached_property
    def bytes(self) -> int:
        return self.archive.getinfo(self.entry["model"][1:]).file_size

    @cached_property
    def mesh(self) -> Mesh:
        path = PurePosixPath(self.entry["model"][1:])
        folder = f"{path.parent}/"
        names = [name for name in self.archive.namelist() if name.startswith(folder)]
        files = {PurePosixPath(name).name: io.BytesIO(self.archive.read(name)) for name in names}
        resolver = trimesh.resolvers.ZipResolver(files)
        scene = trimesh.load_scene(files[path.name], "obj", resolver=resolver, process=False)
        mesh = meshes.join([_convert(part) for part in scene.geometry.values()])
        turn = np.array(self.entry.get("modelRotation", "1 0 0 0 1 0 0 0 1").split(), float)
        rotation = (_Z_UP_FROM_Y_UP @ turn.reshape(3, 3)).astype(np.float32)
        vertices = mesh.vertices @ rotation.T
        unit = (vertices - vertices.min(axis=0)) / np.ptp(vertices, axis=0).clip(1e-6)
        vertices = ((unit - (0.5, 0.5, 0)) * self.size).astype(np.float32)
        normals = mesh.normals @ rotation.T
        return replace(mesh, vertices=vertices, normals=normals, size=tuple(self.size))


def _convert(part: trimesh.Trimesh) -> Mesh:
    source = getattr(part.visual, "material", None)
    uv = getattr(part.visual, "uv", None)
    material = Material()
    if source is not None:
        material = Material(tuple(source.diffuse[:3] / 255), gloss=0.02)
        if re.search("glass|window|cristal|pane", str(source.name), re.IGNORECASE):
            material = Material((0.12, 0.14, 0.15), gloss=0.12)
        elif uv is not None and source.image is not None:
            material = Material((1, 1, 1), _photo(source.image))
    uv = np.zeros((len(part.vertices), 2)) if uv is None else uv
    normals = np.zeros_like(part.vertices)
    np.add.at(normals, part.faces, part.triangles_cross[:, None])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-20)
    return meshes.make_mesh(part.vertices, part.faces, uv, material, normals)


def _photo(image: Image.Image) -> np.ndarray:
    return textures.prepare(np.asarray(image.convert("RGB")))


class Assets:
    """The `.sh3f` libraries and the textures of the `.whl` files in a folder; None gives none."""

    def __init__(self, folder: Path | None = None) -> None:
        self._models: list[Model] = []
        self._photos: list[tuple[zipfile.ZipFile, str]] = []
        self.models = cache(self._find_models)
        self.photos = cache(self._find_photos)
        if folder is None:
            return
        try:
            for path in sorted(folder.glob("*.sh3f")):
                self._add_library(zipfile.ZipFile(path))
            for path in sorted(folder.glob("*.whl")):
                wheel = zipfile.ZipFile(path)
                names = [n for n in wheel.namelist() if re.search(r"/textures/[^/]+\.png$", n)]
                self._photos += [(wheel, name) for name in sorted(names)]
        except zipfile.BadZipFile as error:
            raise HlsError(f"{path} is damaged: {error}") from error
        if not self._models:
            raise HlsError(
                f"{folder} holds no .sh3f library; docs/training.md says how to get them"
            )

    def _add_library(self, archive: zipfile.ZipFile) -> None:
        catalogue = archive.read("PluginFurnitureCatalog.properties").decode("latin-1")
        entries: dict[str, dict[str, str]] = defaultdict(dict)
        for key, number, value in re.findall(r"^(\w+)#(\d+)=(.*?)\r?$", catalogue, re.MULTILINE):
            entries[number][key] = value
        models = (Model(archive, entry) for entry in entries.values())
        self._models += [model for model in models if model.bytes < _MAX_MODEL_BYTES]

    def _find_models(self, pattern: str, smallest: float = 0, largest: float = 99) -> list[Model]:
        """Models whose "category/name" matches and whose longest side is in range."""
        return [
            model
            for model in self._models
            if re.search(pattern, "{category}/{name}".format(**model.entry), re.IGNORECASE)
            and smallest <= model.size.max() <= largest
        ]

    def _find_photos(self, kind: str) -> list[np.ndarray]:
        return [
            _photo(Image.open(wheel.open(name)))
            for wheel, name in self._photos
            if kind in _PHOTOS and re.search(_PHOTOS[kind], PurePosixPath(name).name)
        ]
