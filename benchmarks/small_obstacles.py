"""Which small things the scan shows, 2 m from the simulated robot's camera, in seeded towns.

./run exec python benchmarks/small_obstacles.py
"""

import argparse
import math
import tempfile
from pathlib import Path

import numpy as np

from hls_ros.cli.tables import print_table
from hls_ros.evaluation.figures import Report
from hls_ros.geometry.camera import Mount
from hls_ros.geometry.poses import yaw_of
from hls_ros.options import PerceptionSettings
from hls_ros.perception import Perception
from hls_ros.sim.driving_town import write_town
from hls_ros.sim.robot import RADIUS
from hls_ros.sim.scene import Box, Material
from hls_ros.sim.simulation import Simulation, SimulationSettings
from hls_ros.sim.textures import random_color

THINGS = {f"cube {side} cm": (side / 100,) * 3 for side in (5, 10, 20, 40)}
THINGS |= {f"pole {side} cm": (side / 100, side / 100, 1.0) for side in (2, 5, 10, 20)}
DISTANCE, TITLE = 2.0, "share of views with a return within 25% of the range"


def ring(seed: int) -> list[Box]:
    rng, boxes = np.random.default_rng(seed), []
    for place, (name, size) in zip(rng.permutation(len(THINGS)), THINGS.items(), strict=True):
        bearing, reach = place * math.tau / len(THINGS), RADIUS + DISTANCE + size[0] / 2
        center = reach * math.cos(bearing), reach * math.sin(bearing), size[2] / 2
        boxes.append(Box(center, size, bearing, Material(tuple(random_color(rng, 0.6))), name))
    return boxes


def look_around(world: Path, things: list[Box], perception: Perception, report: Report) -> None:
    robot = SimulationSettings(world=str(world), frame_period=0.4)
    mount = Mount(robot.camera_height, 0)
    with Simulation(robot) as simulation:
        for _ in range(16):
            moment = simulation.advance(0, 1)
            assert moment.image is not None and moment.depth is not None
            base = moment.motions[-1].truth
            eye, heading = (base @ robot.base_from_camera)[:2, 3], yaw_of(base)
            returns = {
                "depth camera": perception.from_depth(moment.depth, robot.camera, mount),
                "plain camera": perception.from_image(moment.image, robot.camera, mount),
            }
            for thing in things:
                at = complex(*(thing.center[:2] - eye)) * np.exp(-1j * heading)
                if abs(np.angle(at)) < 0.55:
                    for name, result in returns.items():
                        ratios = result.scan.points() @ (1, 1j) / at
                        towards = np.abs(np.angle(ratios)) < thing.size[0] / DISTANCE / 2 + 0.02
                        seen = (towards & (np.abs(np.abs(ratios) - 1) < 0.25)).any()
                        report.add(TITLE, thing.label, {name: float(seen)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--towns", type=int, default=5)
    parser.add_argument("--threads", type=int, default=0)
    arguments, report = parser.parse_args(), Report()
    perception = Perception(PerceptionSettings(threads=arguments.threads))
    for seed in range(arguments.towns):
        with tempfile.TemporaryDirectory() as scratch:
            things = ring(seed)
            look_around(write_town(Path(scratch), seed, things)[0], things, perception, report)
    rows = report.tables()[TITLE]
    print_table(TITLE, {name: rows[name] | {"n": rows[name]["n"] // 2} for name in THINGS})


if __name__ == "__main__":
    main()
