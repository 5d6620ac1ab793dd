"""The robot in a Gazebo world, advanced one camera frame at a time."""

import contextlib
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hls_ros.geometry.poses import from_quaternion, planar
from hls_ros.settings import setting
from hls_ros.sim import robot
from hls_ros.sim.courses import roomiest_spot
from hls_ros.sim.gazebo.installation import world_path
from hls_ros.sim.gazebo.server import Fields, Gazebo, GazeboError, stamp_of
from hls_ros.sim.robot import RobotSettings
from hls_ros.sim.world_file import WorldFile

_MOST_WARM_UP_FRAMES = 120


@dataclass(frozen=True)
class SimulationSettings(RobotSettings):
    world: str = setting("", "an SDF file; by default worlds/town.sdf")
    start_x: float | None = setting(None, "where the robot starts", "m", (-1e4, 1e4))
    start_y: float | None = setting(None, "where the robot starts", "m", (-1e4, 1e4))
    start_yaw: float | None = setting(None, "which way it faces", "degrees", (-360, 360))
    color: bool = setting(True, "render the picture")
    depth: bool = setting(True, "render the true depth")


@dataclass(frozen=True, eq=False)
class Motion:
    stamp: int  # simulated nanoseconds since the robot was ready
    odometry: np.ndarray  # 4×4 from the wheels, counted from the start's pose in the world
    truth: np.ndarray
    speed: float  # m/s, from the wheels
    turn: float  # rad/s


@dataclass(frozen=True, eq=False)
class Moment:
    motions: list[Motion]  # since the last moment; the images belong to the final one
    image: np.ndarray | None
    depth: np.ndarray | None

    @property
    def stamp(self) -> int:
        return self.motions[-1].stamp


class Simulation(contextlib.ExitStack):
    def __init__(self, settings: SimulationSettings) -> None:
        super().__init__()
        self._settings, self._period = settings, round(settings.frame_seconds * 1e9)
        self.world = WorldFile(Path(settings.world) if settings.world else world_path("town.sdf"))
        x, y, yaw = self.world.start or roomiest_spot(self.world.boxes)
        start = (
            x if settings.start_x is None else settings.start_x,
            y if settings.start_y is None else settings.start_y,
            yaw if settings.start_yaw is None else float(np.radians(settings.start_yaw)),
        )
        self._world_from_start = planar(*start)
        self._topics = {robot.WHEELS: "Odometry", robot.TRUTH: "Odometry"}
        self._topics |= {robot.IMAGE: "Image"} if settings.color else {}
        self._topics |= {robot.DEPTH: "Image"} if settings.depth else {}
        try:
            path = Path(self.enter_context(tempfile.TemporaryDirectory())) / "world.sdf"
            path.write_bytes(self.world.with_robot(settings, start))
            self._gazebo = self.enter_context(Gazebo(path))
            self._warm_up()
            self._began = self._gazebo.now
        except BaseException:
            self.close()
            raise

    def advance(self, speed: float, turn: float) -> Moment:
        """Drive at this speed and rate of turn until the next frame."""
        gazebo, camera = self._gazebo, self._settings.camera
        gazebo.publish(robot.COMMANDS, "Twist", {"linear": {"x": speed}, "angular": {"z": turn}})
        tick, before = round(robot.TICK * 1e9), gazebo.now
        end = gazebo.run_for(self._period)
        motions = [self._motion(stamp) for stamp in range(before + tick, end + 1, tick)]

        def pixels(topic: str, kind: type, *channels: int) -> np.ndarray | None:
            if topic not in self._topics:
                return None
            data = gazebo.receive(topic, end)["data"]
            return np.frombuffer(data, kind).reshape(camera.height, camera.width, *channels)

        return Moment(motions, pixels(robot.IMAGE, np.uint8, 3), pixels(robot.DEPTH, np.float32))

    def _warm_up(self) -> None:
        """Subscriptions and the renderer take a while to begin."""
        for topic, kind in self._topics.items():
            self._gazebo.subscribe(topic, kind)
        silent = set(self._topics)
        for _ in range(_MOST_WARM_UP_FRAMES):
            end = self._gazebo.run_for(self._period)
            if not (silent := {t for t in silent if not self._gazebo.poll(t, end, 0.5)}):
                return
        raise GazeboError(f"Gazebo sent nothing on {', '.join(silent)}")

    def _motion(self, stamp: int) -> Motion:
        wheels, truth = (self._gazebo.receive(t, stamp) for t in (robot.WHEELS, robot.TRUTH))
        twist, odometry = wheels["twist"], self._world_from_start @ _pose(wheels)
        speed, turn = twist["linear"]["x"], twist["angular"]["z"]
        return Motion(stamp_of(wheels) - self._began, odometry, _pose(truth), speed, turn)


def _pose(odometry: Fields) -> np.ndarray:
    position, turn = odometry["pose"]["position"], odometry["pose"]["orientation"]
    return from_quaternion([position[axis] for axis in "xyz"], [turn[axis] for axis in "xyzw"])
