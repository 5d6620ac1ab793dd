"""The rendered frames that the depth network learns from."""

from pathlib import Path

from tqdm import tqdm

from hls_ros.io.files import write_files
from hls_ros.io.frames import write_frame
from hls_ros.sim.assets import Assets
from hls_ros.sim.views import photograph

# Scene number n is of kind MIX[n % len(MIX)].
MIX = ("street", "room", "room", "room", "street", "room", "room", "town", "lane", "room")


def render_corpus(folder: Path, scenes: range, assets: Assets) -> None:
    """Render the scenes that the folder lacks, so that an interrupted run resumes."""
    for number in tqdm(scenes, desc="rendering", unit="scene"):
        done = folder / f".{number:06d}.done"
        if done.exists():
            continue
        for view, frame in enumerate(photograph(MIX[number % len(MIX)], number, assets)):
            write_frame(folder / f"{number:06d}-{view:02d}.jpg", frame)
        write_files({done: b""})
