"""`hls walls`."""

import argparse
import math
import re
from pathlib import Path

from hls_ros.cli.options import add_settings, read_settings
from hls_ros.errors import HlsError
from hls_ros.io.maps import save_survey
from hls_ros.io.plans import read_plan
from hls_ros.walls.rectangle import Rectangle
from hls_ros.walls.scale import KnownDistance, Scale
from hls_ros.walls.settings import PageSettings, WallSettings
from hls_ros.walls.survey import Marks, survey_plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # Before Python 3.13, argparse takes a box such as -5,20,40,30 for an option.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    parser.add_argument("plan", type=Path, help="an image or a PDF")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--pick", action="store_true", help="mark walls and scale in a window")
    boxes = {
        "--query": "a box across one piece of wall, once for each kind; proposed if there is none",
        "--keep-out": "an area to mark as occupied, such as stairs; may be repeated",
    }
    for flag, text in boxes.items():
        parser.add_argument(
            flag, type=_box, action="append", default=[], metavar="X,Y,W,H", help=text
        )
    parser.add_argument(
        "--crop", type=_box, metavar="X,Y,W,H", help="use only this part of the plan"
    )
    scale = parser.add_mutually_exclusive_group()
    scale.add_argument("--metres-per-pixel", type=float, metavar="S", help="the plan's scale")
    scale.add_argument(
        "--known-distance",
        type=lambda text: KnownDistance(*_numbers(text, "X1,Y1,X2,Y2,METRES")),
        metavar="X1,Y1,X2,Y2,METRES",
        help="two points of the plan and their real distance",
    )
    scale.add_argument(
        "--drawing-scale", type=_ratio, metavar="1:N", help="the scale printed on a PDF's sheet"
    )
    add_settings(parser, PageSettings)
    add_settings(parser, WallSettings)


def _numbers(text: str, form: str) -> list[float]:
    try:
        numbers = [float(part) for part in text.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != len(form.split(",")) or not all(map(math.isfinite, numbers)):
        raise argparse.ArgumentTypeError(f"write it as the numbers {form}, not {text!r}")
    return numbers


def _box(text: str) -> Rectangle:
    return Rectangle(*map(round, _numbers(text, "X,Y,W,H")))


def _ratio(text: str) -> float:
    match = re.fullmatch(r"(?:1\s*[:/]\s*)?(\d+(?:\.\d{1,2})?)", text.strip())
    if not match:
        raise argparse.ArgumentTypeError(f"write it as 1:100 or 100, not {text!r}")
    return float(match[1])


def _as_options(marks: Marks) -> str:
    options = [("query", box) for box in marks.queries]
    options += [("keep_out", box) for box in marks.keep_out]
    given = [*options, *{"crop": marks.crop, **vars(marks.scale)}.items()]
    return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in given if value)


def run(arguments: argparse.Namespace) -> int:
    settings = read_settings(arguments, WallSettings)
    scale = Scale(arguments.metres_per_pixel, arguments.known_distance, arguments.drawing_scale)
    marks = Marks(tuple(arguments.query), scale, arguments.crop, tuple(arguments.keep_out))
    plan = read_plan(arguments.plan, read_settings(arguments, PageSettings))
    if arguments.pick:
        try:
            from hls_ros.cli.picker import pick
        except ImportError as error:
            raise HlsError(
                f"--pick needs Tk (on Debian and Ubuntu, python3-tk): {error}"
            ) from error
        survey = pick(plan, marks, settings)
        print("The same without the window:", _as_options(survey.marks) or "no options")
    else:
        survey = survey_plan(plan, marks, settings)
    print(survey.summary())
    print("Saved", *save_survey(arguments.out, plan, survey, arguments.plan))
    if not survey.map:
        print("For a map, add --metres-per-pixel, --known-distance or, for a PDF, --drawing-scale.")
    return 0
