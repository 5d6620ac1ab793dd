"""A picture of what was found, for people: RGB bytes."""

import cv2
import numpy as np

from hls_ros.walls.colours import KEEP_OUT_COLOUR, WINDOW_COLOUR, type_colour
from hls_ros.walls.grid import UNKNOWN
from hls_ros.walls.ink import contrast_with_paper
from hls_ros.walls.masks import at_least, painted, shrunk
from hls_ros.walls.plan import Plan
from hls_ros.walls.robot_map import WINDOW
from hls_ros.walls.strips import Strips
from hls_ros.walls.survey import Survey

_QUERY_COLOUR = (255, 0, 255)


def draw_overview(plan: Plan, survey: Survey, longest_side: int = 2400) -> np.ndarray:
    """The faded plan with walls by type, closed windows, keep-out areas, and the outside shaded."""
    factor = -(-max(survey.labels.shape) // longest_side)
    faded = cv2.convertScaleAbs(
        contrast_with_paper(shrunk(plan.pixels, factor)), alpha=-0.6, beta=255
    )
    picture, shape = cv2.cvtColor(faded, cv2.COLOR_GRAY2RGB), faded.shape
    if found := survey.map:
        page = Strips.upright(0, 0, shape[1] * factor, shape[0] * factor)
        known = np.uint8(255) * (found.cells != UNKNOWN)
        inside = found.grid.cells(page).sample(known, shape[0], shape[1], nearest=True)[0, ::-1]
        picture[inside == 0] -= picture[inside == 0] // 8
        windows = found.segments[found.types == WINDOW]
        picture[painted(windows.scaled(1 / factor), shape) > 0] = WINDOW_COLOUR
    for area in survey.marks.keep_out:
        part = picture[area.clipped(survey.labels.shape).shrunk(factor).slices]
        part[:] = part // 2 + np.array(KEEP_OUT_COLOUR, np.uint8) // 2
    for number in range(1, len(survey.types) + 1):
        own = shrunk(cv2.compare(survey.labels, number, cv2.CMP_EQ), factor)
        picture[at_least(own, 64) > 0] = type_colour(number)
    pen = 1 + max(shape) // 1000
    for number, kind in enumerate(survey.types, 1):
        box = kind.query.shrunk(factor).grown(pen)
        cv2.rectangle(picture, (box.x, box.y, box.width, box.height), _QUERY_COLOUR, pen)
        corner = box.x + box.width + pen, box.y - pen
        cv2.putText(picture, str(number), corner, 0, 0.5 * pen, _QUERY_COLOUR, pen, cv2.LINE_AA)
    return picture
