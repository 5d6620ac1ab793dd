"""From torch to ONNX."""

import logging
import warnings
from typing import Any

import onnx
import torch

from hls_ros.training.encoder import IR_VERSION, OPSET


def export(
    module: torch.nn.Module,
    example: dict[str, torch.Tensor],
    outputs: list[str],
    dynamic_shapes: Any = None,
) -> onnx.ModelProto:
    """Parameters keep their names."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            tuple(example.values()),
            input_names=list(example),
            output_names=outputs,
            dynamic_shapes=dynamic_shapes,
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
    return exported
