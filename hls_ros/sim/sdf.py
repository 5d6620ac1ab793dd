"""A scene's boxes as a self-contained Gazebo world, which loads nothing from elsewhere."""

from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from hls_ros.errors import HlsError
from hls_ros.io.images import encode_image
from hls_ros.sim.scene import Box, Material, Scene
from hls_ros.sim.textures import SIDE

_PLAIN_GROUND = Material((0.8, 0.8, 0.8))


class World:
    """The boxes as one static model on a ground at z = 0, which looks as the scene's ground box.

    Textures are stretched over each face, and stored in a folder with the world's name.
    """

    def __init__(self, scene: Scene, name: str) -> None:
        if scene.props:
            raise ValueError("only boxes can be written as SDF")
        self._name, self._root = name, Element("sdf", version="1.9")
        self._files: dict[str, bytes] = {}
        self._textures: dict[int, str] = {}
        self.element = SubElement(self._root, "world", name=name)
        for system in ("physics", "user-commands", "scene-broadcaster"):
            add_plugin(self.element, system)
        sun = SubElement(self.element, "light", name="sun", type="directional")
        add(sun, cast_shadows="true", diffuse=(0.9, 0.9, 0.9, 1), direction=(-0.3, 0.2, -0.9))
        self._add_ground(scene.boxes)
        if standing := [box for box in scene.boxes if not box.material.ground]:
            link = _static_link(self.element, "structure")
            for number, box in enumerate(standing):
                for part in self._parts(link, f"{box.label or 'box'}_{number}", box.material):
                    _add_box(part, box)

    def files(self) -> dict[str, bytes]:
        """NAME.sdf and what it loads, by relative path."""
        return {f"{self._name}.sdf": encode_sdf(self._root), **self._files}

    def _add_ground(self, boxes: list[Box]) -> None:
        reach = max((abs(v) + max(box.size) for box in boxes for v in box.center), default=0) + 10
        material = next((box.material for box in boxes if box.material.ground), _PLAIN_GROUND)
        for part in self._parts(_static_link(self.element, "ground"), "ground", material):
            if part.tag == "visual" and material.tile:  # only a mesh can repeat its texture
                path = f"{self._name}/ground.obj"
                self._files[path] = _square_mesh(reach, material.tile)
                add_geometry(part, "mesh", uri=path)
            else:
                add_geometry(part, "plane", normal=(0, 0, 1), size=(2 * reach,) * 2)

    def _parts(self, link: Element, name: str, material: Material) -> list[Element]:
        """A collision and a visual, still without geometry."""
        parts = [SubElement(link, tag, name=f"{name}_{tag}") for tag in ("collision", "visual")]
        surface = _add_colour(parts[1], material)
        if (texture := material.texture) is not None:
            path = self._textures.setdefault(id(texture), f"{self._name}/{len(self._textures)}.jpg")
            self._files[path] = encode_image(texture[: SIDE**2].reshape(SIDE, SIDE, 3), ".jpg")
            finish = SubElement(SubElement(surface, "pbr"), "metal")
            add(finish, albedo_map=path, metalness=0, roughness=1)
        return parts


def world_sdf(scene: Scene, name: str) -> bytes:
    """The one file of a scene without textures."""
    (content,) = World(scene, name).files().values()
    return content


def model_sdf(box: Box, name: str) -> str:
    """One plain box that is only to be seen, for a running world."""
    root = Element("sdf", version="1.9")
    visual = SubElement(_static_link(root, name), "visual", name="visual")
    _add_box(visual, box)
    _add_colour(visual, box.material)
    return ElementTree.tostring(root, "unicode")


def read_world(path: Path) -> tuple[Element, Element]:
    """The file's root, and the <world> in it."""
    try:
        root = ElementTree.parse(path).getroot()
    except (ElementTree.ParseError, OSError, LookupError, ValueError) as error:
        raise HlsError(f"cannot read the world {path}: {error}") from error
    if (world := root.find("world")) is None:
        raise HlsError(f"{path} holds no <world>")
    return root, world


def add_plugin(parent: Element, system: str) -> Element:
    name = f"gz::sim::systems::{system.title().replace('-', '')}"
    return SubElement(parent, "plugin", filename=f"gz-sim-{system}-system", name=name)


def encode_sdf(root: Element) -> bytes:
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def add(parent: Element, /, **children: str | float | tuple[float, ...]) -> Element:
    for tag, value in children.items():
        if not isinstance(value, str):
            value = " ".join(f"{v:.8g}" for v in (value if isinstance(value, tuple) else (value,)))
        SubElement(parent, tag).text = value
    return parent


def add_geometry(part: Element, shape: str, **children: str | float | tuple[float, ...]) -> None:
    add(SubElement(SubElement(part, "geometry"), shape), **children)


def _static_link(parent: Element, name: str) -> Element:
    model = SubElement(parent, "model", name=name)
    add(model, static="true")
    return SubElement(model, "link", name="link")


def _add_box(part: Element, box: Box) -> None:
    add(part, pose=(*box.center, 0, 0, box.yaw))
    add_geometry(part, "box", size=box.size)


def _add_colour(visual: Element, material: Material) -> Element:
    colour = (*material.color, 1)
    return add(SubElement(visual, "material"), ambient=colour, diffuse=colour)


def _square_mesh(reach: float, tile: float) -> bytes:
    corners = [(-reach, -reach), (reach, -reach), (reach, reach), (-reach, reach)]
    lines = [f"v {x:g} {y:g} 0\nvt {x / tile:g} {y / tile:g}" for x, y in corners]
    return "\n".join([*lines, "vn 0 0 1", "f 1/1/1 2/2/1 3/3/1", "f 1/1/1 3/3/1 4/4/1\n"]).encode()
