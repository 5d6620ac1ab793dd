"""Random scenes photographed through random cameras, as frames."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Protocol

import numpy as np

from hls_ros.geometry.camera import Camera, Mount
from hls_ros.io.frames import Frame, LabelledBox
from hls_ros.sim.assets import Assets
from hls_ros.sim.builder import Builder, Spot
from hls_ros.sim.busy_rooms import BusyRoom
from hls_ros.sim.promenades import Promenade
from hls_ros.sim.raycast import Pose, RayCaster
from hls_ros.sim.render import Renderer, expose
from hls_ros.sim.rooms import Room
from hls_ros.sim.scene import Box, Prop, Scene, bounds
from hls_ros.sim.streets import Street
from hls_ros.sim.towns import Town

PIXELS = 115_000  # about 1.35 times the network's input each way, which smooths edges
_LABEL_RANGE = 40.0


class Place(Protocol):
    def viewpoint(self) -> Spot: ...


# A new kind of scene is a class that fills a Builder, and a line here with its views per scene.
PLACES: dict[str, tuple[Callable[[Builder], Place], int]] = {
    "street": (Street, 20),
    "lane": (partial(Street, cramped=True), 16),
    "promenade": (Promenade, 24),
    "room": (Room, 5),
    "busy room": (BusyRoom, 7),
    "town": (Town, 4),
}


def _random_camera(build: Builder, indoors: bool) -> Camera:
    wide = build.uniform(2.6, 3.6)
    aspect = build.pick((0.7, 1, 4 / 3, 1.6, 16 / 9, wide), (1, 1, 16, 2, 4, 1 if indoors else 26))
    typical = 82 if aspect > 2 else 66
    fov = build.uniform(45, 110) if build.chance(0.4) else build.rng.normal(typical, 5)
    height = round(math.sqrt(PIXELS / aspect))
    camera = Camera.from_fov(fov * min(aspect, 1) ** 0.7, round(height * aspect), height)
    left, top = (build.rng.normal(0, 0.025, 2) * (camera.width, height)).round().astype(int)
    return camera.cropped(int(left), int(top), camera.width, height)


def _random_mount(build: Builder, indoors: bool) -> tuple[float, float, float]:
    """Height, pitch and roll: most vehicles' cameras are level, most indoor ones look down."""
    normal = build.rng.normal
    if build.chance(0.25):
        height = math.exp(build.uniform(math.log(0.15), math.log(2.2 if indoors else 3)))
    else:
        height = build.uniform(1.0, 1.7) if indoors else build.uniform(1.2, 2.0)
    if build.chance(0.2 if indoors else 0.7):
        return height, normal(0, 0.6), normal(0, 0.8)
    pitch = normal(8 * height, 8) if indoors else normal(3, 7)
    return height, pitch + 25 * build.chance(0.12 if indoors else 0.05), normal(0, 2)


def _has_view(caster: RayCaster, camera: Camera, pose: Pose, indoors: bool, height: float) -> bool:
    """Whether the camera is in the open: above the ground, and not staring at a wall."""
    below = caster.cast(pose.position, np.array([[0, 0, -1.0]])).distance[0]
    depth = caster.depth(camera.resized(16, 12), pose)
    near, middle = np.quantile(np.minimum(depth[:9], 99), (0.1, 0.6))
    return (
        abs(below - height) < 0.06
        and near > (min(0.5, 1.5 * height) if indoors else min(2.2, 2 * height))
        and middle > (min(1.3, 1.5 * height + 0.3) if indoors else 4)
    )


def _labels(scene: Scene, pose: Pose) -> tuple[LabelledBox, ...]:
    things: list[Box | Prop] = [*scene.boxes, *scene.props]
    boxes = [LabelledBox(thing.label, pose.seen(bounds(thing))) for thing in things if thing.label]
    return tuple(box for box in boxes if 0 < box.cuboid.center[2] < _LABEL_RANGE)


def photograph(kind: str, seed: int, assets: Assets, lens: Camera | None = None) -> Iterator[Frame]:
    """Views of the scene of this kind and seed, through random lenses unless one is given."""
    generate, count = PLACES[kind]
    build = Builder(np.random.default_rng([seed, *kind.encode()]), assets)
    place = generate(build)
    renderer, indoors = Renderer(build.scene), bool(build.scene.lamps)
    for _ in range(10 * count):
        camera, spot = lens or _random_camera(build, indoors), place.viewpoint()
        height, pitch, roll = _random_mount(build, indoors)
        pose = Pose.looking(np.array(spot.moved(dz=height).position), spot.yaw, pitch, roll)
        if not _has_view(renderer.caster, camera, pose, indoors, height):
            continue
        rendering = renderer.render(camera, pose, build.rng)
        yield Frame(
            expose(rendering.radiance, build.rng),
            camera,
            rendering.depth,
            Mount(height),
            up=pose.world_from_camera[2],
            ground=rendering.ground,
            normals=rendering.normals @ pose.world_from_camera.astype(np.float32),
            boxes=_labels(build.scene, pose),
            tags=(kind,),
        )
        count -= 1
        if not count:
            return
