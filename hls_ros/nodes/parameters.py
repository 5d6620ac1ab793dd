"""ROS parameters generated from `Settings` classes."""

from collections.abc import Container
from typing import Generic

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from hls_ros.errors import HlsError
from hls_ros.settings import SettingsT


class Parameters(Generic[SettingsT]):
    """Declares the settings on a node and keeps `current` up to date; bad values are refused."""

    def __init__(self, node: Node, settings: type[SettingsT], fixed: Container[str] = ()) -> None:
        """Those named in `fixed` can be set only at the start."""
        self._node, self._type = node, settings
        self._declared = {declared.name: declared for declared in settings.declarations()}
        for name, declared in self._declared.items():
            # Dynamic typing lets 2 stand for 2.0, and a parameter be unset; `check` types them.
            descriptor = ParameterDescriptor(
                description=declared.description, dynamic_typing=True, read_only=name in fixed
            )
            node.declare_parameter(name, declared.default, descriptor)
        self._update()
        node.add_on_set_parameters_callback(self._check)
        node.add_post_set_parameters_callback(lambda _: self._update())

    def _update(self) -> None:
        # rclpy undeclares a parameter that is unset.
        values = {name: self._node.get_parameter_or(name).value for name in self._declared}
        self.current = self._type(**{k: v for k, v in values.items() if v is not None})

    def _check(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            for parameter in parameters:
                if parameter.name in self._declared:
                    self._declared[parameter.name].check(parameter.value)
        except HlsError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
