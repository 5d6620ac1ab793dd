"""Command-line options generated from `Settings` classes."""

import argparse
from typing import Any

from hls_ros.settings import Settings, SettingsT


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
