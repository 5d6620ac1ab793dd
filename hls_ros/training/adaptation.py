"""Tuning the depth model's head to one robot's frames."""

import copy
import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import onnx
from tqdm import tqdm

from hls_ros.depth.network import DepthNetwork, open_session
from hls_ros.errors import HlsError
from hls_ros.evaluation.real import depth_figures
from hls_ros.io.frames import companion, list_frames, read_description, read_frame
from hls_ros.training.fit import RENDERED, Lesson, fit
from hls_ros.training.head import Head
from hls_ros.training.loop import Schedule
from hls_ros.training.model_file import encoder_of, head_of, read_model, set_head
from hls_ros.training.samples import store_sample
from hls_ros.training.sensed import completed

_FEWEST_FRAMES = 8
_SET_ASIDE, _GAP = 0.2, 0.1  # shares of the frames
_AS_GOOD = 1.25  # keeping more is worth this factor in their error
_RATE = 6e-4
_KEPT = (0.35, 0.15, 0.0)  # shares of the old weights to try; few frames alone overfit
# Sensors see through glass and foliage, which would teach that standing things are further away.
_SENSED = Lesson({**RENDERED.weights, "depth": 0.5, "shape": 2, "beyond": 0.5}, true_up=0)


@dataclass(frozen=True)
class Adaptation:
    model: bytes | None  # a self-contained ONNX file; None if the trial gained nothing
    trained_on: list[Path]  # by the trial, whose figures follow
    set_aside: list[Path]
    before: dict[str, float]
    after: dict[str, float]


def split_frames(folders: Sequence[Path]) -> tuple[list[Path], list[Path], list[Path]]:
    """Frames to learn from, a gap that keeps neighbours apart, and the last stretch to test on."""

    def time_of(path: Path) -> float:
        return float(read_description(companion(path, ".json")).get("timestamp", 0))

    unique = dict.fromkeys(folder.resolve() for folder in folders)
    frames = [path for folder in unique for path in sorted(list_frames(folder), key=time_of)]
    if len(frames) < _FEWEST_FRAMES:
        raise HlsError(f"adapting needs {_FEWEST_FRAMES} frames or more, not {len(frames)}")
    aside, gap = (math.ceil(share * len(frames)) for share in (_SET_ASIDE, _GAP))
    return frames[: -aside - gap], frames[-aside - gap : -aside], frames[-aside:]


def _tuned(original: Head, samples: Sequence[Path], steps: int) -> Head:
    head = copy.deepcopy(original)
    fit(head, samples, _SENSED, Schedule(steps, _RATE))
    return head


def _blended(model: onnx.ModelProto, original: Head, tuned: Head, kept: float) -> bytes:
    blend = copy.deepcopy(tuned)
    for weight, old in zip(blend.parameters(), original.parameters(), strict=True):
        weight.data.lerp_(old.data, kept)
    set_head(model, blend)
    return bytes(model.SerializeToString())


def _figures(frames: Sequence[Path], model: bytes) -> dict[str, float]:
    return depth_figures(map(read_frame, frames), DepthNetwork(open_session(model)))


def adapt(base: Path, folders: Sequence[Path], steps: int) -> Adaptation:
    """A trial on the earlier frames is tested on the last; if it gains, all frames are learnt."""
    training, between, set_aside = split_frames(folders)
    model = read_model(base)
    teacher = DepthNetwork(open_session(base))
    before = depth_figures(map(read_frame, set_aside), teacher)
    if not before:
        raise HlsError(f"the frames from {set_aside[0]} on hold no measured depth to test on")
    original = head_of(model)
    encoder = open_session(encoder_of(model).SerializeToString())
    with tempfile.TemporaryDirectory() as folder:
        # Frames stay as they are: the camera's look and the side of the road are worth learning.
        samples = [
            store_sample(completed(read_frame(path), teacher), encoder, Path(folder), f"{number}")
            for number, path in enumerate(tqdm([*training, *between, *set_aside], "encoding"))
        ]
        trial = _tuned(original, samples[: len(training)], steps)
        # The frames between the two stretches say how far the tuning can be trusted.
        blends = {kept: _blended(model, original, trial, kept) for kept in _KEPT}
        errors = {kept: _figures(between, blends[kept]).get("log10", 0) for kept in _KEPT}
        kept = next(kept for kept in _KEPT if errors[kept] <= _AS_GOOD * min(errors.values()))
        after = _figures(set_aside, blends[kept])
        content = None
        if after["log10"] < before["log10"]:
            content = _blended(model, original, _tuned(original, samples, steps), kept)
    return Adaptation(content, training, set_aside, before, after)
