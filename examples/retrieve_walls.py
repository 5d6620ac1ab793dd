"""Ask a running wall_node for the map of a floor plan.

python examples/retrieve_walls.py PLAN METRES_PER_PIXEL [X,Y,W,H ...]
"""

import argparse
import sys
from pathlib import Path

import rclpy
from rclpy.utilities import remove_ros_args

from hls_ros_interfaces.msg import PixelBox
from hls_ros_interfaces.srv import RetrieveWalls


def box(text: str) -> PixelBox:
    x, y, width, height = map(int, text.split(","))
    return PixelBox(x=x, y=y, width=width, height=height)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plan", type=Path)
    parser.add_argument("metres_per_pixel", type=float)
    parser.add_argument("queries", type=box, nargs="*")
    given = parser.parse_args(remove_ros_args()[1:])

    rclpy.init()
    node = rclpy.create_node("retrieve_walls_example")
    client = node.create_client(RetrieveWalls, "retrieve_walls")
    if not client.wait_for_service(timeout_sec=30):
        sys.exit("wall_node is not running")
    request = RetrieveWalls.Request(
        path=str(given.plan.resolve()),  # the node has a working folder of its own
        metres_per_pixel=given.metres_per_pixel,
        queries=given.queries,
    )
    future = client.call_async(request)
    rclpy.spin_until_future_complete(node, future)
    response = future.result()
    print(response.message)
    for segment in response.segments[:5]:
        start, end = segment.start, segment.end
        print(f"({start.x:.2f}, {start.y:.2f}) to ({end.x:.2f}, {end.y:.2f}): type {segment.type}")
    rclpy.shutdown()
    return 0 if response.success else 1


if __name__ == "__main__":
    sys.exit(main())
