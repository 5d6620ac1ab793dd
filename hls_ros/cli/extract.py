"""`hls extract`."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from hls_ros.cli.options import add_settings, read_settings
from hls_ros.errors import HlsError
from hls_ros.io.frames import companion, read_depth
from hls_ros.io.image_messages import decode_depth, decode_image
from hls_ros.io.images import read_rgb
from hls_ros.io.results import write_result
from hls_ros.io.sources import CameraFinder, is_bag, is_video, list_sources, result_names
from hls_ros.io.videos import Video
from hls_ros.options import CameraSettings, PerceptionSettings
from hls_ros.perception import Perception, Result
from hls_ros.settings import Settings, setting

T = TypeVar("T")


@dataclass(frozen=True)
class ExtractSettings(Settings):
    measured_depth: bool = setting(
        False, "read NAME.depth.png, or a bag's depth images, in place of running the network"
    )
    depth_scale: float | None = setting(None, "that file's counts per metre", "", (1e-3, 1e6))
    every: int = setting(1, "take every n-th frame of a video or bag", "", (1, 10**6))
    topic: str = setting("", "the images of a bag that has several cameras")
    overview: bool = setting(True, "draw NAME.overview.png")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", type=Path, help="images, videos, bags, or folders of them"
    )
    parser.add_argument("--out", type=Path, required=True, help="folder for the results")
    parser.add_argument("--camera", type=Path, help="ROS calibration YAML, or a frame's JSON")
    for settings in (CameraSettings, ExtractSettings, PerceptionSettings):
        add_settings(parser, settings)


class _Extraction:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.settings = read_settings(arguments, ExtractSettings)
        self._cameras = CameraFinder(read_settings(arguments, CameraSettings), arguments.camera)
        self._perception = Perception(read_settings(arguments, PerceptionSettings))
        _ = self._perception.vertex_networks  # a bad model is one error, not one per image
        if not self.settings.measured_depth:
            _ = self._perception.model

    def results(self, path: Path, name: str) -> Iterator[tuple[str, Result]]:
        if not path.exists():
            raise HlsError("no such file or folder")
        if is_bag(path):
            yield from self._from_bag(path, name)
            return
        if not is_video(path):
            yield name, self._perceive(path, read_rgb(path))
            return
        if self.settings.measured_depth:
            raise HlsError("a video has no measured depth")
        video, every = Video(path), self.settings.every
        for number, image in self._progress(video.frames(every), name, video.length):
            yield f"{name}/{number:06d}", self._perceive(path, image)

    def _from_bag(self, path: Path, name: str) -> Iterator[tuple[str, Result]]:
        from hls_ros.io.bags import Bag
        from hls_ros.locating import Locator

        settings, perception = self.settings, self._perception
        measured = settings.measured_depth
        if settings.depth_scale:
            raise HlsError("a bag's depth has the unit of its encoding; leave out --depth-scale")
        with Bag(path, settings.topic, measured) as bag:
            locator = Locator(bag.fixed_frames())
            for number, message, info in self._progress(
                bag.frames(settings.every), name, bag.length
            ):
                pixels = decode_depth(message) if measured else decode_image(message)
                fixed = locator.mount(message.header.frame_id, 0, measured)
                camera, mount = self._cameras.in_bag(info, pixels.shape[1], pixels.shape[0], fixed)
                perceive = perception.from_depth if measured else perception.from_image
                yield f"{name}/{number:06d}", perceive(pixels, camera, mount)

    def _progress(self, frames: Iterable[T], name: str, length: int) -> Iterable[T]:
        total = -(-length // self.settings.every)
        return tqdm(frames, name, total, False, unit="frame", disable=None)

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
