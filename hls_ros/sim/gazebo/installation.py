"""Where Gazebo is, and the environment that it runs in."""

import os
import uuid
from pathlib import Path

from hls_ros.errors import HlsError

_VARIABLE = "HLS_GAZEBO"
# ROS's libraries and Python packages must not reach Gazebo, which brings its own.
_INHERITED = ("HOME", "LANG", "TMPDIR", "LP_", "MESA_", "LIBGL_", "__EGL_", "NVIDIA_", "XDG_")


def find_gazebo() -> Path:
    """The conda environment that holds Gazebo and its Python bindings."""
    prefix = Path(os.environ.get(_VARIABLE, ""))
    if not prefix.name or not (prefix / "bin" / "gz").exists():
        raise HlsError(
            f"Gazebo was not found. Run `./run setup gazebo`, or set {_VARIABLE} to a conda "
            "environment made as docs/install.md says"
        )
    return prefix.absolute()


def private_environment(prefix: Path) -> dict[str, str]:
    """Variables under which a server and its clients hear only each other."""
    return {
        "LP_NUM_THREADS": "0",  # software rendering scales better by servers than by threads
        **{name: value for name, value in os.environ.items() if name.startswith(_INHERITED)},
        "PATH": f"{prefix / 'bin'}:{os.defpath}",
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": uuid.uuid4().hex,
        "OGRE2_RESOURCE_PATH": str(prefix / "lib" / "OGRE-Next"),
        "PYTHONNOUSERSITE": "1",
        # Otherwise glibc maps and faults in every image's buffer afresh.
        "GLIBC_TUNABLES": "glibc.malloc.mmap_threshold=0x2000000:glibc.malloc.top_pad=0x2000000",
    }


def world_path(name: str) -> Path:
    """A file of worlds/, in the checkout or under the prefix that this package is installed in."""
    above = Path(__file__).resolve().parents[3]
    for folder in (above, *(prefix / "share" / "hls_ros" for prefix in above.parents)):
        if (path := folder / "worlds" / name).exists():
            return path
    raise HlsError(f"worlds/{name} is missing from this installation")
