"""Starts wall_node. Every setting of the node is an argument; `--show-args` lists them."""

from ament_index_python import get_package_share_path
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from hls_ros.walls.settings import WallNodeSettings
from launch import LaunchContext, LaunchDescription

PARAMETERS = get_package_share_path("hls_ros") / "config" / "walls.yaml"
ARGUMENTS = {
    "map_topic": ("floor_plan/map", "topic of the map; Nav2's costmaps read map"),
    "namespace": ("", "namespace of the node, its service and its topics"),
    "params_file": (str(PARAMETERS), "parameters; arguments override them"),
    **{each.name: ("", each.description) for each in WallNodeSettings.declarations()},
}


def wall_node(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    overrides = {
        each.name: ParameterValue(LaunchConfiguration(each.name), value_type=each.kind)
        for each in WallNodeSettings.declarations()
        if given[each.name]
    }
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
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=wall_node)])
