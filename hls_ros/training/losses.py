"""What the head is asked to get right. A NaN in a target is "not known" and costs nothing."""

import math

import torch
from torch import Tensor
from torch.nn import functional

_FARTHEST = math.log(100)
_RIM = 0.3  # of an object's weight goes to the pixels around it, or it would swell
_PLANAR = 0.77  # length of a true normal from which its orientation counts
_SOFTNESS = 0.08  # of the bounds between orientations, as a cosine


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


def _object_error(error: Tensor, shares: Tensor, solid: Tensor) -> Tensor:
    weights = torch.maximum(shares, _RIM * functional.max_pool2d(shares, 3, 1, 1)) * solid
    # The constant keeps a batch's only person from outweighing all else.
    return (error.abs() * weights).sum() / (weights.sum() + len(error))


def _orientations(normals: Tensor, up: Tensor, softness: float) -> Tensor:
    """(batch, 5, pixels) memberships of down, right, front, left and up."""
    right = torch.cross(up.new_tensor([[0, 0, 1]]), up, dim=1)
    axes = functional.normalize(torch.stack([up, right], dim=1), dim=-1)
    cosines = axes @ functional.normalize(normals.flatten(1, 2), dim=-1, eps=0.1).mT
    (upward, rightward), (downward, leftward) = (
        torch.sigmoid((side * cosines - 0.5) / softness).unbind(1) for side in (1, -1)
    )
    upright, ahead = 1 - upward - downward, 1 - rightward - leftward
    pairs = (downward, ahead), (upright, rightward), (upright, ahead), (upright, leftward)
    return torch.stack([row * column for row, column in (*pairs, (upward, ahead))], dim=1)


def _orientation_error(normals: Tensor, true_normals: Tensor, up: Tensor) -> Tensor:
    """One less a smooth F of each orientation, so that a picture's rarer ones count too."""
    planar = (true_normals.norm(dim=-1) > _PLANAR).flatten(1)[:, None]
    truth = _orientations(true_normals, up, _SOFTNESS / 4) * planar
    guess = _orientations(normals, up, _SOFTNESS) * planar
    score = 2 * (truth * guess).sum(-1) / (truth + guess).sum(-1).clamp(min=1)
    return _mean(1 - score, (truth.sum(-1) > 0.01 * planar.sum(-1) + 10).float())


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
    true_normals, up = batch["normals"].nan_to_num(), batch["pose"][:, :3].nan_to_num()
    normal_error = (normals - true_normals).abs().sum(-1)
    pose_error = (pose - batch["pose"].nan_to_num()).abs() * ~batch["pose"].isnan()

    def surprise(logits: Tensor, labels: Tensor) -> Tensor:
        return functional.binary_cross_entropy_with_logits(
            3 * logits[..., 0], labels, reduction="none"
        )

    spread = log_error[..., 0] - 2
    return {
        "depth": _mean(error.abs(), weights),
        "shape": _mean((error - shift).abs(), weights),
        "beyond": _mean((error - shift).relu(), solid * (1 - true_ground.nan_to_num())),
        "edges": _edge_error(error, solid),
        "objects": _object_error(error, batch["objects"], solid),
        "normals": _mean(normal_error, (~batch["normals"][..., 0].isnan()).float()),
        "orientation": _orientation_error(normals, true_normals, up),
        "sky": _mean(surprise(sky, is_sky), known),
        "ground": _mean(surprise(ground, true_ground.nan_to_num()), (~true_ground.isnan()).float()),
        "spread": _mean(error.detach().abs() * (-spread).exp() + spread + 2, solid),
        "pose": (pose_error.mean(0) * pose.new_tensor([1.5, 1, 3, 0.15])).sum(),
    }
