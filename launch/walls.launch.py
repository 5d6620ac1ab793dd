"""Starts wall_node. Every setting of the node is an argument; `--show-args` lists them."""

from ament_index_python import get_package_share_path
from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from hls_ros.nodes.launching import declare_arguments, given_parameters
from hls_ros.walls.settings import WallNodeSettings
from launch import LaunchContext, LaunchDescription

PARAMETERS = get_package_share_path("hls_ros") / "config" / "walls.yaml"
ARGUMENTS = {
    "map_topic": ("floor_plan/map", "topic of the map; Nav2's costmaps read map"),
    "namespace": ("", "namespace of the node, its service and its topics"),
    "params_file": (str(PARAMETERS), "parameters; arguments override them"),
}


def wall_node(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    overrides = given_parameters(context, WallNodeSettings)
    node = Node(
        package="hls_ros",
        executable="wall_node",
        namespace=given["namespace"],
        parameters=[given["params_file"], overrides],
        remappings=[("floor_plan/map", given["map_topic"])],
        output="screen",
    )
    return [node]


def generate_launch_description() -> LaunchDescription:
    declared = declare_arguments(ARGUMENTS, WallNodeSettings)
    return LaunchDescription([*declared, OpaqueFunction(function=wall_node)])
