"""A dataset on disk. docs/dataset.md describes the layout."""

import dataclasses
import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hls_ros.errors import HlsError
from hls_ros.geometry.cuboid import SHAPES
from hls_ros.io.files import encode_json, is_partial, read_json, write_files
from hls_ros.sim.dataset.samples import SPLITS, shape_of, split_of
from hls_ros.sim.dataset.settings import Recipe

MANIFEST, FORMAT_VERSION = "manifest.json", 1


def sample_path(index: int, recipe: Recipe) -> Path:
    return Path(split_of(index), shape_of(index), f"{index:07d}.{recipe.image_format}")


@dataclass
class Manifest:
    recipe: Recipe
    rejected: int = 0  # frames that disagreed with their label, and were rendered again
    seconds: float = 0.0

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        path = folder / MANIFEST
        if not path.is_file():
            raise HlsError(f"{folder} is no shape dataset: it has no {MANIFEST}")
        stored = read_json(path)
        if stored.get("version") != FORMAT_VERSION:
            raise HlsError(
                f"{path} has format version {stored.get('version')!r}; "
                f"this release reads version {FORMAT_VERSION}"
            )
        try:
            recipe = Recipe(**stored["settings"])
            return cls(recipe, int(stored["rejected"]), float(stored["seconds"]))
        except (KeyError, TypeError, ValueError) as error:
            raise HlsError(f"{path} is malformed: {error!r}") from error

    def write(self, folder: Path, stored: np.ndarray) -> None:
        counts = {split: dict.fromkeys(SHAPES, 0) for split in SPLITS}
        for index in np.flatnonzero(stored).tolist():
            counts[split_of(index)][shape_of(index)] += 1
        content = {
            "version": FORMAT_VERSION,
            "settings": dataclasses.asdict(self.recipe),
            "complete": bool(stored.all()),
            "counts": counts,
            "rejected": self.rejected,
            "seconds": round(self.seconds, 1),
        }
        write_files({folder / MANIFEST: encode_json(content)})


def stored_samples(folder: Path, recipe: Recipe) -> np.ndarray:
    """For each index, whether all its files are there."""
    suffixes = (recipe.image_format, "depth.png", "json")
    files = np.zeros(recipe.count, np.uint8)
    for entry in _entries(folder):
        stem, _, suffix = entry.name.partition(".")
        if stem.isdecimal() and suffix in suffixes and int(stem) < recipe.count:
            files[int(stem)] += 1
    return files == len(suffixes)


def list_samples(folder: Path, split: str, shape: str | None = None) -> list[Path]:
    """The images of the samples that are stored, by index."""
    if split not in SPLITS or shape not in (None, *SHAPES):
        raise HlsError(f"{split!r} must be in {SPLITS}, and {shape!r} None or in {tuple(SHAPES)}")
    recipe = Manifest.read(folder).recipe
    return [
        folder / sample_path(index, recipe)
        for index in np.flatnonzero(stored_samples(folder, recipe)).tolist()
        if split_of(index) == split and shape in (None, shape_of(index))
    ]


@contextmanager
def claimed(folder: Path, recipe: Recipe) -> Iterator[Manifest]:
    """The folder for this process alone, new or begun with the same recipe."""
    folder.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise HlsError(f"another process is writing the dataset in {folder}") from error
        manifest = _manifest_for(folder, recipe)
        for entry in _entries(folder):
            if is_partial(entry.name):
                os.unlink(entry)
        yield manifest
    finally:
        os.close(descriptor)


def _manifest_for(folder: Path, recipe: Recipe) -> Manifest:
    if all(is_partial(name) or name == "lost+found" for name in os.listdir(folder)):
        return Manifest(recipe)
    if not (folder / MANIFEST).exists():
        raise HlsError(f"{folder} holds other files and no {MANIFEST}; choose an empty folder")
    manifest = Manifest.read(folder)
    if manifest.recipe != recipe:
        differences = ", ".join(
            f"{name} {value} (not {getattr(recipe, name)})"
            for name, value in dataclasses.asdict(manifest.recipe).items()
            if value != getattr(recipe, name)
        )
        raise HlsError(f"{folder} was begun with {differences}; give that, or another folder")
    return manifest


def _entries(folder: Path) -> Iterator[os.DirEntry[str]]:
    for place in (folder, *(folder / split / shape for split in SPLITS for shape in SHAPES)):
        if place.is_dir():
            with os.scandir(place) as entries:
                yield from entries
