"""Video files."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from hls_ros.errors import HlsError

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm", ".mpg", ".mpeg")


class Video:
    def __init__(self, path: Path) -> None:
        self._path = path
        # An absolute path, so that FFmpeg takes no name for a protocol.
        self._capture = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
        if not self._capture.isOpened():
            raise HlsError(f"cannot read the video {path}: it is damaged, or in no known format")
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # phones store portrait video turned
        self.length = max(int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)  # as its header says

    def frames(self, every: int = 1) -> Iterator[tuple[int, np.ndarray]]:
        """Numbers and RGB bytes."""
        number = 0
        while self._capture.grab():
            if number % every == 0:
                yield number, cv2.cvtColor(self._capture.retrieve()[1], cv2.COLOR_BGR2RGB)
            number += 1
        # Containers with a variable rate only estimate their length.
        if number == 0 or number < 0.9 * self.length - 2:
            raise HlsError(
                f"the video {self._path} ends after {number} of its {self.length} frames"
            )
