"""The library's door to time: one result after another in; cuboids with lasting ids out."""

import itertools
from dataclasses import dataclass

import numpy as np

from hls_ros.geometry.cuboid import Cuboid
from hls_ros.geometry.poses import jumped_back
from hls_ros.options import MOST_TRACKS
from hls_ros.perception import Result
from hls_ros.structure.identities import Identities
from hls_ros.structure.tracks import Tracks


@dataclass(frozen=True)
class Tracked:
    cuboids: dict[int, Cuboid]  # by id, most important first
    in_odom: bool  # else in the optical frame
    time: float | None  # of the newest image that went into them


class Tracker:
    def __init__(self) -> None:
        self._ids = itertools.count(1)
        self.reset()

    def reset(self) -> None:
        """Forget every structure. Their ids are not used again."""
        self._tracks, self._identities = Tracks(self._ids), Identities(self._ids)
        self._remembered, self._time = Tracked({}, True, None), -np.inf

    def update(
        self,
        result: Result,
        time: float,
        odom_from_camera: np.ndarray | None = None,
        most: int = MOST_TRACKS,
    ) -> Tracked:
        """`time` is seconds. The pose is 4×4, from the optical frame into one whose z is up.

        With a pose, all that is remembered comes back; an image that shows nothing changes nothing.
        """
        if jumped_back(self._time, time):
            self.reset()
        self._time = time
        if odom_from_camera is None:
            return Tracked(self._identities.update(result.cuboids), False, time)
        if not result.is_blind:
            cuboids = self._tracks.update(result.sight, result.seen_cuboids, odom_from_camera, most)
            self._remembered = Tracked(cuboids, True, time)
        return self._remembered
