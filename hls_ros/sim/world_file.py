"""Reading a Gazebo world: what stands in it, and where a robot can start."""

import re
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from hls_ros.errors import HlsError
from hls_ros.geometry.cuboid import Cuboid
from hls_ros.geometry.poses import from_quaternion, rigid, yaw_of
from hls_ros.sim.robot import RobotSettings, Start, add_robot
from hls_ros.sim.sdf import encode_sdf, read_world

_ROBOT = "model[@name='robot']"
ElementTree.register_namespace("gz", "http://gazebosim.org/schema")  # Gazebo reads the prefix


class WorldFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._root, world = read_world(path)
        self._world = world
        self._resolve_files()
        self.boxes: list[Cuboid] = []
        self.unread: list[str] = []  # the names of what can be hit but is no box
        try:
            robot = world.find(_ROBOT)
            pose = None if robot is None else _pose(robot)
            self.start = None if pose is None else (*pose[:2, 3].tolist(), yaw_of(pose))
            for child in world:
                if child is not robot:
                    self._read(child, np.eye(4))
        except (ValueError, HlsError) as error:
            raise HlsError(f"{path} has a malformed pose or size: {error}") from error

    def with_robot(self, settings: RobotSettings, start: Start) -> bytes:
        """A copy that may be stored anywhere."""
        add_robot(self._world, settings, start)
        return encode_sdf(self._root)

    def _resolve_files(self) -> None:
        for element in self._world.iter():
            text = (element.text or "").strip()
            if re.search(r"https?://", text + element.get("filename", ""), re.IGNORECASE):
                raise HlsError(f"{self.path} would download {text}; use a local copy")
            names_a_file = element.tag == "uri" or element.tag.endswith("_map")
            if names_a_file and text and (self.path.parent / text).exists():
                element.text = str((self.path.parent / text).absolute())

    def _read(self, element: Element, world_from_parent: np.ndarray) -> None:
        name = element.get("name", element.tag)
        if element.tag in ("include", "actor") or element.find("pose[@relative_to]") is not None:
            self.unread.append(name)
        elif element.tag in ("model", "link"):
            pose = world_from_parent @ _pose(element)
            for child in element:
                self._read(child, pose)
        elif element.tag == "collision" and element.find("geometry/plane") is None:
            pose = world_from_parent @ _pose(element)
            if (size := element.findtext("geometry/box/size")) is None or pose[2, 2] < 0.999:
                self.unread.append(name)
            else:
                self.boxes.append(Cuboid(pose[:3, 3], _numbers(size, 3), pose[:3, :3]))


def _numbers(text: str, count: int) -> np.ndarray:
    numbers = np.array(text.split(), float)
    if len(numbers) != count or not np.isfinite(numbers).all():
        raise ValueError(f"{text.strip()!r} is not {count} numbers")
    return numbers


def _pose(parent: Element) -> np.ndarray:
    pose = parent.find("pose")
    if pose is None or not (text := (pose.text or "").strip()):
        return np.eye(4)
    if pose.get("rotation_format") == "quat_xyzw":
        numbers = _numbers(text, 7).tolist()
        return from_quaternion(numbers[:3], numbers[3:])
    values, degrees = _numbers(text, 6), pose.get("degrees", "").lower() in ("true", "1")
    return rigid(Rotation.from_euler("xyz", values[3:], degrees).as_matrix(), values[:3])
