"""The plain camera's scan against the scan from measured depth, on stored frames."""

import itertools
from pathlib import Path

import numpy as np

from hls_ros.io.frames import list_frames, read_frame
from hls_ros.perception import Perception
from hls_ros.structure.obstacles import Scan

_BANDS = (0, 2, 4, 6, 100)  # metres
_FEWEST_BEAMS = 50


def scan_figures(folders: list[Path], perception: Perception) -> dict[str, dict[str, float]]:
    """By true range, over all beams in which an obstacle stands within the scan's reach."""
    pairs = []
    for path in itertools.chain.from_iterable(map(list_frames, folders)):
        frame = read_frame(path)
        measured = perception.from_depth(frame.depth, frame.camera, frame.mount)
        scan = perception.from_image(frame.image, frame.camera, frame.mount).scan
        truth = _nearest_in_beams(measured.obstacles, scan)
        judged = (truth < scan.reach) & ~np.isnan(scan.ranges)
        pairs.append(np.c_[np.minimum(scan.ranges, scan.reach), truth][judged])
    cleared, truth = np.concatenate(pairs).T
    rows: dict[str, dict[str, float]] = {}
    for near, far in itertools.pairwise(_BANDS):
        band = (truth >= near) & (truth < far)
        if band.sum() >= _FEWEST_BEAMS:
            beyond = cleared[band] - truth[band]
            rows[f"{near}–{far} m"] = {
                "beams": int(band.sum()),
                "median error, m": float(np.median(np.abs(beyond))),
                "over 0.5 m too far": float((beyond > 0.5).mean()),
                "over 25% too far": float((beyond > 0.25 * truth[band]).mean()),
            }
    return rows


def _nearest_in_beams(points: np.ndarray, scan: Scan) -> np.ndarray:
    x, y = (points @ scan.camera_from_level)[:, :2].T
    beams = np.rint((np.arctan2(y, x) - scan.first_angle) / scan.angle_step).astype(int)
    nearest = np.full(len(scan.ranges), np.inf)
    np.minimum.at(nearest, beams.clip(0, len(nearest) - 1), np.hypot(x, y))
    return nearest
