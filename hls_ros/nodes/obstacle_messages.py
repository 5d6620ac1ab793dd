"""Obstacles as the messages that Nav2 reads."""

import array

import numpy as np
from sensor_msgs.msg import LaserScan, PointCloud2, PointField
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from hls_ros.geometry.poses import rigid
from hls_ros.nodes.messages import to_transform
from hls_ros.structure.obstacles import NEAREST_RETURN, Scan

_FIELDS = [
    PointField(name=name, offset=4 * place, datatype=PointField.FLOAT32, count=1)
    for place, name in enumerate("xyz")
]


def to_cloud(points: np.ndarray, header: Header) -> PointCloud2:
    cloud = PointCloud2(header=header, height=1, width=len(points), fields=_FIELDS, is_dense=True)
    cloud.point_step, cloud.row_step = 12, 12 * len(points)
    cloud.data = array.array("B", points.astype("<f4").tobytes())
    return cloud


def level_frame(header: Header) -> str:
    return f"{header.frame_id}_level"


def to_level_transform(scan: Scan, header: Header) -> TFMessage:
    return to_transform(rigid(scan.camera_from_level, (0, 0, 0)), header, level_frame(header))


def to_scan(scan: Scan, header: Header) -> LaserScan:
    return LaserScan(
        header=Header(stamp=header.stamp, frame_id=level_frame(header)),
        angle_min=float(scan.first_angle),
        angle_max=float(scan.first_angle + scan.angle_step * (len(scan.ranges) - 1)),
        angle_increment=float(scan.angle_step),
        range_min=NEAREST_RETURN,
        range_max=float(scan.reach),
        ranges=array.array("f", scan.ranges.tobytes()),
    )
