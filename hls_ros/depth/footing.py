"""Range from where walls meet the ground, for a camera whose height and pitch are both known.

The network finds that line far better than it judges the distance of a bare wall above it.
"""

import math
from dataclasses import replace

import cv2
import numpy as np

from hls_ros.compiled import compiled
from hls_ros.depth.estimate import DepthEstimate
from hls_ros.geometry.camera import Mount, up_vector
from hls_ros.geometry.ground import Ground

_FINE = 4  # rows of the picture that are searched for the edge, per row of depth
_SEARCH = 1.5  # rows of depth: the deviation of the network's line
_STEP = 1.25  # ratio of neighbouring depths from which they are two surfaces
_SHORTEST = 3  # rows
_ANGLE_ERROR, _NETWORK_ERROR = 0.005, 0.25  # radians below the horizon; relative depth
_TILT = 0.3  # sine of the lean up to which a surface is upright
_UPRIGHT = 2.0  # degrees of estimated roll under which the camera is taken to have none


def stand_on_ground(estimate: DepthEstimate, image: np.ndarray, mount: Mount) -> DepthEstimate:
    if mount.height is None or mount.pitch is None:
        return estimate
    if estimate.is_ground is None or estimate.ground is None or estimate.normals is None:
        return estimate
    camera, seen_up = estimate.camera, estimate.ground.up
    roll = math.degrees(math.atan2(-seen_up[0], -seen_up[1]))
    ground = Ground(up_vector(mount.pitch, roll * (abs(roll) > _UPRIGHT)), mount.height)
    size = camera.width, camera.height * _FINE
    columns = cv2.resize(image, (size[0], len(image)), interpolation=cv2.INTER_AREA)
    edges = np.abs(np.diff(cv2.resize(columns.astype(np.float32), size), axis=0)).sum(axis=2)
    depth = estimate.depth.astype(np.float32)
    tops, feet, lines, nearest = _find_feet(depth, estimate.is_ground, edges)

    rays, rows = camera.rays(), np.arange(camera.height)[:, None]
    run, rise = (rows >= tops) & (rows <= feet), rays @ ground.up
    tilted = np.abs(estimate.normals @ ground.up) > _TILT * np.linalg.norm(estimate.normals, axis=2)
    # Furniture and cars overhang their feet, so only what is upright past the horizon counts.
    is_wall = (run & (rise > 0)).any(axis=0) & ((run & tilted).sum(axis=0) < 0.15 * run.sum(axis=0))

    x, y = rays[0, :, 0], (lines - camera.cy) / camera.fy
    drop = np.maximum(-(x * ground.up[0] + y * ground.up[1] + ground.up[2]), 1e-6)
    trust = is_wall / (1 + (_ANGLE_ERROR / drop / _NETWORK_ERROR) ** 2)
    change = np.nan_to_num(trust * np.log((ground.height / drop / nearest).clip(0.5, 2)))
    change = cv2.medianBlur(change.astype(np.float32)[None], 5)[0]
    moved = np.where(run, depth * np.exp(change), depth)
    # The foot itself was nearly right, and must not sink into the ground.
    floor = ground.height / np.maximum(-rise, 1e-6)
    moved = np.minimum(moved, np.maximum(floor, depth)).astype(np.float32)
    return replace(estimate, depth=moved, ground=ground)


@compiled
def _find_feet(
    depth: np.ndarray, is_ground: np.ndarray, edges: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Per column, of the lowest thing standing on the ground: its first and last row, the exact
    row of its foot, and its least depth. The last two are NaN where there is no such thing."""
    rows, columns = depth.shape
    tops, feet = np.zeros(columns, np.intp), np.full(columns, -1, np.intp)
    lines, nearest = np.full(columns, np.nan), np.full(columns, np.nan)
    for column in range(columns):
        foot, own = rows - 1, depth[:, column]
        while foot >= 0 and is_ground[foot, column]:
            foot -= 1
        if not 0 < foot < rows - 2:
            continue
        top = foot
        while top > 0 and 1 / _STEP < own[top - 1] / own[top] < _STEP:
            if is_ground[top - 1, column]:
                break
            top -= 1
        # What hangs over the ground, as a table top does, is much nearer than the ground under it.
        if foot - top < _SHORTEST or not own[foot + 1] < _STEP * own[foot - 2] < np.inf:
            continue
        middle, total, moment = (foot + 1) * _FINE - 1, 1e-9, 0.0
        for row in range(max(middle - 3 * _FINE, 0), min(middle + 3 * _FINE + 1, len(edges))):
            likely = math.exp(-0.5 * ((row - middle) / (_SEARCH * _FINE)) ** 2)
            weight = ((edges[row, column] + 1) * likely) ** 3
            total, moment = total + weight, moment + weight * (row - middle)
        tops[column], feet[column] = top, foot
        lines[column] = foot + 0.5 + moment / total / _FINE
        nearest[column] = own[top : foot + 1].min()
    return tops, feet, lines, nearest
