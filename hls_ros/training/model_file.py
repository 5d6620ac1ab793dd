"""A depth model as one ONNX file: the encoder, then the head under its parameters' own names."""

from pathlib import Path

import onnx
import torch
from onnx import numpy_helper

from hls_ros.depth.inputs import DETAIL
from hls_ros.depth.network import (
    FORMAT_KEY,
    FORMAT_VERSION,
    DepthNetwork,
    format_version,
    open_session,
)
from hls_ros.training.encoder import TAPS, WIDTH
from hls_ros.training.export import export
from hls_ros.training.head import Head


def assemble(encoder: onnx.ModelProto, head: Head) -> onnx.ModelProto:
    rows, columns = (torch.export.Dim(name, min=2, max=200) for name in ("rows", "columns"))
    grid = {1: DETAIL * rows, 2: DETAIL * columns}
    example = {
        "features": torch.zeros(1, 1 + 5 * 7, len(TAPS) * WIDTH),
        "guide": torch.zeros(1, 5 * DETAIL, 7 * DETAIL, 3, dtype=torch.uint8),
        "rays": torch.zeros(1, 5 * DETAIL, 7 * DETAIL, 2),
        "mount": torch.zeros(1, 4),
    }
    shapes = ({1: torch.export.Dim.DYNAMIC}, grid, grid, None)
    exported = export(head, example, ["maps", "pose"], shapes)
    model = onnx.compose.merge_models(encoder, exported, [("features", "features")], doc_string="")
    model.graph.value_info.extend(encoder.graph.output)
    onnx.helper.set_model_props(model, {FORMAT_KEY: str(FORMAT_VERSION)})
    return model


def read_model(path: Path) -> onnx.ModelProto:
    """In the current version, whichever it was stored in."""
    session = open_session(path)
    DepthNetwork(session)  # refuses other files and newer versions
    model = onnx.load(path)
    if format_version(session) == str(FORMAT_VERSION):
        return model
    return assemble(encoder_of(model), head_of(model, whole=False))  # it lacks the side branches


def encoder_of(model: onnx.ModelProto) -> onnx.ModelProto:
    return onnx.utils.Extractor(model).extract_model(["image"], ["features"])


def head_of(model: onnx.ModelProto, whole: bool = True) -> Head:
    head, stored = Head(), {tensor.name: tensor for tensor in model.graph.initializer}
    names = head.state_dict().keys() & stored.keys()
    weights = {name: torch.tensor(numpy_helper.to_array(stored[name])) for name in names}
    head.load_state_dict(weights, strict=whole)
    return head


def set_head(model: onnx.ModelProto, head: Head) -> None:
    weights = head.state_dict()
    for tensor in model.graph.initializer:
        if tensor.name in weights:
            tensor.CopyFrom(numpy_helper.from_array(weights[tensor.name].numpy(), tensor.name))
