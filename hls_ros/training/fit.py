"""The training loop of the head, resumable, on a GPU when there is one."""

import io
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel
from tqdm import tqdm

from hls_ros.io.files import write_files
from hls_ros.training.head import Head
from hls_ros.training.losses import losses
from hls_ros.training.samples import FEATURE_STEP

BATCH = 6  # samples of one size; a step takes two such batches
_SAVE_EVERY = 100
_COOLING = 0.4  # the last share of the steps: the rate falls, and the weights are averaged
_TRUE_UP = 0.5  # share of the samples whose vertical the head is given unawares


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float = 3e-3
    seed: int = 0

    def rate_at(self, step: int) -> float:
        """Warm up, hold, then fall to nothing at the end."""
        return self.rate * min(
            (step + 1) / min(50, self.steps / 4), 1, (1 - step / self.steps) / _COOLING
        )


class _Muon(torch.optim.Optimizer):
    """Orthogonalised momentum (Jordan et al. 2024), for the matrices.

    torch.optim.Muon takes no convolutions and computes in bfloat16, which most CPUs emulate.
    """

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        group = self.param_groups[0]
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 0.05)
            x = weight.grad.lerp(momentum, 0.95).flatten(1)
            tall = x.shape[0] > x.shape[1]
            x = (x.T if tall else x) / (x.norm() + 1e-9)
            for _ in range(5):
                gram = x @ x.T
                x = 3.4445 * x + (2.0315 * gram @ gram - 4.775 * gram) @ x
            update = (x.T if tall else x).reshape(weight.shape) * 0.2 * x.shape[1] ** 0.5
            weight.mul_(1 - 0.1 * group["lr"]).sub_(update, alpha=group["lr"])


def _optimizers(head: Head) -> list[torch.optim.Optimizer]:
    def is_matrix(weight: Tensor) -> bool:
        return weight.ndim > 1 and min(weight.shape[:2]) >= 32

    matrices = [weight for weight in head.parameters() if is_matrix(weight)]
    rest = [weight for weight in head.parameters() if not is_matrix(weight)]
    return [_Muon(matrices, {"lr": 0.0}), torch.optim.AdamW(rest, betas=(0.9, 0.98))]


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
    head: Head, samples: Sequence[Path], schedule: Schedule, checkpoint: Path | None = None
) -> None:
    """Train in place on sample files; those of one size share a folder, and repeats count."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    head.to(device)
    optimizers, mean, start = _optimizers(head), AveragedModel(head), 0
    parts: list[Any] = [head, mean, *optimizers]
    if checkpoint and checkpoint.exists():
        state = torch.load(checkpoint, device, weights_only=True)
        for part, saved in zip(parts, state["parts"], strict=True):
            part.load_state_dict(saved)
        start = state["step"]
    by_size = defaultdict(list)
    for path in samples:
        by_size[path.parent].append(path)
    recent: dict[str, float] = {}
    steps = tqdm(
        range(start, schedule.steps), "training", schedule.steps, initial=start, unit="step"
    )
    for step in steps:
        rng = np.random.default_rng([schedule.seed, step])
        torch.manual_seed(rng.integers(2**31))
        for anchor in rng.integers(len(samples), size=2):
            alike = by_size[samples[anchor].parent]
            batch = load_batch([alike[i] for i in rng.integers(len(alike), size=BATCH)], device)
            mount = _random_mount(batch["pose"])
            up = batch["pose"][:, :3].where(torch.rand_like(mount[:, :1]) < _TRUE_UP, torch.nan)
            maps, pose = head(
                _disturbed(batch["features"]), batch["guide"], batch["rays"], mount, up
            )
            terms = losses(maps, pose, batch)
            torch.stack(list(terms.values())).sum().backward()
            for name, term in terms.items():
                recent[name] = 0.99 * recent.get(name, term.item()) + 0.01 * term.item()
        torch.nn.utils.clip_grad_norm_(head.parameters(), 2.0)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = schedule.rate_at(step)
            optimizer.step()
            optimizer.zero_grad()
        if step + 1 >= (1 - _COOLING) * schedule.steps:
            mean.update_parameters(head)
        steps.set_postfix(recent, refresh=False)
        if checkpoint and ((step + 1) % _SAVE_EVERY == 0 or step + 1 == schedule.steps):
            content = io.BytesIO()
            torch.save({"step": step + 1, "parts": [part.state_dict() for part in parts]}, content)
            write_files({checkpoint: content.getvalue()})
    head.cpu().load_state_dict(mean.module.state_dict())
