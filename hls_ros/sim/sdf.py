"""A scene's boxes as a self-contained Gazebo world, which loads nothing from elsewhere."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from hls_ros.sim.scene import Box, Scene

_SYSTEMS = {
    "gz-sim-physics-system": "gz::sim::systems::Physics",
    "gz-sim-user-commands-system": "gz::sim::systems::UserCommands",
    "gz-sim-scene-broadcaster-system": "gz::sim::systems::SceneBroadcaster",
}
_GROUND_COLOUR = (0.8, 0.8, 0.8)


def world_sdf(scene: Scene, name: str) -> bytes:
    """The boxes as one static model, in their materials' plain colours, on a ground at z = 0."""
    if scene.props:
        raise ValueError("only boxes can be written as SDF")
    root = Element("sdf", version="1.9")
    world = SubElement(root, "world", name=name)
    for filename, system in _SYSTEMS.items():
        SubElement(world, "plugin", filename=filename, name=system)
    sun = SubElement(world, "light", name="sun", type="directional")
    _add(sun, cast_shadows="true", diffuse=(0.9, 0.9, 0.9, 1), direction=(-0.3, 0.2, -0.9))

    reach = max((abs(v) + max(box.size) for box in scene.boxes for v in box.center), default=0) + 10
    for part in _parts(_static_link(world, "ground"), "ground", _GROUND_COLOUR):
        _add(
            SubElement(SubElement(part, "geometry"), "plane"),
            normal=(0, 0, 1),
            size=(2 * reach,) * 2,
        )
    if scene.boxes:
        link = _static_link(world, "structure")
        for number, box in enumerate(scene.boxes):
            _add_box(link, box, f"{box.label or 'box'}_{number}")
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _add(parent: Element, **children: str | tuple[float, ...]) -> None:
    for tag, value in children.items():
        text = value if isinstance(value, str) else " ".join(f"{v:.8g}" for v in value)
        SubElement(parent, tag).text = text


def _static_link(world: Element, name: str) -> Element:
    model = SubElement(world, "model", name=name)
    _add(model, static="true")
    return SubElement(model, "link", name="link")


def _parts(link: Element, name: str, colour: tuple[float, ...]) -> list[Element]:
    """A collision and a visual, still without geometry."""
    parts = [SubElement(link, tag, name=f"{name}_{tag}") for tag in ("collision", "visual")]
    _add(SubElement(parts[1], "material"), ambient=(*colour, 1), diffuse=(*colour, 1))
    return parts


def _add_box(link: Element, box: Box, name: str) -> None:
    for part in _parts(link, name, box.material.color):
        _add(part, pose=(*box.center, 0, 0, box.yaw))
        _add(SubElement(SubElement(part, "geometry"), "box"), size=box.size)
