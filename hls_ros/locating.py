"""Where the camera is, from fixed transforms, odometry and the settings."""

import math

import numpy as np

from hls_ros.geometry.camera import Mount, up_vector
from hls_ros.geometry.poses import FrameTree, PoseHistory, base_from_optical
from hls_ros.options import NodeSettings

_LEVEL = 0.96  # cosine of the tilt up to which a base is taken to stand on the ground
_SKYWARD = 0.87  # sine of the elevation from which a "camera" is rather a frame whose z is up
_LOWEST = 0.02  # metres


class Locator:
    def __init__(self, frames: FrameTree | None = None) -> None:
        self.frames, self.poses = frames or FrameTree(), PoseHistory()
        self.odom_frame, self.base_frame = "", "base_link"

    def add_odometry(self, odom_frame: str, base_frame: str, time: float, pose: np.ndarray) -> None:
        frames = odom_frame or "odom", base_frame or "base_link"
        if frames != (self.odom_frame, self.base_frame):
            (self.odom_frame, self.base_frame), self.poses = frames, PoseHistory()
        self.poses.add(time, pose)

    def mount(self, frame: str, time: float, measured: bool) -> Mount:
        """Height and pitch, as far as the fixed transforms give them."""
        footprint = "".join(self.base_frame.rpartition("/")[:2]) + "base_footprint"
        on_ground, pose = self.frames.lookup(footprint, frame), self.poses.at(time)
        mount = self.frames.lookup(self.base_frame, frame) if on_ground is None else on_ground
        if mount is None or mount[2, 2] > _SKYWARD or (pose is not None and pose[2, 2] < _LEVEL):
            return Mount()
        # Another base may lie above the ground, which a depth camera measures better.
        known = mount[2, 3] >= _LOWEST and (on_ground is not None or not measured)
        pitch = -math.degrees(math.asin(max(mount[2, 2], -1)))
        return Mount(float(mount[2, 3]) if known else None, pitch)

    def locate(
        self, frame: str, time: float, settings: NodeSettings, seen_up: np.ndarray
    ) -> np.ndarray | str:
        """odom_from_camera, or why it is unknown."""
        pose, mount = self.poses.at(time), self.frames.lookup(self.base_frame, frame)
        if pose is None:
            return "no odometry is stamped near the image's time"
        if mount is not None and (pose @ mount)[2, 2] < _SKYWARD:
            return pose @ mount
        if mount is not None and (settings.camera_height is None or pose[2, 2] < _LEVEL):
            return f"{frame} is no optical frame, or the z of {self.odom_frame} is not up"
        if settings.camera_height is None:
            return (
                f"/tf_static does not join {self.base_frame} to {frame}, and camera_height is unset"
            )
        up = seen_up if settings.camera_pitch is None else up_vector(settings.camera_pitch)
        position = (settings.camera_x, settings.camera_y, settings.camera_height)
        return pose @ base_from_optical(position, math.radians(settings.camera_yaw), up)
