"""`hls demo`."""

import argparse
from pathlib import Path

from hls_ros.cli.options import require


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default="out/demo", help="folder for the pictures")


def run(arguments: argparse.Namespace) -> int:
    require("ROS 2")
    from hls_ros.nodes.demo import run_demo

    run_demo(arguments.out)
    return 0
