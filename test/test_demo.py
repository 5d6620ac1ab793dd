import re
import subprocess
import sys

from PIL import Image


def test_the_demo_prints_cuboids_and_saves_pictures(ros, tmp_path):
    command = [sys.executable, "-m", "hls_ros.cli", "demo", "--out", tmp_path]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    assert int(re.search(r"(\d+) markers arrived", output)[1]) == output.count("confidence") > 0
    assert (tmp_path / "floor_plan" / "map.pgm").exists()
    for name in ("overlay", "depth", "orientation"):
        assert Image.open(tmp_path / f"{name}.png").size == (640, 480)
