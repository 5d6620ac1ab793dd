"""The published figures of wall retrieval, from folders of plans with their truth."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from hls_ros.errors import HlsError
from hls_ros.evaluation.walls_metrics import (
    ink_of,
    jaccard,
    otsu_and_opening,
    passable,
    scale_from_doors,
)
from hls_ros.io.files import read_json
from hls_ros.io.plans import read_plan
from hls_ros.walls.grid import OCCUPIED
from hls_ros.walls.masks import at_least, painted
from hls_ros.walls.plan import Plan
from hls_ros.walls.query import adapt_queries
from hls_ros.walls.rectangle import Rectangle
from hls_ros.walls.retrieval import retrieve_type
from hls_ros.walls.rois import informative_rois
from hls_ros.walls.scale import Scale
from hls_ros.walls.settings import WallSettings
from hls_ros.walls.snapping import snap_to_drawing
from hls_ros.walls.strips import Strips
from hls_ros.walls.survey import Marks, survey_plan

Scores = dict[str, list[float]]  # each figure's values: one per plan, or one per opening


@dataclass(frozen=True)
class Example:
    """NAME.json names the image and the queries; NAME.walls.png is the truth."""

    description: Path

    @property
    def image(self) -> Path:
        return self.description.with_name(self._field("image"))

    @property
    def queries(self) -> tuple[Rectangle, ...]:
        try:
            return tuple(
                Rectangle(*(operator.index(box[key]) for key in ("x", "y", "width", "height")))
                for box in self._field("queries")
            )
        except (KeyError, TypeError) as error:
            raise HlsError(
                f"{self.description}: each query needs whole numbers x, y, width and height"
            ) from error

    def has(self, kind: str) -> bool:
        return self.description.with_suffix(f".{kind}.png").exists()

    def mask(self, kind: str) -> np.ndarray:
        pixels = read_plan(self.description.with_suffix(f".{kind}.png")).pixels
        return at_least(pixels if pixels.ndim == 2 else pixels.max(axis=2), 1)

    def _field(self, name: str) -> Any:
        fields = read_json(self.description)
        if name not in fields:
            raise HlsError(f"{self.description} has no {name!r}")
        return fields[name]


def example_sets(folders: list[Path]) -> Iterator[tuple[str, list[Example]]]:
    """Each folder is a set, or a folder of sets."""
    for folder in folders:
        found = sorted([*folder.glob("*.json"), *folder.glob("*/*.json")])
        examples = [example for example in map(Example, found) if example.has("walls")]
        if not examples:
            raise HlsError(f"{folder} holds no NAME.json with a NAME.walls.png")
        for parent in dict.fromkeys(example.description.parent for example in examples):
            yield parent.name, [each for each in examples if each.description.parent == parent]


def score(example: Example, settings: WallSettings) -> Scores:
    plan, truth = read_plan(example.image), example.mask("walls")
    ink = ink_of(plan.pixels)
    # Door masks give the scale only where they hold the swing, as in sets that also have rooms.
    has_openings = all(map(example.has, ("doors", "windows", "rooms")))
    doors = example.mask("doors") if has_openings else None
    scale = Scale(None if doors is None else scale_from_doors(doors))
    survey = survey_plan(plan, Marks(example.queries, scale), settings)
    walls, baseline = at_least(survey.labels, 1), otsu_and_opening(plan.pixels)
    scores = {
        "ink JI": [jaccard(walls & ink, truth & ink)],
        "filled JI": [jaccard(walls, truth)],
        "baseline ink JI": [jaccard(baseline, truth & ink)],
        "ink JI, no query": [jaccard(_unaided(plan, settings) & ink, truth & ink)],
    }
    if survey.map and doors is not None:
        occupied, grid = survey.map.cells == OCCUPIED, survey.map.grid
        scores["doors passable"] = list(map(float, passable(doors, truth, occupied, grid)))
        windows = passable(example.mask("windows"), truth, occupied, grid)
        scores["windows blocked"] = [float(not crossed) for crossed in windows]
    return scores


def _unaided(plan: Plan, settings: WallSettings) -> np.ndarray:
    try:
        return at_least(survey_plan(plan, Marks(), settings).labels, 1)
    except HlsError:  # nothing was proposed, which scores 0
        return np.zeros(plan.pixels.shape[:2], np.uint8)


def ablate(example: Example, settings: WallSettings) -> Scores:
    """Ink JI of the paper's four configurations, with RoIs painted as boxes and snapped."""
    pixels = read_plan(example.image).pixels
    ink, types = ink_of(pixels), adapt_queries(pixels, example.queries)
    truth = example.mask("walls") & ink
    found = [[informative_rois(wall).merged() for wall in types]]
    for variant in (
        replace(settings, classifiers=0),
        replace(settings, dissimilar_below=0),
        settings,
    ):
        found.append([retrieve_type(wall, variant) for wall in types])
    scores = {}
    for number, stretches in enumerate(found, 1):
        boxes = painted(Strips.join(stretches), ink.shape)
        scores[f"{number} boxes"] = [jaccard(boxes & ink, truth)]
    for number, stretches in enumerate(found, 1):
        snapped = at_least(snap_to_drawing(types, stretches), 1)
        scores[f"{number} snapped"] = [jaccard(snapped & ink, truth)]
    return scores
