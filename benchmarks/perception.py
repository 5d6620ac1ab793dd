"""Time from an image to markers through each interface, beside the peers.

./run setup train && ./run setup benchmark && ./run exec python benchmarks/perception.py
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import peers
from timing import LARGE, SMALL, frames, mean_ms, median_ms
from visualization_msgs.msg import MarkerArray

from hls_ros.cli.tables import print_table
from hls_ros.io.frames import Frame, write_frame
from hls_ros.nodes.client import CameraFeed, Client, started
from hls_ros.nodes.messages import seconds, to_image
from hls_ros.nodes.processes import stay_on_this_machine
from hls_ros.nodes.runtime import ros_context
from hls_ros.perception import Perception

_STREAM_SECONDS = 6
_BATCH = 12


def pixels_of(frame: Frame, source: str) -> np.ndarray:
    return frame.image if source == "camera" else frame.depth.astype(np.float32)


def hls(*arguments: object) -> None:
    command = [sys.executable, "-m", "hls_ros.cli", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)


def library_figures(source: str, size: tuple[int, int]) -> dict[str, float]:
    perception = Perception()
    perceive = perception.from_image if source == "camera" else perception.from_depth
    inputs = [(pixels_of(frame, source), frame.camera) for frame in frames(size)]
    return {"library, ms": mean_ms(lambda each: perceive(*each).cuboids, inputs, 11)}


def command_figures(source: str, size: tuple[int, int]) -> dict[str, float]:
    """Both include start-up and all four files."""
    with tempfile.TemporaryDirectory() as folder:
        for number in range(_BATCH):
            write_frame(Path(folder, f"{number}.jpg"), frames(size)[number % 3])
        options = ["--out", f"{folder}/out", *["--measured-depth"] * (source == "depth")]
        one = median_ms(lambda: hls("extract", f"{folder}/0.jpg", *options), 3)
        start = time.perf_counter()
        hls("extract", folder, *options)
        further = (1000 * (time.perf_counter() - start) - one) / (_BATCH - 1)
    return {"hls extract: one, ms": one, "each further, ms": further}


class Node:
    def __init__(self, client: Client, source: str, size: tuple[int, int]) -> None:
        self._client, self._feed = client, CameraFeed(client, frames(size)[0].camera)
        self._images = [to_image(pixels_of(frame, source)) for frame in frames(size)]
        self._arrivals: list[
            tuple[float, float]
        ] = []  # the image's stamp, and when it was answered
        client.create_subscription(MarkerArray, "hls/markers", self._note, 10)
        self._feed.send_until(self._images[0], lambda: self._arrivals, "markers")

    def _note(self, array: MarkerArray) -> None:
        self._arrivals.append((seconds(array.markers[0].header.stamp), time.time()))

    def round_trip_ms(self) -> float:
        def round_trip(image: object) -> None:
            stamp = seconds(self._feed.send(image).stamp)
            self._client.wait(lambda: self._arrivals[-1][0] == stamp, "markers", 10)

        return mean_ms(round_trip, self._images, 11)

    def stream(self, rate: float) -> tuple[float, float]:
        """Results a second, and their median age in milliseconds. Each scene lasts a second."""
        start = time.time()
        timer = self._client.create_timer(
            1 / rate, lambda: self._feed.send(self._images[int(time.time() - start) % 3])
        )
        self._client.wait(lambda: time.time() > start + _STREAM_SECONDS, "the stream's end")
        self._client.destroy_timer(timer)
        own = [(stamp, arrival) for stamp, arrival in self._arrivals if stamp > start]
        age = statistics.median(arrival - stamp for stamp, arrival in own)
        return (len(own) - 1) / (own[-1][1] - own[0][1]), 1000 * age

    def pin_to_one_core(self) -> None:
        assert self._client.process
        for thread in os.listdir(f"/proc/{self._client.process.pid}/task"):
            os.sched_setaffinity(int(thread), [max(os.sched_getaffinity(0))])


def node_figures(source: str, size: tuple[int, int]) -> tuple[dict[str, float], dict[str, float]]:
    with started("perception_node", subprocess.DEVNULL, input=source) as client:
        node, streaming = Node(client, source, size), {}
        latency = node.round_trip_ms()
        if size == SMALL:
            streaming["results/s at 30 Hz"] = node.stream(30)[0]
            rate, age = node.stream(10 * 1000 / latency)
            streaming |= {"ten times too fast": rate, "age / period then": age * rate / 1000}
            if source == "depth":
                node.pin_to_one_core()
                streaming["at 30 Hz on one core"] = node.stream(30)[0]
        return {"node, ms": latency, "node, peak MB": client.peak_megabytes()}, streaming


def main() -> None:
    stay_on_this_machine()
    times, streams = {}, {}
    with ros_context([]):
        for source in ("camera", "depth"):
            for size in (SMALL, LARGE):
                name = f"{source} {size[0]}×{size[1]}"
                node, streams[name] = node_figures(source, size)
                times[name] = library_figures(source, size) | node | command_figures(source, size)
    print_table("To cuboids", times)
    print_table("Streaming", streams)
    period = 1000 / streams["camera 640×480"]["results/s at 30 Hz"]
    depth = times["depth 640×480"]["library, ms"]
    rivals = {
        "Depth Anything V2 Small, torch, 518×686": (peers.depth_anything_ms(), period),
        "The same, ONNX Runtime, our input size": (peers.depth_anything_at_our_size_ms(), period),
        "Open3D planar patches": (peers.open3d_ms(1), depth),
        "The same, stride 4": (peers.open3d_ms(4), depth),
    }
    rows = {
        name: {"ms": theirs, "ours, ms": ours, "ratio": theirs / ours}
        for name, (theirs, ours) in rivals.items()
    }
    print_table("Peers", rows)
    print_table("Start-up", {"hls --help": {"ms": median_ms(lambda: hls("--help"), 5)}})


if __name__ == "__main__":
    main()
