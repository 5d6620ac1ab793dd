"""Figures on stored frames, against their measured depth."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from hls_ros.depth.estimate import DepthModel
from hls_ros.evaluation import metrics
from hls_ros.evaluation.figures import Averages, Report
from hls_ros.geometry.cuboid import Cuboid
from hls_ros.io.frames import Frame, companion, list_frames, read_description, read_frame
from hls_ros.perception import Perception, Result

_RANGES = (0, 2, 5, 10, 20, 40, 80)  # metres
_KITTI = ("kitti_depth", "kitti_object", "kitti_stereo15")  # also reported together
_CIRCLING = ("seq_tum_cabinet",)  # sets that circle one object


def depth_figures(frames: Iterable[Frame], model: DepthModel) -> dict[str, float]:
    perception, averages = Perception(), Averages()
    perception.model = model
    for frame in frames:
        depth = perception.from_image(frame.image, frame.camera, frame.mount).depth
        averages.add(_depth_scores(depth, frame))
    return averages.means()


def _depth_scores(depth: np.ndarray, frame: Frame) -> dict[str, float]:
    scores = metrics.depth_errors(depth, frame.depth)
    if frame.mount.height and not frame.mount.pitch:
        stands = metrics.standing(frame)
        scores["standing δ1"] = metrics.depth_errors(depth[stands], frame.depth[stands]).get(
            "δ1", np.nan
        )
    return scores


def _error_by_range(depth: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    bands = {f"{a}–{b} m": (truth >= a) & (truth < b) for a, b in itertools.pairwise(_RANGES)}
    return {
        name: metrics.depth_errors(depth[band], truth[band])["AbsRel"]
        if band.sum() >= 100
        else np.nan
        for name, band in bands.items()
    }


def frame_scores(frame: Frame, seen: Result, measured: Result) -> dict[str, dict[str, float]]:
    """By table: what the image alone and the measured depth gave, against the frame's truth."""
    up = measured.ground.up if frame.up is None else frame.up
    truth = metrics.true_orientation(frame, up)
    scores = {
        "Depth": _depth_scores(seen.depth, frame),
        "Depth before refinement": _depth_scores(seen.raw_depth, frame),
        "AbsRel by range": _error_by_range(seen.depth, frame.depth),
        "AbsRel by range before refinement": _error_by_range(seen.raw_depth, frame.depth),
        "Orientation F": {
            "image": metrics.orientation_f(seen.orientation, truth),
            "measured depth": metrics.orientation_f(measured.orientation, truth),
        },
    }
    if "buildings" in frame.tags and frame.mount.height:
        scores["Cuboids from the image"] = metrics.cuboid_scores(seen.cuboids, frame, 1.25)
        scores["Cuboids from measured depth"] = metrics.cuboid_scores(measured.cuboids, frame, 1.1)
    return scores


def steady_share(views: Sequence[Sequence[Cuboid]]) -> float:
    """Share of views with a box within 5 cm and 10% of the median box; all in one world frame."""
    firsts = [cuboids[0].center for cuboids in views if cuboids]
    if not firsts:
        return 0.0
    anchor = np.median(firsts, axis=0)
    boxes = [
        min(view, key=lambda box: np.linalg.norm(box.center - anchor)) for view in views if view
    ]
    centers, sizes = np.array([box.center for box in boxes]), np.array([box.size for box in boxes])
    near = np.linalg.norm(centers - np.median(centers, axis=0), axis=1) <= 0.05
    alike = (np.abs(sizes / np.median(sizes, axis=0) - 1) <= 0.1).all(axis=1)
    return float((near & alike).sum() / len(views))


def _evaluate_set(folder: Path, perception: Perception, report: Report) -> None:
    name, views = folder.resolve().name, []
    tracks: dict[tuple[str, object], list[bool]] = defaultdict(list)
    for path in tqdm(list_frames(folder), name, unit="frame", leave=False, disable=None):
        frame = read_frame(path)
        measured = perception.from_depth(frame.depth, frame.camera, frame.mount)
        if name in _CIRCLING and (
            pose := read_description(companion(path, ".json")).get("T_world_camera")
        ):
            rotation, translation = np.array(pose)[:3, :3], np.array(pose)[:3, 3]
            views.append([box.transformed(rotation, translation) for box in measured.cuboids])
            continue
        seen = perception.from_image(frame.image, frame.camera, frame.mount)
        for table, scores in frame_scores(frame, seen, measured).items():
            for row in ("KITTI", name) if name in _KITTI else (name,):
                report.add(table, row, scores)
        for number, (box, right) in enumerate(metrics.objects_ranged(seen.depth, frame)):
            identity = (path, number) if box.track is None else box.track
            tracks[metrics.object_kind(box.label), identity].append(right)
    for (kind, _), outcomes in tracks.items():
        report.add("Objects ranged", kind, {"share": float(np.mean(outcomes))})
    if views:
        report.add(
            "Steady box from measured depth",
            name,
            {"frames": len(views), "share": steady_share(views)},
        )


def evaluate_frames(folders: Sequence[Path], perception: Perception) -> Report:
    """Each folder is a set of frames, or holds such sets."""
    report = Report()
    for folder in folders:
        inner = sorted({path.parent for path in folder.glob("*/*.depth.png")})
        for frames in inner or [folder]:
            _evaluate_set(frames, perception, report)
    return report
