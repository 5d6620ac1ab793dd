"""Generates the shape dataset. Every setting of the node is an argument; see `--show-args`."""

from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from hls_ros.nodes.launching import declare_arguments, given_parameters
from hls_ros.sim.dataset.settings import DatasetNodeSettings
from launch import LaunchContext, LaunchDescription

ARGUMENTS = {"namespace": ("", "namespace of the node, its action and its topic")}


def dataset_node(context: LaunchContext) -> list[Node]:
    node = Node(
        package="hls_ros",
        executable="dataset_node",
        namespace=context.launch_configurations["namespace"],
        parameters=[{"autostart": True, **given_parameters(context, DatasetNodeSettings)}],
        output="screen",
    )
    return [node]


def generate_launch_description() -> LaunchDescription:
    declared = declare_arguments(ARGUMENTS, DatasetNodeSettings)
    return LaunchDescription([*declared, OpaqueFunction(function=dataset_node)])
