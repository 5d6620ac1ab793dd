"""Choosing the depth model that the settings name."""

from pathlib import Path

from hls_ros.depth.anchoring import MetricModel, RelativeModel
from hls_ros.depth.estimate import DepthModel
from hls_ros.depth.foreign import OnnxPredictor, Predictor, TransformersPredictor
from hls_ros.depth.network import BUNDLED, DepthNetwork, format_version, open_session
from hls_ros.errors import HlsError
from hls_ros.options import PerceptionSettings


def load_model(settings: PerceptionSettings) -> DepthModel:
    path = Path(settings.model).expanduser() if settings.model else BUNDLED
    predictor: Predictor
    if path.is_file():
        session = open_session(path, settings.threads)
        if format_version(session):
            return DepthNetwork(session)
        predictor = OnnxPredictor(session)
    elif path.suffix.lower() == ".onnx":
        raise HlsError(f"the depth model {path} does not exist")
    else:
        predictor = TransformersPredictor(str(path), settings.threads)
    output = settings.model_output or predictor.output
    if output == "metric":
        return MetricModel(predictor)
    if output == "relative":
        return RelativeModel(predictor, DepthNetwork(open_session(BUNDLED, settings.threads)))
    raise HlsError(
        f"{settings.model} does not say what it predicts: set model_output (--model-output) to "
        "metric for metres, or to relative for inverse depth of unknown scale and shift"
    )
