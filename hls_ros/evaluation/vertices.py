"""The paper's Table 3: how far the eight vertices are off on the shape dataset's test samples."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from hls_ros.errors import HlsError
from hls_ros.evaluation.figures import Report
from hls_ros.geometry.camera import Camera, level_from_camera
from hls_ros.geometry.cuboid import CORNERS, SHAPES, Cuboid, yaw_rotation
from hls_ros.io.frames import read_frame
from hls_ros.perception import Perception
from hls_ros.sim.dataset.cutouts import read_stored_box
from hls_ros.sim.dataset.folder import list_samples
from hls_ros.structure.vertices import VertexNetworks

Table = dict[str, dict[str, float]]
_NARROWEST = 1.0  # pixels; a face thinner than this may fall between them
# The numbering of the vertices after each quarter turn about the vertical.
_TURNS = [
    (CORNERS @ yaw_rotation(turn * np.pi / 2) @ CORNERS.T).argmax(axis=1) for turn in range(4)
]


def vertex_errors(found: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """Mean squares along x, y and z, with (8, 3) vertices matched under the box's symmetries."""
    squares = min((np.square(found[turn] - truth).mean(axis=0) for turn in _TURNS), key=np.sum)
    return dict(zip("xyz", squares.tolist(), strict=True))


def faces_shown(box: Cuboid, camera: Camera) -> int:
    """Faces that are turned to the camera and at least a pixel wide."""
    pixels, eye = camera.project(box.vertices()), box.local(np.zeros(3))
    count = 0
    for axis in np.flatnonzero(np.abs(eye) > box.size / 2):
        a, b, c, d = pixels[CORNERS[:, axis] * eye[axis] > 0]
        area = abs(np.linalg.det([d - a, c - b])) / 2
        longest = np.linalg.norm([b - a, c - a, d - b, d - c], axis=1).max()
        count += area / longest >= _NARROWEST
    return count


def evaluate_networks(
    dataset: Path, networks: Sequence[VertexNetworks], most: int | None
) -> list[Table]:
    """Each network alone, given its own shape's box cut out of the depth image."""
    reports = [Report() for _ in networks]
    for shape, path in _test_samples(dataset, most):
        stored = read_stored_box(path)
        cutout, to_optical = stored.cutout(), level_from_camera(stored.up)
        for report, own in zip(reports, networks, strict=True):
            if (found := own.propose(shape, cutout)) is None:
                raise HlsError(f"{path} does not show its box")
            report.add(
                "", shape, vertex_errors(found @ to_optical, stored.truth.vertices() @ to_optical)
            )
    return [_rooted(report.tables()[""]) for report in reports]


def evaluate_chain(dataset: Path, perception: Perception, most: int | None) -> dict[str, Table]:
    """The first cuboid from the whole depth image, told neither the shape nor the mount."""
    report = Report()
    for shape, path in _test_samples(dataset, most):
        frame = read_frame(path)
        truth, found = (
            frame.boxes[0].cuboid,
            perception.from_depth(frame.depth, frame.camera).cuboids,
        )
        # A box that is missed counts as one of no size at the camera.
        vertices = found[0].vertices() if found else np.zeros((8, 3))
        scores = vertex_errors(vertices, truth.vertices())
        scores |= {"shape right": bool(found) and found[0].shape == shape, "missed": not found}
        views = "two faces or more" if faces_shown(truth, frame.camera) >= 2 else "one face"
        for row in (shape, "all"):
            report.add(views, row, scores)
    return {
        views: _rooted({row: rows[row] for row in (*SHAPES, "all") if row in rows})
        for views, rows in sorted(report.tables().items(), reverse=True)
    }


def _test_samples(dataset: Path, most: int | None) -> Iterator[tuple[str, Path]]:
    samples = [
        (shape, path) for shape in SHAPES for path in list_samples(dataset, "test", shape)[:most]
    ]
    if not samples:
        raise HlsError(f"{dataset} has no test samples")
    yield from tqdm(samples, unit="sample", leave=False, disable=None)


def _rooted(table: Table) -> Table:
    """Mean squares become rms; their average is the paper's figure."""
    for row in table.values():
        row |= {axis: row[axis] ** 0.5 for axis in "xyz"}
        row["average rms"] = sum(row[axis] for axis in "xyz") / 3
    return table
