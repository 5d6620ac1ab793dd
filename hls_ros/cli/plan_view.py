"""A canvas that shows a large picture, with zoom and pan."""

import tkinter as tk
from collections.abc import Callable

import cv2
import numpy as np

from hls_ros.io.images import encode_image
from hls_ros.walls.masks import shrunk

_BACKGROUND = (96, 96, 96)
_CLOSEST = 16  # screen pixels per pixel of the plan


class PlanView(tk.Canvas):
    """Points of the plan count from its top left corner, whatever the picture's own size."""

    def __init__(
        self, parent: tk.Misc, shape: tuple[int, ...], on_draw: Callable[[], None]
    ) -> None:
        super().__init__(parent, highlightthickness=0, cursor="crosshair")
        self._size, self._on_draw = np.array(shape[1::-1]), on_draw
        self._zoom, self._offset, self._grabbed = 1.0, np.zeros(2), np.zeros(2)
        self._pyramid: list[np.ndarray] = []
        self._factor = 1
        self.bind("<Configure>", lambda _: self.fit())
        self.bind("<Button-4>", lambda event: self._zoom_at(event, 1.25))
        self.bind("<Button-5>", lambda event: self._zoom_at(event, 0.8))
        self.bind("<MouseWheel>", lambda event: self._zoom_at(event, 1.25 ** np.sign(event.delta)))
        for button in "23":
            self.bind(f"<Button-{button}>", self._grab)
            self.bind(f"<B{button}-Motion>", self._pan)

    def show(self, picture: np.ndarray) -> None:
        """The plan, or a picture of it shrunk by a whole factor."""
        self._factor, self._pyramid = round(self._size.max() / max(picture.shape[:2])), [picture]
        while max(self._pyramid[-1].shape[:2]) > 500:
            self._pyramid.append(shrunk(self._pyramid[-1], 2))
        self.draw()

    def fit(self) -> None:
        self._zoom = self._fitting_zoom()
        self._offset = (self._window() - self._zoom * self._size) / 2
        self.draw()

    def to_plan(self, event: tk.Event) -> np.ndarray:
        return (np.array([event.x, event.y]) + 0.5 - self._offset) / self._zoom

    def to_screen(self, *points: float) -> list[float]:
        """x, y, x, y, … of the plan."""
        return (np.reshape(points, (-1, 2)) * self._zoom + self._offset).ravel().tolist()

    def draw(self) -> None:
        zoom = self._zoom * self._factor
        level = int(np.clip(-np.log2(zoom), 0, len(self._pyramid) - 1))
        zoom *= 2**level
        matrix = np.column_stack([zoom * np.eye(2), self._offset + (zoom - 1) / 2])
        size = self._window().tolist()
        view = cv2.warpAffine(self._pyramid[level], matrix, size, borderValue=_BACKGROUND)
        self._photo = tk.PhotoImage(master=self, data=encode_image(view, ".pnm"))
        self.delete("all")
        self.create_image(0, 0, image=self._photo, anchor="nw")
        self._on_draw()

    def _window(self) -> np.ndarray:
        return np.array([self.winfo_width(), self.winfo_height()])

    def _fitting_zoom(self) -> float:
        return float(np.min(self._window() / self._size))

    def _zoom_at(self, event: tk.Event, change: float) -> None:
        self._grab(event)
        self._zoom = max(min(self._zoom * change, _CLOSEST), self._fitting_zoom() / 2)
        self._pan(event)

    def _grab(self, event: tk.Event) -> None:
        self._grabbed = self.to_plan(event)

    def _pan(self, event: tk.Event) -> None:
        self._offset += (self.to_plan(event) - self._grabbed) * self._zoom
        self.draw()
