"""`hls evaluate walls`."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from hls_ros.cli.options import add_settings, read_settings
from hls_ros.cli.tables import print_table
from hls_ros.evaluation.figures import Averages
from hls_ros.settings import Settings, setting
from hls_ros.walls.settings import WallSettings


@dataclass(frozen=True)
class SampleSettings(Settings):
    most: int | None = setting(None, "plans of each set, evenly spread", within=(1, 10**6))
    ablation: bool = setting(False, "the paper's four configurations in place of the main figures")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, help="sets of plans, or folders of sets")
    add_settings(parser, SampleSettings)
    add_settings(parser, WallSettings)


def run(arguments: argparse.Namespace) -> int:
    from tqdm import tqdm

    from hls_ros.evaluation.walls import ablate, example_sets, score

    sample, settings = (
        read_settings(arguments, SampleSettings),
        read_settings(arguments, WallSettings),
    )
    rows = {}
    for name, examples in example_sets(arguments.folders):
        count = min(sample.most or len(examples), len(examples))
        examples = [examples[k * len(examples) // count] for k in range(count)]
        averages = Averages()
        for example in tqdm(examples, name, leave=False, disable=None):
            for figure, own in (ablate if sample.ablation else score)(example, settings).items():
                for value in own:
                    averages.add({figure: value})
        rows[name] = {"plans": count} | averages.means()
    print_table("set", rows)
    return 0
