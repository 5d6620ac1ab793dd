"""Pictures of a result for people: RGB bytes throughout."""

import itertools
import math

import cv2
import numpy as np

from hls_ros.geometry.camera import Camera, level_from_camera
from hls_ros.geometry.cuboid import EDGES, Cuboid
from hls_ros.perception import Result
from hls_ros.structure.orientation import NAMES

Color = tuple[int, ...]
# The paper's colours: orange, yellow, dark green, red, blue, green, purple, brown, sky blue.
ORIENTATION_COLORS = np.array(
    [
        (0, 0, 0),
        (255, 150, 0),
        (255, 230, 0),
        (0, 100, 40),
        (220, 40, 40),
        (40, 80, 230),
        (60, 200, 70),
        (150, 60, 190),
        (140, 90, 50),
        (130, 210, 250),
    ],
    np.uint8,
)
SHAPE_COLORS: dict[str, Color] = {
    "cube": (255, 80, 200),
    "half_cube": (255, 215, 0),
    "horizontal": (0, 235, 255),
    "vertical": (110, 255, 90),
}
_PANEL_WIDTH, _BAR = 720, 24
_PAPER, _INK = (28, 28, 32), (235, 235, 235)
_NEAR_PLANE = 0.05
_FONT, _FONT_SCALE = cv2.FONT_HERSHEY_SIMPLEX, 0.42


def _write(image: np.ndarray, text: str, x: float, y: float, color: Color = _INK) -> int:
    """Return where the text ends."""
    cv2.putText(image, text, (int(x), int(y)), _FONT, _FONT_SCALE, color, 1, cv2.LINE_AA)
    return int(x + cv2.getTextSize(text, _FONT, _FONT_SCALE, 1)[0][0])


def _depth_range(depth: np.ndarray) -> tuple[float, float]:
    known = depth[::3, ::3][np.isfinite(depth[::3, ::3])]
    near, far = np.quantile(known, (0.01, 0.99)).tolist() if known.size else (1, 10)
    return near, max(far, 1.1 * near)


def color_depth(depth: np.ndarray, span: tuple[float, float] | None = None) -> np.ndarray:
    """Red near to blue far on a log scale; black is unknown and white beyond range."""
    near, far = span or _depth_range(depth)
    share = np.log(far / np.nan_to_num(depth, nan=far).clip(near, far)) / math.log(far / near)
    colors = cv2.applyColorMap((20 + 220 * share).astype(np.uint8), cv2.COLORMAP_TURBO)
    colors[np.isnan(depth)], colors[np.isinf(depth)] = 0, 255
    return cv2.cvtColor(colors, cv2.COLOR_BGR2RGB)


def color_orientation(labels: np.ndarray) -> np.ndarray:
    return ORIENTATION_COLORS.take(labels, axis=0)


def draw_cuboids(image: np.ndarray, camera: Camera, cuboids: list[Cuboid]) -> np.ndarray:
    """A copy with the boxes' edges, thin where the box itself hides them."""
    image, bold = image.copy(), max(round(camera.width / 450), 2)
    for cuboid in reversed(cuboids):
        vertices, eye = cuboid.vertices(), cuboid.local(np.zeros(3))
        for first, second in EDGES:
            far, near = sorted((vertices[first], vertices[second]), key=lambda point: -point[2])
            if far[2] <= _NEAR_PLANE:
                continue
            middle = cuboid.local((near + far) / 2) / cuboid.size
            seen = (np.round(2 * middle) * eye > cuboid.size / 2).any()
            if near[2] < _NEAR_PLANE:
                near = far + (near - far) * (far[2] - _NEAR_PLANE) / (far[2] - near[2])
            ends = (
                camera.project(np.array([near, far])).clip(-1e6, 1e6).round().astype(int).tolist()
            )
            cv2.line(image, *ends, SHAPE_COLORS[cuboid.shape], bold if seen else 1, cv2.LINE_AA)
    return image


def overlay(result: Result) -> np.ndarray:
    image = color_depth(result.depth) // 2 if result.image is None else result.image
    return draw_cuboids(image, result.camera, result.cuboids)


def _from_above(result: Result, width: int, height: int) -> np.ndarray:
    rotation = level_from_camera(result.ground.up)
    step = max(round(math.sqrt(result.depth.size / 120_000)), 1)
    depth, rays = result.depth[::step, ::step], result.camera.rays()[::step, ::step]
    known = np.isfinite(depth)
    points = (rays[known] * depth[known, None]) @ rotation.T
    outlines = [(c.vertices()[[0, 2, 6, 4]] @ rotation.T)[:, :2] for c in result.cuboids]
    extent = np.abs(np.concatenate([[(1, 1)], *outlines])).max(axis=0) * 1.05
    scale = min(width / 2 / extent[0], (height - 20) / extent[1])

    def pixels(xy: np.ndarray) -> np.ndarray:
        return (xy * (scale, -scale) + (width / 2, height - 12)).clip(-1e6, 1e6).astype(np.int32)

    image = np.full((height, width, 3), (12, 12, 14), np.uint8)
    at, low = pixels(points[:, :2]), points[:, 2] < -0.85 * result.ground.height
    inside = ((at >= 0) & (at < (width, height))).all(axis=1)
    for chosen, grey in ((inside & low, 45), (inside & ~low, 170)):
        image[at[chosen, 1], at[chosen, 0]] = grey
    origin = pixels(np.zeros(2)).tolist()
    steps = (m * 10.0**power for power in itertools.count(-1) for m in (1, 2, 5))
    spacing = next(metres for metres in steps if metres * scale > height / 7)
    for radius in np.arange(1, 10) * spacing:
        cv2.circle(image, origin, int(radius * scale), (70, 70, 80), 1, cv2.LINE_AA)
        _write(
            image, f"{radius:g} m", origin[0] + 3, origin[1] - radius * scale - 3, (150, 150, 160)
        )
    for cuboid, outline in zip(result.cuboids, outlines, strict=True):
        cv2.polylines(image, [pixels(outline)], True, SHAPE_COLORS[cuboid.shape], 2, cv2.LINE_AA)
    cv2.drawMarker(image, origin, _INK, cv2.MARKER_TRIANGLE_UP, 12, 2)
    return image


def _captioned(panel: np.ndarray, title: str, legend: dict[str, Color]) -> np.ndarray:
    bar = np.full((_BAR, panel.shape[1], 3), _PAPER, np.uint8)
    x = _write(bar, title, 6, 16)
    for name, color in legend.items():
        cv2.rectangle(bar, (x + 9, 7, 10, 10), color, -1)
        x = _write(bar, name, x + 22, 16)
    return np.vstack([bar, panel])


def _shrunk(values: np.ndarray, known: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Resized, with sparse lidar points grown so that they can be seen."""
    if known.mean() < 0.3:
        grown = cv2.dilate(np.where(known, values, 0), np.ones((5, 5)))
        values = np.where(~known & (grown > 0), grown, values)
    return cv2.resize(values, size, interpolation=cv2.INTER_NEAREST)


def overview(result: Result) -> np.ndarray:
    """Boxes on the photo, depth, orientations and the view from above, each with its legend."""
    camera = result.camera
    size = (_PANEL_WIDTH, min(max(round(_PANEL_WIDTH * camera.height / camera.width), 60), 1280))
    depth = _shrunk(result.depth, ~np.isnan(result.depth), size)
    span = _depth_range(depth)
    photo = color_depth(depth, span) // 2
    if result.image is not None:
        photo = cv2.resize(result.image, size, interpolation=cv2.INTER_AREA)
    ticks = np.geomspace(*span, 6, dtype=np.float32)
    scale = dict(
        zip((f"{t:.3g} m" for t in ticks), color_depth(ticks[None], span)[0].tolist(), strict=True)
    )
    labels = _shrunk(result.orientation, result.orientation > 0, size)
    facings = dict(zip(NAMES[1:], ORIENTATION_COLORS[1:].tolist(), strict=True))
    boxes = draw_cuboids(photo, camera.resized(*size), result.cuboids)
    panels = [
        _captioned(boxes, f"Cuboids: {len(result.cuboids)}", SHAPE_COLORS),
        _captioned(color_depth(depth, span), "Depth", scale),
        _captioned(color_orientation(labels), "Facing", facings),
    ]
    if 2 * size[1] < size[0]:  # wide pictures stack beside a square view from above
        above = _from_above(result, size[0], 3 * size[1] + 2 * _BAR)
        return np.hstack([np.vstack(panels), _captioned(above, "From above", {})])
    panels.append(_captioned(_from_above(result, *size), "From above", {}))
    return np.vstack([np.hstack(panels[:2]), np.hstack(panels[2:])])
