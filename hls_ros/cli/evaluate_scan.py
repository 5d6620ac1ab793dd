"""`hls evaluate scan`."""

import argparse
from pathlib import Path

from hls_ros.cli.options import add_settings, read_settings
from hls_ros.cli.tables import print_table
from hls_ros.evaluation.scans import scan_figures
from hls_ros.options import PerceptionSettings
from hls_ros.perception import Perception


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, help="sets of frames, scored together")
    add_settings(parser, PerceptionSettings)


def run(arguments: argparse.Namespace) -> int:
    perception = Perception(read_settings(arguments, PerceptionSettings))
    print_table("true range", scan_figures(arguments.folders, perception))
    return 0
