"""`hls evaluate vertices`."""

import argparse
from dataclasses import dataclass
from pathlib import Path

from hls_ros.cli.options import add_settings, read_settings
from hls_ros.cli.tables import print_table
from hls_ros.options import PerceptionSettings
from hls_ros.settings import Settings, setting


@dataclass(frozen=True)
class SampleSettings(Settings):
    most: int | None = setting(None, "test samples of each shape", within=(1, 10**7))
    chain: bool = setting(True, "also measure the whole chain, with the last networks")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, help="a folder from `hls dataset`")
    parser.add_argument(
        "networks", nargs="*", type=Path, help="folders from `hls train vertices`; else the bundled"
    )
    parser.add_argument("--plot", type=Path, help="save the error against training samples here")
    add_settings(parser, SampleSettings)


def run(arguments: argparse.Namespace) -> int:
    from hls_ros.evaluation.vertices import evaluate_chain, evaluate_networks
    from hls_ros.perception import Perception
    from hls_ros.structure.vertices import BUNDLED, VertexNetworks

    settings, folders = read_settings(arguments, SampleSettings), arguments.networks or [BUNDLED]
    networks = [VertexNetworks(folder) for folder in folders]
    tables = evaluate_networks(arguments.dataset, networks, settings.most)
    for own, table in zip(networks, tables, strict=True):
        print_table(f"Network alone, {own.samples:,} samples", table)
    if arguments.plot:
        from hls_ros.evaluation.learning_curve import save_learning_curve

        save_learning_curve(arguments.plot, [own.samples for own in networks], tables)
    if settings.chain:
        perception = Perception(PerceptionSettings(vertex_models=str(folders[-1])))
        for views, table in evaluate_chain(arguments.dataset, perception, settings.most).items():
            print_table(f"Whole chain, {views}", table)
    return 0
