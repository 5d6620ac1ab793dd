"""The frozen encoder: DINOv2-small as an int8 ONNX graph that takes any grid of tokens.

The graph is written out directly because an export does not reach ONNX Runtime's fused attention.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic

from hls_ros.depth.foreign import IMAGENET_MEAN, IMAGENET_STD
from hls_ros.depth.inputs import PATCH

SOURCE = "facebook/dinov2-small"
OPSET = 20
IR_VERSION = 10
TAPS = (3, 6, 9, 12)
WIDTH = 384
FEATURE_LIMIT = 8.0  # features are clipped to this, so that training can store them as bytes
_HEADS = 6


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node; inputs that are not names become constants. Return its output's name."""
        output = attributes.pop("output", f"encoder.{len(self.nodes)}")
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        self.nodes.append(helper.make_node(operator, names, [output], output, **attributes))
        return str(output)

    def _constant(self, value: Any) -> str:
        array, name = np.asarray(value), f"encoder.constant.{len(self.constants)}"
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(array, name))
        return name


def _embed(node: _Graph, weights: dict[str, np.ndarray]) -> str:
    kernel = weights["embeddings.patch_embeddings.projection.weight"] / IMAGENET_STD[:, None, None]
    bias = weights["embeddings.patch_embeddings.projection.bias"]
    bias = bias - (kernel * IMAGENET_MEAN[:, None, None]).sum(axis=(1, 2, 3))
    pixels = node("Transpose", node("Cast", "image", to=TensorProto.FLOAT), perm=[0, 3, 1, 2])
    patches = node("Conv", pixels, kernel / 255, bias, strides=[PATCH, PATCH])
    positions = weights["embeddings.position_embeddings"][0]
    side = round((len(positions) - 1) ** 0.5)
    table = positions[1:].T.reshape(1, WIDTH, side, side)
    fitted = node("Resize", table, "", "", node("Shape", patches), mode="linear")
    flat = node("Reshape", node("Add", patches, fitted), [1, WIDTH, -1])
    summary = weights["embeddings.cls_token"] + positions[0]
    return node("Concat", summary, node("Transpose", flat, perm=[0, 2, 1]), axis=1)


def _block(node: _Graph, tokens: str, weights: dict[str, np.ndarray], prefix: str) -> str:
    def pair(name: str) -> tuple[np.ndarray, np.ndarray]:
        return weights[f"{prefix}.{name}.weight"].T, weights[f"{prefix}.{name}.bias"]

    def linear(x: str, name: str, scale: Any = 1.0) -> str:
        matrix, bias = pair(name)
        return node("Add", node("MatMul", x, matrix * scale), bias * scale)

    parts = [pair(f"attention.attention.{name}") for name in ("query", "key", "value")]
    matrix, bias = (np.concatenate(values, axis=-1) for values in zip(*parts, strict=True))
    x = node("LayerNormalization", tokens, *pair("norm1"), epsilon=1e-6)
    x = node("Attention", x, matrix, bias, num_heads=_HEADS, domain="com.microsoft")
    x = linear(x, "attention.output.dense", weights[f"{prefix}.layer_scale1.lambda1"])
    tokens = node("Add", tokens, x)
    x = node("LayerNormalization", tokens, *pair("norm2"), epsilon=1e-6)
    x = node("Gelu", linear(x, "mlp.fc1"), domain="com.microsoft")
    return node("Add", tokens, linear(x, "mlp.fc2", weights[f"{prefix}.layer_scale2.lambda1"]))


def encoder_graph(weights: dict[str, np.ndarray]) -> onnx.ModelProto:
    """`image` (1, height, width, 3) bytes to `features` (1, 1 + tokens, taps × WIDTH)."""
    node, taps = _Graph(), []
    tokens = _embed(node, weights)
    for layer in range(max(TAPS)):
        tokens = _block(node, tokens, weights, f"encoder.layer.{layer}")
        if layer + 1 in TAPS:
            taps.append(node("LayerNormalization", tokens, np.ones(WIDTH), epsilon=1e-6))
    node("Clip", node("Concat", *taps, axis=2), -FEATURE_LIMIT, FEATURE_LIMIT, output="features")
    image = helper.make_tensor_value_info("image", TensorProto.UINT8, [1, "height", "width", 3])
    shape: list[int | str] = [1, "tokens", len(TAPS) * WIDTH]
    features = helper.make_tensor_value_info("features", TensorProto.FLOAT, shape)
    graph = helper.make_graph(node.nodes, "encoder", [image], [features], node.constants)
    opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)


def build_encoder() -> onnx.ModelProto:
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    model = encoder_graph(load_file(hf_hub_download(SOURCE, "model.safetensors")))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "encoder.onnx")
        # Seven-bit weights cannot saturate AVX2's multiply, so every processor agrees.
        quantize_dynamic(
            model,
            path,
            ["MatMul", "Attention"],
            per_channel=True,
            reduce_range=True,
            extra_options={"DefaultTensorType": TensorProto.FLOAT},
        )
        return onnx.load(path)
