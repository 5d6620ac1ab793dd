"""A depth model as one ONNX file: the encoder, then the head under its parameters' own names."""

import logging
import warnings
from pathlib import Path

import onnx
import torch
from onnx import numpy_helper

from hls_ros.depth.inputs import DETAIL
from hls_ros.depth.network import FORMAT_KEY, FORMAT_VERSION, DepthNetwork, open_session
from hls_ros.training.encoder import IR_VERSION, OPSET, TAPS, WIDTH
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
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            head.eval(),
            tuple(example.values()),
            input_names=list(example),
            output_names=["maps", "pose"],
            dynamic_shapes=({1: torch.export.Dim.DYNAMIC}, grid, grid, None),
            opset_version=OPSET,
            optimize=False,  # ONNX Runtime folds constants when it loads; here it would rename them
            verbose=False,
        )
    assert program is not None
    exported = program.model_proto
    exported.ir_version = IR_VERSION
    graph = exported.graph
    del graph.value_info[:]
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]  # stack traces, with the paths of the machine
    model = onnx.compose.merge_models(encoder, exported, [("features", "features")], doc_string="")
    model.graph.value_info.extend(encoder.graph.output)
    onnx.helper.set_model_props(model, {FORMAT_KEY: str(FORMAT_VERSION)})
    return model


def read_model(path: Path) -> onnx.ModelProto:
    DepthNetwork(open_session(path))  # refuses other files and versions
    return onnx.load(path)


def encoder_of(model: onnx.ModelProto) -> onnx.ModelProto:
    return onnx.utils.Extractor(model).extract_model(["image"], ["features"])


def head_of(model: onnx.ModelProto) -> Head:
    head, stored = Head(), {tensor.name: tensor for tensor in model.graph.initializer}
    weights = {
        name: torch.tensor(numpy_helper.to_array(stored[name])) for name in head.state_dict()
    }
    head.load_state_dict(weights)
    return head


def set_head(model: onnx.ModelProto, head: Head) -> None:
    weights = head.state_dict()
    for tensor in model.graph.initializer:
        if tensor.name in weights:
            tensor.CopyFrom(numpy_helper.from_array(weights[tensor.name].numpy(), tensor.name))
