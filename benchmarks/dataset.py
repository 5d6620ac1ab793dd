"""Samples written per second, against the usual loop: set the pose, sleep 0.2 s, grab a frame."""

import argparse
import tempfile
import time
from pathlib import Path

from hls_ros.cli.tables import print_table
from hls_ros.io.frames import write_frame
from hls_ros.sim.dataset.folder import sample_path
from hls_ros.sim.dataset.generation import generate
from hls_ros.sim.dataset.samples import draw_sample
from hls_ros.sim.dataset.settings import DatasetSettings, Recipe
from hls_ros.sim.dataset.stage import DEPTH, IMAGE, Stage


def sleeping_loop(folder: Path, count: int) -> float:
    """Gazebo renders during the sleep, so the peer pays only for that and for writing."""
    recipe = Recipe(seed=1)
    stage = Stage(recipe)
    with stage.gazebo as gazebo:
        start = time.perf_counter()
        for index in range(count):
            sample = draw_sample(recipe.seed, index, recipe.camera)
            stage.arrange(sample)
            stamp = gazebo.step()
            time.sleep(0.2)
            images = (gazebo.receive(topic, stamp)["data"] for topic in (IMAGE, DEPTH))
            write_frame(folder / sample_path(index, recipe), stage.frame(sample, *images))
        return count / (time.perf_counter() - start)


def generator(folder: Path, settings: DatasetSettings) -> float:
    """From the first batches on: neither loop is charged for starting Gazebo."""
    marks = [(progress.done, time.perf_counter()) for progress in generate(folder, settings)]
    (first, start), (last, end) = marks[4], marks[-1]
    return (last - first) / (end - start)


def measure(count: int = 600) -> None:
    with tempfile.TemporaryDirectory() as folder:
        peer = sleeping_loop(Path(folder, "peer"), 40)
        rates = {"set pose, sleep 0.2 s, grab": peer}
        for name, workers in (("hls dataset", 0), ("hls dataset --workers 1", 1)):
            settings = DatasetSettings(count=count, seed=1, workers=workers)
            rates[name] = generator(Path(folder, str(workers)), settings)
    rows = {name: {"samples/s": rate, "× peer": rate / peer} for name, rate in rates.items()}
    print_table("Shape dataset, 640×480", rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=600)
    measure(parser.parse_args().count)
