"""What a dataset holds, and how it is made."""

from dataclasses import dataclass

from hls_ros.geometry.camera import Camera
from hls_ros.settings import Settings, setting


@dataclass(frozen=True)
class Recipe(Settings):
    """Decides the samples, so a folder keeps to one."""

    count: int = setting(152_000, "samples, over all shapes and both splits", "", (1, 9_999_999))
    seed: int = setting(0, "decides every scene", "", (0, 2**31 - 1))
    width: int = setting(640, "width of the images", "pixels", (64, 4096))
    height: int = setting(480, "height of the images", "pixels", (64, 4096))
    fov: float = setting(70.0, "horizontal field of view", "degrees", (45, 120))
    image_format: str = setting("jpg", "of the colour images", choices=("jpg", "png"))
    shadows: bool = setting(False, "let the sun cast shadows, which is slower")

    @property
    def camera(self) -> Camera:
        return Camera.from_fov(self.fov, self.width, self.height)


@dataclass(frozen=True)
class DatasetSettings(Recipe):
    workers: int = setting(0, "Gazebo servers here; 0 is one per core, up to eight", "", (0, 64))
    dask: str = setting("", "address of a Dask scheduler whose workers render instead")

    @property
    def recipe(self) -> Recipe:
        return Recipe(**{each.name: getattr(self, each.name) for each in Recipe.declarations()})


@dataclass(frozen=True)
class DatasetNodeSettings(DatasetSettings):
    out: str = setting("out/shapes", "the dataset's folder; a goal may name one inside it")
    autostart: bool = setting(False, "generate without waiting for a goal, then exit")
