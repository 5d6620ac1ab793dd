"""Time for walls and map from a running wall_node, beside cv2.imread, Otsu and one opening.

./run exec python benchmarks/walls.py [SET_OF_PLANS ...]

Sets are laid out as for `hls evaluate walls`. The drawn flat is always timed, at three sizes.
"""

import argparse
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from hls_ros.cli.tables import print_table
from hls_ros.evaluation.walls import example_sets
from hls_ros.evaluation.walls_metrics import scale_from_doors
from hls_ros.nodes.client import Client, started
from hls_ros.nodes.processes import stay_on_this_machine
from hls_ros.nodes.runtime import ros_context
from hls_ros.nodes.wall_messages import to_box
from hls_ros.sim.floor_plan import Flat
from hls_ros.walls.rectangle import Rectangle
from hls_ros_interfaces.srv import RetrieveWalls

Job = tuple[Path, tuple[Rectangle, ...], float]  # the plan, its queries, metres per pixel


def baseline(path: Path) -> np.ndarray:
    grey = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE)
    _, ink = cv2.threshold(grey, 0, 255, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    return cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))


def measure(client: Client, jobs: list[Job]) -> dict[str, float]:
    caller = client.create_client(RetrieveWalls, "retrieve_walls")
    client.wait(caller.service_is_ready, "the service")

    def seconds(path: Path, queries: tuple[Rectangle, ...], scale: float) -> float:
        boxes = [to_box(query) for query in queries]
        request = RetrieveWalls.Request(
            path=str(path.resolve()), queries=boxes, metres_per_pixel=scale
        )
        start, future = time.perf_counter(), caller.call_async(request)
        client.wait(future.done, "an answer")
        if not future.result().success:
            raise SystemExit(future.result().message)
        return time.perf_counter() - start

    seconds(*jobs[0])  # the first request loads the compiled loops
    rows = []
    for path, queries, scale in jobs:
        start, pixels = time.perf_counter(), baseline(path).size
        simple = time.perf_counter() - start
        rows.append((pixels / 1e6, simple, seconds(path, queries, scale)))
    megapixels, simple, node = np.mean(rows, axis=0).tolist()
    return {
        "plans": len(jobs),
        "megapixels": round(megapixels),
        "baseline s": simple,
        "node s": node,
        "ratio": node / simple,
        "node s per megapixel": node / megapixels,
        "peak MB": int(client.peak_megabytes()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, help="sets whose plans have door masks")
    sets: dict[str, list[Job]] = {}
    for name, examples in example_sets(parser.parse_args().folders):
        sets[name] = [
            (each.image, each.queries, scale_from_doors(each.mask("doors"))) for each in examples
        ]
    stay_on_this_machine()
    with tempfile.TemporaryDirectory() as scratch, ros_context([]):
        for millimetres in 8, 4, 2:
            flat, path = (
                Flat(metres_per_pixel=millimetres / 1000),
                Path(scratch, f"{millimetres}.png"),
            )
            cv2.imwrite(str(path), flat.draw())
            sets[f"flat, {millimetres} mm a pixel"] = [
                (path, flat.queries(), flat.metres_per_pixel)
            ]
        rows = {}
        for name, jobs in sets.items():
            with started("wall_node") as client:
                rows[name] = measure(client, jobs)
    print_table("set", rows)


if __name__ == "__main__":
    main()
