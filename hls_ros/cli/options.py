"""Command-line options generated from `Settings` classes."""

import argparse
import importlib.util
from typing import Any

from hls_ros.errors import HlsError
from hls_ros.settings import Settings, SettingsT

_OPTIONAL = {
    "ROS 2": (("rclpy", "hls_ros_interfaces"), "use ./run, or source your colcon workspace"),
    "the renderer": (("embreex", "trimesh"), "use ./run, or `pip install '.[render]'`"),
    "the training libraries": (
        ("torch", "onnx", "onnxscript", "embreex", "transformers"),
        "use ./run, or `pip install '.[train]'`",
    ),
}


def add_settings(parser: argparse.ArgumentParser, settings: type[Settings]) -> None:
    for declared in settings.declarations():
        text = declared.description
        options: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
        if declared.kind is not bool:
            options = {"type": declared.kind}
            if declared.default not in (None, ""):
                text += f"; default {declared.default}"
        flag = "--" + declared.name.replace("_", "-")
        parser.add_argument(flag, default=declared.default, help=text.replace("%", "%%"), **options)


def read_settings(arguments: argparse.Namespace, settings: type[SettingsT]) -> SettingsT:
    return settings(**{d.name: getattr(arguments, d.name) for d in settings.declarations()})


def require(feature: str) -> None:
    """Say how to get an optional part that is missing, before its import fails."""
    modules, remedy = _OPTIONAL[feature]
    if missing := [name for name in modules if not importlib.util.find_spec(name)]:
        raise HlsError(f"this needs {feature} ({', '.join(missing)} not found): {remedy}")
