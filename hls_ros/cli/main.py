"""Entry point of `hls`. Only the chosen command's module is imported, so start-up is quick."""

import argparse
import gc
import importlib
import sys
from collections.abc import Sequence

from hls_ros.errors import HlsError

# Each is a module of this package with `add_arguments(parser)` and `run(arguments) -> int`.
COMMANDS = {
    "demo": "run the real nodes on bundled input",
    "extract": "depth, orientations and cuboids from images, folders or videos",
    "walls": "walls and a robot map from a floor plan",
    "dataset": "generate the shape dataset in Gazebo",
    "drive": "run a robot through simulated towns on our output",
    "record": "save frames from live image and depth topics",
    "train": "train the bundled models, or adapt the depth model to your robot",
    "evaluate": "measure the published figures",
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = list(sys.argv[1:] if argv is None else argv)
    gc.set_threshold(20_000)  # importing Numba would otherwise set off hundreds of collections
    parser = argparse.ArgumentParser(
        prog="hls", description="Cuboids from one camera; maps from floor plans."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    try:
        for name, summary in COMMANDS.items():
            command = commands.add_parser(name, help=summary, description=summary)
            if argv[:1] == [name]:
                module = importlib.import_module(f"hls_ros.cli.{name}")
                module.add_arguments(command)
                command.set_defaults(run=module.run)
        arguments = parser.parse_args(argv)
        return int(arguments.run(arguments))
    except (HlsError, OSError) as error:
        print(f"hls: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
