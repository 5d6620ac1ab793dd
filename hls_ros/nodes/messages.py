"""The library's values as ROS messages.

Numbers go through `float` or `tolist`: rclpy sends a NumPy or integer value in a float field as
garbage, without an error.
"""

import array
from collections.abc import Iterable, Sequence

import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from rclpy.duration import Duration
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from hls_ros.geometry.camera import Camera
from hls_ros.geometry.cuboid import Cuboid
from hls_ros_interfaces import msg as interfaces

_ENCODINGS = {("uint8", 3): "rgb8", ("uint8", 2): "mono8", ("float32", 2): "32FC1"}


def to_image(pixels: np.ndarray, header: Header | None = None) -> Image:
    """RGB or grey bytes, or float32 depth."""
    height, width = pixels.shape[:2]
    encoding = _ENCODINGS[pixels.dtype.name, pixels.ndim]
    image = Image(header=header or Header(), height=height, width=width, encoding=encoding)
    image.step = pixels[0].nbytes
    image.data = array.array("B", pixels.tobytes())  # any other type is copied byte by byte
    return image


def to_camera_info(camera: Camera, header: Header) -> CameraInfo:
    return CameraInfo(
        header=header,
        width=camera.width,
        height=camera.height,
        distortion_model=camera.distortion_model,
        d=list(camera.distortion or (0.0,) * 5),
        k=camera.matrix.ravel(),
        r=np.eye(3).ravel(),
        p=(camera.matrix @ np.eye(3, 4)).ravel(),
    )


def _xyz(values: Iterable[float], names: str = "xyz") -> dict[str, float]:
    return dict(zip(names, map(float, values), strict=True))


def to_pose(cuboid: Cuboid) -> Pose:
    orientation = Quaternion(**_xyz(cuboid.quaternion(), "xyzw"))
    return Pose(position=Point(**_xyz(cuboid.center)), orientation=orientation)


def to_cuboid_array(cuboids: Sequence[Cuboid], header: Header) -> interfaces.CuboidArray:
    typed = [
        interfaces.Cuboid(
            pose=to_pose(cuboid),
            size=Vector3(**_xyz(cuboid.size)),
            shape=cuboid.shape,
            confidence=float(cuboid.confidence),
        )
        for cuboid in cuboids
    ]
    return interfaces.CuboidArray(header=header, cuboids=typed)


def box_marker(cuboid: Cuboid, namespace: str, color: Sequence[int], alpha: float) -> Marker:
    """`color` is RGB from 0 to 255."""
    return Marker(
        ns=namespace,
        type=Marker.CUBE,
        pose=to_pose(cuboid),
        scale=Vector3(**_xyz(cuboid.size)),
        color=ColorRGBA(**_xyz((*np.divide(color, 255), alpha), "rgba")),
    )


def to_marker_array(markers: Sequence[Marker], header: Header, lifetime: float) -> MarkerArray:
    """A DELETEALL, then the markers numbered from 1. Lifetime 0 is for ever."""
    markers, duration = (
        [Marker(action=Marker.DELETEALL), *markers],
        Duration(seconds=lifetime).to_msg(),
    )
    for number, marker in enumerate(markers):
        marker.header, marker.id, marker.lifetime = header, number, duration
    return MarkerArray(markers=markers)
