"""The service `retrieve_walls` in the library's terms, and its results as messages."""

import array
from pathlib import Path

import numpy as np
from geometry_msgs.msg import Point
from nav_msgs.msg import OccupancyGrid
from PIL import Image as Picture
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from hls_ros.errors import HlsError
from hls_ros.io.image_messages import decode_image
from hls_ros.io.plans import flattened, read_plan
from hls_ros.nodes.messages import box_marker, to_image, to_marker_array
from hls_ros.sim.scene import bounds
from hls_ros.walls.plan import MAX_PLAN_PIXELS, Plan
from hls_ros.walls.rectangle import Rectangle
from hls_ros.walls.robot_map import RobotMap
from hls_ros.walls.scale import KnownDistance, Scale
from hls_ros.walls.settings import PageSettings
from hls_ros.walls.survey import Marks, Survey
from hls_ros_interfaces.msg import PixelBox, WallSegment
from hls_ros_interfaces.srv import RetrieveWalls


def to_box(box: Rectangle) -> PixelBox:
    return PixelBox(**vars(box))


def _rectangle(box: PixelBox) -> Rectangle:
    return Rectangle(box.x, box.y, box.width, box.height)


def plan_of(request: RetrieveWalls.Request, path: Path | None) -> Plan:
    """`path` is the request's, once the node has allowed it."""
    if bool(path) == bool(len(request.image.data)):
        raise HlsError("give the plan either as a path or as an image")
    if path:
        return read_plan(path, PageSettings(request.page or 1, request.dpi or None))
    return Plan(_pixels(request.image))


def _pixels(image: Image) -> np.ndarray:
    colours = decode_image(image, MAX_PLAN_PIXELS)
    if image.encoding not in ("rgba8", "bgra8"):
        return colours
    order, size = image.encoding[:4].upper(), (image.width, image.height)
    return flattened(Picture.frombuffer("RGBA", size, image.data, "raw", order, image.step, 1))


def marks_of(request: RetrieveWalls.Request) -> Marks:
    x1, y1, x2, y2 = map(float, request.known_points)
    known = KnownDistance(x1, y1, x2, y2, request.known_distance)
    scale = Scale(
        request.metres_per_pixel or None,
        known if any(vars(known).values()) else None,
        request.drawing_scale or None,
    )
    crop = None if request.crop == PixelBox() else _rectangle(request.crop)
    queries, keep_out = (
        tuple(map(_rectangle, boxes)) for boxes in (request.queries, request.keep_out)
    )
    return Marks(queries, scale, crop, keep_out)


def to_response(survey: Survey, header: Header) -> RetrieveWalls.Response:
    response = RetrieveWalls.Response(success=True, message=survey.summary())
    response.labels = to_image(survey.labels, Header(stamp=header.stamp))
    response.queries = [to_box(kind.query) for kind in survey.types]
    if found := survey.map:
        columns = (values.tolist() for values in (*found.centre_lines(), found.types))
        response.segments = [
            WallSegment(start=Point(x=x1, y=y1), end=Point(x=x2, y=y2), thickness=width, type=kind)
            for (x1, y1), (x2, y2), width, kind in zip(*columns, strict=True)
        ]
        response.map = _to_grid(found, header)
        response.metres_per_pixel = found.grid.metres_per_pixel
        response.building_size = np.array(found.building_size)
    return response


def _to_grid(robot_map: RobotMap, header: Header) -> OccupancyGrid:
    message = OccupancyGrid(header=header)
    info, grid = message.info, robot_map.grid
    info.map_load_time, info.resolution = header.stamp, grid.resolution
    info.height, info.width = grid.shape
    info.origin.position.x, info.origin.position.y = grid.origin
    message.data = array.array("b", robot_map.cells[::-1].tobytes())  # bottom row first
    return message


def to_markers(robot_map: RobotMap, header: Header) -> MarkerArray:
    markers = [
        box_marker(
            bounds(box),
            box.label,
            [round(255 * value) for value in box.material.color],
            alpha=0.5 if box.label == "window" else 1.0,
        )
        for box in robot_map.boxes()
    ]
    return to_marker_array(markers, header, lifetime=0)
