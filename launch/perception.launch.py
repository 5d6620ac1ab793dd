"""Starts perception_node. Every setting of the node is an argument; `--show-args` lists them."""

from pathlib import Path

from ament_index_python import get_package_share_path
from launch.actions import OpaqueFunction
from launch.conditions import IfCondition
from launch_ros.actions import Node

from hls_ros.io.topic_names import info_topic
from hls_ros.nodes.launching import declare_arguments, given_parameters
from hls_ros.options import NodeSettings
from launch import LaunchContext, LaunchDescription

CONFIG: Path = get_package_share_path("hls_ros") / "config"
ARGUMENTS = {
    "image": ("image", "topic of the images"),
    "camera_info": ("", "topic of the calibration; by default beside the images"),
    "odom": ("odom", "topic of the odometry, if there is any"),
    "namespace": ("", "namespace of the node and its topics"),
    "params_file": (str(CONFIG / "perception.yaml"), "parameters; arguments override them"),
    "use_sim_time": ("false", "follow /clock"),
    "rviz": ("false", "also start RViz"),
}


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    overrides = given_parameters(context, NodeSettings, use_sim_time=bool)
    info = given["camera_info"] or info_topic(given["image"])
    return [
        Node(
            package="hls_ros",
            executable="perception_node",
            namespace=given["namespace"],
            parameters=[given["params_file"], overrides],
            remappings=[("image", given["image"]), ("camera_info", info), ("odom", given["odom"])],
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
    arguments = declare_arguments(ARGUMENTS, NodeSettings)
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
