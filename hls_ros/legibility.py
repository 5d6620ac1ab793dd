"""Which parts of a picture show anything. The network gives a depth for the others too."""

from dataclasses import dataclass

import cv2
import numpy as np

from hls_ros.depth.inputs import shrink

_COLUMNS, _ROWS = 40, 30
_LEAST_CONTRAST = 3.0  # grey levels by which a block differs from its neighbours, beyond noise
_BLACK, _WHITE = 6, 250
_NARROWEST_COVER = 5  # blocks
_LEAST_LEGIBLE = 0.1  # share of the picture


@dataclass(frozen=True, eq=False)
class Legibility:
    """Masks over coarse blocks of the picture."""

    blank: np.ndarray  # in a band with no detail from top to bottom, as under a cover
    clipped: np.ndarray  # black or white

    @classmethod
    def of(cls, image: np.ndarray) -> "Legibility":
        blocks = shrink(image, _COLUMNS, _ROWS).astype(np.float32)
        # Second differences, so that the smooth glow through a finger is no detail.
        down = np.abs(np.diff(blocks, 2, axis=0)).max(axis=(0, 2))
        across = np.pad(np.abs(np.diff(blocks, 2, axis=1)).max(axis=(0, 2)), 1, "edge")
        detailed = np.maximum(down, across) > _LEAST_CONTRAST + 10 * _block_noise(image)
        band = np.ones((1, _NARROWEST_COVER), np.uint8)
        blank = cv2.morphologyEx((~detailed).view(np.uint8)[None], cv2.MORPH_OPEN, band)
        blank = cv2.dilate(blank, band)  # a cover's own edge is detail
        clipped = (blocks.max(axis=2) <= _BLACK) | (blocks.min(axis=2) >= _WHITE)
        return cls(np.repeat(blank > 0, _ROWS, axis=0), clipped)

    @property
    def is_blind(self) -> bool:
        return bool((~self.blank & ~self.clipped).mean() < _LEAST_LEGIBLE)


def _block_noise(image: np.ndarray) -> float:
    """The deviation that the sensor's noise leaves in the mean of a block."""
    rows = image[:: max(len(image) // 12, 1), :, 1].astype(np.float32)
    if rows.shape[1] < 2:
        return 0.0
    pixels = max(image.shape[0] * image.shape[1] / (_COLUMNS * _ROWS), 1)
    return float(np.median(np.abs(np.diff(rows))) / np.sqrt(pixels))
