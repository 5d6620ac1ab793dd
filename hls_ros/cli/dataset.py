"""`hls dataset`."""

import argparse
from contextlib import closing
from pathlib import Path

from hls_ros.cli.options import add_settings, read_settings
from hls_ros.signals import unwinding_on_stop_signal
from hls_ros.sim.dataset.settings import DatasetSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, help="a new folder, or one to resume")
    add_settings(parser, DatasetSettings)


def run(arguments: argparse.Namespace) -> int:
    from tqdm import tqdm

    from hls_ros.sim.dataset.generation import generate

    steps = generate(arguments.out, read_settings(arguments, DatasetSettings))
    with unwinding_on_stop_signal(), closing(steps):  # so that the manifest is saved
        progress = next(steps)
        print(f"{arguments.out}: {progress}", flush=True)
        with tqdm(total=progress.count, initial=progress.done, unit=" samples", smoothing=0) as bar:
            for progress in steps:
                bar.set_postfix_str(f"{progress.bytes_needed / 1e6:,.0f} MB to go", refresh=False)
                bar.update(progress.done - bar.n)
    print(
        f"Stored {progress.count:,} samples; {progress.rejected} frames had to be rendered again."
    )
    return 0
