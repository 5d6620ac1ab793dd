"""The work of one worker, here or on a cluster: indices in, the content of their files out."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hls_ros.io.frames import encode_frame
from hls_ros.sim.dataset.folder import sample_path
from hls_ros.sim.dataset.samples import draw_sample
from hls_ros.sim.dataset.settings import Recipe
from hls_ros.sim.dataset.stage import Stage
from hls_ros.sim.gazebo.server import GazeboError

_STARTS = 3  # of Gazebo, for one batch
_STAGE_LIFE = 5000  # samples; Gazebo's memory grows with every model that it has ever held
_IDLE = 30  # seconds after which a server ends, should its job have been killed

_idle: dict[Stage, threading.Timer] = {}
_lock = threading.Lock()


@dataclass(frozen=True)
class Batch:
    samples: list[dict[Path, bytes]]  # paths are relative to the dataset's folder
    rejected: int


def render_batch(recipe: Recipe, indices: Sequence[int]) -> Batch:
    """Replaces a server that crashes. Threads may call this at once."""
    samples: list[dict[Path, bytes]] = []
    rejected, starts_left = 0, _STARTS
    while len(samples) < len(indices):
        stage, starts_left = None, starts_left - 1
        try:
            stage = _take_stage(recipe)
            for index in indices[len(samples) :]:
                frame = stage.photograph(draw_sample(recipe.seed, index, recipe.camera))
                samples.append(encode_frame(sample_path(index, recipe), frame))
        except GazeboError:
            if not starts_left:
                raise
        finally:
            if stage:
                rejected, stage.rejected = rejected + stage.rejected, 0
                _release(stage, reusable=len(samples) == len(indices))
    return Batch(samples, rejected)


def close_stages() -> None:
    for stage in list(_idle):
        _close_if_idle(stage)


def _take_stage(recipe: Recipe) -> Stage:
    with _lock:
        for stage in _idle:
            if stage.recipe == recipe:
                _idle.pop(stage).cancel()
                return stage
    return Stage(recipe)


def _release(stage: Stage, reusable: bool) -> None:
    if not reusable or stage.shown >= _STAGE_LIFE:
        stage.gazebo.close()
        return
    with _lock:
        timer = _idle[stage] = threading.Timer(_IDLE, _close_if_idle, [stage])
        timer.daemon = True
        timer.start()


def _close_if_idle(stage: Stage) -> None:
    with _lock:
        timer = _idle.pop(stage, None)
    if timer:
        timer.cancel()
        stage.gazebo.close()
