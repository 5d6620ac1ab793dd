"""How far the scan lies from a floor plan's map, in the Gazebo world made from the same plan.

    ./run exec python benchmarks/scan_on_map.py FOLDER…   # each from `hls walls` with a scale

Without a folder it uses the flat that the demo draws.
"""

import argparse
import contextlib
import io
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import yaml
from PIL import Image
from scipy.spatial import KDTree

from hls_ros.cli.main import main as hls
from hls_ros.cli.tables import print_table
from hls_ros.geometry.camera import Mount
from hls_ros.navigation import Navigator, NavigatorSettings
from hls_ros.options import PerceptionSettings
from hls_ros.perception import Perception
from hls_ros.sim.courses import course_among
from hls_ros.sim.floor_plan import Flat
from hls_ros.sim.simulation import Moment, Simulation, SimulationSettings
from hls_ros.sim.world_file import WorldFile

HEIGHT, EVERY = 0.2, 3  # metres; frames


def occupied_cells(folder: Path) -> KDTree:
    fields = yaml.safe_load((folder / "map.yaml").read_text())
    rows, columns = np.nonzero(np.asarray(Image.open(folder / fields["image"]))[::-1] == 0)
    return KDTree((np.c_[columns, rows] + 0.5) * fields["resolution"] + fields["origin"][:2])


def tour(world: Path, seed: int) -> Iterator[Moment]:
    """A seeded drive from one room to another, steered by the true walls."""
    boxes = WorldFile(world).boxes
    course = course_among(boxes, seed)
    x, y, yaw = course.start
    start = {"start_x": x, "start_y": y, "start_yaw": float(np.degrees(yaw))}
    settings = SimulationSettings(HEIGHT, frame_period=0.4, world=str(world), **start)
    navigator, speed, turn = Navigator(course.goal), 0.0, 0.0
    with Simulation(settings) as simulation:
        for _ in range(150):
            yield (moment := simulation.advance(speed, turn))
            decision = navigator.decide(boxes, moment.motions[-1].truth, NavigatorSettings())
            if decision.arrived:
                return
            speed, turn = decision.speed, decision.turn


def measure(folder: Path, seeds: range, perception: Perception) -> dict[str, dict[str, float]]:
    walls, robot = occupied_cells(folder), SimulationSettings(HEIGHT)
    distances, ranges = defaultdict(list), defaultdict(list)
    for seed in seeds:
        for moment in list(tour(folder / "world.sdf", seed))[::EVERY]:
            assert moment.image is not None and moment.depth is not None
            pose = moment.motions[-1].truth @ robot.base_from_camera
            for name, result in (
                (
                    "depth camera",
                    perception.from_depth(moment.depth, robot.camera, Mount(HEIGHT, 0)),
                ),
                (
                    "plain camera",
                    perception.from_image(moment.image, robot.camera, Mount(HEIGHT, 0)),
                ),
            ):
                scan = result.scan
                axes = (pose[:3, :3] @ scan.camera_from_level)[:2, :2]
                distances[name] += walls.query(scan.points() @ axes.T + pose[:2, 3])[0].tolist()
                ranges[name].append((np.isfinite(scan.ranges).mean(), np.isnan(scan.ranges).mean()))
    return {
        name: {
            "scans": len(ranges[name]),
            **dict(
                zip(("returns", "unknown"), np.mean(ranges[name], axis=0).tolist(), strict=True)
            ),
            "median, m": float(np.median(values)),
            "90%, m": float(np.quantile(values, 0.9)),
        }
        for name, values in distances.items()
    }


def drawn_flat(folder: Path) -> Path:
    flat = Flat()
    Image.fromarray(flat.draw()).save(folder / "plan.png")
    queries = [word for query in flat.queries() for word in ("--query", str(query))]
    scale = ["--metres-per-pixel", str(flat.metres_per_pixel)]
    with contextlib.redirect_stdout(io.StringIO()):
        hls(["walls", str(folder / "plan.png"), *queries, *scale, "--out", str(folder / "flat")])
    return folder / "flat"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--drives", type=int, default=5)
    parser.add_argument("--threads", type=int, default=0)
    arguments = parser.parse_args()
    perception = Perception(PerceptionSettings(threads=arguments.threads))
    seeds = range(arguments.seed, arguments.seed + arguments.drives)
    with tempfile.TemporaryDirectory() as scratch:
        for folder in arguments.folders or [drawn_flat(Path(scratch))]:
            print_table(folder.name, measure(folder, seeds, perception))


if __name__ == "__main__":
    main()
