"""One drive to a goal, judged by the simulator's truth alone."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hls_ros.geometry.cuboid import Cuboid
from hls_ros.geometry.footprints import clearance
from hls_ros.settings import Settings, setting
from hls_ros.sim.courses import Course
from hls_ros.sim.robot import RADIUS, RobotSettings

FORMAT_VERSION = 1
_ARRIVED = 0.5  # metres from the goal
_TOUCHING = 0.02  # metres; physics keeps the robot out of a box, so contact is nearness


@dataclass(frozen=True)
class _Episodes(Settings):
    world: str = setting("town", "`town` for a new town each episode, or an SDF file of boxes")
    episodes: int = setting(5, "number of episodes", "", (1, 1000))
    seed: int = setting(0, "of the first episode; the next ones count on", "", (0, 2**31))
    input: str = setting(
        "camera", "what perception gets; `off` gives no boxes", choices=("camera", "depth", "off")
    )
    time_limit: float = setting(90.0, "simulated time for one episode", "s", (1, 3600))
    threads: int = setting(0, "threads for the depth network; 0 is up to four", "", (0, 256))


@dataclass(frozen=True)
class DriveSettings(RobotSettings, _Episodes):
    frame_period: float = setting(0.4, "time between images, in steps of 0.05", "s", (0.05, 0.8))


@dataclass(frozen=True, eq=False)
class Glimpse:
    """What the robot saw and believed at one image."""

    steps: int  # of the path so far
    pose: np.ndarray  # by odometry
    perceived: dict[int, Cuboid]
    image: np.ndarray


@dataclass(eq=False)
class Episode:
    seed: int
    course: Course
    boxes: list[Cuboid]
    time_limit: float
    path: list[np.ndarray] = field(default_factory=list)
    perceived: dict[int, Cuboid] = field(default_factory=dict)
    glimpses: list[Glimpse] = field(default_factory=list)
    outcome: str = ""  # "reached", "collided" or "timed out"; empty while it lasts
    least_clearance: float = math.inf
    start_time: float | None = None
    duration: float = 0.0

    def judge(self, time: float, position: np.ndarray) -> None:
        """Take in the robot's true position."""
        if self.outcome:
            return
        self.start_time = time if self.start_time is None else self.start_time
        self.duration = time - self.start_time
        self.path.append(position)
        room = float(clearance(self.boxes, position)) - RADIUS
        self.least_clearance = min(self.least_clearance, room)
        if room <= _TOUCHING:
            self.outcome = "collided"
        elif math.dist(position, self.course.goal) <= _ARRIVED:
            self.outcome = "reached"
        elif self.duration >= self.time_limit:
            self.outcome = "timed out"

    def to_json(self) -> dict[str, Any]:
        return {
            "seed": self.seed,
            "outcome": self.outcome,
            "start": np.round(self.course.start, 3).tolist(),
            "goal": np.round(self.course.goal, 3).tolist(),
            "seconds": round(self.duration, 2),
            "metres": round(float(np.linalg.norm(np.diff(self.path, axis=0), axis=1).sum()), 2),
            "least_clearance": round(self.least_clearance, 3),
        }


def summary(episodes: list[Episode], settings: DriveSettings) -> dict[str, Any]:
    outcomes = [episode.outcome for episode in episodes]
    return {
        "version": FORMAT_VERSION,
        "episodes": len(episodes),
        "reached": outcomes.count("reached"),
        "collisions": outcomes.count("collided"),
        "settings": vars(settings),
        "details": [episode.to_json() for episode in episodes],
    }
