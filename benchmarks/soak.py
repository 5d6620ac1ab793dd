"""A node's memory over a long stream, with a driving robot and every output subscribed to."""

import argparse
import importlib
import itertools
import time

import psutil
from nav_msgs.msg import Odometry
from timing import SMALL, frames

from hls_ros.cli.tables import print_table
from hls_ros.nodes.client import CameraFeed, Client, started
from hls_ros.nodes.messages import to_image
from hls_ros.nodes.processes import stay_on_this_machine
from hls_ros.nodes.runtime import ros_context


def drive(client: Client, source: str, rate: float) -> "itertools.count[int]":
    """Ever onwards, so that tracks pile up. The counter is of the results."""
    scenes = [frame.image if source == "camera" else frame.depth for frame in frames(SMALL)]
    images = [to_image(scene if source == "camera" else scene.astype("f4")) for scene in scenes]
    feed, odometry = CameraFeed(client, frames(SMALL)[0].camera), Odometry(child_frame_id="base")
    odometry.header.frame_id = "odom"
    poses, sent, results = (
        client.create_publisher(Odometry, "odom", 10),
        itertools.count(),
        itertools.count(),
    )

    def send() -> None:
        number = next(sent)
        odometry.header.stamp = feed.send(images[number // 10 % 3]).stamp
        odometry.pose.pose.position.x = number // 10 * 40.0
        poses.publish(odometry)

    node = ("perception_node", client.get_namespace())
    client.wait(lambda: client.count_subscribers("image"), "the node")
    for topic, (kind,) in client.get_publisher_names_and_types_by_node(*node):
        if "/hls/" in topic:
            count = (lambda _: next(results)) if topic.endswith("cuboids") else lambda _: None
            package, _, name = kind.split("/")
            message = getattr(importlib.import_module(f"{package}.msg"), name)
            client.create_subscription(message, topic, count, 1, raw=True)
    client.create_timer(1 / rate, send)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input", choices=("camera", "depth"), default="camera")
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--rate", type=float, default=5, help="images a second")
    arguments = parser.parse_args()
    stay_on_this_machine()
    rows = {}
    with (
        ros_context([]),
        started("perception_node", input=arguments.input, camera_height=1.5) as client,
    ):
        assert client.process
        results, start = drive(client, arguments.input, arguments.rate), time.monotonic()
        for part in range(1, 7):
            end = start + 10 * arguments.minutes * part
            client.wait(lambda end=end: time.monotonic() > end, "time", 60 * arguments.minutes)
            rows[f"{arguments.minutes * part / 6:g} min"] = {
                "results": next(results) - part + 1,
                "resident MB": psutil.Process(client.process.pid).memory_info().rss / 1e6,
            }
    print_table(f"input {arguments.input}", rows)


if __name__ == "__main__":
    main()
