"""Textures: the form in which the renderer reads them, and procedural ones."""

from collections.abc import Callable

import cv2
import numpy as np

SIDE = 256
LEVELS = 8
Rng = np.random.Generator


def prepare(image: np.ndarray) -> np.ndarray:
    """An RGB image as (texels, 3) uint8: square mipmap levels from SIDE down, row by row."""
    level = np.clip(image, 0, 255).astype(np.uint8)
    levels = []
    for index in range(LEVELS):
        level = cv2.resize(level, (SIDE >> index,) * 2, interpolation=cv2.INTER_AREA)
        levels.append(level.reshape(-1, 3))
    return np.concatenate(levels)


def noise(rng: Rng, falloff: float = 1.0) -> np.ndarray:
    """Tileable noise of unit deviation; a larger falloff gives larger blotches."""
    frequency = np.hypot(np.fft.fftfreq(SIDE)[:, None], np.fft.rfftfreq(SIDE)) + 1.5 / SIDE
    spectrum = np.fft.rfft2(rng.standard_normal((SIDE, SIDE), np.float32)) / frequency**falloff
    field = np.fft.irfft2(spectrum).astype(np.float32)
    return (field - field.mean()) / field.std()


def random_color(rng: Rng, saturation: float = 1.0, darkest: float = 0.1) -> np.ndarray:
    hsv = np.array([[[rng.uniform(0, 360), saturation * rng.random(), rng.uniform(darkest, 1)]]])
    return cv2.cvtColor(hsv.astype(np.float32), cv2.COLOR_HSV2RGB)[0, 0]


def _blank(color: np.ndarray | float) -> np.ndarray:
    return np.full((SIDE, SIDE, 3), np.asarray(color) * 255, np.uint8)


def _grain(rng: Rng) -> np.ndarray:
    field = 200 + rng.uniform(2, 14) * noise(rng, rng.uniform(0.4, 1.3))
    return np.dstack([field] * 3)


def _masonry(rng: Rng) -> np.ndarray:
    rows = int(rng.choice([4, 8, 16]))
    columns = rows // int(rng.choice([1, 2, 4]))
    shades = rng.normal(1, rng.uniform(0.02, 0.14), (rows, columns))
    y, x = np.mgrid[:SIDE, :SIDE]
    row = y * rows // SIDE
    x = (x + rng.integers(2) * (row % 2) * SIDE // (2 * columns)) % SIDE
    shade = shades[row, x * columns // SIDE]
    joint = rng.integers(1, 4)
    shade[(y % (SIDE // rows) < joint) | (x % (SIDE // columns) < joint)] = rng.uniform(0.4, 1.25)
    return _grain(rng) * shade[..., None]


def _boards(rng: Rng) -> np.ndarray:
    count = int(rng.choice([4, 8, 16]))
    shade = np.repeat(rng.normal(1, 0.08, count), SIDE // count)
    shade[np.arange(SIDE) % (SIDE // count) < 2] = rng.uniform(0.3, 0.7)
    boards = cv2.blur(_grain(rng), (1, 15)) * shade[:, None]
    return boards if rng.random() < 0.6 else boards.transpose(1, 0, 2)


def _fabric(rng: Rng) -> np.ndarray:
    blend = (noise(rng, rng.uniform(1, 2.5)) > rng.uniform(-0.5, 1))[..., None]
    return _grain(rng) * np.where(blend, random_color(rng, 0.6, 0.4), random_color(rng, 0.4, 0.6))


def _foliage(rng: Rng) -> np.ndarray:
    leaves = np.exp(0.35 * noise(rng, 0.6) + 0.2 * noise(rng, 1.2))
    return np.dstack([140 * leaves * (1 + 0.1 * noise(rng)), 140 * leaves, 140 * leaves])


def _window(rng: Rng) -> np.ndarray:
    glass = _grain(rng) * rng.uniform(0.08, 0.4) * (1 + 0.3 * noise(rng, 2))[..., None]
    if rng.random() < 0.4:
        glass[: rng.integers(30, 220)] = rng.uniform(90, 220)
    if rng.random() < 0.3:
        side = rng.integers(30, 90)
        glass[:, :side] = glass[:, -side:] = random_color(rng, 0.3, 0.5) * 200
    frame = 235 * (np.ones(3) if rng.random() < 0.7 else random_color(rng, 0.5) * 0.5)
    bar = rng.integers(5, 14)
    for x in np.linspace(0, SIDE, rng.integers(2, 5)).astype(int):
        glass[:, max(x - bar, 0) : x + bar] = frame
    for y in (0, SIDE, *rng.choice([0, 70, 128], 1)):
        glass[max(y - bar, 0) : y + bar] = frame
    return glass


def _poster(rng: Rng) -> np.ndarray:
    image = _blank(random_color(rng, 0.9, 0.3) if rng.random() < 0.5 else 0.92)
    for _ in range(rng.integers(1, 9)):
        color = (255 * random_color(rng)).tolist()
        x, y, width, height = rng.integers(10, 180, 4).tolist()
        if rng.random() < 0.5:
            cv2.rectangle(image, (x, y, width, height), color, -1)
        else:
            cv2.ellipse(image, (x + 40, y + 40), (width // 2, height // 2), 0, 0, 360, color, -1)
    color, scale = (255 * random_color(rng) ** 2).tolist(), rng.uniform(0.5, 2.2)
    for y in range(int(rng.integers(30, 170)), SIDE, int(36 * scale)):
        word = "".join(map(chr, rng.integers(65, 91, 14)))
        cv2.putText(image, word, (12, y), cv2.FONT_HERSHEY_SIMPLEX, scale, color, 2)
    return image


def _spines(rng: Rng) -> np.ndarray:
    image, x = _blank(0.08), 0
    while x < SIDE:
        width, top, label = rng.integers((4, 0, 90), (16, 70, 200))
        image[top:, x : x + width - 1] = 255 * random_color(rng, 0.9)
        image[label : label + 35, x + 1 : x + width - 2] = 255 * random_color(rng, 0.4)
        x += width
    return image


def _panels(rng: Rng) -> np.ndarray:
    """Cupboard doors or drawers."""
    image = _grain(rng).clip(0, 255).astype(np.uint8)
    width, height = SIDE // int(rng.integers(1, 4)), SIDE // int(rng.integers(1, 5))
    for x in range(0, SIDE - 9, width):
        for y in range(0, SIDE - 9, height):
            cv2.rectangle(image, (x + 2, y + 2, width - 4, height - 4), (90, 90, 90), 2)
            cv2.rectangle(image, (x + width // 2 - 12, y + height // 3, 24, 5), (60, 60, 60), -1)
    return image


PATTERNS: dict[str, Callable[[Rng], np.ndarray]] = {
    "plaster": _grain,
    "asphalt": lambda rng: _grain(rng) * (1 + 0.04 * noise(rng, 0.1))[..., None],
    "masonry": _masonry,
    "tiles": _masonry,
    "wood": _boards,
    "fabric": _fabric,
    "foliage": _foliage,
    "grass": lambda rng: (_foliage(rng) + _grain(rng)) / 2,
    "window": _window,
    "poster": _poster,
    "spines": _spines,
    "panels": _panels,
}
