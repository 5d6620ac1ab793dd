"""A flat drawn as an architect would, with its truth, for the demo and the tests."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from hls_ros.walls.query import Fill
from hls_ros.walls.rectangle import Rectangle

Point = tuple[float, float]
Line = tuple[Point, Point]

# Metres, x to the right and y down, along the walls' centre lines.
OUTER_THICKNESS, INNER_THICKNESS = 0.3, 0.12
_BAY = [(12 + 2 * math.sin(a), 2 - 2 * math.cos(a)) for a in np.linspace(0, math.pi, 40)]
_OUTER: list[Point] = [(0, 0), *_BAY, (12, 6.5), (10.5, 8), (0, 8)]
_INNER: list[Line] = [
    ((4, 0), (4, 8)),
    ((0, 3.6), (4, 3.6)),
    ((4, 5), (7.5, 5)),
    ((7.5, 5), (7.5, 8)),
]
DOORS: list[Line] = [  # hinge first; the leaf opens to the left of the line
    ((4, 2.2), (4, 3.1)),
    ((4, 3.9), (4, 4.8)),
    ((6.9, 5), (6, 5)),
    ((8.2, 8), (9.1, 8)),
]
WINDOWS: list[Line] = [
    ((1.2, 0), (2.8, 0)),
    ((6, 0), (9, 0)),
    ((0, 5), (0, 6.6)),
    ((5, 8), (6, 8)),
    ((12, 4.7), (12, 5.9)),
]
ROOMS: dict[str, Point] = {
    "STUDY": (2, 2.4),
    "BEDROOM": (2, 4.5),
    "BATH": (5.3, 6.3),
    "LIVING": (9, 4),
}
_FURNITURE: list[Line] = [
    ((0.5, 0.5), (2.3, 1.3)),
    ((1.2, 5.7), (2.8, 7.7)),
    ((6.5, 1.4), (8.7, 2.6)),
]
_QUERIES = (((10.5, 0), 0.5), ((4, 6.5), 0.24))
_CENTRE, _HALF_SIZE = np.array([7.0, 4.0]), np.array([8.5, 5.8])
_SHIFT = 4


@dataclass(frozen=True)
class Flat:
    fill: Fill = Fill.HATCHED  # of the outer walls; the inner ones are solid, or outlined as well
    metres_per_pixel: float = 0.01
    turn: float = 0.0  # degrees

    @property
    def _rotation(self) -> np.ndarray:
        return cv2.getRotationMatrix2D((0, 0), self.turn, 1)[:, :2]

    @property
    def shape(self) -> tuple[int, int]:
        width, height = np.rint(2 * np.abs(self._rotation) @ _HALF_SIZE / self.metres_per_pixel)
        return int(height), int(width)

    def pixels_of(self, points: object) -> np.ndarray:
        """Points of the flat, in pixels of the drawing."""
        turned = (np.asarray(points) - _CENTRE) @ self._rotation.T
        return turned / self.metres_per_pixel + np.array(self.shape[::-1]) / 2

    def queries(self) -> tuple[Rectangle, ...]:
        """On an outer wall and on an inner one."""
        boxes = []
        for point, side in _QUERIES:
            reach = np.array([[-0.5], [0.5]]) * side / self.metres_per_pixel
            boxes.append(Rectangle.around(self.pixels_of(point) + reach))
        return tuple(boxes)

    def walls(self) -> np.ndarray:
        """The true labels: 1 for outer walls and 2 for inner ones."""
        labels = np.zeros(self.shape, np.uint8)
        for line in _INNER:
            self._band(labels, line, INNER_THICKNESS, 2, beyond=INNER_THICKNESS / 2)
        self._stroke(labels, _OUTER, OUTER_THICKNESS, 1, closed=True, smooth=False)
        for corner in _OUTER[0], _OUTER[-1]:
            self._band(labels, (corner, (0.1, corner[1])), OUTER_THICKNESS, 1, OUTER_THICKNESS / 2)
        for line in DOORS + WINDOWS:
            self._band(labels, line, 1.2 * OUTER_THICKNESS, 0)
        return labels

    def draw(self) -> np.ndarray:
        """Black on white, grey bytes."""
        image = np.full(self.shape, 255, np.uint8)
        labels, pen = self.walls(), max(1, round(0.015 / self.metres_per_pixel))
        hollow = labels > 0 if self.fill is Fill.OUTLINED else labels == 1
        image[labels > 0] = 0
        if self.fill is not Fill.SOLID:
            inside = cv2.erode(hollow.view(np.uint8), None, iterations=pen) > 0
            rows, columns = np.nonzero(inside)
            slant = np.column_stack([columns, rows]) @ self._rotation @ (1, 1)
            hatch = slant % (0.14 / self.metres_per_pixel) < 1.4 * pen
            image[inside] = np.where(hatch & (self.fill is not Fill.OUTLINED), 0, 255)
        for line in self._thin_lines():
            self._stroke(image, line, 0.01, 0)
        for text, point in (*ROOMS.items(), ("12.00 m", (6, -1))):
            scale = 0.009 / self.metres_per_pixel
            x, y = (self.pixels_of(point) - (9 * scale * len(text), 0)).astype(int).tolist()
            cv2.putText(image, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, scale, 0, 1, cv2.LINE_AA)
        return image

    @staticmethod
    def _thin_lines() -> list[object]:
        lines: list[object] = [[(0, -0.6), (0, -0.9), (12, -0.9), (12, -0.6)]]
        for line in WINDOWS:
            lines += [line + offset * _left_of(line) for offset in (-0.14, -0.03, 0.03, 0.14)]
        for line in DOORS:
            hinge, shut = np.array(line[0]), np.subtract(line[1], line[0])
            opened = np.linalg.norm(shut) * _left_of(line)
            hinge = (
                hinge + _left_of(line) * (OUTER_THICKNESS if hinge[1] == 8 else INNER_THICKNESS) / 2
            )
            angles = np.linspace(0, math.pi / 2, 24)[:, None]
            lines.append([*(hinge + np.cos(angles) * shut + np.sin(angles) * opened), hinge])
        lines.append(DOORS[-1] - 0.14 * _left_of(DOORS[-1]))  # the front door's threshold
        lines += [[(a, b), (c, b), (c, d), (a, d), (a, b)] for (a, b), (c, d) in _FURNITURE]
        return lines

    def _fixed_point(self, points: object) -> list[np.ndarray]:
        return [np.rint(self.pixels_of(points) * 2**_SHIFT).astype(np.int32)]

    def _stroke(
        self,
        image: np.ndarray,
        points: object,
        width: float,
        value: int,
        closed: bool = False,
        smooth: bool = True,
    ) -> None:
        pixels = max(1, round(width / self.metres_per_pixel))
        kind = cv2.LINE_AA if smooth else cv2.LINE_8
        cv2.polylines(image, self._fixed_point(points), closed, value, pixels, kind, _SHIFT)

    def _band(
        self, image: np.ndarray, line: Line, width: float, value: int, beyond: float = 0.0
    ) -> None:
        left = _left_of(line)
        ends = line + beyond * np.outer((-1, 1), (-left[1], left[0]))
        corners = np.vstack([ends + left * width / 2, ends[::-1] - left * width / 2])
        cv2.fillPoly(image, self._fixed_point(corners), value, cv2.LINE_8, _SHIFT)


def _left_of(line: Line) -> np.ndarray:
    dx, dy = np.subtract(line[1], line[0])
    return np.array([dy, -dx]) / math.hypot(dx, dy)
