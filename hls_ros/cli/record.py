"""`hls record`."""

import argparse
from pathlib import Path

from hls_ros.cli.options import add_settings, read_settings, require
from hls_ros.io.recording import RecordSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, help="folder to add the frames to")
    add_settings(parser, RecordSettings)


def run(arguments: argparse.Namespace) -> int:
    settings = read_settings(arguments, RecordSettings)
    require("ROS 2")
    from hls_ros.nodes.record import record

    print(f"Saved {record(arguments.out, settings)} frames in {arguments.out}")
    return 0
