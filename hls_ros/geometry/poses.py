"""Rigid motions as 4×4 matrices: fixed ones between named frames, and moving ones over time."""

import bisect
import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from hls_ros.errors import HlsError
from hls_ros.geometry.camera import level_from_camera
from hls_ros.geometry.cuboid import yaw_rotation

_JITTER = 0.05  # seconds by which a driver's stamps may run backwards
_LONGEST_GAP, _LONGEST_GUESS = 1.0, 0.2  # seconds between two poses, and beyond the last
_MOST_POSES, _MOST_FRAMES = 2000, 10_000


def rigid(rotation: np.ndarray, translation: Sequence[float] | np.ndarray) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = rotation, translation
    return matrix


def planar(x: float, y: float, yaw: float) -> np.ndarray:
    return rigid(yaw_rotation(yaw), (x, y, 0))


def yaw_of(pose: np.ndarray) -> float:
    return math.atan2(pose[1, 0], pose[0, 0])


def from_quaternion(position: Sequence[float], quaternion: Sequence[float]) -> np.ndarray:
    """`quaternion` is x, y, z, w."""
    length = math.hypot(*quaternion)
    if not (0 < length < math.inf and all(map(math.isfinite, position))):
        raise HlsError(f"invalid pose: position {position}, quaternion {quaternion}")
    x, y, z, w = (value / length for value in quaternion)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return rigid(np.eye(3) + 2 * w * cross + 2 * cross @ cross, position)


def from_message(position: Any, turn: Any) -> np.ndarray:
    """From a Point or Vector3 and a Quaternion of geometry_msgs."""
    return from_quaternion((position.x, position.y, position.z), (turn.x, turn.y, turn.z, turn.w))


def base_from_optical(position: Sequence[float], yaw: float, up: np.ndarray) -> np.ndarray:
    """A camera that sees `up`, on a base whose x is forward and z up. `yaw` is radians left."""
    return rigid(yaw_rotation(yaw - math.pi / 2) @ level_from_camera(up), position)


def jumped_back(before: float, now: float) -> bool:
    return now < before - _JITTER


class FrameTree:
    """Fixed transforms, as /tf_static carries them."""

    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, np.ndarray]] = {}

    def add(self, parent: str, child: str, parent_from_child: np.ndarray) -> None:
        self._parents[child.lstrip("/")] = parent.lstrip("/"), parent_from_child
        if len(self._parents) > _MOST_FRAMES:
            del self._parents[next(iter(self._parents))]

    def add_message(self, stamped: Any) -> None:
        """From a TransformStamped of geometry_msgs."""
        pose = from_message(stamped.transform.translation, stamped.transform.rotation)
        self.add(stamped.header.frame_id, stamped.child_frame_id, pose)

    def lookup(self, target: str, source: str) -> np.ndarray | None:
        """target_from_source, or None if nothing connects them."""
        (root, root_from_target), (other, root_from_source) = map(self._rooted, (target, source))
        return np.linalg.inv(root_from_target) @ root_from_source if root == other else None

    def _rooted(self, frame: str) -> tuple[str, np.ndarray]:
        frame, pose, passed = frame.lstrip("/"), np.eye(4), set()
        while frame in self._parents and frame not in passed:
            passed.add(frame)
            frame, step = self._parents[frame]
            pose = step @ pose
        return frame, pose


class PoseHistory:
    def __init__(self) -> None:
        self._poses: deque[tuple[float, np.ndarray]] = deque(maxlen=_MOST_POSES)

    @property
    def newest(self) -> float:
        return self._poses[-1][0] if self._poses else -math.inf

    def add(self, time: float, pose: np.ndarray) -> None:
        if jumped_back(self.newest, time):
            self._poses.clear()
        if time > self.newest:
            self._poses.append((time, pose))

    def at(self, time: float) -> np.ndarray | None:
        """Interpolated, or carried on a little; None if no pose is near enough in time."""
        poses = self._poses
        if not poses or not poses[0][0] - _JITTER <= time <= self.newest + _LONGEST_GUESS:
            return None
        after = min(max(bisect.bisect(poses, time, key=lambda pose: pose[0]), 1), len(poses) - 1)
        (start, first), (end, second) = poses[after - 1], poses[after]
        if not 0 < end - start <= _LONGEST_GAP:
            gap, nearest = (
                (time - start, first) if time - start < end - time else (end - time, second)
            )
            return nearest if abs(gap) <= _JITTER else None
        share, turn = (time - start) / (end - start), first[:3, :3].T @ second[:3, :3]
        rotation = first[:3, :3] @ cv2.Rodrigues(share * cv2.Rodrigues(turn)[0])[0]
        return rigid(rotation, first[:3, 3] + share * (second[:3, 3] - first[:3, 3]))
