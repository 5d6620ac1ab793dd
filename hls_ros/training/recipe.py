"""How the bundled depth model is made. Every stage resumes from the work folder."""

from pathlib import Path

import onnx
import torch

from hls_ros.depth.network import open_session
from hls_ros.io.files import write_files
from hls_ros.io.frames import list_frames
from hls_ros.sim.assets import Assets
from hls_ros.training.corpus import render_corpus
from hls_ros.training.encoder import build_encoder
from hls_ros.training.fit import fit
from hls_ros.training.head import Head
from hls_ros.training.loop import Schedule
from hls_ros.training.model_file import assemble
from hls_ros.training.samples import encode_frames


def train_depth(work: Path, assets: Assets, scenes: int, variants: int, steps: int) -> bytes:
    """Render, encode once, fit the head; return the model as an ONNX file."""
    encoder = work / "encoder.onnx"
    if not encoder.exists():
        write_files({encoder: build_encoder().SerializeToString()})
    render_corpus(work / "frames", range(scenes), assets)
    frames = list_frames(work / "frames")
    samples = encode_frames(frames, work / "samples", open_session(encoder), variants)
    torch.manual_seed(0)
    head = Head()
    fit(head, samples, Schedule(steps), work / "head.pt")
    return bytes(assemble(onnx.load(encoder), head).SerializeToString())
