"""The rendered frames that the depth network learns from."""

import zlib
from pathlib import Path

import onnxruntime
from tqdm import tqdm

from hls_ros.io.files import write_files
from hls_ros.io.frames import companion, list_frames, read_description, read_frame, write_frame
from hls_ros.sim.assets import Assets
from hls_ros.sim.views import photograph
from hls_ros.training.samples import store_sample
from hls_ros.training.variation import varied

# Scene number n is of kind MIX[n % len(MIX)].
MIX = (
    *("street", "room", "busy room", "room", "promenade", "room", "busy room", "town", "room"),
    *("lane", "busy room", "room", "street", "busy room", "room", "promenade", "room"),
)
_LOW = 0.6  # metres; cameras under this are rare among the views and common among robots


def render_corpus(folder: Path, scenes: range, assets: Assets) -> None:
    """Render the scenes that the folder lacks, so that an interrupted run resumes."""
    for number in tqdm(scenes, desc="rendering", unit="scene"):
        done = folder / f".{number:06d}.done"
        if done.exists():
            continue
        for view, frame in enumerate(photograph(MIX[number % len(MIX)], number, assets)):
            write_frame(folder / f"{number:06d}-{view:02d}.jpg", frame)
        write_files({done: b""})


def encode_corpus(
    frames: Path, folder: Path, encoder: onnxruntime.InferenceSession, variants: int
) -> list[Path]:
    """The samples of every frame; those already stored are kept."""
    stored, samples = {path.name: path for path in folder.glob("*/*.npz")}, []
    for path in tqdm(list_frames(frames), desc="encoding", unit="frame"):
        is_low = read_description(companion(path, ".json"))["camera_height"] < _LOW
        for variant in range(variants * (1 + is_low)):
            name = f"{path.name}.{variant}.npz"
            if name not in stored:
                frame = varied(read_frame(path), variant, zlib.crc32(path.name.encode()))
                stored[name] = store_sample(frame, encoder, folder, name)
            samples.append(stored[name])
    return samples
