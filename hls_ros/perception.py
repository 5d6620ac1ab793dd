"""The library's front door: an image or a depth image in; depth, orientations and cuboids out."""

from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from hls_ros.depth.estimate import DepthEstimate, DepthModel
from hls_ros.depth.footing import stand_on_ground
from hls_ros.depth.loading import load_model
from hls_ros.errors import HlsError
from hls_ros.geometry.camera import Camera, Mount
from hls_ros.geometry.cuboid import Cuboid
from hls_ros.geometry.ground import Ground
from hls_ros.geometry.rectify import rectified, rectify_depth, rectify_image
from hls_ros.io.frames import SAMPLE, read_frame
from hls_ros.legibility import Legibility
from hls_ros.options import PerceptionSettings
from hls_ros.structure.cells import cell_size
from hls_ros.structure.cuboids import SeenBoxes
from hls_ros.structure.extraction import Analysis, analyse_depth, extract_cuboids, find_boxes
from hls_ros.structure.obstacles import Scan, make_scan, obstacle_cells
from hls_ros.structure.pixels import assign_pixels, enlarge_depth, plausible
from hls_ros.structure.sight import Sight
from hls_ros.structure.vertices import BUNDLED, VertexNetworks

_NO_MOUNT = Mount()
_LEAST_MEASURED = 0.005  # share of a depth image; a covered sensor still gives a few stray values


class Result:
    """What one image shows. Each part is computed when it is first read.

    Images have the input's size and belong to `camera`, which has no lens distortion.
    """

    def __init__(
        self,
        estimate: DepthEstimate,
        camera: Camera,
        mount: Mount,
        settings: PerceptionSettings,
        image: np.ndarray | None = None,
        legibility: Legibility | None = None,
        networks: VertexNetworks | None = None,
    ) -> None:
        self.camera, self.image, self._legibility = camera, image, legibility
        self._estimate, self._mount, self._settings = estimate, mount, settings
        self._networks = networks

    @cached_property
    def is_blind(self) -> bool:
        """Whether the input held nothing to judge by: next to no pixel has a finite depth."""
        finite = np.isfinite(self._estimate.depth)
        return bool(np.count_nonzero(finite) < _LEAST_MEASURED * finite.size)

    @property
    def ground(self) -> Ground:
        return self._analysis.ground

    @cached_property
    def cuboids(self) -> list[Cuboid]:
        """In the optical frame, most important first."""
        return extract_cuboids(self._boxes, self.ground, self._networks)

    @cached_property
    def seen_cuboids(self) -> list[Cuboid]:
        """As `cuboids`, each covering only what was seen."""
        return extract_cuboids(self._boxes, self.ground)

    @cached_property
    def sight(self) -> Sight:
        return Sight.of(self._analysis, self._legibility)

    @cached_property
    def obstacles(self) -> np.ndarray:
        """(n, 3) float32 points in the optical frame, without the ground and what is overhead."""
        points = self.sight.points[self._obstacle_cells]
        return points[points[:, 2] < self._settings.max_range]

    @cached_property
    def scan(self) -> Scan:
        return make_scan(self.sight, self._obstacle_cells, self._settings.scan_range)

    @cached_property
    def raw_depth(self) -> np.ndarray:
        """As `depth`, before refinement."""
        if self._estimate.measured:
            return self._estimate.depth
        return enlarge_depth(1 / self._estimate.depth, self.camera.width, self.camera.height)

    @cached_property
    def depth(self) -> np.ndarray:
        """Float32 metres along z: NaN unknown, +Inf beyond range."""
        if self._estimate.measured:
            return self._measured_pixels[0]
        inverse = np.ascontiguousarray(self._analysis.surfaces.cells[..., 2])
        return enlarge_depth(inverse, self.camera.width, self.camera.height)

    @cached_property
    def orientation(self) -> np.ndarray:
        """Labels 0 to 9 as bytes; see `hls_ros.structure.orientation`."""
        if self._estimate.measured:
            return self._measured_pixels[1]
        size = (self.camera.width, self.camera.height)
        return cv2.resize(self._analysis.labels, size, interpolation=cv2.INTER_NEAREST_EXACT)

    @cached_property
    def _analysis(self) -> Analysis:
        return analyse_depth(self._estimate, self._mount)

    @cached_property
    def _boxes(self) -> SeenBoxes:
        return find_boxes(self._analysis, self._settings.max_range, self._settings.max_cuboids)

    @cached_property
    def _obstacle_cells(self) -> np.ndarray:
        return obstacle_cells(self.sight, self._settings.headroom)

    @cached_property
    def _measured_pixels(self) -> tuple[np.ndarray, np.ndarray]:
        analysis, camera = self._analysis, self.camera
        surfaces = analysis.surfaces
        return assign_pixels(
            self._estimate.depth,
            camera.ray_axes(),
            cell_size(camera),
            (surfaces.cells, surfaces.normals, surfaces.on_plane),
            analysis.labels,
            2 * analysis.tolerances.plane,
        )


class Perception:
    def __init__(self, settings: PerceptionSettings | None = None) -> None:
        self.settings = settings or PerceptionSettings()

    @cached_property
    def model(self) -> DepthModel:
        return load_model(self.settings)

    @cached_property
    def vertex_networks(self) -> VertexNetworks | None:
        if not self.settings.hidden_sides:
            return None
        return VertexNetworks(Path(self.settings.vertex_models or BUNDLED).expanduser())

    def warm_up(self, measured: bool) -> Result:
        """Load and compile everything now, so that the first real image does not wait for it."""
        frame = read_frame(SAMPLE)
        if measured:
            result = self.from_depth(frame.depth, frame.camera, frame.mount)
        else:
            result = self.from_image(frame.image, frame.camera, Mount(frame.mount.height, 0))
        _ = result.cuboids, result.depth, result.orientation
        return result

    def from_image(self, image: np.ndarray, camera: Camera, mount: Mount = _NO_MOUNT) -> Result:
        """`image` is (height, width, 3) RGB bytes."""
        if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3:
            raise HlsError(
                f"an image must be (height, width, 3) uint8, not {image.shape} {image.dtype}"
            )
        camera = camera.fitted_to(image.shape[1], image.shape[0])
        image, camera = rectify_image(image, camera), rectified(camera)
        legibility = Legibility.of(image)
        estimate = None if legibility.is_blind else self.model.estimate(image, camera, mount)
        if estimate is None or np.isnan(estimate.depth).all():
            estimate = DepthEstimate(np.full((1, 1), np.nan, np.float32), camera.resized(1, 1))
        estimate = stand_on_ground(estimate, image, mount)
        return Result(
            estimate, camera, mount, self.settings, image, legibility, self.vertex_networks
        )

    def from_depth(
        self,
        depth: np.ndarray,
        camera: Camera,
        mount: Mount = _NO_MOUNT,
        image: np.ndarray | None = None,
    ) -> Result:
        """`depth` is (height, width) metres; NaN or 0 is unknown. `image` is only for pictures."""
        if depth.dtype.kind != "f" or depth.ndim != 2:
            raise HlsError(
                f"depth must be (height, width) float metres, not {depth.shape} {depth.dtype}"
            )
        camera = camera.fitted_to(depth.shape[1], depth.shape[0])
        depth = plausible(np.require(depth, np.float32, ("C", "W")))
        estimate = DepthEstimate(rectify_depth(depth, camera), rectified(camera), measured=True)
        image = None if image is None else rectify_image(image, camera)
        return Result(
            estimate, estimate.camera, mount, self.settings, image, None, self.vertex_networks
        )
