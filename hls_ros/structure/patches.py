"""The paper's patch tests (its equations 1 to 4), on inverse depth and with the intrinsics.

Every cell is the centre of a patch of 5×5 cells. The section analysis γ subtracts the patch's
halves, which gives its slope. The key point analysis χ asks whether the eight points on its rim
agree with that slope, row-wise and column-wise.
"""

from dataclasses import dataclass

import numpy as np

from hls_ros.compiled import compiled, inlined
from hls_ros.geometry.camera import Mount, level_from_camera
from hls_ros.geometry.ground import Ground, find_ground
from hls_ros.structure.cells import cell_points

RADIUS = 2
_BEND = 0.12  # misfit per radian of the patch that still counts as flat
_WORST = 50.0
_SHORTEST = 0.05  # length of a predicted normal at which its patch stops being flat
_NEAR_SIDE = 0.3  # how far a bent patch is taken to face the camera


@dataclass(frozen=True, eq=False)
class Patches:
    normals: np.ndarray  # (rows, columns, 3) unit, facing the camera, in the optical frame
    key_points: np.ndarray  # (rows, columns, 2) χ: about 1 where a patch stops being flat
    noise: float  # of a cell, relative to its depth

    def features(self, up: np.ndarray) -> np.ndarray:
        """(rows, columns, 4): γ to the right, γ upwards, χ along rows, χ along columns."""
        right_and_up = level_from_camera(up)[::2].T.astype(np.float32)
        return np.concatenate([self.normals @ right_and_up, self.key_points], axis=-1)

    @property
    def flat(self) -> np.ndarray:
        return np.maximum(self.key_points[..., 0], self.key_points[..., 1]) < 1


@compiled
def _strip_sums(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sums of x, y, w and the count over each patch's middle column and row; padded by RADIUS."""
    rows, columns = cells.shape[0] + 2 * RADIUS, cells.shape[1] + 2 * RADIUS
    known = np.zeros((rows, columns, 4))
    for row, column in np.ndindex(cells.shape[:2]):
        if cells[row, column, 2] > 0:
            for k in range(3):
                known[row + RADIUS, column + RADIUS, k] = cells[row, column, k]
            known[row + RADIUS, column + RADIUS, 3] = 1
    tall, wide, flat = np.zeros_like(known), np.zeros_like(known), known.ravel()
    for sums, step in ((tall, 4 * columns), (wide, 4)):
        inner = sums.ravel()[RADIUS * step : -RADIUS * step]
        for shift in range(2 * RADIUS + 1):
            shifted = flat[shift * step :]
            for i in range(len(inner)):
                inner[i] += shifted[i]
    return tall, wide


@inlined
def _half(sums: np.ndarray, row: int, column: int, dr: int, dc: int) -> tuple[float, float, float]:
    x = y = w = count = 0.0
    for k in range(RADIUS + 1):
        r, c = row + RADIUS + k * dr, column + RADIUS + k * dc
        x, y, w = x + sums[r, c, 0], y + sums[r, c, 1], w + sums[r, c, 2]
        count += sums[r, c, 3]
    return x / count, y / count, w / count


@inlined
def _halves_apart(
    sums: np.ndarray, row: int, column: int, dr: int, dc: int
) -> tuple[float, float, float]:
    after, before = _half(sums, row, column, dr, dc), _half(sums, row, column, -dr, -dc)
    return after[0] - before[0], after[1] - before[1], after[2] - before[2]


@compiled
def _analyse(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = cells.shape[:2]
    normals = np.zeros((rows, columns, 3), np.float32)
    normals[:, :, 2] = -1
    misfits = np.full((rows, columns, 2), np.inf, np.float32)
    tall, wide = _strip_sums(cells)
    for row in range(rows):
        for column in range(columns):
            x0, y0, w0 = cells[row, column, 0], cells[row, column, 1], cells[row, column, 2]
            if not w0 > 0:
                continue
            hx, hy, hw = _halves_apart(tall, row, column, 0, 1)
            vx, vy, vw = _halves_apart(wide, row, column, 1, 0)
            determinant = hx * vy - hy * vx
            if not determinant > 1e-12:
                continue
            a, b = (hw * vy - vw * hy) / determinant, (vw * hx - hw * vx) / determinant
            offset = w0 - a * x0 - b * y0
            length = np.sqrt(a * a + b * b + offset * offset)
            normals[row, column, 0], normals[row, column, 1] = -a / length, -b / length
            normals[row, column, 2] = -offset / length
            along_rows = along_columns = 0.0
            found = 0
            for dr in (-RADIUS, 0, RADIUS):
                for dc in (-RADIUS, 0, RADIUS):
                    r, c = min(max(row + dr, 0), rows - 1), min(max(column + dc, 0), columns - 1)
                    if cells[r, c, 2] > 0:
                        error = abs(
                            a * cells[r, c, 0] + b * cells[r, c, 1] + offset - cells[r, c, 2]
                        )
                        along_rows = max(along_rows, error * (dc != 0))
                        along_columns = max(along_columns, error * (dr != 0))
                        found += 1
            if found >= 4:
                misfits[row, column, 0], misfits[row, column, 1] = (
                    along_rows / w0,
                    along_columns / w0,
                )
    return normals, misfits


def analyse_patches(cells: np.ndarray, cell_angle: float) -> Patches:
    normals, misfits = _analyse(cells)
    typical = misfits[::3, ::3, 0]
    typical = typical[np.isfinite(typical)]
    noise = float(np.quantile(typical, 0.3)) / 1.5 if typical.size else 0.0
    allowed = 4.5 * noise + _BEND * RADIUS * cell_angle
    return Patches(normals, np.minimum(misfits / np.float32(allowed), _WORST), noise)


def fit_ground(cells: np.ndarray, patches: Patches, mount: Mount) -> Ground:
    flat = patches.flat
    return find_ground(cell_points(cells[flat]), patches.normals[flat], mount)


def predicted_patches(normals: np.ndarray, cells: np.ndarray) -> Patches:
    """The same answers from a network that predicts each patch's normal, short where it is bent."""
    length = np.linalg.norm(normals, axis=-1, keepdims=True).clip(1e-6)
    bend = np.minimum(_SHORTEST / length, _WORST)
    # What has no plane of its own, such as foliage, shows the camera its near side.
    towards = (cells * (-1, 0, 0) - (0, 0, 1)).astype(np.float32)
    normals = normals + _NEAR_SIDE * (1 - length).clip(0) * towards
    return Patches(
        normals / np.linalg.norm(normals, axis=-1, keepdims=True).clip(1e-6),
        np.concatenate([bend, bend], axis=-1),
        0.0,
    )
