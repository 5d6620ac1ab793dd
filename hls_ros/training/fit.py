"""Training the depth model's head."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from hls_ros.training.head import Head
from hls_ros.training.loop import Schedule, train
from hls_ros.training.losses import losses
from hls_ros.training.samples import FEATURE_STEP

BATCH = 6  # samples of one size; a step takes two such batches


@dataclass(frozen=True)
class Lesson:
    weights: Mapping[str, float]  # of the losses
    true_up: float  # share of the samples whose vertical the head is given unawares


RENDERED = Lesson(
    {"depth": 1, "shape": 0.5, "edges": 0.5, "objects": 0.4, "normals": 0.6, "orientation": 0.15}
    | {"sky": 0.3, "ground": 0.2, "spread": 0.02, "pose": 1},
    true_up=0.5,
)


def load_batch(paths: Sequence[Path], device: torch.device) -> dict[str, Tensor]:
    samples = []
    for path in paths:
        with np.load(path) as stored:
            samples.append(dict(stored))
    batch = {
        name: torch.from_numpy(np.stack([sample[name] for sample in samples])).to(device).float()
        for name in samples[0]
    }
    batch["features"] *= FEATURE_STEP
    return batch


def _random_mount(pose: Tensor) -> Tensor:
    """The mount as a user gives it: often in part, and never quite exactly."""
    height, pitch = pose[:, 3], -pose[:, 2].asin()
    knows_height = (torch.rand_like(height) < 0.6) & ~height.isnan()
    knows_pitch = (torch.rand_like(pitch) < 0.25) & ~pitch.isnan()
    height = (height + 0.02 * torch.randn_like(height)).where(knows_height, 0)
    pitch = (pitch + 0.007 * torch.randn_like(pitch)).where(knows_pitch, 0)
    return torch.stack([height, knows_height, pitch, knows_pitch], dim=1)


def _disturbed(features: Tensor) -> Tensor:
    """Drop and shift whole channels: real photographs move the features like that."""
    noise = torch.empty_like(features[:, :1])
    keep = (torch.rand_like(noise) > 0.1) / 0.9
    return torch.addcmul(0.15 * torch.randn_like(noise), features, keep)


def fit(
    head: Head,
    samples: Sequence[Path],
    lesson: Lesson,
    schedule: Schedule,
    checkpoint: Path | None = None,
) -> None:
    """Train in place on sample files; those of one size share a folder, and repeats count."""
    by_size = defaultdict(list)
    for path in samples:
        by_size[path.parent].append(path)

    def step_losses(rng: np.random.Generator, device: torch.device) -> Iterator[dict[str, Tensor]]:
        for anchor in rng.integers(len(samples), size=2):
            alike = by_size[samples[anchor].parent]
            batch = load_batch([alike[i] for i in rng.integers(len(alike), size=BATCH)], device)
            mount = _random_mount(batch["pose"])
            up = batch["pose"][:, :3].where(
                torch.rand_like(mount[:, :1]) < lesson.true_up, torch.nan
            )
            maps, pose = head(
                _disturbed(batch["features"]), batch["guide"], batch["rays"], mount, up
            )
            terms = losses(maps, pose, batch)
            yield {name: weight * terms[name] for name, weight in lesson.weights.items()}

    train(head, step_losses, schedule, checkpoint)
