"""ROS 2 bags, MCAP or SQLite, read without ROS."""

import itertools
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_typestore

from hls_ros.errors import HlsError
from hls_ros.geometry.poses import FrameTree
from hls_ros.io.topic_names import info_topic, raw_topic

_IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_DEPTH_ENCODINGS = ("32FC1", "16UC1")


class Bag(ExitStack):
    """One camera of a bag: the topic that is named, or the only one of pictures or of depth."""

    def __init__(self, path: Path, topic: str, depth: bool) -> None:
        super().__init__()
        self._path = path
        # Not the bag's own definitions: old bags have none, and these types never changed.
        self._types = get_typestore(Stores.ROS2_JAZZY)
        try:
            with self._reading():
                self._reader = self.enter_context(Reader(path))
            self.topic = self._choose(topic, depth)
        except BaseException:
            self.close()
            raise
        self.info_topic = info_topic(raw_topic(self.topic))
        self.length = self._reader.topics[self.topic].msgcount

    def frames(self, every: int = 1) -> Iterator[tuple[int, Any, Any]]:
        """Numbers, image messages, and the CameraInfo that applies to each, if there is any."""
        info, numbers = next(self._messages(self.info_topic), None), itertools.count()
        for topic, kind, data in self._records(self.topic, self.info_topic):
            if topic == self.info_topic:
                info = self._decode(kind, data)
            elif (number := next(numbers)) % every == 0:
                yield number, self._decode(kind, data), info

    def fixed_frames(self) -> FrameTree:
        tree = FrameTree()
        for message in self._messages("/tf_static"):
            for each in message.transforms:
                tree.add_message(each)
        return tree

    def _choose(self, named: str, depth: bool) -> str:
        topics = self._reader.topics.items()
        cameras = [name for name, about in topics if about.msgtype in _IMAGES and about.msgcount]
        listed = f"its image topics are {', '.join(cameras) or 'none'}"
        if named:
            if found := [name for name in cameras if name.strip("/") == named.strip("/")]:
                return found[0]
            raise HlsError(f"the bag has no images on {named}; {listed}")
        fitting = [name for name in cameras if self._is_depth(name) == depth]
        fitting = [name for name in fitting if raw_topic(name) not in set(fitting) - {name}]
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            raise HlsError(f"choose one of the bag's cameras with --topic: {', '.join(fitting)}")
        kind = "depth images" if depth else "pictures (depth needs --measured-depth)"
        raise HlsError(f"the bag has no {kind}; {listed}")

    def _is_depth(self, topic: str) -> bool:
        first = next(self._messages(topic), None)
        encoding = getattr(first, "encoding", "") or getattr(first, "format", "")
        return encoding.startswith(_DEPTH_ENCODINGS)

    def _messages(self, topic: str) -> Iterator[Any]:
        return (self._decode(kind, data) for _, kind, data in self._records(topic))

    def _records(self, *topics: str) -> Iterator[tuple[str, str, bytes]]:
        # Given no connections, the reader would read them all.
        if connections := [each for each in self._reader.connections if each.topic in topics]:
            with self._reading():
                for connection, _, data in self._reader.messages(connections):
                    yield connection.topic, connection.msgtype, data

    def _decode(self, kind: str, data: bytes) -> Any:
        with self._reading():
            return self._types.deserialize_cdr(data, kind)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # rosbags passes on those of SQLite, zstd and struct
            raise HlsError(f"cannot read the bag {self._path}: {error}") from error
