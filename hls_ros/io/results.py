"""The files that `hls extract` writes for one image. docs/formats.md describes them."""

import io
from pathlib import Path

import numpy as np

from hls_ros.io.files import encode_json, write_files
from hls_ros.io.images import encode_image
from hls_ros.perception import Result
from hls_ros.pictures import overview

FORMAT_VERSION = 1


def write_result(folder: Path, name: str, result: Result, with_overview: bool = True) -> None:
    depth = io.BytesIO()
    np.save(depth, result.depth)
    cuboids = {"version": FORMAT_VERSION, "cuboids": [box.to_json() for box in result.cuboids]}
    files = {
        "depth.npy": depth.getvalue(),
        "orientation.png": encode_image(result.orientation),
        "cuboids.json": encode_json(cuboids),
    }
    if with_overview:
        files["overview.png"] = encode_image(overview(result))
    write_files({folder / f"{name}.{suffix}": content for suffix, content in files.items()})
