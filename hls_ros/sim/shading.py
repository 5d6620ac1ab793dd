"""Per-ray loops of the renderer."""

import math

import numba
import numpy as np

from hls_ros.sim.textures import LEVELS, SIDE

_LEVEL_STARTS = np.cumsum([0] + [(SIDE >> level) ** 2 for level in range(LEVELS)])
_compiled = numba.njit(cache=True, fastmath=True, error_model="numpy")


@_compiled
def _add_texel(texture: np.ndarray, u: float, v: float, level: int, out: np.ndarray) -> None:
    side = SIDE >> level
    x, y = u * side - 0.5, -v * side - 0.5
    left, top = math.floor(x), math.floor(y)
    for dy in range(2):
        for dx in range(2):
            weight = (1 - abs(x - left - dx)) * (1 - abs(y - top - dy)) / 255
            at = (
                _LEVEL_STARTS[level] + ((top + dy) & (side - 1)) * side + ((left + dx) & (side - 1))
            )
            for channel in range(3):
                out[channel] += weight * texture[at, channel]


@_compiled
def surfaces(
    mesh: tuple[np.ndarray, ...],
    hits: tuple[np.ndarray, ...],
    rays: np.ndarray,
    pixel_angle: float,
    bank: np.ndarray,
    face_textures: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Texture colour (sRGB) and the normal that faces the ray, at each hit."""
    vertices, vertex_normals, uv, faces = mesh
    face, distance, hit_u, hit_v = hits
    colors, normals = np.zeros(rays.shape, np.float32), np.zeros(rays.shape, np.float32)
    e, f, smooth = np.empty(3), np.empty(3), np.empty(3)
    for i in range(len(face)):
        if face[i] < 0:
            continue
        a, b, c = faces[face[i], 0], faces[face[i], 1], faces[face[i], 2]
        wb, wc = hit_u[i], hit_v[i]
        wa = 1 - wb - wc
        for k in range(3):
            e[k], f[k] = vertices[b, k] - vertices[a, k], vertices[c, k] - vertices[a, k]
            smooth[k] = (
                wa * vertex_normals[a, k] + wb * vertex_normals[b, k] + wc * vertex_normals[c, k]
            )
        nx, ny, nz = e[1] * f[2] - e[2] * f[1], e[2] * f[0] - e[0] * f[2], e[0] * f[1] - e[1] * f[0]
        area = math.sqrt(nx * nx + ny * ny + nz * nz) + 1e-20
        facing = (nx * rays[i, 0] + ny * rays[i, 1] + nz * rays[i, 2]) / area
        scale = -1 / area if facing > 0 else 1 / area
        nx, ny, nz = nx * scale, ny * scale, nz * scale
        length = math.sqrt(smooth[0] ** 2 + smooth[1] ** 2 + smooth[2] ** 2) + 1e-9
        agreement = (smooth[0] * nx + smooth[1] * ny + smooth[2] * nz) / length
        if abs(agreement) > 0.85:  # else a crease, or a mesh without normals
            scale = math.copysign(1 / length, agreement)
            nx, ny, nz = smooth[0] * scale, smooth[1] * scale, smooth[2] * scale
        normals[i, 0], normals[i, 1], normals[i, 2] = nx, ny, nz
        texture = face_textures[face[i]]
        if texture < 0:
            colors[i] = 1
            continue
        uv_area = abs(
            (uv[b, 0] - uv[a, 0]) * (uv[c, 1] - uv[a, 1])
            - (uv[c, 0] - uv[a, 0]) * (uv[b, 1] - uv[a, 1])
        )
        texels = SIDE * distance[i] * pixel_angle * math.sqrt(uv_area / area / (abs(facing) + 0.02))
        level = min(int(math.log2(texels + 1)), LEVELS - 1)
        u = wa * uv[a, 0] + wb * uv[b, 0] + wc * uv[c, 0]
        v = wa * uv[a, 1] + wb * uv[b, 1] + wc * uv[c, 1]
        _add_texel(bank[texture], u, v, level, colors[i])
    return colors, normals


@_compiled
def spread_light(light: np.ndarray, depth: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Denoise light sampled at every second pixel and fill in the rest, within each surface."""
    rows, columns = light.shape[:2]
    for step in (1, 2, 3, 0):  # ever wider blurs, then the way up to full size
        stride = 2 if step else 1
        height, width = (rows, columns) if step else depth.shape
        out = np.zeros((height, width, 3), np.float32)
        for y in range(height):
            for x in range(width):
                py, px = y * stride, x * stride
                total = red = green = blue = np.float32(0)
                for j in range(-1 if step else 0, 2):
                    for i in range(-1 if step else 0, 2):
                        sy = min(max(py // 2 + j * max(step, 1), 0), rows - 1)
                        sx = min(max(px // 2 + i * max(step, 1), 0), columns - 1)
                        cos = np.float32(0)
                        for k in range(3):
                            cos += normals[py, px, k] * normals[2 * sy, 2 * sx, k]
                        gap = (depth[2 * sy, 2 * sx] / depth[py, px] - np.float32(1)) * np.float32(
                            25
                        )
                        weight = (max(cos, np.float32(0)) ** 4 + np.float32(0.01)) / (
                            1 + gap * gap
                        ) ** 2
                        total += weight
                        red += weight * light[sy, sx, 0]
                        green += weight * light[sy, sx, 1]
                        blue += weight * light[sy, sx, 2]
                out[y, x, 0], out[y, x, 1], out[y, x, 2] = red / total, green / total, blue / total
        light = out
    return light
