"""The round differential-drive robot and its camera, as SDF."""

import math
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from hls_ros.geometry.camera import Camera, up_vector
from hls_ros.geometry.poses import base_from_optical
from hls_ros.settings import Settings, setting
from hls_ros.sim.sdf import add, add_geometry, add_plugin

Start = tuple[float, float, float]  # x, y and yaw in the world
RADIUS = 0.25  # metres
STEP, TICK = 0.025, 0.05  # seconds of a physics step, and between two poses
COMMANDS, WHEELS, TRUTH = "/robot/cmd_vel", "/robot/odometry", "/robot/truth"
IMAGE, DEPTH = "/robot/image", "/robot/depth"
_WHEEL_RADIUS, _TRACK = 0.07, 0.34


@dataclass(frozen=True)
class RobotSettings(Settings):
    camera_height: float = setting(0.5, "height of the robot's camera", "m", (0.16, 3))
    camera_pitch: float = setting(0.0, "how far it looks down", "degrees", (-30, 45))
    fov: float = setting(80.0, "its horizontal field of view", "degrees", (30, 120))
    image_width: int = setting(320, "width of its 4:3 images", "pixels", (64, 1920))
    frame_period: float = setting(0.2, "time between images, in steps of 0.05", "s", (TICK, 1))
    shadows: bool = setting(False, "render shadows, which is slow without a GPU")

    @property
    def camera(self) -> Camera:
        return Camera.from_fov(self.fov, self.image_width, self.image_width * 3 // 4)

    @property
    def base_from_camera(self) -> np.ndarray:
        return base_from_optical((RADIUS, 0, self.camera_height), 0, up_vector(self.camera_pitch))

    @property
    def frame_seconds(self) -> float:
        return round(self.frame_period / TICK) * TICK


def add_robot(world: Element, settings: RobotSettings, start: Start) -> None:
    """Put the robot, and what it needs, in a world, in place of any that is there."""
    replaced = ["model[@name='robot']", "physics"]
    replaced += [f"plugin[@name='gz::sim::systems::{name}']" for name in ("Physics", "Sensors")]
    for pattern in replaced:
        for element in world.findall(pattern):
            world.remove(element)
    for light in world.iter("light"):
        for element in light.findall("cast_shadows"):
            light.remove(element)
        add(light, cast_shadows=str(settings.shadows).lower())
    # Whoever steps the world sets its pace.
    physics = SubElement(world, "physics", name="stepped", type="ignored")
    add(physics, max_step_size=STEP, real_time_factor=0)
    add_plugin(world, "physics")
    add(add_plugin(world, "sensors"), render_engine="ogre2")

    model = SubElement(world, "model", name="robot")
    add(model, pose=(*start[:2], 0, 0, 0, start[2]))
    _add_cameras(_add_body(model), settings)
    for side, y in (("left", _TRACK / 2), ("right", -_TRACK / 2)):
        _add_wheel(model, side, y)
    add(
        add_plugin(model, "diff-drive"),
        left_joint="left_axle",
        right_joint="right_axle",
        wheel_separation=_TRACK,
        wheel_radius=_WHEEL_RADIUS,
        max_linear_acceleration=2,
        min_linear_acceleration=-2,
        max_angular_acceleration=4,
        min_angular_acceleration=-4,
        topic=COMMANDS,
        odom_topic=WHEELS,
        odom_publish_frequency=2 / STEP,
    )
    add(add_plugin(model, "odometry-publisher"), odom_topic=TRUTH, odom_publish_frequency=2 / STEP)


def _link(model: Element, name: str, mass: float, inertia: float) -> Element:
    link = SubElement(model, "link", name=name)
    inertial = add(SubElement(link, "inertial"), mass=mass)
    add(SubElement(inertial, "inertia"), ixx=inertia, iyy=inertia, izz=inertia)
    return link


def _add_body(model: Element) -> Element:
    body = _link(model, "base_footprint", 8, 0.15)
    add(body[0], pose=(-0.06, 0, 0.07, 0, 0, 0))  # behind the axle, so that it rests on the caster
    for tag in ("collision", "visual"):
        part = add(SubElement(body, tag, name=f"body_{tag}"), pose=(0, 0, 0.09, 0, 0, 0))
        add_geometry(part, "cylinder", radius=RADIUS, length=0.12)
    add(SubElement(part, "material"), ambient=(0.9, 0.4, 0.1, 1), diffuse=(0.9, 0.4, 0.1, 1))
    caster = add(SubElement(body, "collision", name="caster"), pose=(-0.2, 0, 0.04, 0, 0, 0))
    add_geometry(caster, "sphere", radius=0.04)
    add(SubElement(SubElement(SubElement(caster, "surface"), "friction"), "ode"), mu=0, mu2=0)
    return body


def _add_wheel(model: Element, side: str, y: float) -> None:
    wheel = add(_link(model, f"{side}_wheel", 0.5, 0.002), pose=(0, y, _WHEEL_RADIUS, 0, 0, 0))
    # A ball touches the ground at one point, so the track is exact.
    add_geometry(SubElement(wheel, "collision", name="tyre"), "sphere", radius=_WHEEL_RADIUS)
    axle = SubElement(model, "joint", name=f"{side}_axle", type="revolute")
    add(axle, parent="base_footprint", child=f"{side}_wheel")
    add(SubElement(axle, "axis"), xyz=(0, 1, 0))


def _add_cameras(body: Element, settings: RobotSettings) -> None:
    pose = (RADIUS, 0, settings.camera_height, 0, math.radians(settings.camera_pitch), 0)
    # Gazebo rounds the period down to milliseconds, yet is a step late if it is 1 ns too long.
    rate = repr(1 / (settings.frame_seconds + 1e-11))
    for kind, topic in (("camera", IMAGE), ("depth_camera", DEPTH)):
        sensor = SubElement(body, "sensor", name=kind, type=kind)
        add(sensor, pose=pose, update_rate=rate, topic=topic)
        lens = add(SubElement(sensor, "camera"), horizontal_fov=math.radians(settings.fov))
        add(SubElement(lens, "image"), width=settings.camera.width, height=settings.camera.height)
        add(SubElement(lens, "clip"), near=0.03, far=300)
