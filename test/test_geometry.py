from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from hls_ros.errors import HlsError
from hls_ros.geometry.camera import Camera
from hls_ros.geometry.cuboid import Cuboid, yaw_rotation
from hls_ros.geometry.rectify import rectify_image
from hls_ros.io.calibration import camera_from_info

angles = st.sampled_from([0, 90, 180, -90]) | st.floats(-180, 180)


@given(st.tuples(angles, angles, angles))
def test_quaternion_against_scipy(euler):
    rotation = Rotation.from_euler("xyz", euler, degrees=True).as_matrix()
    quaternion = Cuboid(np.zeros(3), np.ones(3), rotation).quaternion()
    assert np.linalg.norm(quaternion) == pytest.approx(1)
    assert Rotation.from_quat(quaternion).as_matrix() == pytest.approx(rotation, abs=1e-4)


@given(st.integers(0, 10**6))
def test_iou_against_sampling(seed):
    rng = np.random.default_rng(seed)
    a, b = (
        Cuboid(rng.normal(0, 0.3, 3), rng.uniform(1, 2, 3), yaw_rotation(rng.uniform(0, 6)))
        for _ in "ab"
    )
    points = rng.uniform(-2.5, 2.5, (100_000, 3))
    in_a, in_b = (
        (np.abs((points - c.center) @ c.rotation) < c.size / 2).all(axis=1) for c in (a, b)
    )
    assert a.iou(b) == pytest.approx((in_a & in_b).sum() / (in_a | in_b).sum(), abs=0.04)
    nearly = Cuboid(a.center + rng.normal(0, 1e-4, 3), a.size, a.rotation @ yaw_rotation(1e-5))
    assert a.iou(nearly) == pytest.approx(1, abs=0.002)


def test_rectifying_moves_a_dot_to_its_pinhole_pixel():
    camera = Camera(400, 410, 300, 250, 640, 480, (-0.3, 0.1, 0.001, -0.002, 0.0))
    point = np.array([[0.55, -0.4, 1.0]])
    seen = cv2.projectPoints(
        point, np.zeros(3), np.zeros(3), camera.matrix, np.array(camera.distortion)
    )
    image = cv2.circle(
        np.zeros((480, 640), np.uint8), seen[0].ravel().round().astype(int), 4, 255, -1
    )
    rows, columns = np.nonzero(rectify_image(image, camera) > 127)
    assert (columns.mean(), rows.mean()) == pytest.approx((520, 86), abs=1)


K, P = [500, 0, 319.5, 0, 500, 239.5, 0, 0, 1], [450, 0, 310, 0, 0, 450, 230, 0, 0, 0, 1, 0]


def info(roi=(0, 0, 0, 0), **changes):
    region = SimpleNamespace(
        **dict(zip(("x_offset", "y_offset", "width", "height"), roi, strict=True))
    )
    fields = {"width": 640, "height": 480, "k": K, "p": P, "d": [], "distortion_model": ""}
    return SimpleNamespace(**fields | {"binning_x": 0, "binning_y": 0, "roi": region} | changes)


@pytest.mark.parametrize(
    ("message", "size", "expected"),
    [
        (info(), (640, 480), (500, 319.5, 239.5)),
        (info(k=[0] * 9), (640, 480), (450, 310, 230)),
        (info(p=[0] * 12), (640, 480), (500, 319.5, 239.5)),
        (info(binning_x=2, binning_y=2), (320, 240), (250, 159.5, 119.5)),
        (info(roi=(100, 40, 200, 300)), (200, 300), (500, 219.5, 199.5)),
        (info(), (1280, 960), (1000, 639.5, 479.5)),
    ],
)
def test_camera_info_as_drivers_fill_it(message, size, expected):
    camera = camera_from_info(message, *size)
    assert (camera.fx, camera.cx, camera.cy) == pytest.approx(expected)


def test_rectified_images_use_p_without_distortion():
    camera = camera_from_info(info(d=[0.1, 0, 0, 0, 0]), 640, 480, rectified=True)
    assert (camera.fx, camera.distortion) == (450, ())


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (info(k=[0] * 9, p=[0] * 12), "not calibrated"),
        (info(k=[np.nan] * 9, p=[np.nan] * 12), "not calibrated"),
        (info(d=[np.nan] * 5), "finite"),
        (info(d=[0.1] * 5, distortion_model="mystery"), "mystery"),
        (info(width=1280, height=720), "aspect ratio"),
    ],
)
def test_unusable_camera_info(message, cause):
    with pytest.raises(HlsError, match=cause):
        camera_from_info(message, 640, 480)
