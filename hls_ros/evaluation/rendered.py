"""Figures on scenes rendered for the purpose, from seeds that training never uses."""

import itertools
from collections.abc import Iterator

import numpy as np
from tqdm import tqdm

from hls_ros.evaluation.figures import Report
from hls_ros.evaluation.metrics import (
    depth_errors,
    object_kind,
    objects_ranged,
    orientation_f,
    true_orientation,
)
from hls_ros.geometry.camera import Camera
from hls_ros.geometry.cuboid import Cuboid
from hls_ros.io.frames import Frame
from hls_ros.perception import Perception
from hls_ros.sim.assets import Assets
from hls_ros.sim.views import PLACES, photograph

LENS = Camera.from_fov(75, 640, 480)
_FIRST_SEED = 10**6
_FACE_SAMPLES = np.array(list(itertools.product(np.linspace(-0.45, 0.45, 8), repeat=2)))
_LEAST_FACE_PIXELS = 400


def unseen_frames(kind: str, scenes: int, assets: Assets) -> Iterator[Frame]:
    for seed in range(_FIRST_SEED, _FIRST_SEED + scenes):
        yield from photograph(kind, seed, assets, LENS)


def faces_in_view(box: Cuboid, frame: Frame) -> int:
    """The sides of which half or more is in the picture and unhidden, over 400 pixels."""
    camera, count = frame.camera, 0
    for axis, side in itertools.product((0, 1), (-0.5, 0.5)):
        normal = np.sign(side) * box.rotation[:, axis]
        points = (
            box.center + (np.insert(_FACE_SAMPLES, axis, side, axis=1) * box.size) @ box.rotation.T
        )
        points = points[(points[:, 2] > 0) & (points @ normal < 0)]
        pixels = camera.project(points).round().astype(int)
        inside = ((pixels >= 0) & (pixels < (camera.width, camera.height))).all(axis=1)
        points, (x, y) = points[inside], pixels[inside].T
        seen = points[frame.depth[y, x] > 0.96 * points[:, 2] - 0.3]
        share = box.size[1 - axis] * box.size[2] / len(_FACE_SAMPLES)
        area = share * camera.fx * camera.fy * (-(seen @ normal) / seen[:, 2] ** 3).sum()
        count += 2 * len(seen) >= len(_FACE_SAMPLES) and area >= _LEAST_FACE_PIXELS
    return count


def building_overlaps(frame: Frame, perception: Perception) -> list[float]:
    """For each building with two faces in view, the best 3D IoU of one cuboid from exact depth."""
    found = perception.from_depth(frame.depth, frame.camera).cuboids
    return [
        max((box.cuboid.iou(cuboid) for cuboid in found), default=0)
        for box in frame.boxes
        if box.label == "Building" and faces_in_view(box.cuboid, frame) >= 2
    ]


def noisy_orientation_f(frame: Frame, perception: Perception, rng: np.random.Generator) -> float:
    """With 1% noise on every pixel; gravity has to be found from that depth too."""
    assert frame.up is not None
    noisy = frame.depth * rng.normal(1, 0.01, frame.depth.shape)
    labels = perception.from_depth(noisy, frame.camera).orientation
    return orientation_f(labels, true_orientation(frame, frame.up))


def evaluate_rendered(scenes: int, assets: Assets, perception: Perception) -> Report:
    report, rng = Report(), np.random.default_rng(0)
    for kind in PLACES:
        for frame in tqdm(unseen_frames(kind, scenes, assets), kind, leave=False, disable=None):
            seen = perception.from_image(frame.image, frame.camera, frame.mount)
            report.add("Depth", kind, depth_errors(seen.depth, frame.depth))
            for box, right in objects_ranged(seen.depth, frame):
                report.add("Objects ranged", f"{object_kind(box.label)}, {kind}", {"share": right})
            if kind in ("room", "town"):  # foliage has no orientation to speak of
                score = noisy_orientation_f(frame, perception, rng)
                report.add("Orientation F, depth with 1% noise", kind, {"F": score})
            for overlap in building_overlaps(frame, perception) if kind == "town" else ():
                report.add(
                    "Buildings from exact depth",
                    kind,
                    {"IoU": overlap, "IoU ≥ 0.5": overlap >= 0.5},
                )
    return report
