"""What the launch files share: every setting of a node is a launch argument."""

from collections.abc import Mapping

from launch.actions import DeclareLaunchArgument
from launch.launch_context import LaunchContext
from launch.substitutions import LaunchConfiguration
from launch_ros.parameter_descriptions import ParameterValue

from hls_ros.settings import Settings


def declare_arguments(
    own: Mapping[str, tuple[str, str]], settings: type[Settings]
) -> list[DeclareLaunchArgument]:
    """The file's own, each a default and a description, then the settings with empty defaults."""
    arguments = {**own, **{each.name: ("", each.description) for each in settings.declarations()}}
    return [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in arguments.items()
    ]


def given_parameters(
    context: LaunchContext, settings: type[Settings], **more_kinds: type
) -> dict[str, ParameterValue]:
    """The arguments that are not empty, as typed parameters."""
    kinds = {each.name: each.kind for each in settings.declarations()} | more_kinds
    return {
        name: ParameterValue(LaunchConfiguration(name), value_type=kind)
        for name, kind in kinds.items()
        if context.launch_configurations[name]
    }
