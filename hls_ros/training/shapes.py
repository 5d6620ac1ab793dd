"""The shape dataset for torch."""

from pathlib import Path

import torch
from torch import Tensor
from torch.utils.data import Dataset

from hls_ros.geometry.cuboid import SHAPES
from hls_ros.io.frames import read_frame
from hls_ros.sim.dataset.folder import list_samples


class ShapeDataset(Dataset[dict[str, Tensor]]):
    """The stored samples of the split "train" or "test", of one shape or of all."""

    def __init__(self, folder: Path | str, split: str = "train", shape: str | None = None) -> None:
        self.paths = list_samples(Path(folder), split, shape)

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> dict[str, Tensor]:
        frame = read_frame(self.paths[index])
        (box,) = frame.boxes
        return {
            "image": torch.tensor(frame.image).permute(2, 0, 1),
            "depth": torch.tensor(frame.depth).nan_to_num(posinf=0),
            "vertices": torch.tensor(box.cuboid.vertices(), dtype=torch.float32),
            "shape": torch.tensor(list(SHAPES).index(box.label)),
            "intrinsics": torch.tensor(frame.camera.matrix, dtype=torch.float32),
        }
