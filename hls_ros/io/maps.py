"""The files made from a floor plan."""

import threading
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from hls_ros.errors import HlsError
from hls_ros.io.files import encode_json, write_files
from hls_ros.io.images import encode_image
from hls_ros.sim.scene import Scene
from hls_ros.sim.sdf import world_sdf
from hls_ros.walls.grid import FREE, OCCUPIED
from hls_ros.walls.overview import draw_overview
from hls_ros.walls.plan import Plan
from hls_ros.walls.robot_map import RobotMap
from hls_ros.walls.survey import Survey

FORMAT_VERSION = 1
_WRITING = threading.Lock()  # so that two saves to one folder do not mix their files


def save_survey(folder: Path, plan: Plan, survey: Survey, source: Path | None) -> list[Path]:
    """Write all the files or none. `source` is the plan's own file, which is never replaced."""
    contents = {
        "walls.png": encode_image(survey.labels),
        "overview.png": encode_image(draw_overview(plan, survey)),
        "walls.json": encode_json(_description(survey)),
    }
    if survey.map:
        contents["map.pgm"] = encode_image(map_picture(survey.map.cells), ".pgm")
        contents["map.yaml"] = _map_yaml(survey.map)
        contents["world.sdf"] = world_sdf(Scene(survey.map.boxes()), "floor_plan")
    files = {folder / name: content for name, content in contents.items()}
    for path in files:
        if path.is_dir():
            raise HlsError(f"cannot write {path}: a folder has that name")
        if source and path.exists() and path.samefile(source):
            raise HlsError(f"saving would overwrite the plan {source}; choose another folder")
    with _WRITING:
        write_files(files)
    return list(files)


def map_picture(cells: np.ndarray) -> np.ndarray:
    """The grey values of Nav2's map saver."""
    picture = np.full(cells.shape, 205, np.uint8)
    picture[cells == FREE], picture[cells == OCCUPIED] = 254, 0
    return picture


def _map_yaml(robot_map: RobotMap) -> bytes:
    fields = {
        "image": "map.pgm",
        "mode": "trinary",
        "resolution": robot_map.grid.resolution,
        "origin": [*robot_map.grid.origin, 0.0],
        "negate": 0,
        "occupied_thresh": 0.65,
        "free_thresh": 0.196,  # any higher, and unknown (205) would read as free
        "hls_format_version": FORMAT_VERSION,
    }
    return yaml.safe_dump(fields, sort_keys=False, default_flow_style=None).encode()


def _description(survey: Survey) -> dict[str, Any]:
    description: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "queries_proposed": not survey.marks.queries,
        "types": [
            {"query": vars(kind.query), "fill": kind.fill, "thickness_px": round(kind.thickness, 2)}
            for kind in survey.types
        ],
    }
    if found := survey.map:
        columns = [values.round(4).tolist() for values in (*found.centre_lines(), found.types)]
        description["metres_per_pixel"] = found.grid.metres_per_pixel
        description["building_size"] = [round(side, 2) for side in found.building_size]
        description["segments"] = [
            dict(zip(("start", "end", "thickness", "type"), row, strict=True))
            for row in zip(*columns, strict=True)
        ]
    return description
