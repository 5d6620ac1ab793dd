import numpy as np
import pytest

from hls_ros.depth.network import BUNDLED, FORMAT_KEY
from hls_ros.errors import HlsError
from hls_ros.evaluation.metrics import depth_errors
from hls_ros.geometry.camera import Mount
from hls_ros.io.frames import SAMPLE, read_frame
from hls_ros.options import PerceptionSettings
from hls_ros.perception import Perception

onnx = pytest.importorskip("onnx", reason="needs the train extra")
FRAME = read_frame(SAMPLE)


def perceive(model, output="", mount=FRAME.mount):
    settings = PerceptionSettings(model=str(model), model_output=output)
    return Perception(settings).from_image(FRAME.image, FRAME.camera, mount)


def answering(values, path):
    """An ONNX model with a depth model's interface whose answer is known."""
    helper, real = onnx.helper, onnx.TensorProto.FLOAT
    answer = onnx.numpy_helper.from_array(values[None].astype(np.float32))
    graph = helper.make_graph(
        [helper.make_node("Constant", [], ["depth"], value=answer)],
        "known",
        [helper.make_tensor_value_info("pixels", real, [1, 3, "h", "w"])],
        [helper.make_tensor_value_info("depth", real, [1, *values.shape])],
    )
    onnx.save(
        helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 20)]), path
    )
    return path


def test_a_metric_model_is_anchored_to_the_ground_only_with_a_height(tmp_path):
    model = answering(1.6 * FRAME.depth, tmp_path / "far.onnx")
    assert depth_errors(perceive(model, "metric").depth, FRAME.depth)["δ1"] > 0.95
    assert depth_errors(perceive(model, "metric", Mount()).depth / 1.6, FRAME.depth)["δ1"] > 0.95


def test_a_relative_model_gets_scale_and_shift_from_the_ground(tmp_path):
    model = answering(37 / FRAME.depth + 5, tmp_path / "relative.onnx")
    near = np.where(FRAME.depth < 20, FRAME.depth, np.nan)
    assert depth_errors(perceive(model, "relative").depth, near)["δ1"] > 0.9
    with pytest.raises(HlsError, match="camera_height"):
        perceive(model, "relative", Mount())
    with pytest.raises(HlsError, match="model_output"):
        perceive(model)


def test_broken_and_newer_models_are_refused(tmp_path):
    (tmp_path / "broken.onnx").write_bytes(b"not a model")
    with pytest.raises(HlsError, match="cannot load"):
        perceive(tmp_path / "broken.onnx")
    model = onnx.load(BUNDLED)
    onnx.helper.set_model_props(model, {FORMAT_KEY: "99"})
    onnx.save(model, tmp_path / "newer.onnx")
    with pytest.raises(HlsError, match="version 99"):
        perceive(tmp_path / "newer.onnx")


@pytest.mark.parametrize("kind", ["metric", "relative"])
def test_a_small_depth_anything_from_a_folder(kind, tmp_path):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    torch.manual_seed(0)
    backbone = transformers.Dinov2Config(
        hidden_size=16,
        num_hidden_layers=4,
        num_attention_heads=1,
        image_size=70,
        out_indices=[1, 2, 3, 4],
        reshape_hidden_states=False,
    )
    config = transformers.DepthAnythingConfig(
        backbone_config=backbone,
        reassemble_hidden_size=16,
        neck_hidden_sizes=[8] * 4,
        fusion_hidden_size=8,
        head_hidden_size=8,
        depth_estimation_type=kind,
        max_depth=20,
    )
    transformers.DepthAnythingForDepthEstimation(config).save_pretrained(tmp_path)
    (tmp_path / "preprocessor_config.json").write_text(
        '{"image_processor_type": "DPTImageProcessor", "size": {"height": 140, "width": 140},'
        ' "keep_aspect_ratio": true, "ensure_multiple_of": 14, "do_pad": false}'
    )
    if kind == "metric":  # untrained, its sigmoid gives half of max_depth
        assert perceive(tmp_path, mount=Mount()).raw_depth == pytest.approx(10, abs=0.5)
    else:
        assert perceive(tmp_path).depth.shape == (480, 640)
        with pytest.raises(HlsError, match="relative depth"):
            perceive(tmp_path, mount=Mount())
