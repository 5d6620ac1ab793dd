"""The graph analysis: regions join along the graph's edges while one box explains them as well."""

import math

import numpy as np

from hls_ros.compiled import compiled
from hls_ros.structure.boxes import View, enclose, score, stride_for
from hls_ros.structure.regions import cells_of

_TRIM = 0.02
_PASSES = 3
_LEAP = 0.5  # the widest gap in a face, against its height
_COMPACT = (5.5, 2.4, 2.4)  # metres of length, width and height: a car, or furniture
_COMPACT_ALLOWANCE = 4.0  # such things are one box although they are no boxes
_BRIDGED = 40  # of the largest structures, whose parts an occluder may have separated


@compiled
def _root(parents: np.ndarray, region: int) -> int:
    while parents[region] != region:
        parents[region] = parents[parents[region]]
        region = parents[region]
    return region


@compiled
def heading(bearing: complex) -> float:
    """The yaw of a sum of exp(4i × azimuth), in which a box's four sides agree."""
    return math.atan2(bearing.imag, bearing.real) / 4


@compiled
def _around_both(points: np.ndarray, a: np.ndarray, b: np.ndarray, yaw: float) -> np.ndarray:
    """Each part is trimmed alone, so that a narrow face is not taken for the other's outliers."""
    box, other = enclose(points, a, yaw, _TRIM), enclose(points, b, yaw, _TRIM)
    for low in (1, 3, 5):
        box[low], box[low + 1] = min(box[low], other[low]), max(box[low + 1], other[low + 1])
    return box


@compiled
def _separation(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
    """The gaps between two boxes along the first one's axes, the smaller first."""
    cos, sin = math.cos(b[0] - a[0]), math.sin(b[0] - a[0])
    u, v, half_u, half_v = (
        (b[1] + b[2]) / 2,
        (b[3] + b[4]) / 2,
        (b[2] - b[1]) / 2,
        (b[4] - b[3]) / 2,
    )
    along_u = (
        abs(cos * u - sin * v - (a[1] + a[2]) / 2)
        - (a[2] - a[1]) / 2
        - abs(cos) * half_u
        - abs(sin) * half_v
    )
    along_v = (
        abs(sin * u + cos * v - (a[3] + a[4]) / 2)
        - (a[4] - a[3]) / 2
        - abs(sin) * half_u
        - abs(cos) * half_v
    )
    return min(along_u, along_v), max(along_u, along_v)


@compiled
def _close_pairs(members: list[np.ndarray], boxes: np.ndarray, tolerance: float) -> np.ndarray:
    """Pairs of large structures that overlap from above, or are pieces of one tall face."""
    largest = np.argsort(np.array([-len(cells) for cells in members]), kind="mergesort")[:_BRIDGED]
    pairs, found = np.empty((_BRIDGED**2, 2), np.int64), 0
    for rank, a in enumerate(largest):
        for b in largest[rank + 1 :]:
            if not len(members[b]):
                break
            near, far = _separation(boxes[a], boxes[b])
            distance = math.hypot(boxes[b, 1] + boxes[b, 2], boxes[b, 3] + boxes[b, 4]) / 2
            height = min(boxes[a, 6] - boxes[a, 5], boxes[b, 6] - boxes[b, 5])
            if near < 0.3 * tolerance * distance and far < max(
                _LEAP * height, 0.3 * tolerance * distance
            ):
                pairs[found, 0], pairs[found, 1] = a, b
                found += 1
    return pairs[:found]


@compiled
def _is_compact(box: np.ndarray, floor: float) -> bool:
    u, v = box[2] - box[1], box[4] - box[3]
    return max(u, v) < _COMPACT[0] and min(u, v) < _COMPACT[1] and box[6] - floor < _COMPACT[2]


@compiled
def group_regions(
    view: View,
    points: np.ndarray,
    owners: np.ndarray,
    bearings: np.ndarray,
    roughness: np.ndarray,
    edges: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The structures' cells, one after the other, and how many each has.

    A structure has the number of one of its regions; the other numbers have no cells.
    `owners` starts as the regions and ends as the structures, and the sums per region in `bearings`
    and `roughness` follow it. Roughness is how many cells a part may lose by joining another.
    """
    count, flat = len(bearings), owners.ravel()
    members = cells_of(flat)[0]
    boxes, parents, changed = np.zeros((count, 7)), np.arange(count), np.zeros(count, np.int64)
    for region in range(count):
        if len(members[region]):
            boxes[region] = enclose(points, members[region], heading(bearings[region]), _TRIM)
    for attempt in range(_PASSES):
        candidates = (
            edges
            if attempt == 0
            else np.concatenate((edges, _close_pairs(members, boxes, view.tolerance)))
        )
        tried = {(-1, -1)}
        for edge in range(len(candidates)):
            a, b = _root(parents, candidates[edge, 0]), _root(parents, candidates[edge, 1])
            if (len(members[a]), a) < (len(members[b]), b):
                a, b = b, a
            if a == b or (a, b) in tried:
                continue
            if edge < len(edges) and max(changed[a], changed[b]) < attempt:
                continue
            tried.add((a, b))
            yaw = heading(bearings[a] + bearings[b])
            box = _around_both(points, members[a], members[b], yaw)
            stride = stride_for(view, box, 400)
            apart = score(view, boxes[a], owners, (a, a), stride)
            apart += max(score(view, boxes[b], owners, (b, b), stride), 0)
            allowance = min(roughness[a], roughness[b]) + stride**2
            if _is_compact(box, view.floor):
                allowance *= _COMPACT_ALLOWANCE
            if score(view, box, owners, (a, b), stride) + allowance < apart:
                continue
            flat[members[b]], parents[b] = a, a
            members[a], members[b] = np.concatenate((members[a], members[b])), members[b][:0]
            boxes[a] = enclose(points, members[a], yaw, _TRIM)
            bearings[a] += bearings[b]
            roughness[a] += roughness[b]
            changed[a] = attempt + 1
    sizes = np.array([len(cells) for cells in members])
    joined, ends = np.empty(sizes.sum(), np.int64), sizes.cumsum()
    for region in range(count):  # a list of arrays is slow to hand to Python
        joined[ends[region] - sizes[region] : ends[region]] = members[region]
    return joined, sizes
