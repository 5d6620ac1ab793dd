"""`hls extract`."""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tqdm import tqdm

from hls_ros.cli.options import add_settings, read_settings
from hls_ros.errors import HlsError
from hls_ros.io.frames import companion, read_depth
from hls_ros.io.images import read_rgb
from hls_ros.io.results import write_result
from hls_ros.io.sources import CameraFinder, is_video, list_sources, result_names
from hls_ros.io.videos import Video
from hls_ros.options import CameraSettings, PerceptionSettings
from hls_ros.perception import Perception, Result
from hls_ros.settings import Settings, setting


@dataclass(frozen=True)
class ExtractSettings(Settings):
    measured_depth: bool = setting(False, "read NAME.depth.png in place of running the network")
    depth_scale: float | None = setting(None, "that file's counts per metre", "", (1e-3, 1e6))
    every: int = setting(1, "take every n-th frame of a video", "", (1, 10**6))
    overview: bool = setting(True, "draw NAME.overview.png")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, help="images, videos, or folders of them")
    parser.add_argument("--out", type=Path, required=True, help="folder for the results")
    parser.add_argument("--camera", type=Path, help="ROS calibration YAML, or a frame's JSON")
    for settings in (CameraSettings, ExtractSettings, PerceptionSettings):
        add_settings(parser, settings)


class _Extraction:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.settings = read_settings(arguments, ExtractSettings)
        self._cameras = CameraFinder(read_settings(arguments, CameraSettings), arguments.camera)
        self._perception = Perception(read_settings(arguments, PerceptionSettings))
        if not self.settings.measured_depth:
            _ = self._perception.model  # a bad model is one error, not one per image

    def results(self, path: Path, name: str) -> Iterator[tuple[str, Result]]:
        if not path.exists():
            raise HlsError("no such file or folder")
        if not is_video(path):
            yield name, self._perceive(path, read_rgb(path))
            return
        if self.settings.measured_depth:
            raise HlsError("a video has no measured depth")
        video, every = Video(path), self.settings.every
        total = -(-video.length // every)
        for number, image in tqdm(
            video.frames(every), name, total, False, unit="frame", disable=None
        ):
            yield f"{name}/{number:06d}", self._perceive(path, image)

    def _perceive(self, path: Path, image: np.ndarray) -> Result:
        camera, mount, facts = self._cameras.find(path, image.shape[1], image.shape[0])
        if not self.settings.measured_depth:
            return self._perception.from_image(image, camera, mount)
        scale = self.settings.depth_scale or facts.get("depth_scale")
        depth = read_depth(companion(path, ".depth.png"), scale, camera)
        return self._perception.from_depth(depth, camera, mount, image)


def run(arguments: argparse.Namespace) -> int:
    sources, extraction = result_names(list_sources(arguments.inputs)), _Extraction(arguments)
    written = failed = 0
    for path, stem in tqdm(sources.items(), unit="file", leave=False, disable=None):
        try:
            for name, result in extraction.results(path, stem):
                write_result(arguments.out, name, result, extraction.settings.overview)
                found = "nothing to see" if result.is_blind else f"{len(result.cuboids)} cuboids"
                tqdm.write(f"{name}: {found}")
                written += 1
        except HlsError as error:
            tqdm.write(f"hls: {'' if str(path) in str(error) else f'{path}: '}{error}", sys.stderr)
            failed += 1
    print(
        f"Results in {arguments.out}: {written}"
        + (f". Files that failed: {failed}" if failed else "")
    )
    return int(failed > 0)
