"""Starts Gazebo's robot, perception and the navigator. `--show-args` lists the arguments."""

from ament_index_python import get_package_share_path
from launch.actions import OpaqueFunction
from launch.conditions import IfCondition
from launch_ros.actions import Node

from hls_ros.nodes.launching import declare_arguments, given_parameters
from hls_ros.sim.simulation import SimulationSettings
from launch import LaunchContext, LaunchDescription

ARGUMENTS = {
    "input": ("camera", "what the robot steers by: camera or depth"),
    "namespace": ("", "namespace of the nodes and their topics"),
    "navigator": ("true", "start the navigator; without it, publish cmd_vel yourself"),
    "rviz": ("false", "also start RViz"),
}


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    prefix = "depth/" if given["input"] == "depth" else ""
    common = {"namespace": given["namespace"], "output": "screen"}
    simulated = {"use_sim_time": True}
    return [
        Node(
            package="hls_ros",
            executable="sim_node",
            parameters=[{**simulated, **given_parameters(context, SimulationSettings)}],
            **common,
        ),
        Node(
            package="hls_ros",
            executable="perception_node",
            parameters=[{**simulated, "input": given["input"]}],
            remappings=[(topic, prefix + topic) for topic in ("image", "camera_info")],
            **common,
        ),
        Node(
            package="hls_ros",
            executable="navigator_node",
            parameters=[simulated],
            condition=IfCondition(given["navigator"]),
            **common,
        ),
        Node(
            package="rviz2",
            executable="rviz2",
            arguments=["-d", str(get_package_share_path("hls_ros") / "config" / "simulation.rviz")],
            parameters=[simulated],
            condition=IfCondition(given["rviz"]),
            **common,
        ),
    ]


def generate_launch_description() -> LaunchDescription:
    arguments = declare_arguments(ARGUMENTS, SimulationSettings)
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
