"""The figures of one frame. docs/accuracy.md defines them in words."""

from collections.abc import Iterator, Sequence

import numpy as np

from hls_ros.geometry.cuboid import Cuboid
from hls_ros.geometry.normals import window_normals
from hls_ros.io.frames import Frame, LabelledBox
from hls_ros.structure.orientation import NULL, orientation_of

FARTHEST = 80.0
MAIN_ORIENTATIONS = (2, 4, 5, 6, 8)
_GOOD_FIT = 0.01  # rms distance of a window's depths from their plane, relative to depth


def ratio(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.maximum(a / b, b / a)


def clipped(depth: np.ndarray) -> np.ndarray:
    return np.nan_to_num(depth, nan=FARTHEST).clip(0.1, FARTHEST)


def depth_errors(predicted: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    measured = truth < FARTHEST
    if not measured.any():
        return {}
    predicted, truth = clipped(predicted[measured]), truth[measured]
    return {
        "log10": float(np.abs(np.log10(predicted / truth)).mean()),
        "rms": float(np.sqrt(((predicted - truth) ** 2).mean())),
        "AbsRel": float((np.abs(predicted - truth) / truth).mean()),
        "δ1": float((ratio(predicted, truth) < 1.25).mean()),
    }


def above_ground(frame: Frame) -> np.ndarray:
    """Pixels more than 0.5 m above the ground, for a level camera of known height."""
    assert frame.mount.height is not None
    with np.errstate(invalid="ignore"):
        return frame.depth * frame.camera.ray_axes()[1][:, None] < frame.mount.height - 0.5


def standing(frame: Frame) -> np.ndarray:
    return above_ground(frame) & (frame.depth < 40)


def cuboid_scores(cuboids: Sequence[Cuboid], frame: Frame, within: float) -> dict[str, float]:
    measured = np.isfinite(frame.depth)
    rays, faces = frame.camera.rays()[measured], np.full(measured.sum(), np.inf)
    for cuboid in cuboids[:20]:
        faces = np.minimum(faces, cuboid.depth_along(rays))
    right = ratio(faces, frame.depth[measured]) < within
    counted = np.isfinite(faces) & ~(right & ~above_ground(frame)[measured])
    stands = standing(frame)[measured]
    return {
        "precision": float(right[counted].sum() / max(counted.sum(), 1)),
        "coverage": float(right[stands].sum() / max(stands.sum(), 1)),
    }


def object_kind(label: str) -> str:
    if label in ("Pedestrian", "Person", "Person_sitting", "Cyclist"):
        return "people"
    return "vehicles" if label in ("Car", "Van", "Truck", "Tram") else "others"


def is_part_of(cuboid: Cuboid, points: np.ndarray) -> np.ndarray:
    """Which points lie in an object's box, clear of the ground that it stands on."""
    local = cuboid.local(points)
    return (np.abs(local) <= cuboid.size / 2).all(axis=1) & (local[:, 2] > 0.2 - cuboid.size[2] / 2)


def objects_ranged(predicted: np.ndarray, frame: Frame) -> Iterator[tuple[LabelledBox, bool]]:
    measured = np.isfinite(frame.depth)
    truth, guess = frame.depth[measured], clipped(predicted[measured])
    points = frame.camera.rays()[measured] * truth[:, None]
    for box in frame.boxes:
        if box.label == "Misc" or np.linalg.norm(box.cuboid.center) > 20:
            continue
        inside = is_part_of(box.cuboid, points)
        if inside.sum() >= 20:
            nearest = np.percentile([guess[inside], truth[inside]], 10, axis=1)
            yield box, bool(ratio(*nearest) < 1.25)


def true_orientation(frame: Frame, up: np.ndarray) -> np.ndarray:
    """From exact normals where the frame has them, else from planes in 17-pixel windows."""
    if frame.normals is not None:
        normals, good = frame.normals, np.isfinite(frame.depth)
    else:
        normals, error = window_normals(frame.depth, frame.camera, 17)
        good = error < _GOOD_FIT
    return np.where(good, orientation_of(normals, up), NULL)


def orientation_f(labels: np.ndarray, truth: np.ndarray) -> float:
    labels, truth = labels[truth != NULL], truth[truth != NULL]
    scores = [
        2 * ((labels == k) & (truth == k)).sum() / ((labels == k).sum() + (truth == k).sum())
        for k in MAIN_ORIENTATIONS
        if (truth == k).sum() >= max(0.01 * truth.size, 1)
    ]
    return float(np.mean(scores)) if scores else np.nan
