"""Episodes from above, and as an animation."""

import io
import math

import cv2
import numpy as np
from PIL import Image

from hls_ros.evaluation.episodes import Episode, Glimpse
from hls_ros.geometry.cuboid import Cuboid
from hls_ros.pictures import draw_cuboids
from hls_ros.sim.robot import RADIUS, RobotSettings

_PAPER, _INK = (250, 250, 248), (30, 30, 30)
_TRUE, _PERCEIVED, _PATH = (190, 190, 190), (0, 120, 220), (225, 90, 20)
_LEGEND = {"true": (140, 140, 140), "perceived": _PERCEIVED, "path": _PATH}
_SHIFT = 4  # fractional bits of drawing coordinates
_ANIMATED = (320, 240)
_SPEED_UP = 2.5


def from_above(episode: Episode, side: int = 400, glimpse: Glimpse | None = None) -> np.ndarray:
    """At the end, or as far as the glimpse."""
    extent = np.array([*episode.path, episode.course.goal])
    middle = (extent.min(axis=0) + extent.max(axis=0)) / 2
    scale = side / (1.3 * np.ptp(extent, axis=0).max() + 3)
    image = np.full((side, side, 3), _PAPER, np.uint8)

    def pixels(points: np.ndarray) -> np.ndarray:
        at = (points - middle) * (scale, -scale) + side / 2
        return (at.clip(-3e4, 3e4) * 2**_SHIFT).astype(np.int32)

    for box in episode.boxes:
        cv2.fillPoly(image, [pixels(box.outline())], _TRUE, cv2.LINE_AA, _SHIFT)
    outlines = [pixels(box.outline()) for box in (glimpse or episode).perceived.values()]
    cv2.polylines(image, outlines, True, _PERCEIVED, 1, cv2.LINE_AA, _SHIFT)
    path = pixels(np.array(episode.path[: glimpse.steps if glimpse else None]))
    cv2.polylines(image, [path], False, _PATH, 2, cv2.LINE_AA, _SHIFT)
    for at, metres, color, pen in (
        (pixels(extent[-1]), 0.5, _INK, 1),
        (path[-1], RADIUS, _PATH, -1),
    ):
        cv2.circle(
            image, at.tolist(), int(metres * scale * 2**_SHIFT), color, pen, cv2.LINE_AA, _SHIFT
        )
    words = _LEGEND if glimpse else {f"seed {episode.seed}: {episode.outcome}": _INK, **_LEGEND}
    image[:18], x = _PAPER, 4
    for word, color in words.items():
        cv2.putText(image, word, (x, 13), cv2.FONT_HERSHEY_SIMPLEX, 0.42, color, 1, cv2.LINE_AA)
        x += cv2.getTextSize(word, cv2.FONT_HERSHEY_SIMPLEX, 0.42, 1)[0][0] + 12
    return cv2.rectangle(image, (0, 0, side, side), _TRUE)


def contact_sheet(episodes: list[Episode]) -> np.ndarray:
    columns = math.ceil(math.sqrt(len(episodes)))
    panels = [from_above(episode, 720 if columns == 1 else 360) for episode in episodes]
    panels += [np.full_like(panels[0], _PAPER)] * (-len(panels) % columns)
    return np.vstack(
        [np.hstack(panels[at : at + columns]) for at in range(0, len(panels), columns)]
    )


def animation(episode: Episode, robot: RobotSettings) -> bytes:
    """A GIF: the camera's picture with the remembered boxes, beside the view from above."""
    frames = []
    for glimpse in episode.glimpses:
        seen_from = np.linalg.inv(glimpse.pose @ robot.base_from_camera)
        boxes: list[Cuboid] = [
            box.transformed(seen_from[:3, :3], seen_from[:3, 3])
            for box in glimpse.perceived.values()
        ]
        view = cv2.resize(glimpse.image, _ANIMATED, interpolation=cv2.INTER_AREA)
        view = draw_cuboids(view, robot.camera.resized(*_ANIMATED), boxes)
        frames.append(np.hstack([view, from_above(episode, _ANIMATED[1], glimpse)]))
    # One palette without dithering keeps the file small.
    sample = Image.fromarray(np.vstack(frames[:: len(frames) // 8 + 1]))
    palette = sample.quantize(64, Image.Quantize.FASTOCTREE)
    first, *rest = (
        Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
        for frame in frames
    )
    content, milliseconds = io.BytesIO(), max(1000 * robot.frame_period / _SPEED_UP, 20)
    first.save(content, "GIF", save_all=True, append_images=rest, duration=milliseconds, loop=0)
    return content.getvalue()
