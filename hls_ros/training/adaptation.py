"""Tuning the depth model's head to one robot's frames."""

import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hls_ros.depth.network import DepthNetwork, open_session
from hls_ros.errors import HlsError
from hls_ros.evaluation.real import depth_figures
from hls_ros.io.frames import companion, list_frames, read_description, read_frame
from hls_ros.training.fit import Schedule, fit
from hls_ros.training.model_file import encoder_of, head_of, read_model, set_head
from hls_ros.training.samples import encode_frames

_FEWEST_FRAMES = 8
_SET_ASIDE, _GAP = 0.2, 0.05  # shares of the frames
_SAMPLES = 90  # few frames are varied until they make this many
_RATE = 6e-4
_KEPT = 0.4  # share of the old weights; few frames alone pull standing things towards their range


@dataclass(frozen=True)
class Adaptation:
    model: bytes  # a self-contained ONNX file
    trained_on: list[Path]
    set_aside: list[Path]
    before: dict[str, float]
    after: dict[str, float]


def split_frames(folders: Sequence[Path]) -> tuple[list[Path], list[Path]]:
    """Frames to learn from, and the last stretch to test on; a gap keeps neighbours apart."""

    def time_of(path: Path) -> float:
        return float(read_description(companion(path, ".json")).get("timestamp", 0))

    unique = dict.fromkeys(folder.resolve() for folder in folders)
    frames = [path for folder in unique for path in sorted(list_frames(folder), key=time_of)]
    if len(frames) < _FEWEST_FRAMES:
        raise HlsError(f"adapting needs {_FEWEST_FRAMES} frames or more, not {len(frames)}")
    aside, gap = (math.ceil(share * len(frames)) for share in (_SET_ASIDE, _GAP))
    return frames[: -aside - gap], frames[-aside:]


def adapt(base: Path, folders: Sequence[Path], steps: int) -> Adaptation:
    training, set_aside = split_frames(folders)
    model = read_model(base)
    teacher = DepthNetwork(open_session(base))
    before = depth_figures(map(read_frame, set_aside), teacher)
    if not before:
        raise HlsError(f"the frames from {set_aside[0]} on hold no measured depth to test on")
    head, encoder = head_of(model), open_session(encoder_of(model).SerializeToString())
    with tempfile.TemporaryDirectory() as folder:
        variants = max(_SAMPLES // len(training), 2)
        samples = encode_frames(training, Path(folder), encoder, variants, teacher)
        fit(head, samples, Schedule(steps, _RATE))
    for tuned, original in zip(head.parameters(), head_of(model).parameters(), strict=True):
        tuned.data.lerp_(original.data, _KEPT)
    set_head(model, head)
    content = model.SerializeToString()
    after = depth_figures(map(read_frame, set_aside), DepthNetwork(open_session(content)))
    return Adaptation(content, training, set_aside, before, after)
