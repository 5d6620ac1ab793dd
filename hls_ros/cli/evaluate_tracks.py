"""`hls evaluate tracks`."""

import argparse
from pathlib import Path

from hls_ros.cli.options import add_settings, read_settings
from hls_ros.cli.tables import print_table
from hls_ros.options import PerceptionSettings
from hls_ros.perception import Perception


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = "sequences of frames with poses: a street with labelled vehicles, or around one object"
    parser.add_argument("folders", nargs="+", type=Path, help=text)
    add_settings(parser, PerceptionSettings)


def run(arguments: argparse.Namespace) -> int:
    from hls_ros.evaluation.sequences import sequence_figures

    perception = Perception(read_settings(arguments, PerceptionSettings))
    for folder in arguments.folders:
        print_table(folder.resolve().name, sequence_figures(folder, perception))
    return 0
