"""The real window on a virtual screen, driven by real mouse and keyboard events."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image, ImageGrab
from scipy import ndimage
from walls.flats import SOLID, SavedMap, drawn, metres, overlap

from hls_ros.cli.main import main
from hls_ros.walls.colours import WINDOW_COLOUR

pytest.importorskip("tkinter")
pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)


@contextmanager
def process(command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as child:
        try:
            yield child
        finally:
            child.terminate()


class Screen:
    def __init__(self, display):
        self.display, self.environment = display, os.environ | {"DISPLAY": display}

    def do(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self.environment, check=True)

    def wait_for(self, look):
        """What `look` finds, once it finds the same twice, since drawing takes time."""
        deadline, last = time.monotonic() + 60, None
        while True:
            seen = look(np.asarray(ImageGrab.grab(xdisplay=self.display)))
            if seen is not None and seen == last:
                return seen
            assert time.monotonic() < deadline
            last = seen
            time.sleep(0.2)

    def locate_flat(self, other_than=None):
        """From where the outer walls show, a function from metres of the flat to the screen."""

        def look(pixels):
            rows, columns = np.nonzero(ndimage.minimum_filter(pixels.max(axis=2) < 10, 9))
            if not 0 < len(rows) < 10**5 or (columns.min(), np.ptp(columns)) == other_than:
                return None
            return columns.min(), rows.min(), np.ptp(columns)

        left, top, width = self.wait_for(look)
        self.seen, zoom = (left, width), (width + 9) / 14.33
        return lambda *point: np.rint((np.add(point, 0.16)) * zoom + (left - 4.5, top - 4.5))

    def drag(self, start, end, button=1):
        self.do("mousemove", *start, "mousedown", button, "mousemove", *end, "mouseup", button)


@pytest.fixture
def screen():
    command = ["Xvfb", "-wr", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1600x1100x24"]
    with process(command, stderr=subprocess.DEVNULL) as server:
        yield Screen(":" + server.stdout.readline().strip())


def test_marking_walls_scale_and_stairs_by_hand(screen, tmp_path):
    plan, out = tmp_path / "plan.png", tmp_path / "out"
    Image.fromarray(drawn(SOLID)).save(plan)
    command = [sys.executable, "-m", "hls_ros.cli", "walls", plan, "--pick", "--out", out]
    with process(command, env=screen.environment) as picker:
        at = screen.locate_flat()
        screen.do("mousemove", *at(7, 4), "click", 5)  # zoom out, then pan
        at = screen.locate_flat(other_than=screen.seen)
        screen.drag(at(7, 4), at(8, 4.5), button=3)
        at = screen.locate_flat(other_than=screen.seen)

        screen.drag(at(10.8, 0.3), at(10.2, -0.3))
        screen.drag(at(9, 5), at(10, 6))
        screen.do("key", "ctrl+z")
        screen.drag(at(3.8, 6.3), at(4.2, 6.7))
        screen.do("key", "F4")
        screen.drag(at(9, 1), at(10, 3))
        screen.do("key", "F2", "mousemove", *at(0, -0.9), "click", 1)
        screen.do("mousemove", *at(12, -0.9), "click", 1, "sleep", 0.3, "key", "1", "2", "Return")
        screen.wait_for(lambda pixels: (pixels == WINDOW_COLOUR).all(axis=2).sum() > 2000 or None)
        assert not out.exists()
        screen.do("key", "ctrl+s")
        assert picker.wait(60) == 0
        printed = picker.stdout.readline()

    description, saved = json.loads((out / "walls.json").read_text()), SavedMap(out)
    assert len(description["types"]) == 2
    assert description["metres_per_pixel"] == pytest.approx(0.02, rel=0.01)
    assert overlap(np.asarray(Image.open(out / "walls.png")), SOLID.walls()) > 0.98
    assert saved.occupied[saved.cell(metres(SOLID, (9.5, 2)))]
    again = shlex.split(printed.partition(": ")[2])
    assert main(["walls", str(plan), "--out", str(tmp_path), *again]) == 0
    assert (tmp_path / "map.pgm").read_bytes() == (out / "map.pgm").read_bytes()


def test_without_a_display_it_says_so(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("DISPLAY", raising=False)
    Image.fromarray(drawn(SOLID)).save(tmp_path / "plan.png")
    assert main(["walls", str(tmp_path / "plan.png"), "--pick", "--out", str(tmp_path)]) == 1
    assert "needs a display" in capsys.readouterr().err
