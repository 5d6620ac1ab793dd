"""The paper's CNN: 7 convolutions with batch norm, 4 poolings and dense layers."""

import numpy as np
import torch
from torch import Tensor, nn

from hls_ros.geometry.cuboid import CORNERS, Cuboid
from hls_ros.structure.portrait import COLUMNS, ROWS, Portrait

_STRIDE = 8  # of the first convolution, which makes training on a CPU possible
# Channels of each convolution, and whether a pooling follows.
_LAYERS = ((16, True), (24, True), (32, False), (32, True), (48, False), (48, True), (64, False))
_DENSE = 128
_CONTEXT = 3
_YAW_WEIGHT = 0.5


def describe(box: Cuboid, portrait: Portrait) -> np.ndarray:
    """A box as nine numbers that its symmetries leave unchanged.

    Numbered vertices would jump at some yaw, and a network blurs a jump into a collapsed box.
    """
    center = (box.center - portrait.origin) @ portrait.rotation / portrait.unit
    length, width, height = box.size / portrait.unit
    twice = complex(*(box.rotation[:, 0] @ portrait.rotation)[:2]) ** 2
    stretch, square = twice * (length - width) / 2, twice**2 * _YAW_WEIGHT
    girth = (length + width) / 2
    return np.array([*center, girth, height, stretch.real, stretch.imag, square.real, square.imag])


class VertexNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        before, rows, columns = _STRIDE**2, ROWS // _STRIDE, COLUMNS // _STRIDE
        for channels, pooled in _LAYERS:
            kernel = 3 if layers else 1
            layers.append(nn.Conv2d(before, channels, kernel, padding=kernel // 2, bias=False))
            if pooled:
                layers.append(nn.MaxPool2d(2, ceil_mode=True))
                rows, columns = -(-rows // 2), -(-columns // 2)
            layers += [nn.BatchNorm2d(channels), nn.ReLU()]
            before = channels
        flat = before * rows * columns
        self.features = nn.Sequential(*layers, nn.Flatten(), nn.BatchNorm1d(flat))
        self.dense = nn.Sequential(
            nn.Linear(flat + _CONTEXT, _DENSE),
            nn.SiLU(),
            nn.Linear(_DENSE, _DENSE),
            nn.SiLU(),
            nn.Linear(_DENSE, 9),
        )

    def numbers(self, depth: Tensor, context: Tensor) -> Tensor:
        """As `describe`, for a batch of portraits."""
        # The strided convolution as a 1×1 one over tiles, which trains several times quicker.
        tiles = depth.reshape(-1, ROWS // _STRIDE, _STRIDE, COLUMNS // _STRIDE, _STRIDE)
        tiles = tiles.transpose(2, 3).flatten(3).permute(0, 3, 1, 2)
        return self.dense(torch.cat([self.features(tiles), 4 * context], dim=1))

    def forward(self, depth: Tensor, context: Tensor) -> Tensor:
        """(batch, 8, 3) vertices in the portrait's frame, in the order of `Cuboid.vertices`."""
        numbers = self.numbers(depth, context)[..., None]
        x, y, z, girth, height, stretch_x, stretch_y, square_x, square_y = numbers.unbind(1)
        yaw = torch.atan2(square_y, square_x) / 4
        stretch = stretch_x * (2 * yaw).cos() + stretch_y * (2 * yaw).sin()
        along, across, up = numbers.new_tensor(CORNERS.T)
        u, v = along * (girth + stretch).abs(), across * (girth - stretch).abs()
        cos, sin = yaw.cos(), yaw.sin()
        return torch.stack(
            [x + cos * u - sin * v, y + sin * u + cos * v, z + up * height.abs()], -1
        )
