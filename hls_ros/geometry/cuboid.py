"""Oriented boxes and the paper's four shapes."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

# length : width : height
SHAPES = {
    "cube": (1, 1, 1),
    "half_cube": (2, 2, 1),
    "horizontal": (2, 1, 1),
    "vertical": (1, 1, 2),
}
CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
EDGES = [(a, b) for a, b in itertools.combinations(range(8), 2) if a ^ b in (1, 2, 4)]


def yaw_rotation(yaw: float) -> np.ndarray:
    cos, sin = math.cos(yaw), math.sin(yaw)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def nearest_shape(size: np.ndarray) -> str:
    """The shape whose proportions are nearest, compared as logarithms at equal volume."""
    length, width = max(size[:2]), min(size[:2])
    ratios = np.log((length, width, size[2])) - np.log(list(SHAPES.values()))
    return list(SHAPES)[int(ratios.var(axis=1).argmin())]


def _area_within(polygon: np.ndarray, reach: np.ndarray) -> float:
    """Of a convex polygon, inside ±reach. OpenCV's intersection fails where edges coincide."""
    corners = list(polygon)
    for axis, sign in itertools.product((0, 1), (-1, 1)):
        edges, corners = itertools.pairwise(corners + corners[:1]), []
        for a, b in edges:
            past_a, past_b = sign * a[axis] - reach[axis], sign * b[axis] - reach[axis]
            if past_a <= 0:
                corners.append(a)
            if past_a * past_b < 0:
                corners.append(a + (b - a) * past_a / (past_a - past_b))
    return (
        abs(sum(a[0] * b[1] - a[1] * b[0] for a, b in itertools.pairwise(corners + corners[:1])))
        / 2
    )


@dataclass(frozen=True, eq=False)
class Cuboid:
    center: np.ndarray  # (3,) metres
    size: np.ndarray  # (3,) metres along the box's axes
    rotation: np.ndarray  # (3, 3); the columns are the box's axes, the third is up
    confidence: float = 1.0
    observed: "Cuboid | None" = None  # set where hidden sides were guessed; read `seen`

    @classmethod
    def from_json(cls, box: dict[str, Any]) -> "Cuboid":
        center, size, rotation = (np.array(box[key], float) for key in ("center", "size", "R"))
        return cls(center, size, rotation, box.get("confidence", 1.0))

    def to_json(self) -> dict[str, Any]:
        return {
            "center": self.center.round(4).tolist(),
            "size": self.size.round(4).tolist(),
            "R": self.rotation.round(7).tolist(),
            "shape": self.shape,
            "confidence": round(self.confidence, 3),
        }

    @property
    def seen(self) -> "Cuboid":
        """The part that the camera saw."""
        return self.observed or self

    @property
    def shape(self) -> str:
        return nearest_shape(self.size)

    def vertices(self) -> np.ndarray:
        """(8, 3); `EDGES` holds the pairs that an edge joins."""
        return self.center + (CORNERS * self.size) @ self.rotation.T

    def outline(self) -> np.ndarray:
        """(4, 2) corners of the footprint in order, in a frame whose z is up."""
        return self.vertices()[[0, 2, 6, 4], :2]

    def quaternion(self) -> np.ndarray:
        """The rotation as x, y, z, w."""
        turn = cv2.Rodrigues(self.rotation.astype(float))[0].ravel()
        half = np.linalg.norm(turn) / 2
        return np.array([*(turn * np.sinc(half / math.pi) / 2), math.cos(half)])

    def transformed(self, rotation: np.ndarray, translation: Any = 0.0) -> "Cuboid":
        center = rotation @ self.center + translation
        observed = self.observed and self.observed.transformed(rotation, translation)
        return Cuboid(center, self.size, rotation @ self.rotation, self.confidence, observed)

    def local(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) points along the box's axes, from its centre."""
        return (points - self.center) @ self.rotation

    def depth_along(self, rays: np.ndarray) -> np.ndarray:
        """Multiple of each (..., 3) ray from the origin at which it meets a face; inf for none."""
        # Axes first: NumPy reduces over a short last axis slowly.
        origin, half = (
            v.reshape(3, *[1] * (rays.ndim - 1)) for v in (self.local(np.zeros(3)), self.size / 2)
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            inverse = 1 / np.tensordot(self.rotation, rays, (0, -1))
            low, high = (-half - origin) * inverse, (half - origin) * inverse
        enter, leave = np.fmin(low, high).max(axis=0), np.fmax(low, high).min(axis=0)
        return np.where((enter <= leave) & (leave > 0), np.where(enter > 0, enter, leave), np.inf)

    def iou(self, other: "Cuboid") -> float:
        """Volume intersection over union, with `other` stood upright along this box's up."""
        centre = self.local(other.center)
        axis = other.rotation[:, 0] @ self.rotation
        upright = Cuboid(centre, other.size, yaw_rotation(math.atan2(axis[1], axis[0])))
        area = _area_within(upright.outline(), self.size[:2] / 2)
        top = min(self.size[2] / 2, centre[2] + other.size[2] / 2)
        bottom = max(-self.size[2] / 2, centre[2] - other.size[2] / 2)
        shared = area * max(top - bottom, 0)
        return float(shared / (self.size.prod() + other.size.prod() - shared))
