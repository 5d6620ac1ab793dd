"""The ground plane, and with it the direction of gravity."""

from dataclasses import dataclass

import numpy as np

from hls_ros.compiled import compiled
from hls_ros.geometry.camera import Mount, up_vector

_SAMPLES, _CANDIDATES = 1200, 160
_WIDEST_TILT, _MOUNT_TILT = 62.0, 12.0  # degrees from the assumed up: unknown and known pitch
_WALLS_TILT = 4.0  # and from the up that the walls give
_CONVINCING = 0.15  # share of the view from which a plane is the ground, whatever the walls say
_SQUARER = 0.05  # share of the view by which the walls' up must fit better


@dataclass(frozen=True, eq=False)
class Ground:
    up: np.ndarray  # unit vector in the optical frame
    height: float  # of the camera over the plane, metres
    seen: bool = True  # else the plane only lies under everything in view

    def elevation(self, points: np.ndarray) -> np.ndarray:
        return points @ self.up.astype(points.dtype) + self.height


def _plane_through(points: np.ndarray, ground: Ground, tolerance: np.ndarray) -> Ground:
    for _ in range(3):
        near = np.abs(ground.elevation(points)) < tolerance
        if near.sum() < 3:
            break
        weights = 1 / np.sqrt(tolerance[near])
        centre = np.average(points[near], axis=0, weights=weights**2)
        spread = (points[near] - centre) * weights[:, None]
        up = np.linalg.eigh(spread.T @ spread)[1][:, 0]
        if abs(up @ ground.up) < 0.95:  # the points lie along a line
            break
        up = up * np.sign(up @ ground.up)
        ground = Ground(up, float(-centre @ up))
    return ground


def _squared_up(normals: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Turn `up` until the surfaces that are nearly level or upright are as much so as they can."""
    for reach in (0.45, 0.3, 0.15):
        along = normals @ up
        upright, level = normals[np.abs(along) < reach], normals[along**2 > 1 - reach**2]
        cost = upright.T @ upright - level.T @ level - 0.01 * len(normals) * np.outer(up, up)
        turned = np.linalg.eigh(cost)[1][:, 0]
        up = turned * np.sign(turned @ up)
    return up


@compiled
def _support(
    ups: np.ndarray,
    heights: np.ndarray,
    points: np.ndarray,
    normals: np.ndarray,
    tolerance: np.ndarray,
) -> np.ndarray:
    """For each plane, the points that lie on it less twice those beneath it."""
    support = np.zeros(len(ups))
    (x, y, z), (nx, ny, nz) = points.T.copy(), normals.T.copy()
    for plane in range(len(ups)):
        a, b, c, count = ups[plane, 0], ups[plane, 1], ups[plane, 2], 0
        for i in range(len(points)):
            elevation = a * x[i] + b * y[i] + c * z[i] + heights[plane]
            count += (abs(elevation) < 2 * tolerance[i]) & (a * nx[i] + b * ny[i] + c * nz[i] > 0.9)
            count -= 2 * (elevation < -8 * tolerance[i])
        support[plane] = count
    return support


def _squareness(normals: np.ndarray, up: np.ndarray) -> float:
    """The share of surfaces within 7° of level or upright."""
    along = np.abs(normals @ up)
    return float(((along < 0.12) | (along > 0.993)).mean())


def _best_plane(
    points: np.ndarray, normals: np.ndarray, assumed: np.ndarray, tilt: float, height: float | None
) -> tuple[Ground | None, float]:
    """A ground within `tilt` degrees of the assumed up, and the share of the points behind it."""
    tolerance = 0.012 + 0.005 * points[:, 2]
    seeds = np.flatnonzero(normals @ assumed > np.cos(np.radians(tilt)))[:_CANDIDATES]
    ups, heights = normals[seeds], -(points[seeds] * normals[seeds]).sum(axis=1)
    score = _support(ups, heights, points, normals, tolerance) * (ups @ assumed) ** 3 / len(points)
    if height:
        score *= np.abs(heights / height - 1) < 0.3
    if not (score > 0.01).any():
        return None, 0
    best = score.argmax()
    level = normals @ ups[best] > 0.9
    plane = _plane_through(points[level], Ground(ups[best], heights[best]), tolerance[level])
    return plane, score[best]


def find_ground(points: np.ndarray, normals: np.ndarray, mount: Mount) -> Ground:
    """The large level plane with nothing beneath it, among (n, 3) points of flat patches."""
    up = up_vector(mount.pitch or 0)
    if len(points) < 3:
        return Ground(up, mount.height or 1.0, seen=False)
    chosen = np.random.default_rng(0).integers(len(points), size=_SAMPLES)
    points, normals = points[chosen].astype(float), normals[chosen].astype(float)
    tilt = _WIDEST_TILT if mount.pitch is None else _MOUNT_TILT
    ground, share = _best_plane(points, normals, up, tilt, mount.height)
    if mount.pitch is None and share < _CONVINCING:
        # A small slope, such as bedding or a ramp, must not tilt a room whose walls say otherwise.
        up = _squared_up(normals, up)
        if ground and _squareness(normals, up) > _squareness(normals, ground.up) + _SQUARER:
            ground, _ = _best_plane(points, normals, up, _WALLS_TILT, mount.height)
            if ground and ground.up @ up < np.cos(np.radians(_WALLS_TILT)):
                ground = None
    return ground or Ground(up, mount.height or float(np.quantile(-points @ up, 0.995)), seen=False)
