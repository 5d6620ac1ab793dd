"""The four vertex networks, under ONNX Runtime."""

from pathlib import Path

import numpy as np

from hls_ros.depth.network import open_session
from hls_ros.errors import HlsError
from hls_ros.geometry.cuboid import SHAPES
from hls_ros.structure.portrait import Cutout, portray

BUNDLED = Path(__file__).parents[1] / "weights" / "vertices"
FORMAT_KEY, FORMAT_VERSION = "hls_ros_vertex_format", 1
SAMPLES_KEY = "hls_ros_training_samples"


def network_path(folder: Path, shape: str) -> Path:
    return folder / f"{shape}.onnx"


class VertexNetworks:
    def __init__(self, folder: Path = BUNDLED) -> None:
        self._sessions = {}
        for shape in SHAPES:
            path = network_path(folder, shape)
            session = self._sessions[shape] = open_session(path, threads=1)
            metadata = session.get_modelmeta().custom_metadata_map
            if (version := metadata.get(FORMAT_KEY)) != str(FORMAT_VERSION):
                raise HlsError(
                    f"{path} must be a vertex network of format version {FORMAT_VERSION}, "
                    f"but has version {version}"
                )
            self.samples = int(metadata[SAMPLES_KEY])  # that each was trained on

    def propose(self, shape: str, cutout: Cutout) -> np.ndarray | None:
        """The whole box's (8, 3) vertices in the level frame; None if it cannot be portrayed."""
        if (portrait := portray(cutout)) is None:
            return None
        inputs = {"depth": portrait.depth[None], "context": portrait.context[None]}
        return portrait.to_level(self._sessions[shape].run(None, inputs)[0][0])
