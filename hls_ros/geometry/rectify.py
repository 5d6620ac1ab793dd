"""Removing lens distortion. The rectified camera keeps the focal lengths and the centre."""

from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from hls_ros.geometry.camera import FISHEYE, Camera


@lru_cache(maxsize=2)
def _maps(camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    lens = cv2.fisheye if camera.distortion_model == FISHEYE else cv2
    size, coefficients = (camera.width, camera.height), np.array(camera.distortion)
    x, y = lens.initUndistortRectifyMap(
        camera.matrix, coefficients, np.eye(3), camera.matrix, size, cv2.CV_32FC1
    )
    return x, y


def rectified(camera: Camera) -> Camera:
    return replace(camera, distortion=(), distortion_model="plumb_bob")


def rectify_image(image: np.ndarray, camera: Camera) -> np.ndarray:
    if not camera.distortion:
        return image
    return cv2.remap(image, *_maps(camera), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def rectify_depth(depth: np.ndarray, camera: Camera) -> np.ndarray:
    if not camera.distortion:
        return depth
    return cv2.remap(depth, *_maps(camera), cv2.INTER_NEAREST, borderValue=np.nan)
