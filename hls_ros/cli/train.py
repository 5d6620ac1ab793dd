"""`hls train`."""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hls_ros.cli.options import add_settings, read_settings, require
from hls_ros.cli.tables import print_table
from hls_ros.errors import HlsError
from hls_ros.io.files import encode_json, write_files
from hls_ros.settings import Settings, setting


@dataclass(frozen=True)
class DepthSettings(Settings):
    scenes: int = setting(1800, "scenes to render", within=(1, 999_999))
    variants: int = setting(1, "differently degraded samples of each view", within=(1, 100))
    steps: int = setting(21_000, "training steps of 12 samples", within=(1, 10**8))


@dataclass(frozen=True)
class AdaptSettings(Settings):
    steps: int = setting(70, "training steps of 12 samples", within=(1, 10**6))


@dataclass(frozen=True)
class VertexSettings(Settings):
    samples: int | None = setting(None, "of each shape, in place of all", within=(1, 10**7))
    steps: int | None = setting(
        None, "of 64 views per network; by default 11 × √samples", within=(120, 10**8)
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    models = parser.add_subparsers(required=True, metavar="WHAT")
    adapt = models.add_parser("adapt", help="tune the depth model to your robot's frames")
    adapt.add_argument("frames", nargs="+", type=Path, help="folders as `hls record` writes them")
    adapt.add_argument("--model", type=Path, help="an adapted model to go on from")
    add_settings(adapt, AdaptSettings)
    depth = models.add_parser("depth", help="train a depth model on rendered scenes")
    depth.add_argument("--work", type=Path, default="out/training", help="a run resumes from here")
    depth.add_argument("--assets", type=Path, help="folder of mesh and texture archives")
    add_settings(depth, DepthSettings)
    tree = models.add_parser("orientation", help="fit the orientation decision tree")
    for command, train, name in (
        (adapt, _adapt, "adapted.onnx"),
        (depth, _depth, "depth.onnx"),
        (tree, _orientation, "orientation.json"),
    ):
        command.add_argument("--out", type=Path, default=name, help=f"a new file; default {name}")
        command.set_defaults(train=partial(_write_model, train))
    vertices = models.add_parser("vertices", help="train the four vertex networks")
    vertices.add_argument("dataset", type=Path, help="a folder from `hls dataset`")
    vertices.add_argument(
        "--out", type=Path, default="out/vertices", help="a new folder, or one to resume"
    )
    add_settings(vertices, VertexSettings)
    vertices.set_defaults(train=_vertices)


def run(arguments: argparse.Namespace) -> int:
    require("the training libraries")
    arguments.train(arguments)
    print(f"Wrote {arguments.out}")
    return 0


def _write_model(
    train: Callable[[argparse.Namespace], bytes], arguments: argparse.Namespace
) -> None:
    if arguments.out.exists():
        raise HlsError(f"{arguments.out} exists; remove it or choose another --out")
    write_files({arguments.out: train(arguments)})


def _vertices(arguments: argparse.Namespace) -> None:
    from hls_ros.training.vertices import train_vertices

    train_vertices(
        arguments.dataset, arguments.out, **vars(read_settings(arguments, VertexSettings))
    )


def _adapt(arguments: argparse.Namespace) -> bytes:
    from hls_ros.depth.network import BUNDLED
    from hls_ros.training.adaptation import adapt

    steps = read_settings(arguments, AdaptSettings).steps
    result = adapt(arguments.model or BUNDLED, arguments.frames, steps)
    trained, tested = len(result.trained_on), len(result.set_aside)
    print(f"A trial learnt from the first {trained} frames, and was tested on the last {tested}.")
    print_table("Frames set aside", {"before": result.before, "after": result.after})
    if result.model is None:
        raise HlsError(
            "the model got no better, so it was not saved. Check the depth's unit and "
            "registration, or record more varied frames"
        )
    print("The saved model was tuned in the same way on all the frames.")
    return result.model


def _depth(arguments: argparse.Namespace) -> bytes:
    from hls_ros.sim.assets import Assets
    from hls_ros.training.recipe import train_depth

    settings = read_settings(arguments, DepthSettings)
    if not arguments.assets:
        print("Without --assets the scenes have no vehicles, people or furniture meshes.")
    return train_depth(arguments.work, Assets(arguments.assets), **vars(settings))


def _orientation(_: argparse.Namespace) -> bytes:
    from hls_ros.training.tree import fit_tree, tree_samples, tree_to_json

    return encode_json(tree_to_json(fit_tree(*tree_samples(scenes=16))))
