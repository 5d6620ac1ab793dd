"""Writing files so that a crash or a full disk never leaves half of one."""

import json
import re
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hls_ros.errors import HlsError


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write every file aside first and rename them only when all are complete."""
    staged = {path: path.with_name(f".{uuid.uuid4().hex}.part") for path in contents}
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path].write_bytes(content)
        for path, part in staged.items():
            part.replace(path)
    finally:
        for part in staged.values():
            if part.exists():
                part.unlink()


def is_partial(name: str) -> bool:
    """Whether this is a file that `write_files` left when it was killed."""
    return bool(re.fullmatch(r"\.[0-9a-f]{32}\.part", name))


def encode_json(value: Any) -> bytes:
    return (json.dumps(value, indent=1, allow_nan=False) + "\n").encode()


def read_json(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes())
    except ValueError as error:
        raise HlsError(f"{path} is not valid JSON: {error}") from error
    if not isinstance(value, dict):
        raise HlsError(f"{path} must hold one JSON object, not a {type(value).__name__}")
    return value


def confined(name: str, folder: Path, setting: str) -> Path:
    """The path that a caller names, which must lie under the folder of this setting."""
    root = folder.expanduser().resolve()
    path = (root / name).resolve()
    if not path.is_relative_to(root):
        raise HlsError(f"{name} lies outside the node's {setting}, {root}")
    return path
