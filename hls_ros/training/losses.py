"""What the head is asked to get right. A NaN in a target is "not known" and costs nothing."""

import math

from torch import Tensor
from torch.nn import functional

_FARTHEST = math.log(100)


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / weights.sum().clamp(min=1)


def _edge_error(error: Tensor, known: Tensor) -> Tensor:
    """Differences between neighbours at several distances: sharp edges and flat façades."""
    total = error.new_zeros(())
    for step in (1, 3, 9):
        e, k = error[:, ::step, ::step], known[:, ::step, ::step]
        total = total + _mean((e[:, 1:] - e[:, :-1]).abs(), k[:, 1:] * k[:, :-1])
        total = total + _mean((e[:, :, 1:] - e[:, :, :-1]).abs(), k[:, :, 1:] * k[:, :, :-1])
    return total / 3


def losses(maps: Tensor, pose: Tensor, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    log_depth, normals, sky, ground, log_error = maps.split([1, 3, 1, 1, 1], dim=-1)
    truth, true_ground = batch["log_depth"], batch["ground"]
    is_sky, known = truth.isinf().float(), (~truth.isnan()).float()
    error = log_depth[..., 0] - truth.nan_to_num().clamp(max=_FARTHEST)
    solid = known - is_sky
    # The road fills the picture and is easy; what stands near is what a robot hits.
    weights = (
        solid * (1 - 0.4 * true_ground.nan_to_num()) * (1 - 0.5 * (truth > 4.2)) + 0.03 * is_sky
    )
    shift = (error * weights).sum((1, 2), keepdim=True) / weights.sum((1, 2), keepdim=True).clamp(
        min=1
    )
    normal_error = (normals - batch["normals"].nan_to_num()).abs().sum(-1)
    pose_error = (pose - batch["pose"].nan_to_num()).abs() * ~batch["pose"].isnan()

    def surprise(logits: Tensor, labels: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(
            3 * logits[..., 0], labels, reduction="none"
        )

    spread = log_error[..., 0] - 2
    return {
        "depth": _mean(error.abs(), weights),
        "shape": 0.5 * _mean((error - shift).abs(), weights),
        "edges": 0.5 * _edge_error(error, solid),
        "normals": 0.6 * _mean(normal_error, (~batch["normals"][..., 0].isnan()).float()),
        "sky": 0.3 * _mean(surprise(sky, is_sky), known),
        "ground": 0.2
        * _mean(surprise(ground, true_ground.nan_to_num()), (~true_ground.isnan()).float()),
        "spread": 0.02 * _mean(error.detach().abs() * (-spread).exp() + spread + 2, solid),
        "pose": (pose_error.mean(0) * pose.new_tensor([1.5, 1, 3, 0.15])).sum(),
    }
