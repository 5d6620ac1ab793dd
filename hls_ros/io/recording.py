"""What `hls record` may store, and where."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hls_ros.errors import HlsError
from hls_ros.geometry.camera import Camera
from hls_ros.options import CameraSettings
from hls_ros.settings import setting

_SAME_LENS = 0.005  # difference of the camera matrices, relative to the focal length


@dataclass(frozen=True)
class RecordSettings(CameraSettings):
    image: str = setting("image", "image topic; camera_info lies beside it")
    depth: str = setting("depth", "topic of depth registered to that image")
    compressed: bool = setting(False, "read their compressed and compressedDepth topics")
    count: int = setting(60, "frames to save", "", (1, 10**6))
    interval: float = setting(1.0, "least time between frames", "s", (0.001, 3600))
    max_skew: float = setting(0.02, "largest difference of a pair's stamps", "s", (0, 10))
    timeout: float = setting(15.0, "give up after this long without a frame", "s", (1, 86400))


def next_frame_number(folder: Path) -> int:
    """After all that the folder holds, so that nothing is overwritten."""
    names = (path.name.partition(".")[0] for path in folder.glob("*"))
    return max((int(name) for name in names if name.isdecimal()), default=-1) + 1


def check_registered(
    frames: tuple[str, str], camera: Camera, depth_camera: Camera | None, shape: tuple[int, ...]
) -> None:
    """Refuse depth that was not taken, or reprojected, from where the image was."""
    if frames[0] != frames[1]:
        cause = f"the image is in frame {frames[0]!r} and the depth in {frames[1]!r}"
    elif shape != (camera.height, camera.width):
        cause = f"the image is {camera.width}×{camera.height} and the depth {shape[1]}×{shape[0]}"
    elif (
        depth_camera and np.abs(camera.matrix - depth_camera.matrix).max() > _SAME_LENS * camera.fx
    ):
        cause = "their calibrations differ"
    else:
        return
    raise HlsError(
        f"the depth is not registered to the image: {cause}. "
        "Use the driver's aligned depth topic, or depth_image_proc's register node"
    )
