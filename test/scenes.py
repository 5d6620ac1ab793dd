"""Exact depth of boxes on a floor, intersected plane by plane: an oracle that shares no code."""

import numpy as np

from hls_ros.geometry.camera import Camera

CAMERA = Camera.from_fov(70, 640, 480)


def camera_from_world(pitch=0.0, roll=0.0):
    """The world has x right, y forward and z up; angles are degrees."""
    p, r = np.radians([pitch, roll])
    level = np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
    tilt = np.array([[1, 0, 0], [0, np.cos(p), -np.sin(p)], [0, np.sin(p), np.cos(p)]])
    spin = np.array([[np.cos(r), -np.sin(r), 0], [np.sin(r), np.cos(r), 0], [0, 0, 1]])
    return spin @ tilt @ level


def depth_of(boxes, height=1.5, pitch=0.0, roll=0.0, camera=CAMERA):
    """Each box is (x, y, yaw, length, width, height), standing on the floor."""
    v, u = np.indices((camera.height, camera.width))
    rays = np.dstack([(u - camera.cx) / camera.fx, (v - camera.cy) / camera.fy, np.ones(u.shape)])
    rays = rays @ camera_from_world(pitch, roll)
    with np.errstate(divide="ignore", invalid="ignore"):
        depth = np.where(rays[..., 2] < 0, -height / rays[..., 2], np.inf)
        for x, y, yaw, *size in boxes:
            axes = np.array(
                [[np.cos(yaw), np.sin(yaw), 0], [-np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]]
            )
            eye, along = axes @ (-x, -y, height - size[2] / 2), rays @ axes.T
            for axis in range(3):
                t = (np.sign(eye[axis]) * size[axis] / 2 - eye[axis]) / along[..., axis]
                inside = (np.abs(eye + t[..., None] * along) <= np.array(size) / 2 + 1e-6).all(
                    axis=-1
                )
                depth = np.where(inside & (t > 0) & (t < depth), t, depth)
    return depth.astype(np.float32)
