"""The settings of wall retrieval and of the map made from it."""

from dataclasses import dataclass

from hls_ros.settings import Settings, setting


@dataclass(frozen=True)
class RetrievalSettings(Settings):
    dissimilar_below: float = setting(0.6, "IoU below which an RoI is discarded", within=(0, 1))
    positive_above: float = setting(0.85, "IoU from which an RoI is a positive", within=(0, 1))
    classifiers: int = setting(11, "bagged SVMs for each query; 0 skips them", within=(0, 1000))
    seed: int = setting(0, "seed of the bagging", within=(0, 2**31))


@dataclass(frozen=True)
class MapSettings(Settings):
    resolution: float = setting(0.05, "side of a map cell", "m", within=(0.005, 1))
    wall_height: float = setting(2.5, "height of walls in 3D", "m", within=(0.1, 100))


@dataclass(frozen=True)
class PageSettings(Settings):
    page: int = setting(1, "page of a PDF or TIFF", within=(1, 100_000))
    dpi: float | None = setting(
        None, "resolution at which a PDF is drawn; 200 unless the sheet is huge", "dpi", (10, 2400)
    )


@dataclass(frozen=True)
class WallSettings(RetrievalSettings, MapSettings):
    """All that `survey_plan` needs."""


@dataclass(frozen=True)
class WallNodeSettings(WallSettings):
    save_folder: str = setting("", "the only folder under which requests may save; none if empty")
    plan_folder: str = setting("", "the only folder from which plans are read; any if empty")
    frame_id: str = setting("map", "frame of the map and the markers")
    workers: int = setting(2, "requests worked on at a time; others wait", within=(1, 32))
