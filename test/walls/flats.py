"""The drawn flat, and a saved map read the way Nav2's map server documents it."""

from functools import cache

import numpy as np
import yaml
from PIL import Image
from scipy import ndimage

from hls_ros.sim.floor_plan import Flat
from hls_ros.walls.query import Fill

SOLID = Flat(Fill.SOLID, 0.02)


@cache
def drawn(flat):
    pixels = flat.draw()
    pixels.flags.writeable = False
    return pixels


def overlap(labels, truth):
    return np.sum((labels > 0) & (truth > 0)) / np.sum((labels > 0) | (truth > 0))


def options(flat):
    queries = [word for query in flat.queries() for word in ("--query", str(query))]
    return [*queries, "--metres-per-pixel", str(flat.metres_per_pixel)]


def metres(flat, points):
    """Points of the flat in the map frame, whose origin is the plan's bottom left corner."""
    x, y = flat.pixels_of(points).T + 0.5
    return np.stack([x, flat.shape[0] - y], axis=-1) * flat.metres_per_pixel


class SavedMap:
    def __init__(self, folder):
        self.fields = yaml.safe_load((folder / "map.yaml").read_text())
        darkness = 1 - np.asarray(Image.open(folder / self.fields["image"]))[::-1] / 255
        self.occupied = darkness > self.fields["occupied_thresh"]
        self.free = darkness < self.fields["free_thresh"]
        self.unknown = ~self.occupied & ~self.free

    def cell(self, points):
        cells = (np.asarray(points) - self.fields["origin"][:2]) // self.fields["resolution"]
        return tuple(cells.astype(int).T[::-1])

    def regions(self, radius):
        """Numbers of the areas within which a round robot can move, diagonal steps included."""
        room = ndimage.distance_transform_edt(~self.occupied) * self.fields["resolution"] > radius
        return ndimage.label(room, np.ones((3, 3)))[0]
