"""The body of `hls record`: frames from live topics."""

import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from rclpy.node import Node

from hls_ros.errors import HlsError
from hls_ros.io.frames import Frame, write_frame
from hls_ros.io.image_messages import decode_depth, decode_image
from hls_ros.io.recording import RecordSettings, check_registered, next_frame_number
from hls_ros.nodes.messages import seconds
from hls_ros.nodes.runtime import ros_context
from hls_ros.nodes.topics import CameraInfoInput, info_topic, subscribe_images
from hls_ros.signals import on_stop_signal

_QUEUE = 30  # messages of each topic that wait for a partner


def _seconds(message: Any) -> float:
    return seconds(message.header.stamp)


class _Recorder(Node):
    def __init__(self, folder: Path, settings: RecordSettings) -> None:
        super().__init__("hls_record")
        self._folder, self._settings, self._number = folder, settings, next_frame_number(folder)
        self._images: deque[Any] = deque(maxlen=_QUEUE)
        self._depths: deque[Any] = deque(maxlen=_QUEUE)
        self._info = CameraInfoInput(self, info_topic(settings.image))
        self._depth_info = self._info
        if info_topic(settings.depth) != info_topic(settings.image):
            self._depth_info = CameraInfoInput(self, info_topic(settings.depth))
        for topic, queue in ((settings.image, self._images), (settings.depth, self._depths)):
            subscribe_images(
                self, topic, self._keeper(queue), settings.compressed, queue is self._depths
            )
        self._last_stamp, self.saved = -np.inf, 0
        self._lack = f"no images on {settings.image}"

    @staticmethod
    def _keeper(queue: deque[Any]) -> Callable[[Any], None]:
        return lambda message: queue.append(message)

    def record(self, is_stopped: Callable[[], bool]) -> None:
        settings, progress = self._settings, time.monotonic()
        while self.saved < settings.count and not is_stopped():
            rclpy.spin_once(self, timeout_sec=0.1)
            if (pair := self._next_pair()) and self._save(*pair):
                progress = time.monotonic()
            elif time.monotonic() - progress > settings.timeout + settings.interval:
                raise HlsError(f"stopped after {self.saved} frames: {self._lack}")

    def _next_pair(self) -> tuple[Any, Any] | None:
        settings = self._settings
        while self._images and self._depths:
            stamp = _seconds(self._depths[0])
            self._lack = (
                f"image and depth never had stamps within {settings.max_skew:g} s (--max-skew)"
            )
            if _seconds(self._images[-1]) < stamp and len(self._depths) < _QUEUE:
                return None  # a nearer image may yet come
            depth, image = (
                self._depths.popleft(),
                min(self._images, key=lambda m: abs(_seconds(m) - stamp)),
            )
            if abs(stamp - self._last_stamp) < settings.interval:
                self._lack = "the stamps stand still"
            elif abs(_seconds(image) - stamp) <= settings.max_skew:
                return image, depth
        if self._images and self._lack.startswith("no images"):
            self._lack = f"no depth on {settings.depth}"
        return None

    def _save(self, image_message: Any, depth_message: Any) -> bool:
        settings = self._settings
        for info in (self._info, self._depth_info):
            if (
                info.latest is None
                and (self.count_publishers(info.topic) or info is self._info)
                and not settings.fov
            ):
                self._lack = f"no calibration on {info.topic}; calibrate the camera, or give --fov"
                return False
        image, depth = decode_image(image_message), decode_depth(depth_message)
        camera = self._info.camera(image.shape[1], image.shape[0], settings)
        depth_camera = None
        if self._depth_info.latest:
            depth_camera = self._depth_info.camera(depth.shape[1], depth.shape[0], settings)
        frames = (image_message.header.frame_id, depth_message.header.frame_id)
        check_registered(frames, camera, depth_camera, depth.shape)
        if not np.isfinite(depth).any():
            self._lack = "the depth images hold no measurement"
            return False
        self._last_stamp, path = _seconds(depth_message), self._folder / f"{self._number:06d}.png"
        write_frame(path, Frame(image, camera, depth, settings.mount(), timestamp=self._last_stamp))
        self._number, self.saved = self._number + 1, self.saved + 1
        print(f"{self.saved}/{settings.count} {path}", flush=True)
        return True


def record(folder: Path, settings: RecordSettings) -> int:
    """Save frames until there are enough or a signal comes; return their number."""
    signals: list[bool] = []
    on_stop_signal(lambda: signals.append(True))
    with ros_context([]):
        recorder = _Recorder(folder, settings)
        recorder.record(lambda: bool(signals))
        return recorder.saved
