"""Figures of tracks on frames with poses. docs/navigation-accuracy.md defines them in words."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np

from hls_ros.errors import HlsError
from hls_ros.evaluation.metrics import object_kind
from hls_ros.geometry.camera import level_from_camera
from hls_ros.geometry.cuboid import Cuboid
from hls_ros.geometry.poses import rigid
from hls_ros.io.frames import Frame, companion, list_frames, read_description, read_frame
from hls_ros.perception import Perception, Result
from hls_ros.tracking import Tracker

_RANGE, _FEWEST_POINTS = 30.0, 50
_PARKED = 1.0  # metres that a vehicle's label may move over the sequence
_FACADE_LENGTH, _FACADE_HEIGHT = 4.0, 2.5


@dataclass(frozen=True, eq=False)
class Shot:
    frame: Frame
    world_from_camera: np.ndarray  # the world's z is up
    measured: Result

    def placed(self, cuboid: Cuboid) -> Cuboid:
        return cuboid.transformed(self.world_from_camera[:3, :3], self.world_from_camera[:3, 3])


def sequence_figures(folder: Path, perception: Perception) -> dict[str, dict[str, float]]:
    shots = read_sequence(folder, perception)
    rows: dict[str, dict[str, float]] = {}
    is_street = any(shot.frame.boxes for shot in shots)
    sources = {"measured": ([shot.measured for shot in shots], 0.1)}
    if is_street:
        frames = (shot.frame for shot in shots)
        sources["image"] = [perception.from_image(f.image, f.camera, f.mount) for f in frames], 0.25
    for source, (results, within) in sources.items():
        for odometry in (True, False):
            seen = follow(shots, results, odometry)
            name = f"{source}, {'with' if odometry else 'no'} odometry"
            if is_street:
                figures = street_figures(shots, seen, within)
                rows |= {f"{name}, {kind}": row for kind, row in figures.items()}
            else:
                rows[name] = object_figures(shots, seen)
    return rows


def read_sequence(folder: Path, perception: Perception) -> list[Shot]:
    paths = list_frames(folder)
    try:
        descriptions = [read_description(companion(path, ".json")) for path in paths]
        poses = np.array([each["T_world_camera"] for each in descriptions], float).reshape(-1, 4, 4)
    except (KeyError, TypeError, ValueError) as error:
        raise HlsError(f"every frame of {folder} needs T_world_camera, a 4×4 matrix") from error
    frames = [read_frame(path) for path in paths]
    results = [perception.from_depth(frame.depth, frame.camera, frame.mount) for frame in frames]
    ups = [pose[:3, :3] @ result.ground.up for pose, result in zip(poses, results, strict=True)]
    if (up := np.median(ups, axis=0))[2] < 0.99:  # such as a world that is the first camera
        poses = rigid(level_from_camera(up), (0, 0, 0)) @ poses
    return [Shot(*each) for each in zip(frames, poses, results, strict=True)]


def follow(shots: list[Shot], results: list[Result], odometry: bool) -> list[dict[int, Cuboid]]:
    """What the tracker gives after each shot, in the world."""
    tracker, seen = Tracker(), []
    for number, (shot, result) in enumerate(zip(shots, results, strict=True)):
        boxes = tracker.update(result, number, shot.world_from_camera if odometry else None).cuboids
        seen.append(boxes if odometry else {id_: shot.placed(box) for id_, box in boxes.items()})
    return seen


def object_figures(shots: list[Shot], seen: list[dict[int, Cuboid]]) -> dict[str, float]:
    """For a sequence that circles one object: the median of each image's first cuboid."""
    firsts = [
        shot.placed(shot.measured.seen_cuboids[0]) for shot in shots if shot.measured.seen_cuboids
    ]
    if not firsts:
        return {}
    center, size = np.median([(box.center, box.size) for box in firsts], axis=0)
    reach = np.linalg.norm(size) / 2
    there = [
        {id_: box for id_, box in boxes.items() if np.linalg.norm(box.center - center) < reach}
        for boxes in seen
    ]
    counts = Counter(id_ for boxes in there for id_ in boxes)
    if not counts:
        return {"frames": len(shots), "ids": 0}
    main, frames = counts.most_common(1)[0]
    own = [boxes[main] for boxes in there if main in boxes]
    steps = np.linalg.norm(np.diff([box.center for box in own], axis=0), axis=1)
    return {
        "frames": len(shots),
        "ids": len(counts),
        "frames of the main id": frames,
        "centre step, m": float(np.median(steps)),
        **dict(zip(("last length", "width", "height"), own[-1].size.tolist(), strict=True)),
    }


def street_figures(
    shots: list[Shot], seen: list[dict[int, Cuboid]], within: float
) -> dict[str, dict[str, float]]:
    """By kind: what becomes of the box that holds a structure's points, from frame to frame."""
    pairs: dict[str, list[tuple[float, ...] | None]] = defaultdict(list)
    parked = _parked(shots)
    for shot, following, before, after in zip(shots, shots[1:], seen, seen[1:], strict=False):
        for kind, points in _structures(shot, following, parked):
            slack = within * np.linalg.norm(points - shot.world_from_camera[:3, 3], axis=1)
            old, new = _holder(before, points, slack), _holder(after, points, slack)
            if old is None or new is None:
                pairs[kind].append(None)
                continue
            face = np.median(np.abs(_outside(after[new], points) - _outside(before[old], points)))
            centre = np.linalg.norm(after[new].center - before[old].center)
            pairs[kind].append((old != new, float(face), float(centre)))
    figures: dict[str, dict[str, float]] = {}
    for kind, outcomes in pairs.items():
        held = [outcome for outcome in outcomes if outcome]
        figures[kind] = {"pairs": len(outcomes), "held": len(held)}
        if held:
            switches, faces, centres = zip(*held, strict=True)
            figures[kind] |= {
                "id switches": sum(switches),
                "face drift, m": median(faces),
                "centre drift, m": median(centres),
            }
    return figures


def _parked(shots: list[Shot]) -> set[int | None]:
    centres = defaultdict(list)
    for shot in shots:
        for box in shot.frame.boxes:
            if box.track is not None and object_kind(box.label) == "vehicles":
                centres[box.track].append(shot.placed(box.cuboid).center)
    return {track for track, at in centres.items() if np.ptp(at, axis=0).max() < _PARKED}


def _structures(
    shot: Shot, following: Shot, parked: set[int | None]
) -> Iterator[tuple[str, np.ndarray]]:
    """The measured points, in the world, of each structure that the next frame shows too."""
    frame, camera = shot.frame, following.frame.camera
    near = frame.depth < _RANGE
    points = frame.camera.rays()[near] * frame.depth[near, None]
    points = points[shot.measured.ground.elevation(points) > 0.3]
    points = points @ shot.world_from_camera[:3, :3].T + shot.world_from_camera[:3, 3]
    ahead = (points - following.world_from_camera[:3, 3]) @ following.world_from_camera[:3, :3]
    pixels = camera.project(ahead)
    points = points[((pixels >= 0) & (pixels < (camera.width, camera.height))).all(axis=1)]
    found, unlabelled = [], np.ones(len(points), bool)
    for label in frame.boxes:
        inside = _outside(shot.placed(label.cuboid), points) < 0.1
        unlabelled &= ~inside
        if label.track in parked:
            found.append(("parked vehicles", inside))
    for box in shot.measured.seen_cuboids:
        if box.size[0] >= _FACADE_LENGTH and box.size[2] >= _FACADE_HEIGHT:
            found.append(("façades", unlabelled & (_outside(shot.placed(box), points) < 0.1)))
    return ((kind, points[inside]) for kind, inside in found if inside.sum() >= _FEWEST_POINTS)


def _outside(box: Cuboid, points: np.ndarray) -> np.ndarray:
    """Distance from the box's surface, negative inside."""
    beyond = np.abs(box.local(points)) - box.size / 2
    return np.linalg.norm(beyond.clip(0), axis=1) + beyond.max(axis=1).clip(None, 0)


def _holder(boxes: dict[int, Cuboid], points: np.ndarray, slack: np.ndarray) -> int | None:
    """The box nearest to the points on average, of those with half of them within the slack."""
    distances = {id_: _outside(box, points).clip(0) for id_, box in boxes.items()}
    means = {id_: away.mean() for id_, away in distances.items() if (away < slack).mean() >= 0.5}
    return min(means, key=lambda id_: (means[id_], id_), default=None)
