"""Time from an image to markers through each interface, beside Depth Anything V2 Small.

./run setup train && ./run exec python benchmarks/perception.py
"""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
import transformers
from visualization_msgs.msg import MarkerArray

from hls_ros.cli.tables import print_table
from hls_ros.depth.network import thread_count
from hls_ros.io.frames import SAMPLE, read_frame
from hls_ros.io.images import encode_image
from hls_ros.nodes.client import CameraFeed, started
from hls_ros.nodes.messages import to_image
from hls_ros.nodes.processes import stay_on_this_machine
from hls_ros.nodes.runtime import ros_context
from hls_ros.perception import Perception

FRAME = read_frame(SAMPLE)
SIZES = ((640, 480), (1920, 1440))


def median_ms(action: Callable[[], object], repeats: int = 40) -> float:
    times = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[1:])


def peer_ms() -> float:
    """The default configuration is the Small architecture; weights do not change its time."""
    torch.set_num_threads(thread_count(0))
    model = transformers.DepthAnythingForDepthEstimation(transformers.DepthAnythingConfig()).eval()
    pixels = torch.randn(1, 3, 518, 686)
    with torch.inference_mode():
        return median_ms(lambda: model(pixels), 9)


def node_figures(pixels: np.ndarray, source: str) -> dict[str, float]:
    with started("perception_node", subprocess.DEVNULL, input=source) as client:
        arrays, image = client.listen("hls/markers", MarkerArray), to_image(pixels)
        feed = CameraFeed(client, FRAME.camera.resized(*pixels.shape[1::-1]))
        feed.send_until(image, lambda: arrays, "markers")

        def round_trip() -> None:
            header = feed.send(image)
            client.wait(lambda: arrays[-1].markers[0].header == header, "markers", 10)

        return {"node, ms": median_ms(round_trip), "node, peak MB": client.peak_megabytes()}


def command_ms(image: np.ndarray) -> float:
    """Per image of a batch of 30, start-up and all four files included."""
    with tempfile.TemporaryDirectory() as folder:
        for number in range(30):
            Path(folder, f"{number}.jpg").write_bytes(encode_image(image, ".jpg"))
        command = [sys.executable, "-m", "hls_ros.cli", "extract", folder, "--fov", "75"]
        command += ["--out", f"{folder}/out"]
        return median_ms(lambda: subprocess.run(command, check=True, capture_output=True), 1) / 30


def figures(source: str, size: tuple[int, int], peer: float) -> dict[str, float]:
    perception = Perception()
    if source == "camera":
        pixels, perceive = cv2.resize(FRAME.image, size), perception.from_image
    else:
        pixels = cv2.resize(FRAME.depth, size, interpolation=cv2.INTER_NEAREST)
        perceive = perception.from_depth
    row = {"library, ms": median_ms(lambda: perceive(pixels, FRAME.camera).cuboids)}
    row |= node_figures(pixels, source)
    if source == "camera":
        row |= {"hls extract, ms": command_ms(pixels), "peer / node": peer / row["node, ms"]}
    return row


def main() -> None:
    stay_on_this_machine()
    peer = peer_ms()
    print(f"Depth Anything V2 Small, torch, 518×686, depth alone: {peer:.0f} ms\n")
    with ros_context([]):
        rows = {
            f"{source} {size[0]}×{size[1]}": figures(source, size, peer)
            for source in ("camera", "depth")
            for size in SIZES
        }
    print_table("To cuboids", rows)


if __name__ == "__main__":
    main()
