"""The first samples with their labels drawn on, a column for each shape."""

from pathlib import Path

import cv2
import numpy as np

from hls_ros.geometry.cuboid import EDGES, SHAPES
from hls_ros.io.frames import read_frame
from hls_ros.io.images import encode_image
from hls_ros.sim.dataset.folder import sample_path
from hls_ros.sim.dataset.settings import Recipe

CONTACT_SHEET = "contact-sheet.jpg"
_ROWS, _WIDTH = 5, 320


def labelled_image(image_path: Path) -> np.ndarray:
    frame = read_frame(image_path)
    camera = frame.camera.resized(
        _WIDTH, max(_WIDTH * frame.camera.height // frame.camera.width, 1)
    )
    image = cv2.resize(frame.image, (camera.width, camera.height), interpolation=cv2.INTER_AREA)
    for box in frame.boxes:
        lines = (
            (camera.project(box.cuboid.vertices())[np.array(EDGES)] * 16).round().astype(np.int32)
        )
        cv2.polylines(image, lines, False, (255, 255, 0), 1, cv2.LINE_AA, shift=4)
        cv2.putText(image, box.label, (6, 18), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0))
    return image


def contact_sheet(folder: Path, recipe: Recipe) -> bytes:
    columns = len(SHAPES)
    shown = range(min(recipe.count, _ROWS * columns))
    tiles = [labelled_image(folder / sample_path(index, recipe)) for index in shown]
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % columns)
    rows = [np.hstack(tiles[at : at + columns]) for at in range(0, len(tiles), columns)]
    return encode_image(np.vstack(rows), ".jpg")
