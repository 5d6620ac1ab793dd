"""One Gazebo server that shows samples: set the scene, step once, take that step's images."""

import math
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from hls_ros.geometry.camera import Mount
from hls_ros.io.frames import RENDERED, Frame, LabelledBox
from hls_ros.sim.dataset.checking import shows_sample
from hls_ros.sim.dataset.samples import Sample
from hls_ros.sim.dataset.settings import Recipe
from hls_ros.sim.gazebo.installation import world_path
from hls_ros.sim.gazebo.server import Fields, Gazebo, GazeboError
from hls_ros.sim.scene import Triple
from hls_ros.sim.sdf import model_sdf

IMAGE, DEPTH = "/camera/image", "/camera/depth_image"
_DISCARDED = 3  # the first frames may be blank
_WAKING_STEPS = 120
_EXPOSURES = 3


def _rgba(colour: Triple) -> Fields:
    return dict(zip("rgba", (*colour, 1), strict=True))


def _write_world(path: Path, recipe: Recipe) -> None:
    world = ElementTree.parse(world_path("shapes.sdf"))
    for tag, value in {
        "horizontal_fov": math.radians(recipe.fov),
        "width": recipe.width,
        "height": recipe.height,
    }.items():
        next(world.iter(tag)).text = str(value)
    world.write(path)


class Stage:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.shown, self.rejected = recipe, 0, 0
        with tempfile.TemporaryDirectory() as folder:
            _write_world(world := Path(folder) / "shapes.sdf", recipe)
            self.gazebo = Gazebo(world)
            try:
                self._wake()
            except BaseException:
                self.gazebo.close()
                raise

    def _wake(self) -> None:
        for topic in (IMAGE, DEPTH):
            self.gazebo.subscribe(topic, "Image")
        arrived = 0
        for _ in range(_WAKING_STEPS):
            stamp = self.gazebo.run_for(self.gazebo.step_size)
            arrived += all(self.gazebo.poll(topic, stamp, 1) for topic in (IMAGE, DEPTH))
            if arrived == _DISCARDED:
                return
        raise GazeboError("Gazebo's camera sends no images")

    def photograph(self, sample: Sample) -> Frame:
        """A frame that agrees with its label."""
        self.arrange(sample)
        camera = self.recipe.camera
        for _ in range(_EXPOSURES):
            stamp = self.gazebo.step()
            image, depth = (self.gazebo.receive(topic, stamp)["data"] for topic in (IMAGE, DEPTH))
            frame = self.frame(sample, image, depth)
            if shows_sample(frame.depth, sample, camera):
                return frame
            self.rejected += 1
        raise GazeboError("Gazebo's depth does not match the box that it was given")

    def frame(self, sample: Sample, image: bytes, depth: bytes) -> Frame:
        camera = self.recipe.camera
        return Frame(
            np.frombuffer(image, np.uint8).reshape(camera.height, camera.width, 3),
            camera,
            np.frombuffer(depth, np.float32).reshape(camera.height, camera.width),
            Mount(sample.camera_height, sample.camera_pitch),
            sample.up,
            boxes=(LabelledBox(sample.box.label, sample.cuboid),),
            tags=(RENDERED,),
        )

    def arrange(self, sample: Sample) -> None:
        request = self.gazebo.request
        # Gazebo cannot resize a box, so each sample has its own.
        if self.shown:
            request("remove", "Entity", {"name": f"box_{self.shown}", "type": "MODEL"})
        self.shown += 1
        request("create", "EntityFactory", {"sdf": model_sdf(sample.box, f"box_{self.shown}")})
        # Gazebo's camera looks along +x: pitch it, then give it a quarter turn.
        half = math.radians(sample.camera_pitch) / 2
        cos, sin = math.cos(half) / math.sqrt(2), math.sin(half) / math.sqrt(2)
        turn = {"w": cos, "x": -sin, "y": sin, "z": cos}
        position = {"z": sample.camera_height}
        request("set_pose", "Pose", {"name": "camera", "position": position, "orientation": turn})
        sun = {
            "name": "sun",
            "type": "DIRECTIONAL",
            "direction": dict(zip("xyz", sample.sun_direction, strict=True)),
            "diffuse": _rgba(sample.sun_colour),
            "intensity": 1,
            "cast_shadows": self.recipe.shadows,
        }
        request("light_config", "Light", sun)
        paint = {part: _rgba(sample.ground_colour) for part in ("ambient", "diffuse")}
        request(
            "visual_config", "Visual", {"name": "paint", "parent_name": "soil", "material": paint}
        )
