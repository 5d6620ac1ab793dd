"""The trainable head: encoder features, rays and the mount in; depth, normals and classes out."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from hls_ros.depth.inputs import DETAIL
from hls_ros.training.encoder import TAPS, WIDTH

_TRUNK, _MIDDLE, _FINE = 128, 32, 16
_HEADS = 2
_GEOMETRY = 11
_SHALLOW = 2 * WIDTH  # the encoder's early taps, which still know where in a token things are
_NEARLY_LEVEL = math.radians(2)
_REACH = 2  # pixels to the neighbours whose depth a pixel may take
_TYPICAL_LOG_DEPTH = 1.8


def _channels_first(maps: Tensor) -> Tensor:
    return maps.permute(0, 3, 1, 2)


def _enlarge(maps: Tensor, factor: int) -> Tensor:
    """Spread the channels of (batch, rows, columns, channels) over factor × factor pixels."""
    batch, rows, columns, channels = maps.shape
    blocks = maps.reshape(batch, rows, columns, factor, channels // factor).transpose(2, 3)
    return blocks.reshape(batch, rows * factor, columns * factor, channels // factor**2)


def _smoothly_enlarged(maps: Tensor, factor: int) -> Tensor:
    larger = functional.interpolate(_channels_first(maps), scale_factor=factor, mode="bilinear")
    return larger.permute(0, 2, 3, 1)


def _around(maps: Tensor) -> Tensor:
    """(batch, 9, channels, rows, columns): each pixel's neighbours, with itself as the fifth."""
    padded = functional.pad(_channels_first(maps).contiguous(), [_REACH] * 4, mode="replicate")
    spans = slice(-2 * _REACH), slice(_REACH, -_REACH), slice(2 * _REACH, None)
    return torch.stack([padded[:, :, rows, columns] for rows in spans for columns in spans], dim=1)


def _silence(*layers: nn.Module) -> None:
    for layer in layers:
        for weight in layer.parameters():
            nn.init.zeros_(weight)


class _Conv(nn.Conv2d):
    """A convolution of (batch, rows, columns, channels)."""

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(_channels_first(input)).permute(0, 2, 3, 1)


class _Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.local = _Conv(_TRUNK, _TRUNK, 3, padding=1, groups=_TRUNK)
        self.qkv = nn.Sequential(nn.LayerNorm(_TRUNK), nn.Linear(_TRUNK, 3 * _TRUNK))
        self.mix = nn.Linear(_TRUNK, _TRUNK)
        self.mlp = nn.Sequential(
            nn.LayerNorm(_TRUNK),
            nn.Linear(_TRUNK, 2 * _TRUNK),
            nn.GELU(),
            nn.Linear(2 * _TRUNK, _TRUNK),
        )
        _silence(self.local, self.mix, self.mlp[-1])

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens + self.local(tokens)
        parts = self.qkv(tokens).reshape(tokens.shape[0], -1, 3, _HEADS, _TRUNK // _HEADS)
        query, key, value = parts.permute(2, 0, 3, 1, 4).unbind()
        attended = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2)
        tokens = tokens + self.mix(attended.reshape(tokens.shape))
        return tokens + self.mlp(tokens)


def _geometry(rays: Tensor, mount: Tensor, pose: Tensor) -> Tensor:
    """Each pixel's ray, the lens, the pose and, last, the log depth of a flat ground there."""
    x, y = rays.unbind(-1)
    up_x, up_y, up_z, log_height = pose[:, :, None, None].unbind(1)
    descent = -(x * up_x + y * up_y + up_z)
    ground = (log_height - descent.clamp(min=0.015).log() - _TYPICAL_LOG_DEPTH).clamp(max=3)
    lens = (rays[:, :1, 1:2, 0] - rays[:, :1, :1, 0]).log() + 4.6
    constants = (2 * lens, log_height, mount[:, 1:2, None], mount[:, 3:, None], 4 * up_z)
    maps = (2 * x, 3 * y, 3 * descent, torch.tanh(20 * descent), (x.abs() + 0.05).log() + 1)
    return torch.stack([*(c.expand_as(x) for c in constants), *maps, ground], dim=-1)


class Head(nn.Module):
    """Outputs at DETAIL pixels per token, channels last; `DepthNetwork` names them.

    Side branches start silent, so the weights of a stored head that lacks them give the same.
    """

    level_pull: Tensor  # the share by which a guessed pitch near level is drawn towards it

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("level_pull", torch.zeros(1))
        self.project = nn.Linear(len(TAPS) * WIDTH, _TRUNK)
        self.summary = nn.Linear(WIDTH, _TRUNK)
        self.assumed = nn.Linear(_GEOMETRY, _TRUNK)
        self.early = nn.Sequential(_Block(), _Block())
        self.pose = nn.Sequential(
            nn.LayerNorm(_TRUNK), nn.Linear(_TRUNK, 64), nn.GELU(), nn.Linear(64, 3)
        )
        self.posed = nn.Linear(_GEOMETRY, _TRUNK)
        self.late = nn.Sequential(*(_Block() for _ in range(4)))
        self.coarse = nn.Linear(_TRUNK, 8)
        self.to_middle = nn.Linear(_TRUNK, 9 * _MIDDLE)
        self.middle_guide = _Conv(4, _MIDDLE, 4, stride=2, padding=1)
        self.detail = nn.Linear(_SHALLOW, 64)
        self.to_detail = nn.Linear(64, 9 * _MIDDLE)
        self.gate = nn.Linear(_TRUNK, _MIDDLE)
        self.colours = _Conv(4, _MIDDLE, 2, stride=2)
        self.middle = _Conv(_MIDDLE, _MIDDLE, 3, padding=1)
        self.wide = _Conv(_MIDDLE, _MIDDLE, 3, padding=2, dilation=2)
        self.to_fine = _Conv(_MIDDLE, 4 * _FINE, 3, padding=1)
        self.fine_guide = _Conv(4, _FINE, 3, padding=1)
        self.fine = _Conv(_FINE, 8, 3, padding=1)
        self.choice = _Conv(_FINE, 9, 3, padding=1)
        self.likeness = nn.Parameter(torch.ones(1))
        for layer in (self.coarse, self.fine):
            layer.weight.data *= 0.1
        _silence(self.to_detail, self.gate, self.wide, self.choice)
        self.get_parameter("choice.bias").data[4] = 2  # each pixel starts with its own depth

    def forward(
        self,
        features: Tensor,
        guide: Tensor,
        rays: Tensor,
        mount: Tensor,
        true_up: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Maps (log depth, normal, sky and ground logits, log error) and pose (up, log height).

        Training slips in `true_up` (NaN for none), so the later layers learn to trust geometry.
        """
        centres = rays[:, DETAIL // 2 :: DETAIL, DETAIL // 2 :: DETAIL]
        tokens = self.project(features[:, 1:]).reshape(*centres.shape[:3], _TRUNK)
        tokens = tokens + self.summary(features[:, 0, -WIDTH:])[:, None, None]
        assumed = self._pose(torch.zeros_like(mount[:, :3]), mount)
        tokens = self.early(tokens + self.assumed(_geometry(centres, mount, assumed)))
        pose = self._pose(self.pose(tokens.mean(dim=(1, 2))), mount)
        used = pose.detach()
        if true_up is not None:
            used = torch.cat([used[:, :3].where(true_up.isnan(), true_up), used[:, 3:]], dim=1)
        tokens = self.late(tokens + self.posed(_geometry(centres, mount, used)))

        ground = _geometry(rays, mount, used)[..., -1:]
        guide = torch.cat([guide.float() / 64 - 2, ground], dim=-1)
        fine = self._pixel_features(tokens, features[:, 1:, :_SHALLOW], guide)
        maps = self.fine(fine) + _smoothly_enlarged(self.coarse(tokens), DETAIL)
        log_depth, flatness, rest = maps.split([1, 1, 6], dim=-1)
        share = torch.sigmoid(4 * flatness)  # the road's depth then needs no learning
        log_depth = _TYPICAL_LOG_DEPTH + log_depth + share * ground
        return torch.cat([self._sharpened(log_depth, fine, guide), rest], dim=-1), pose

    def _pixel_features(self, tokens: Tensor, shallow: Tensor, guide: Tensor) -> Tensor:
        detail = self.to_detail(self.detail(shallow)).reshape(*tokens.shape[:3], -1)
        middle = _enlarge(self.to_middle(tokens) + detail, 3) + self.middle_guide(guide)
        # A product lets a token say which of its colours is the nearer thing.
        middle = middle + _smoothly_enlarged(self.gate(tokens), 3) * self.colours(guide)
        middle = middle + self.middle(functional.relu(middle))
        middle = middle + self.wide(functional.relu(middle))
        fine = _enlarge(self.to_fine(functional.relu(middle)), 2) + self.fine_guide(guide)
        return functional.relu(fine)

    def _sharpened(self, log_depth: Tensor, fine: Tensor, guide: Tensor) -> Tensor:
        """A pixel on an edge takes the depth of the neighbours that look like it."""
        colours = _around(guide[..., :3])
        unlike = (colours - colours[:, 4:5]).abs().sum(2)
        choice = 4 * _channels_first(self.choice(fine)) - 2 * self.likeness * unlike
        return (choice.softmax(1) * _around(log_depth)[:, :, 0]).sum(1)[..., None]

    def _pose(self, guess: Tensor, mount: Tensor) -> Tensor:
        """Up and log height: from the mount where it is known, else from the guess."""
        log_height, knows_height, pitch, knows_pitch = mount.unbind(1)
        tilt = 0.2 * guess[:, 0]
        tilt = tilt * (1 - self.level_pull * torch.exp(-0.5 * (tilt / _NEARLY_LEVEL) ** 2))
        pitch = pitch + (1 - knows_pitch) * tilt
        log_height = log_height + (1 - knows_height) * guess[:, 1]
        up = torch.stack([0.05 * guess[:, 2], -pitch.cos(), -pitch.sin()], dim=1)
        return torch.cat([functional.normalize(up, dim=1), log_height[:, None]], dim=1)
