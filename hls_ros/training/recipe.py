"""How the bundled depth model is made. Every stage resumes from the work folder."""

from pathlib import Path

import onnx
import torch

from hls_ros.depth.network import FORMAT_VERSION, open_session
from hls_ros.io.files import write_files
from hls_ros.sim.assets import Assets
from hls_ros.training.corpus import encode_corpus, render_corpus
from hls_ros.training.encoder import build_encoder
from hls_ros.training.fit import RENDERED, fit
from hls_ros.training.head import Head
from hls_ros.training.loop import Schedule
from hls_ros.training.model_file import assemble

# Most cameras are level, and pitch is guessed less well on photographs than on rendered scenes.
_LEVEL_PULL = 0.7


def train_depth(work: Path, assets: Assets, scenes: int, variants: int, steps: int) -> bytes:
    """Render, encode once, fit the head; return the model as an ONNX file."""
    encoder = work / "encoder.onnx"
    if not encoder.exists():
        write_files({encoder: build_encoder().SerializeToString()})
    work /= f"version{FORMAT_VERSION}"  # another version's samples and checkpoints do not fit
    render_corpus(work / "frames", range(scenes), assets)
    samples = encode_corpus(work / "frames", work / "samples", open_session(encoder), variants)
    torch.manual_seed(0)
    head = Head()
    fit(head, samples, RENDERED, Schedule(steps), work / "head.pt")
    head.level_pull.fill_(_LEVEL_PULL)
    return bytes(assemble(onnx.load(encoder), head).SerializeToString())
