"""The paper's chain from a depth image to cuboids."""

from dataclasses import dataclass, replace

import numpy as np

from hls_ros.depth.estimate import UNSURE, DepthEstimate
from hls_ros.geometry.camera import Mount, level_from_camera
from hls_ros.geometry.cuboid import Cuboid
from hls_ros.geometry.ground import Ground
from hls_ros.structure.boxes import View
from hls_ros.structure.cells import cell_camera, cell_points, cell_size, make_cells
from hls_ros.structure.completion import whole_cuboids
from hls_ros.structure.cuboids import SeenBoxes, find_structures, fit_boxes
from hls_ros.structure.orientation import DOWN, NULL, UP, classify, fill_nulls, orientation_of
from hls_ros.structure.patches import Patches, analyse_patches, fit_ground, predicted_patches
from hls_ros.structure.refine import Surfaces, close_sky_holes, refine
from hls_ros.structure.regions import find_regions, region_graph
from hls_ros.structure.sharpening import Pixels
from hls_ros.structure.vertices import VertexNetworks


@dataclass(frozen=True)
class Tolerances:
    """Relative depth errors, which follow from the source of the depth and its noise."""

    plane: float  # a cell lies on a plane
    step: float  # neighbouring cells belong to one surface
    face: float  # a box's face explains a cell

    @classmethod
    def of(cls, noise: float, measured: bool) -> "Tolerances":
        if measured:
            return cls(0.004 + 4 * noise, 0.025 + 4 * noise, 0.095)
        return cls(plane=0.03, step=0.035, face=0.2)


@dataclass(frozen=True, eq=False)
class Analysis:
    """The depth analysis of one image, on its grid of cells."""

    estimate: DepthEstimate
    ground: Ground
    surfaces: Surfaces
    labels: np.ndarray
    tolerances: Tolerances


def analyse_depth(estimate: DepthEstimate, mount: Mount) -> Analysis:
    cells = make_cells(estimate.depth, estimate.camera)
    if not estimate.measured:
        close_sky_holes(cells)
    patches = _test_patches(cells, estimate)
    within = Tolerances.of(patches.noise, estimate.measured)
    ground = estimate.ground or fit_ground(cells, patches, mount)
    labels = np.where(cells[..., 2] > 0, classify(patches.features(ground.up)), np.uint8(NULL))
    labels, normals = fill_nulls(cells, labels, patches.normals, within.plane)
    regions = find_regions(cells, labels, normals, within.step)
    if estimate.is_ground is not None:  # the network knows its camber and kerbs better than a plane
        regions[estimate.is_ground] = -1
    surfaces = refine(cells, normals, regions, within.plane)
    if estimate.normals is not None:  # predicted slopes beat planes through predicted depth
        surfaces = replace(surfaces, normals=normals)
    labels = _settle_labels(labels, surfaces, ground)
    return Analysis(estimate, ground, surfaces, labels, within)


def find_boxes(analysis: Analysis, max_range: float, max_cuboids: int) -> SeenBoxes:
    surfaces, rotation = analysis.surfaces, level_from_camera(analysis.ground.up)
    regions = _without_ground_and_sky(analysis, max_range)
    edges = region_graph(surfaces.cells, regions, surfaces.normals, 2 * analysis.tolerances.step)
    normals = surfaces.normals @ rotation.T.astype(np.float32)
    view = _level_view(analysis, rotation)
    structures = find_structures(view, regions, normals, surfaces.on_plane, edges)
    return fit_boxes(structures, _level_pixels(analysis, rotation), max_cuboids)


def extract_cuboids(
    seen: SeenBoxes, ground: Ground, networks: VertexNetworks | None = None
) -> list[Cuboid]:
    """Gravity-aligned cuboids in the optical frame, most important first."""
    to_optical = level_from_camera(ground.up).T
    return [cuboid.transformed(to_optical) for cuboid in whole_cuboids(seen, networks)]


def _test_patches(cells: np.ndarray, estimate: DepthEstimate) -> Patches:
    if estimate.normals is not None:
        return predicted_patches(estimate.normals, cells)
    return analyse_patches(cells, cell_size(estimate.camera) / estimate.camera.fx)


def _settle_labels(labels: np.ndarray, surfaces: Surfaces, ground: Ground) -> np.ndarray:
    """A region's plane outvotes its patches, and patches still null keep their own slope."""
    replaced = surfaces.on_plane | ((labels == NULL) & (surfaces.cells[..., 2] > 0))
    return np.where(replaced, orientation_of(surfaces.normals, ground.up), labels)


def _without_ground_and_sky(analysis: Analysis, max_range: float) -> np.ndarray:
    points, ground = cell_points(analysis.surfaces.cells), analysis.ground
    depth, elevation = points[..., 2], ground.elevation(points)
    # Where ground has kerbs and slopes, what faces up may be further from the plane.
    level = (analysis.labels == UP) & (elevation < 0.01 + 0.025 * depth)
    is_even = np.count_nonzero(level & (np.abs(elevation) < 0.001 * depth)) > 0.95 * level.sum()
    is_low = elevation < 0.015 + 0.01 * depth
    is_ground = (
        is_low if is_even else np.where(analysis.labels == UP, level, is_low)
    ) & ground.seen
    if analysis.estimate.is_ground is not None:
        is_ground = analysis.estimate.is_ground | (is_ground & (analysis.labels == UP))
    if analysis.estimate.error is not None:  # mostly points in the air between two surfaces
        depth = np.where(analysis.estimate.error < UNSURE, depth, np.nan)
    is_ceiling = (analysis.labels == DOWN) & (elevation > ground.height)
    return np.where(
        (depth < max_range) & ~is_ground & ~is_ceiling, analysis.surfaces.regions, np.int32(-1)
    )


def _level_pixels(analysis: Analysis, rotation: np.ndarray) -> Pixels | None:
    estimate = analysis.estimate
    if not estimate.measured:
        return None
    step = max((cell_size(estimate.camera) + 2) // 4, 1)  # about 640×480, whatever the camera
    depth = np.ascontiguousarray(estimate.depth[::step, ::step])
    projection = np.diag([1 / step, 1 / step, 1]) @ estimate.camera.matrix @ rotation.T
    from_pixels = np.ascontiguousarray(np.linalg.inv(projection))
    return Pixels(depth, projection, from_pixels, -float(analysis.ground.height))


def _level_view(analysis: Analysis, rotation: np.ndarray) -> View:
    cells, camera = analysis.surfaces.cells, analysis.estimate.camera
    rays = cells.copy()
    rays[..., 2] = 1
    return View(
        rays @ rotation.T.astype(np.float32),
        np.ascontiguousarray(cells[..., 2]),
        cell_camera(camera).matrix @ rotation.T,
        -float(analysis.ground.height),
        analysis.tolerances.face,
        np.ones(cells.shape[:2], bool),
    )
