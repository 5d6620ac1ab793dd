"""The settings of perception, shared by the library, `hls` and the node."""

from dataclasses import dataclass

from hls_ros.geometry.camera import Mount
from hls_ros.settings import Settings, setting

MOST_TRACKS = 100


@dataclass(frozen=True)
class CameraSettings(Settings):
    camera_height: float | None = setting(
        None, "height of the camera over the ground; fixes the scale", "m", (0.02, 100)
    )
    camera_pitch: float | None = setting(
        None, "how far the camera looks down; estimated when not given", "degrees", (-90, 90)
    )
    fov: float | None = setting(
        None, "horizontal field of view of an uncalibrated camera", "degrees", (5, 170)
    )
    rectified: bool = setting(False, "the images are already rectified, so P describes them")

    def mount(self, fallback: Mount | None = None) -> Mount:
        fallback = fallback or Mount()
        return Mount(
            fallback.height if self.camera_height is None else self.camera_height,
            fallback.pitch if self.camera_pitch is None else self.camera_pitch,
        )


@dataclass(frozen=True)
class PerceptionSettings(Settings):
    model: str = setting(
        "",
        "depth model in place of the bundled one: an ONNX file, or a transformers model "
        "by hub name or folder",
    )
    model_output: str = setting(
        "",
        "what that model predicts, where it does not say so itself",
        choices=("metric", "relative"),
    )
    threads: int = setting(0, "threads for the depth network; 0 is up to four", "", (0, 256))
    max_cuboids: int = setting(20, "most cuboids per image", "", (1, 200))
    max_range: float = setting(50.0, "structures beyond this get no cuboid", "m", (0.5, 250))
    hidden_sides: bool = setting(
        True,
        "complete the largest cuboids with the vertex networks; off, boxes cover only what is seen",
    )
    vertex_models: str = setting(
        "", "folder from `hls train vertices`, in place of the bundled networks"
    )
    scan_range: float = setting(
        10.0, "longest range of the scan; a plain camera's may be shorter", "m", (0.2, 100)
    )
    headroom: float = setting(2.0, "what is higher over the ground is no obstacle", "m", (0.1, 50))


@dataclass(frozen=True)
class NodeSettings(PerceptionSettings, CameraSettings):
    input: str = setting("camera", "what `image` carries", choices=("camera", "depth"))
    compressed: bool = setting(False, "read `image/compressed`, or `image/compressedDepth`")
    marker_lifetime: float = setting(1.0, "how long a marker stays without news", "s", (0.01, 3600))
    use_odometry: bool = setting(
        True, "remember cuboids in the frame of `odom`, where there is one"
    )
    max_tracks: int = setting(MOST_TRACKS, "most cuboids remembered; the furthest go", "", (1, 500))
    camera_x: float = setting(0.0, "without /tf_static: ahead of the base", "m", (-50, 50))
    camera_y: float = setting(0.0, "without /tf_static: left of the base", "m", (-50, 50))
    camera_yaw: float = setting(0.0, "without /tf_static: turned left", "degrees", (-360, 360))
