"""What a user would run instead, in milliseconds on the same cores."""

import numpy as np
import open3d
import torch
import transformers
from timing import SMALL, frames, mean_ms, median_ms

from hls_ros.depth.inputs import PATCH, token_grid
from hls_ros.depth.network import open_session, thread_count
from hls_ros.io.frames import Frame
from hls_ros.training.export import export


class _DepthAnything(torch.nn.Module):
    """The default configuration is V2 Small's architecture; weights do not change its time."""

    def __init__(self) -> None:
        super().__init__()
        self.model = transformers.DepthAnythingForDepthEstimation(
            transformers.DepthAnythingConfig()
        )

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        return self.model(pixels).predicted_depth


def depth_anything_ms() -> float:
    torch.set_num_threads(thread_count(0))
    model, pixels = _DepthAnything().eval(), torch.randn(1, 3, 518, 686)
    with torch.inference_mode():
        return median_ms(lambda: model(pixels), 7)


def depth_anything_at_our_size_ms() -> float:
    columns, rows = token_grid(frames(SMALL)[0].camera)
    pixels = torch.randn(1, 3, rows * PATCH, columns * PATCH)
    session = open_session(
        export(_DepthAnything(), {"pixels": pixels}, ["depth"]).SerializeToString()
    )
    return median_ms(lambda: session.run(None, {"pixels": pixels.numpy()}), 15)


def open3d_ms(stride: int) -> float:
    """From the depth image to planar patches, with its default settings."""

    def detect(frame: Frame) -> object:
        camera, depth = frame.camera, np.nan_to_num(frame.depth, posinf=0).astype(np.float32)
        lens = open3d.camera.PinholeCameraIntrinsic(camera.width, camera.height, camera.matrix)
        cloud = open3d.geometry.PointCloud.create_from_depth_image(
            open3d.geometry.Image(depth), lens, depth_scale=1, depth_trunc=50, stride=stride
        )
        cloud.estimate_normals()
        return cloud.detect_planar_patches()

    return mean_ms(detect, frames(SMALL), 1 if stride == 1 else 5)
