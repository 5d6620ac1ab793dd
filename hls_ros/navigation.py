"""A small planner for a round robot among boxes. Space without a box counts as free."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from hls_ros.geometry.cuboid import Cuboid
from hls_ros.geometry.footprints import clearance, grid_points
from hls_ros.geometry.poses import yaw_of
from hls_ros.settings import Settings, setting

_CELLS, _FINEST = 20_000, 0.06  # of the grid; metres
_HORIZON = 20.0  # metres; a goal further away is approached along the straight line
_DETOURS = (4.0, 10.0, 25.0)  # metres searched around the straight line, until there is a way
_BLOCKED = 1000.0  # finite, so that a robot finds its way out of a box that grew around it
_LOYALTY = 0.85  # cost along the last plan, so that two equal ways do not alternate
_LOOK_AHEAD = 0.7  # metres
_TURN_TIME = 0.6  # seconds in which a heading is corrected
_WIDEST_DRIVE = 0.6  # radians; beyond it the robot turns on the spot, and so looks where it goes


@dataclass(frozen=True)
class NavigatorSettings(Settings):
    robot_radius: float = setting(0.3, "what must stay clear of every box", "m", (0.05, 3))
    robot_height: float = setting(1.5, "boxes that begin higher are passed under", "m", (0.1, 50))
    margin: float = setting(1.0, "room that it keeps as well, where it can", "m", (0.05, 10))
    max_speed: float = setting(0.8, "fastest forward speed", "m/s", (0.01, 5))
    max_turn: float = setting(1.0, "fastest rate of turn", "rad/s", (0.01, 5))
    goal_tolerance: float = setting(0.25, "distance at which it has arrived", "m", (0.1, 10))
    timeout: float = setting(1.0, "age of markers or odometry at which it stops", "s", (0.05, 60))
    stamped: bool = setting(False, "`cmd_vel` is a TwistStamped, not a Twist")


@dataclass(frozen=True, eq=False)
class Decision:
    speed: float
    turn: float
    path: np.ndarray  # (n, 2)
    arrived: bool = False
    blocked: bool = False


class Navigator:
    def __init__(self, goal: tuple[float, float]) -> None:
        self.goal, self._path = np.array(goal), np.zeros((0, 2))

    def decide(
        self, boxes: list[Cuboid], pose: np.ndarray, settings: NavigatorSettings
    ) -> Decision:
        """`pose` is the robot's, 4×4, in the frame of the boxes and the goal."""
        here = pose[:2, 3]
        distance = math.dist(here, self.goal)
        if distance <= settings.goal_tolerance:
            return Decision(0.0, 0.0, np.zeros((0, 2)), arrived=True)
        roof = pose[2, 3] + settings.robot_height
        boxes = [box for box in boxes if box.center[2] - box.size[2] / 2 < roof]
        target = here + (self.goal - here) * min(_HORIZON / distance, 1)
        for detour in _DETOURS:
            path, room = self._plan(boxes, here, target, detour, settings)
            free = room >= settings.robot_radius
            # Only between two free stretches is a box in the way; no detour frees an end.
            if np.count_nonzero(free[1:] & ~free[:-1]) <= (not free[0]):
                break
        self._path = path
        return _steer(path, room, pose, distance, settings)

    def _plan(
        self,
        boxes: list[Cuboid],
        start: np.ndarray,
        end: np.ndarray,
        detour: float,
        settings: NavigatorSettings,
    ) -> tuple[np.ndarray, np.ndarray]:
        """The cheapest path over a grid, and the clearance of its points."""
        low, high = np.minimum(start, end) - detour, np.maximum(start, end) + detour
        spacing = max(math.sqrt((high - low).prod() / _CELLS), _FINEST)
        spacing = min(spacing, max(settings.robot_radius, 0.15))  # or a step could cross a wall
        points = grid_points(low, high, spacing)
        reach = math.dist(low, high) / 2 + settings.robot_radius + settings.margin
        middle = (low + high) / 2
        room = clearance([box for box in boxes if clearance([box], middle) < reach], points)
        spare = np.minimum(room - settings.robot_radius, settings.margin)
        costs = 1 + 6 * (1 - spare / settings.margin).clip(0, 1) ** 2
        costs += _BLOCKED * (spare < 0) * (1 - 4 * spare / settings.robot_radius)

        def nodes(at: np.ndarray) -> np.ndarray:
            cells = np.rint((at - points[0, 0]) / spacing).astype(int)
            return np.ravel_multi_index(tuple(cells.T), room.shape, mode="clip")

        biased = costs.copy()
        biased.ravel()[nodes(self._path)] *= _LOYALTY
        route, last = [int(nodes(start))], int(nodes(end))
        onward = dijkstra(_graph(biased), False, last, return_predecessors=True)[1]
        while onward[route[-1]] >= 0:
            route.append(onward[route[-1]])
        path = _straightened(points.reshape(-1, 2)[route], lambda at: costs.ravel()[nodes(at)])
        return path, room.ravel()[nodes(path)]


def _straightened(path: np.ndarray, cost_at: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """A grid knows eight directions: begin with the longest straight line that is no dearer."""
    along = (np.linalg.norm(np.diff(path, axis=0), axis=1) * cost_at(path[1:])).cumsum()
    for last in range(len(path) - 1, 1, -3):
        line = np.linspace(path[0], path[last], last + 1)
        if cost_at(line[1:]).mean() * math.dist(line[0], line[-1]) <= along[last - 1] + 1e-6:
            return np.concatenate([line, path[last + 1 :]])
    return path


def _graph(costs: np.ndarray) -> sparse.csr_matrix:
    """Each cell joined to its eight neighbours."""
    index, flat = np.arange(costs.size, dtype=np.int32).reshape(costs.shape), costs.ravel()
    pairs = [
        (index[:-1], index[1:], 1),
        (index[:, :-1], index[:, 1:], 1),
        (index[:-1, :-1], index[1:, 1:], math.sqrt(2)),
        (index[1:, :-1], index[:-1, 1:], math.sqrt(2)),
    ]
    first = np.concatenate([ends.ravel() for ends, _, _ in pairs])
    second = np.concatenate([ends.ravel() for _, ends, _ in pairs])
    lengths = np.concatenate([np.full(ends.size, length) for ends, _, length in pairs])
    weights = lengths * (flat[first] + flat[second])
    return sparse.csr_matrix((weights, (first, second)), (costs.size, costs.size))


def _steer(
    path: np.ndarray,
    room: np.ndarray,
    pose: np.ndarray,
    distance: float,
    settings: NavigatorSettings,
) -> Decision:
    travelled = np.r_[0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()]
    near = room[travelled <= _LOOK_AHEAD]
    ease = float(np.clip(0.3 + (near.min() - settings.robot_radius) / 0.6, 0.3, 1))
    ahead = np.searchsorted(travelled, _LOOK_AHEAD * (1 + ease) / 2)
    dx, dy = path[min(int(ahead), len(path) - 1)] - pose[:2, 3]
    error = math.remainder(math.atan2(dy, dx) - yaw_of(pose), math.tau)
    turn = float(np.clip(error / _TURN_TIME, -settings.max_turn, settings.max_turn))
    # It goes on facing what blocks it, since a box that is wrong goes when it is seen through.
    blocked = bool(near.min() < min(settings.robot_radius, room[0]))
    speed = min(settings.max_speed * ease, distance) * max(1 - (error / _WIDEST_DRIVE) ** 2, 0)
    return Decision(0.0 if blocked else speed, turn, path, blocked=blocked)
