"""Structures remembered in the odometry frame, whose z is up."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hls_ros.geometry.cuboid import Cuboid, yaw_rotation
from hls_ros.structure import landmarks as marks
from hls_ros.structure.landmarks import DEVIATION, FROM_CUBOID, POSITION, SEEN_FROM, STRIKES
from hls_ros.structure.sight import Sight

_GATE = 2.5  # deviations within which a landmark is the surface now seen
_SAMPLES = 120  # landmarks over one cuboid in one image
_STRIKES = 2  # times in a row that the camera must see past a landmark
_SAME_SIDE = 0.5  # cosine between two views that show the same side
_CORRELATED = 0.5  # share of one view's error that no number of like views removes
_SMALLEST_JUDGED = 0.04  # radians; what looks smaller may be missed, so it is not seen to be gone
_LITTLE_WORSE = 3.0  # ratio of deviations up to which a view may overrule another in any case
_HOLLOW = 0.25  # share of a box seen through from which it may be two structures
_CONTAINED = 0.6  # share of a structure inside another's box from which they are one
# Points on the four sides of a unit cube.
_SIDE = np.array(list(itertools.product([0.5], np.linspace(-0.45, 0.45, 10), (-0.4, -0.15, 0.2))))
_SIDES = np.concatenate([_SIDE @ yaw_rotation(quarter * np.pi / 2) for quarter in range(4)])
_SIDE_NORMALS = np.trunc(2.01 * _SIDES)


@dataclass(eq=False)
class _Track:
    landmarks: np.ndarray
    box: Cuboid
    id: int = 0  # none until it has outlived its first image

    def refit(self, landmarks: np.ndarray) -> None:
        self.box = marks.enclose(landmarks, self.box)
        self.landmarks = marks.thinned(landmarks, self.box)


class _View:
    """One image in the odometry frame, each standing cell with the cuboid that it belongs to."""

    def __init__(self, sight: Sight, cuboids: list[Cuboid], odom_from_camera: np.ndarray) -> None:
        self.sight, self.rotation, self.eye = (
            sight,
            odom_from_camera[:3, :3],
            odom_from_camera[:3, 3],
        )
        placed = [cuboid.transformed(self.rotation, self.eye) for cuboid in cuboids]
        self.descriptions = np.array([marks.describe(box) for box in placed]).reshape(-1, 4)
        # The last entry serves cell -1, which is out of view.
        self.owners = np.full(sight.depth.size + 1, -1)
        self.points = np.zeros((sight.depth.size + 1, 3))  # optical, moved onto their cuboids
        if cuboids:
            cells = sight.solid_cells()
            points = sight.points.reshape(-1, 3)[cells].astype(float)
            nearest, offsets = marks.nearest_box(points, marks.pack(cuboids))
            near = np.linalg.norm(offsets, axis=1) < sight.deviation(points[:, 2])
            near &= points[:, 2] < 2 * sight.trusted_range  # further out they are mostly false
            self.owners[cells[near]], self.points[cells] = nearest[near], points - offsets
        self.sizes = np.bincount(self.owners + 1, minlength=len(cuboids) + 1)[1:]
        self._block_sides = np.ceil(np.sqrt(np.maximum(self.sizes, 1) / _SAMPLES)).astype(np.intp)

    def optical(self, positions: np.ndarray) -> np.ndarray:
        return (positions - self.eye) @ self.rotation

    def share_seen_through(self, box: Cuboid) -> float:
        """Of the box's sides that face the camera, as far as they are in view and not hidden."""
        eye = box.local(self.eye) / box.size
        if (np.abs(eye) < 0.5).all():
            return 1.0
        facing = _SIDES[_SIDE_NORMALS @ eye > 0.5]
        points = self.optical(box.center + (facing * box.size) @ box.rotation.T)
        cells, depth = self.sight.cells_of(points), points[:, 2]
        behind = depth - _GATE * self.sight.deviation(depth)
        shown = (cells >= 0) & (self.sight.depth.ravel()[cells] > behind)
        return float(self.sight.sees_past(points, cells).sum() / max(shown.sum(), 12))

    def blocks(self, cells: np.ndarray) -> np.ndarray:
        """A number for each owned cell's square of the image; a square wants one landmark."""
        owners, (rows, columns) = self.owners[cells], divmod(cells, self.sight.camera.width)
        side = self._block_sides[owners]
        return (owners << 32) + (rows // side << 16) + columns // side

    def bearings(self, positions: np.ndarray) -> np.ndarray:
        return np.arctan2(positions[:, 1] - self.eye[1], positions[:, 0] - self.eye[0])

    def landmarks(self, cells: np.ndarray) -> np.ndarray:
        new = np.zeros((len(cells), marks.COLUMNS))
        new[:, POSITION] = self.points[cells] @ self.rotation.T + self.eye
        new[:, FROM_CUBOID] = self.descriptions[self.owners[cells]]
        new[:, DEVIATION] = self.sight.deviation(self.points[cells, 2])
        new[:, SEEN_FROM] = self.bearings(new)
        return new


class Tracks:
    def __init__(self, ids: Iterator[int]) -> None:
        self._ids, self._random = ids, np.random.default_rng(0)
        self._tracks: list[_Track] = []  # the oldest first

    def update(
        self, sight: Sight, cuboids: list[Cuboid], odom_from_camera: np.ndarray, most: int
    ) -> dict[int, Cuboid]:
        """Take in an image's cuboids. Return up to `most` by id, the most prominent first."""
        view = _View(sight, cuboids, odom_from_camera)
        shown = self._in_view(view)
        claims, covered = self._compare(shown, view)
        shown += self._extend(shown, claims, covered, view)
        for track in shown:
            if len(track.landmarks) >= marks.FEWEST:
                track.refit(track.landmarks)
                self._split_if_hollow(track, view)
        self._tracks = [track for track in self._tracks if len(track.landmarks) >= marks.FEWEST]
        for claimed in claims.T[claims.sum(axis=0) > 1]:
            self._join(list(itertools.compress(shown, claimed)), view)
        self._merge(shown)
        return self._keep_nearest(view.eye, most)

    def _in_view(self, view: _View) -> list[_Track]:
        """Those whose bounding spheres reach into the picture."""
        boxes = marks.pack([track.box for track in self._tracks])
        x, y = view.sight.camera.ray_axes()
        sides = np.array([(1, 0, -x[0]), (-1, 0, x[-1]), (0, 1, -y[0]), (0, -1, y[-1])])
        inward = view.optical(boxes[:, 0]) @ (sides.T / np.linalg.norm(sides, axis=1))
        reaches = inward.min(axis=1) > -np.linalg.norm(boxes[:, 1], axis=1)
        return list(itertools.compress(self._tracks, reaches))

    def _compare(self, tracks: list[_Track], view: _View) -> tuple[np.ndarray, np.ndarray]:
        """Improve or strike landmarks. Return the tracks' claims on cuboids, and the cells met."""
        claims = np.zeros((len(tracks), len(view.sizes)), bool)
        if not tracks:
            return claims, np.zeros(0, np.intp)
        sight, counts = view.sight, [len(track.landmarks) for track in tracks]
        old = np.concatenate([track.landmarks for track in tracks])
        track_of = np.repeat(np.arange(len(tracks)), counts)
        points = view.optical(old[:, POSITION])
        cells, depth = sight.cells_of(points), points[:, 2]
        owners, deviation = view.owners[cells], sight.deviation(np.abs(depth))
        gate = _GATE * np.hypot(old[:, DEVIATION], deviation)
        met = (owners >= 0) & (np.abs(view.points[cells, 2] - depth) < gate)

        votes = np.zeros(claims.shape)
        np.add.at(votes, (track_of[met], owners[met]), 1)
        in_view = np.bincount(track_of, cells >= 0)[:, None]
        claims = votes >= np.maximum(0.2 * np.minimum(in_view, view.sizes.clip(0, _SAMPLES)), 2)
        met[met] = claims[track_of[met], owners[met]]
        same_side = np.cos(view.bearings(old) - old[:, SEEN_FROM]) > _SAME_SIDE
        improved = met & same_side
        old[improved] = _improved(old[improved], depth[improved], cells[improved], view)

        extents = np.array([min(track.box.size[0], track.box.size[2]) for track in tracks])
        plain_to_see = (extents[track_of] > _SMALLEST_JUDGED * depth) & (
            depth < sight.trusted_range
        )
        judged = plain_to_see | (deviation < _LITTLE_WORSE * old[:, DEVIATION])
        struck = judged & ~improved & sight.sees_past(points, cells)
        if sight.measured:  # many sensors give no value for the sky behind what has gone
            gone = np.bincount(track_of, struck) > 0.25 * in_view[:, 0]
            gone &= np.bincount(track_of, met) == 0
            struck |= gone[track_of] & (cells >= 0) & sight.doubtful.ravel()[cells]
        old[:, STRIKES] = np.where(struck, old[:, STRIKES] + 1, old[:, STRIKES] * ~met)
        for track, own in zip(tracks, np.split(old, np.cumsum(counts)[:-1]), strict=True):
            track.landmarks = own[own[:, STRIKES] < _STRIKES]
        return claims, cells[improved]

    def _extend(
        self, tracks: list[_Track], claims: np.ndarray, covered: np.ndarray, view: _View
    ) -> list[_Track]:
        """Add landmarks where the cuboids have none. Return the tracks of unclaimed cuboids."""
        cells = self._random.permutation(np.flatnonzero(view.owners >= 0))
        blocks, firsts = np.unique(view.blocks(cells), return_index=True)
        cells = cells[firsts[~np.isin(blocks, view.blocks(covered))]]
        landmarks, owners, born = view.landmarks(cells), view.owners[cells], []
        for owner in np.unique(owners):
            new = landmarks[owners == owner]
            if heirs := list(itertools.compress(tracks, claims[:, owner])):
                boxes = marks.pack([heir.box for heir in heirs])
                nearest = marks.nearest_box(new[:, POSITION].copy(), boxes)[0]
                for number, heir in enumerate(heirs):
                    heir.landmarks = np.concatenate([heir.landmarks, new[nearest == number]])
            elif len(new) >= marks.FEWEST:
                born.append(_Track(new, marks.enclose(new)))
        self._tracks += born
        return born

    def _split_if_hollow(self, track: _Track, view: _View) -> None:
        """Two walls that meet, or two things with a way between them, are not one box."""
        hollow = view.share_seen_through(track.box)
        if hollow < _HOLLOW or track.landmarks[:, STRIKES].mean() > _HOLLOW:  # or it is going
            return
        larger, *smaller = marks.split(track.landmarks, track.box, min(0.45 + hollow, 0.9))
        if smaller and len(larger) >= marks.FEWEST:
            track.refit(larger)
            self._split_if_hollow(track, view)
            if len(smaller[0]) >= marks.FEWEST:
                self._tracks.append(_Track(smaller[0], marks.enclose(smaller[0])))
                self._split_if_hollow(self._tracks[-1], view)

    def _join(self, sharers: list[_Track], view: _View) -> None:
        """Tracks that one cuboid covers are one, if they touch and nothing shows between them."""
        sharers = [track for track in self._tracks if track in sharers]
        for oldest, other in itertools.product(sharers[:1], sharers[1:]):
            if _share_in(other.landmarks, marks.pack([oldest.box])[0]) > 0:
                both = np.concatenate([oldest.landmarks, other.landmarks])
                if view.share_seen_through(marks.enclose(both)) < _HOLLOW / 2:
                    oldest.refit(both)
                    self._tracks.remove(other)

    def _merge(self, changed: list[_Track]) -> None:
        """A structure inside another's box is part of it, and the older id stays."""
        tracks = list(self._tracks)
        boxes = marks.pack([track.box for track in tracks])
        radii = np.linalg.norm(boxes[:, 1], axis=1)
        touching = np.linalg.norm(boxes[:, None, 0] - boxes[:, 0], axis=2) < radii[:, None] + radii
        is_changed = np.array([track in changed for track in tracks], bool)
        touching &= is_changed[:, None] | is_changed
        gone = set()
        for first, second in zip(*np.nonzero(np.triu(touching, 1)), strict=True):
            older, newer = tracks[first], tracks[second]
            part, whole = (newer, first) if radii[second] < radii[first] else (older, second)
            if (
                first in gone
                or second in gone
                or _share_in(part.landmarks, boxes[whole]) < _CONTAINED
            ):
                continue
            older.refit(np.concatenate([older.landmarks, newer.landmarks]))
            self._tracks.remove(newer)
            gone.add(second)

    def _keep_nearest(self, eye: np.ndarray, most: int) -> dict[int, Cuboid]:
        distances = {
            track: np.linalg.norm((np.abs(track.box.local(eye)) - track.box.size / 2).clip(0.1))
            for track in self._tracks
        }
        kept = sorted(distances, key=lambda track: distances[track])[:most]
        self._tracks = [track for track in self._tracks if track in kept]
        kept.sort(key=lambda track: -track.box.size[0] * track.box.size[2] / distances[track] ** 2)
        for track in kept:
            track.id = track.id or next(self._ids)
        return {track.id: track.box for track in kept}


def _improved(old: np.ndarray, depth: np.ndarray, cells: np.ndarray, view: _View) -> np.ndarray:
    """A Kalman step along each landmark's ray."""
    seen = view.points[cells, 2]
    before, now = old[:, DEVIATION].copy(), view.sight.deviation(seen)
    gain = before**2 / (before**2 + now**2)
    old[:, POSITION] += (old[:, POSITION] - view.eye) * (gain * (seen / depth - 1))[:, None]
    said = view.descriptions[view.owners[cells]]
    old[:, FROM_CUBOID] += gain[:, None] * (said - old[:, FROM_CUBOID])
    old[:, DEVIATION] = np.clip(_CORRELATED * now, before * np.sqrt(1 - gain), before)
    return old


def _share_in(landmarks: np.ndarray, box: np.ndarray) -> float:
    offsets = marks.nearest_box(landmarks[:, POSITION].copy(), box[None])[1]
    return float((np.linalg.norm(offsets, axis=1) < landmarks[:, DEVIATION]).mean())
