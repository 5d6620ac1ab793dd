"""The library's values as ROS messages.

Numbers go through `float` or `tolist`: rclpy sends a NumPy or integer value in a float field as
garbage, without an error.
"""

import array
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion, Transform, TransformStamped, Vector3
from rclpy.duration import Duration
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import ColorRGBA, Header
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import Marker, MarkerArray

from hls_ros.errors import HlsError
from hls_ros.geometry.camera import Camera
from hls_ros.geometry.cuboid import Cuboid
from hls_ros.geometry.poses import from_message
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


def seconds(stamp: Time) -> float:
    return float(stamp.sec + stamp.nanosec / 1e9)


def to_pose(pose: Cuboid | np.ndarray) -> Pose:
    """Of a cuboid, or a 4×4 matrix."""
    box = pose if isinstance(pose, Cuboid) else Cuboid(pose[:3, 3], np.zeros(3), pose[:3, :3])
    orientation = Quaternion(**_xyz(box.quaternion(), "xyzw"))
    return Pose(position=Point(**_xyz(box.center)), orientation=orientation)


def to_transform(parent_from_child: np.ndarray, parent: Header, child: str) -> TFMessage:
    shift, turn = Vector3(**_xyz(parent_from_child[:3, 3])), to_pose(parent_from_child).orientation
    transform = Transform(translation=shift, rotation=turn)
    stamped = TransformStamped(header=parent, child_frame_id=child, transform=transform)
    return TFMessage(transforms=[stamped])


def to_cuboid_array(cuboids: Mapping[int, Cuboid], header: Header) -> interfaces.CuboidArray:
    typed = [
        interfaces.Cuboid(
            pose=to_pose(cuboid),
            size=Vector3(**_xyz(cuboid.size)),
            shape=cuboid.shape,
            confidence=float(cuboid.confidence),
            id=id_,
        )
        for id_, cuboid in cuboids.items()
    ]
    return interfaces.CuboidArray(header=header, cuboids=typed)


def from_markers(array: MarkerArray) -> dict[int, Cuboid]:
    """The boxes, by id."""
    boxes = {}
    for marker in array.markers:
        if marker.action == Marker.ADD and marker.type == Marker.CUBE:
            pose, scale = from_message(marker.pose.position, marker.pose.orientation), marker.scale
            if not np.isfinite(size := np.array([scale.x, scale.y, scale.z])).all():
                raise HlsError(f"marker {marker.id} has the size {size}")
            boxes[marker.id] = Cuboid(pose[:3, 3], size, pose[:3, :3])
    return boxes


def box_marker(cuboid: Cuboid, namespace: str, color: Sequence[int], alpha: float) -> Marker:
    """`color` is RGB from 0 to 255."""
    return Marker(
        ns=namespace,
        type=Marker.CUBE,
        pose=to_pose(cuboid),
        scale=Vector3(**_xyz(cuboid.size)),
        color=ColorRGBA(**_xyz((*np.divide(color, 255), alpha), "rgba")),
    )


def to_marker_array(
    markers: Sequence[Marker], header: Header, lifetime: float, ids: Iterable[int] | None = None
) -> MarkerArray:
    """A DELETEALL, then the markers with these ids or numbered from 1. Lifetime 0 is for ever."""
    numbers = [0, *(range(1, len(markers) + 1) if ids is None else ids)]
    markers = [Marker(action=Marker.DELETEALL), *markers]
    duration = Duration(seconds=lifetime).to_msg()
    for number, marker in zip(numbers, markers, strict=True):
        marker.header, marker.id, marker.lifetime = header, number, duration
    return MarkerArray(markers=markers)
