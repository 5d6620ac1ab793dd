"""The training loop, resumable, on a GPU when there is one."""

import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel
from tqdm import tqdm

from hls_ros.io.files import write_files

_SAVE_EVERY = 100
_COOLING = 0.4  # the last share of the steps: the rate falls, and the weights are averaged

# The named losses of each batch of one step.
StepLosses = Callable[[np.random.Generator, torch.device], Iterable[dict[str, Tensor]]]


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


def _optimizers(model: nn.Module) -> list[torch.optim.Optimizer]:
    def is_matrix(weight: Tensor) -> bool:
        return weight.ndim > 1 and min(weight.shape[:2]) >= 32

    matrices = [weight for weight in model.parameters() if is_matrix(weight)]
    rest = [weight for weight in model.parameters() if not is_matrix(weight)]
    return [_Muon(matrices, {"lr": 0.0}), torch.optim.AdamW(rest, betas=(0.9, 0.98))]


def train(
    model: nn.Module, step_losses: StepLosses, schedule: Schedule, checkpoint: Path | None = None
) -> None:
    """Train in place. A step's randomness follows from its number, so resuming changes nothing."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    model.to(device)
    optimizers, mean, start = _optimizers(model), AveragedModel(model, use_buffers=True), 0
    parts: list[Any] = [model, mean, *optimizers]
    if checkpoint and checkpoint.exists():
        state = torch.load(checkpoint, device, weights_only=True)
        for part, saved in zip(parts, state["parts"], strict=True):
            part.load_state_dict(saved)
        start = state["step"]
    recent: dict[str, float] = {}
    steps = tqdm(
        range(start, schedule.steps), "training", schedule.steps, initial=start, unit="step"
    )
    for step in steps:
        rng = np.random.default_rng([schedule.seed, step])
        torch.manual_seed(rng.integers(2**31))
        for terms in step_losses(rng, device):
            torch.stack(list(terms.values())).sum().backward()
            for name, term in terms.items():
                recent[name] = 0.99 * recent.get(name, term.item()) + 0.01 * term.item()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = schedule.rate_at(step)
            optimizer.step()
            optimizer.zero_grad()
        if step + 1 >= (1 - _COOLING) * schedule.steps:
            mean.update_parameters(model)
        steps.set_postfix(recent, refresh=False)
        if checkpoint and ((step + 1) % _SAVE_EVERY == 0 or step + 1 == schedule.steps):
            content = io.BytesIO()
            torch.save({"step": step + 1, "parts": [part.state_dict() for part in parts]}, content)
            write_files({checkpoint: content.getvalue()})
    model.cpu().load_state_dict(mean.module.state_dict())
