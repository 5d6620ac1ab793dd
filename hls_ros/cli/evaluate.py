"""`hls evaluate`."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from hls_ros.cli import evaluate_scan, evaluate_tracks, evaluate_vertices, evaluate_walls
from hls_ros.cli.options import add_settings, read_settings, require
from hls_ros.cli.tables import print_table
from hls_ros.evaluation.figures import Report
from hls_ros.options import PerceptionSettings
from hls_ros.perception import Perception
from hls_ros.settings import Settings, setting

_OWN_MODULES = {
    "walls": (evaluate_walls, "on floor plans with true walls"),
    "vertices": (evaluate_vertices, "the vertex networks, on the shape dataset"),
    "tracks": (evaluate_tracks, "on sequences of frames with poses"),
    "scan": (evaluate_scan, "the plain camera's scan, on frames with measured depth"),
}


@dataclass(frozen=True)
class RenderedSettings(Settings):
    scenes: int = setting(16, "scenes of each kind", within=(1, 10_000))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(required=True, metavar="WHAT")
    frames = kinds.add_parser("frames", help="on frames with measured depth")
    frames.add_argument("folders", nargs="+", type=Path, help="sets of frames, or folders of sets")
    rendered = kinds.add_parser("rendered", help="on scenes that training never saw")
    rendered.add_argument("--assets", type=Path, help="mesh and texture archives, as for training")
    add_settings(rendered, RenderedSettings)
    for command, evaluate in ((frames, _frames), (rendered, _rendered)):
        add_settings(command, PerceptionSettings)
        command.set_defaults(evaluate=evaluate)
    for name, (module, summary) in _OWN_MODULES.items():
        command = kinds.add_parser(name, help=summary)
        module.add_arguments(command)
        command.set_defaults(evaluate=module.run)


def run(arguments: argparse.Namespace) -> int:
    return int(arguments.evaluate(arguments))


def _print(report: Report) -> int:
    for title, rows in report.tables().items():
        print_table(title, rows)
    return 0


def _frames(arguments: argparse.Namespace) -> int:
    from hls_ros.evaluation.real import evaluate_frames

    perception = Perception(read_settings(arguments, PerceptionSettings))
    return _print(evaluate_frames(arguments.folders, perception))


def _rendered(arguments: argparse.Namespace) -> int:
    require("the renderer")
    from hls_ros.evaluation.rendered import evaluate_rendered
    from hls_ros.sim.assets import Assets

    scenes = read_settings(arguments, RenderedSettings).scenes
    perception = Perception(read_settings(arguments, PerceptionSettings))
    return _print(evaluate_rendered(scenes, Assets(arguments.assets), perception))
