"""The body of `hls drive`: episodes through the real nodes and Gazebo, in lockstep."""

import math
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from geometry_msgs.msg import Point, Pose, PoseStamped
from nav_msgs.msg import Odometry
from sensor_msgs.msg import Image
from visualization_msgs.msg import MarkerArray

from hls_ros.errors import HlsError
from hls_ros.evaluation.episodes import DriveSettings, Episode, Glimpse
from hls_ros.geometry.poses import from_message
from hls_ros.io.image_messages import decode_depth, decode_image
from hls_ros.nodes.client import PRIVATE_TOPICS, STARTUP, Client
from hls_ros.nodes.messages import from_markers, seconds, to_marker_array
from hls_ros.nodes.processes import node_command, running, stay_on_this_machine
from hls_ros.nodes.runtime import ros_context
from hls_ros.pictures import color_depth
from hls_ros.signals import unwinding_on_stop_signal
from hls_ros.sim.courses import course_among
from hls_ros.sim.driving_town import write_town
from hls_ros.sim.robot import RobotSettings
from hls_ros.sim.world_file import WorldFile


class _Referee(Client):
    """Gives the goal and watches. With perception off, it says that there are no boxes."""

    def __init__(self, settings: DriveSettings, log: IO[bytes]) -> None:
        super().__init__()
        self._settings, self._log, self._heard = settings, log, time.monotonic()
        self._nodes: dict[str, subprocess.Popen[bytes]] = {}
        self._goals = self.create_publisher(PoseStamped, "goal_pose", 1)
        if settings.input == "off":
            self._no_markers = self.create_publisher(MarkerArray, "hls/markers", 5)

    @contextmanager
    def node(self, executable: str, *arguments: str, **parameters: Any) -> Iterator[None]:
        command = node_command(executable, self.get_namespace(), **parameters)
        with running([*command, *PRIVATE_TOPICS, *arguments], self._log) as process:
            self._nodes[executable] = process
            yield

    def play(self, episode: Episode, world: Path, filmed: bool) -> None:
        settings, self._episode = self._settings, episode
        self._under_way = False
        self._odometry: dict[float, Odometry] = {}
        self._images: dict[float, Image] = {}
        topics = [("truth/odom", Odometry, self._on_truth), ("odom", Odometry, self._on_odometry)]
        topics.append(("hls/markers", MarkerArray, self._on_markers))
        if filmed:
            topics.append(
                ("depth/image" if settings.input == "depth" else "image", Image, self._keep)
            )
        subscriptions = [self.create_subscription(kind, t, on, 50) for t, kind, on in topics]
        x, y, yaw = episode.course.start
        parameters = {
            each.name: getattr(settings, each.name) for each in RobotSettings.declarations()
        }
        parameters |= {"world": str(world), "start_x": x, "start_y": y, "stamped": True}
        parameters |= {"start_yaw": math.degrees(yaw), "depth": settings.input == "depth"}
        parameters["color"] = settings.input == "camera" or (filmed and settings.input == "off")
        self._heard = time.monotonic()
        with self.node("sim_node", lockstep=True, **parameters):
            self.wait(self._is_over, "the episode's end", math.inf)
        for subscription in subscriptions:
            self.destroy_subscription(subscription)

    def _is_over(self) -> bool:
        problems = [
            f"{name} ended" for name, node in self._nodes.items() if node.poll() is not None
        ]
        if time.monotonic() - self._heard > STARTUP:
            problems.append("the simulation stands still")
        if problems:
            self._log.seek(max(self._log.seek(0, 2) - 1500, 0))
            raise HlsError(
                f"{problems[0]}. The log ends:\n{self._log.read().decode(errors='replace')}"
            )
        return bool(self._episode.outcome)

    def _on_truth(self, truth: Odometry) -> None:
        episode, position, now = (
            self._episode,
            truth.pose.pose.position,
            seconds(truth.header.stamp),
        )
        if not episode.path or now != episode.start_time:  # the first moment repeats
            episode.judge(now, np.array([position.x, position.y]))
            self._heard = time.monotonic()

    def _on_odometry(self, odometry: Odometry) -> None:
        now, settings = seconds(odometry.header.stamp), self._settings
        velocity = odometry.twist.twist
        self._under_way |= abs(velocity.linear.x) + abs(velocity.angular.z) > 0.01
        if not self._under_way:  # the navigator drops its goal when it sees time begin anew
            x, y = self._episode.course.goal
            goal = Pose(position=Point(x=x, y=y))
            self._goals.publish(PoseStamped(header=odometry.header, pose=goal))
        self._odometry[now] = odometry
        frames = now / settings.frame_seconds
        if settings.input == "off" and abs(frames - round(frames)) < 1e-3:
            self._no_markers.publish(to_marker_array([], odometry.header, 1))

    def _keep(self, image: Image) -> None:
        self._images[seconds(image.header.stamp)] = image

    def _on_markers(self, array: MarkerArray) -> None:
        episode, now = self._episode, seconds(array.markers[0].header.stamp)
        episode.perceived = from_markers(array)
        if now in self._images and now in self._odometry and len(episode.path) > 1:
            message, pose = self._images.pop(now), self._odometry[now].pose.pose
            is_depth = self._settings.input == "depth"
            image = (
                color_depth(decode_depth(message), (0.5, 30)) if is_depth else decode_image(message)
            )
            place = from_message(pose.position, pose.orientation)
            episode.glimpses.append(Glimpse(len(episode.path), place, episode.perceived, image))


def _episodes(settings: DriveSettings, folder: Path) -> Iterator[tuple[Episode, Path]]:
    for seed in range(settings.seed, settings.seed + settings.episodes):
        path, course = Path(settings.world), None
        if settings.world == "town":
            path, course = write_town(folder, seed)
        world = WorldFile(path)
        if world.unread:
            raise HlsError(f"collisions are judged on upright boxes, and {world.unread[0]} is none")
        course = course or course_among(world.boxes, seed)
        yield Episode(seed, course, world.boxes, settings.time_limit), path.absolute()


def drive(settings: DriveSettings, log: IO[bytes]) -> Iterator[Episode]:
    """Each episode as it ends; the first has glimpses. The nodes write to `log`."""
    stay_on_this_machine()
    with unwinding_on_stop_signal(), ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(ros_context([]))
        referee = _Referee(settings, log)
        stack.callback(referee.destroy_node)
        stack.enter_context(referee.node("navigator_node", use_sim_time=True, stamped=True))
        if settings.input != "off":
            depth = ["-r", "image:=depth/image", "-r", "camera_info:=depth/camera_info"]
            remaps = depth if settings.input == "depth" else []
            parameters = {"input": settings.input, "threads": settings.threads}
            stack.enter_context(referee.node("perception_node", *remaps, **parameters))
        for episode, world in _episodes(settings, folder):
            referee.play(episode, world, filmed=episode.seed == settings.seed)
            yield episode
