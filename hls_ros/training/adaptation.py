"""Tuning the depth model's head to one robot's frames."""

import copy
import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import onnx

from hls_ros.depth.network import DepthNetwork, open_session
from hls_ros.errors import HlsError
from hls_ros.evaluation.real import depth_figures
from hls_ros.io.frames import companion, list_frames, read_description, read_frame
from hls_ros.training.fit import fit
from hls_ros.training.head import Head
from hls_ros.training.loop import Schedule
from hls_ros.training.model_file import encoder_of, head_of, read_model, set_head
from hls_ros.training.samples import encode_frames

_FEWEST_FRAMES = 8
_SET_ASIDE, _GAP = 0.2, 0.1  # shares of the frames
_SAMPLES = 90  # few frames are varied until they make this many
_AS_GOOD = 1.25  # keeping more is worth this factor in their error
_RATE = 6e-4
_KEPT = (0.5, 0.25, 0.0)  # shares of the old weights to try; few frames alone overfit


@dataclass(frozen=True)
class Adaptation:
    model: bytes  # a self-contained ONNX file
    trained_on: list[Path]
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


def _blended(model: onnx.ModelProto, original: Head, tuned: Head, kept: float) -> bytes:
    blend = copy.deepcopy(tuned)
    for weight, old in zip(blend.parameters(), original.parameters(), strict=True):
        weight.data.lerp_(old.data, kept)
    set_head(model, blend)
    return bytes(model.SerializeToString())


def _figures(frames: Sequence[Path], model: bytes) -> dict[str, float]:
    return depth_figures(map(read_frame, frames), DepthNetwork(open_session(model)))


def adapt(base: Path, folders: Sequence[Path], steps: int) -> Adaptation:
    training, between, set_aside = split_frames(folders)
    model = read_model(base)
    teacher = DepthNetwork(open_session(base))
    before = depth_figures(map(read_frame, set_aside), teacher)
    if not before:
        raise HlsError(f"the frames from {set_aside[0]} on hold no measured depth to test on")
    original, head = head_of(model), head_of(model)
    encoder = open_session(encoder_of(model).SerializeToString())
    with tempfile.TemporaryDirectory() as folder:
        variants = max(_SAMPLES // len(training), 2)
        samples = encode_frames(training, Path(folder), encoder, variants, teacher)
        fit(head, samples, Schedule(steps, _RATE))
    # The frames between the two stretches say how far the tuning can be trusted.
    blends = [_blended(model, original, head, kept) for kept in _KEPT]
    errors = [_figures(between, blend).get("log10", 0) for blend in blends]
    content = next(b for b, e in zip(blends, errors, strict=True) if e <= _AS_GOOD * min(errors))
    return Adaptation(content, training, set_aside, before, _figures(set_aside, content))
