"""Running other people's depth models. `anchoring` gives their output its scale."""

from typing import Protocol

import numpy as np
import onnxruntime

from hls_ros.depth.inputs import PATCH, shrink
from hls_ros.depth.network import thread_count
from hls_ros.errors import HlsError

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_STD = np.array([0.229, 0.224, 0.225], np.float32)
_SHORT_SIDE = 518  # Depth Anything's, for a model that takes any size


class Predictor(Protocol):
    output: str  # "metric" or "relative"; empty when the model does not say

    def predict(self, image: np.ndarray) -> np.ndarray:
        """One value per pixel, at a size of the model's choosing, from RGB bytes."""


class OnnxPredictor:
    """Takes (1, 3, height, width) floats normalised as for ImageNet; its first output is depth."""

    output = ""

    def __init__(self, session: onnxruntime.InferenceSession) -> None:
        self._session, inputs = session, session.get_inputs()
        self._input = inputs[0]
        shape = self._input.shape
        takes_floats = len(inputs) == 1 and self._input.type == "tensor(float)"
        if not takes_floats or len(shape) != 4 or (isinstance(shape[1], int) and shape[1] != 3):
            found = ", ".join(f"{each.type} {each.shape}" for each in inputs)
            raise HlsError(
                f"an ONNX depth model must take one float (1, 3, H, W) image, not {found}"
            )

    def predict(self, image: np.ndarray) -> np.ndarray:
        scale = _SHORT_SIDE / min(image.shape[:2])
        height, width = (
            fixed if isinstance(fixed, int) else PATCH * round(side * scale / PATCH)
            for fixed, side in zip(self._input.shape[2:], image.shape, strict=False)
        )
        pixels = (shrink(image, width, height) / np.float32(255) - IMAGENET_MEAN) / IMAGENET_STD
        values = self._session.run(None, {self._input.name: pixels.transpose(2, 0, 1)[None]})[0]
        if values.squeeze().ndim != 2:
            raise HlsError(f"the model's first output must be one depth image, not {values.shape}")
        return np.asarray(values.squeeze(), np.float32)


class TransformersPredictor:
    def __init__(self, name: str, threads: int) -> None:
        try:
            import torch
            import transformers
        except ImportError as error:
            raise HlsError(
                f"{name} is no file, and a transformers model needs torch and transformers: "
                "run `./run setup train`, or `pip install '.[train]'` in the checkout"
            ) from error
        torch.set_num_threads(thread_count(threads))
        try:
            self._processor = transformers.AutoImageProcessor.from_pretrained(
                name, trust_remote_code=False
            )
            model = transformers.AutoModelForDepthEstimation.from_pretrained(
                name, trust_remote_code=False, use_safetensors=True
            )
        except (OSError, ValueError, ImportError) as error:
            raise HlsError(f"cannot load the transformers depth model {name}: {error}") from error
        self._model = model.requires_grad_(False).to("cuda" if torch.cuda.is_available() else "cpu")
        self.output: str = getattr(model.config, "depth_estimation_type", "")

    def predict(self, image: np.ndarray) -> np.ndarray:
        inputs = self._processor(image, return_tensors="pt", input_data_format="channels_last")
        outputs = self._model(**inputs.to(self._model.device))
        (result,) = self._processor.post_process_depth_estimation(outputs)
        return np.asarray(result["predicted_depth"].float().cpu())
