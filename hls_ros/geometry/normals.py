"""Surface normals from planes fitted in windows of a depth image."""

import cv2
import numpy as np

from hls_ros.geometry.camera import Camera


def window_normals(depth: np.ndarray, camera: Camera, window: int) -> tuple[np.ndarray, np.ndarray]:
    """Camera-facing unit normals, and each fit's rms error relative to depth (inf without a fit).

    A plane is linear in inverse depth, so every window's least squares comes from box filters.
    """
    known = np.isfinite(depth)
    x, y = np.meshgrid(*(axis.astype(float) for axis in camera.ray_axes()))
    w = np.where(known, 1 / np.where(known, depth, 1), 0).astype(float)

    def total(values: np.ndarray) -> np.ndarray:
        box = (window, window)
        return cv2.boxFilter(values * known, -1, box, None, (-1, -1), False, cv2.BORDER_CONSTANT)

    with np.errstate(divide="ignore", invalid="ignore"):
        count = total(np.ones_like(w))
        mx, my, mw = total(x) / count, total(y) / count, total(w) / count
        xx, xy, yy = (
            total(a * b) / count - m for a, b, m in ((x, x, mx**2), (x, y, mx * my), (y, y, my**2))
        )
        xw, yw = total(x * w) / count - mx * mw, total(y * w) / count - my * mw
        determinant = xx * yy - xy**2
        a, b = (xw * yy - yw * xy) / determinant, (yw * xx - xw * xy) / determinant
        error = np.sqrt(np.maximum(total(w * w) / count - mw**2 - a * xw - b * yw, 0)) / mw
        normals = -np.dstack([a, b, mw - a * mx - b * my])
        normals /= np.linalg.norm(normals, axis=-1, keepdims=True)
        # Points along one lidar line fix no plane: they must spread in both directions.
        spread = determinant / (xx + yy) * camera.fx * camera.fy
        fitted = known & (count >= 6) & (spread > window**2 / 100)
    return np.where(fitted[..., None], normals, 0).astype(np.float32), np.where(
        fitted, error, np.inf
    )
