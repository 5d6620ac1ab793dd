"""Ids that last from one image to the next, for a camera whose motion is unknown."""

from collections.abc import Iterator

import numpy as np

from hls_ros.geometry.cuboid import Cuboid

_MEMORY = 5  # images for which a cuboid may be missing


class Identities:
    def __init__(self, ids: Iterator[int]) -> None:
        self._ids = ids
        self._known: dict[int, tuple[Cuboid, int]] = {}  # each with the images since it was seen

    def update(self, cuboids: list[Cuboid]) -> dict[int, Cuboid]:
        """The same cuboids in the same order, by id."""
        names, ids = list(self._known), [0] * len(cuboids)
        if names and cuboids:
            boxes, ages = zip(*self._known.values(), strict=True)
            costs = _differences(list(boxes), cuboids) + 0.05 * np.array(ages)[:, None]
            while costs.min() < 1:
                old, new = np.unravel_index(costs.argmin(), costs.shape)
                ids[new], costs[old], costs[:, new] = names[old], np.inf, np.inf
        found = {id_ or next(self._ids): box for id_, box in zip(ids, cuboids, strict=True)}
        missed = {id_: (box, age + 1) for id_, (box, age) in self._known.items() if age < _MEMORY}
        self._known = missed | {id_: (box, 0) for id_, box in found.items()}
        return found


def _differences(old: list[Cuboid], new: list[Cuboid]) -> np.ndarray:
    """Under 1 where two cuboids may be one structure, by its motion and its change of size."""
    before, after = (np.array([box.center for box in boxes]) for boxes in (old, new))
    was, now = (np.linalg.norm([box.size for box in boxes], axis=1) for boxes in (old, new))
    allowed = (was[:, None] + now) / 4 + 0.2 * np.linalg.norm(after, axis=1)
    moved = np.linalg.norm(before[:, None] - after, axis=2)
    return moved / allowed + 0.5 * np.abs(np.log(was[:, None] / now))
