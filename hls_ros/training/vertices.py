"""How the vertex networks are made from the shape dataset."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor
from tqdm import tqdm

from hls_ros.errors import HlsError
from hls_ros.geometry.cuboid import SHAPES
from hls_ros.io.files import encode_json, read_json, write_files
from hls_ros.sim.dataset.cutouts import StoredBox, read_stored_box
from hls_ros.sim.dataset.folder import Manifest, list_samples
from hls_ros.structure.portrait import COLUMNS, ROWS, portray
from hls_ros.structure.vertices import FORMAT_KEY, FORMAT_VERSION, SAMPLES_KEY, network_path
from hls_ros.training.export import export
from hls_ros.training.loop import Schedule, train
from hls_ros.training.vertex_network import VertexNetwork, describe
from hls_ros.training.vertex_views import training_view

BATCH = 64
_STEPS_PER_ROOT = 11  # of the number of samples
_FEWEST_STEPS = 120  # with fewer, batch norm's running statistics have not settled
_RATE = 6e-3
_QUADRATIC = 0.03  # error up to which the loss is quadratic, in half a portrait's height
_RUN = "training.json"


def train_vertices(dataset: Path, out: Path, samples: int | None, steps: int | None) -> None:
    """One network per shape, on its first `samples`. `out` also holds what resuming needs."""
    paths = {shape: list_samples(dataset, "train", shape)[:samples] for shape in SHAPES}
    if (fewest := min(map(len, paths.values()))) < (samples or 1):
        raise HlsError(f"{dataset} has only {fewest} training samples of some shape")
    run = {
        "dataset": dataclasses.asdict(Manifest.read(dataset).recipe),
        "samples": {shape: len(own) for shape, own in paths.items()},
        "steps": steps,
    }
    if out.exists() and any(out.iterdir()) and not _holds(out, run):
        raise HlsError(f"{out} holds other files, or another run; choose a new folder")
    write_files({out / _RUN: encode_json(run)})
    for shape, own in paths.items():
        if (model := network_path(out, shape)).exists():
            continue
        boxes = [read_stored_box(path) for path in tqdm(own, shape, unit="sample")]
        length = max(steps or round(_STEPS_PER_ROOT * math.sqrt(len(boxes))), _FEWEST_STEPS)
        checkpoint = model.with_suffix(".pt")
        write_files({model: to_onnx(fit_network(boxes, length, checkpoint), len(boxes))})
        checkpoint.unlink()


def _holds(out: Path, run: object) -> bool:
    return (out / _RUN).exists() and read_json(out / _RUN) == run


def fit_network(boxes: Sequence[StoredBox], steps: int, checkpoint: Path | None) -> VertexNetwork:
    torch.manual_seed(0)
    network = VertexNetwork().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    depths = np.empty((BATCH, ROWS, COLUMNS), np.float32)

    def step_losses(rng: np.random.Generator, device: torch.device) -> Iterator[dict[str, Tensor]]:
        contexts: list[np.ndarray] = []
        targets: list[np.ndarray] = []
        while len(targets) < BATCH:
            cutout, box = training_view(boxes[int(rng.integers(len(boxes)))], rng)
            if portrait := portray(cutout):
                depths[len(targets)] = portrait.depth
                contexts.append(portrait.context)
                targets.append(describe(box, portrait))
        depth, context, target = (
            torch.from_numpy(np.asarray(part, np.float32)).to(device)
            for part in (depths, contexts, targets)
        )
        numbers = network.numbers(depth, context)
        yield {"error": torch.nn.functional.smooth_l1_loss(numbers, target, beta=_QUADRATIC)}

    train(network, step_losses, Schedule(steps, _RATE), checkpoint)
    return network


def to_onnx(network: VertexNetwork, samples: int) -> bytes:
    example = {"depth": torch.zeros(1, ROWS, COLUMNS), "context": torch.zeros(1, 3)}
    plain = network.to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    model = export(plain, example, ["vertices"])
    onnx.helper.set_model_props(model, {FORMAT_KEY: str(FORMAT_VERSION), SAMPLES_KEY: str(samples)})
    return bytes(model.SerializeToString())
