"""Starts perception_node. Every setting of the node is an argument; `--show-args` lists them."""

from pathlib import Path

from ament_index_python import get_package_share_path
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from hls_ros.nodes.topics import info_topic
from hls_ros.options import NodeSettings
from launch import LaunchContext, LaunchDescription

CONFIG: Path = get_package_share_path("hls_ros") / "config"
ARGUMENTS = {
    "image": ("image", "topic of the images"),
    "camera_info": ("", "topic of the calibration; by default beside the images"),
    "namespace": ("", "namespace of the node and its topics"),
    "params_file": (str(CONFIG / "perception.yaml"), "parameters; arguments override them"),
    "use_sim_time": ("false", "follow /clock"),
    "rviz": ("false", "also start RViz"),
}


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    kinds = {setting.name: setting.kind for setting in NodeSettings.declarations()}
    overrides = {
        name: ParameterValue(LaunchConfiguration(name), value_type=kind)
        for name, kind in (kinds | {"use_sim_time": bool}).items()
        if given[name]
    }
    info = given["camera_info"] or info_topic(given["image"])
    return [
        Node(
            package="hls_ros",
            executable="perception_node",
            namespace=given["namespace"],
            parameters=[given["params_file"], overrides],
            remappings=[("image", given["image"]), ("camera_info", info)],
            output="screen",
        ),
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=given["namespace"],
            arguments=["-d", str(CONFIG / "perception.rviz")],
            condition=IfCondition(given["rviz"]),
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    settings = {each.name: ("", each.description) for each in NodeSettings.declarations()}
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in (ARGUMENTS | settings).items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
