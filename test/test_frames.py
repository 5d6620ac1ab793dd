import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import ExifTags, Image

from hls_ros.errors import HlsError
from hls_ros.geometry.camera import Camera, Mount
from hls_ros.io.files import write_files
from hls_ros.io.frames import Frame, read_frame, write_frame
from hls_ros.io.images import read_rgb

rng = np.random.default_rng(0)
FRAME = Frame(
    rng.integers(256, size=(6, 8, 3), dtype=np.uint8),
    Camera(9, 10, 3.5, 2.5, 8, 6),
    rng.uniform(1, 5, (6, 8)).astype(np.float32),
    Mount(0.3, 12),
)


@pytest.mark.parametrize("farthest", [5, 200])
def test_a_frame_comes_back(tmp_path, farthest):
    depth = FRAME.depth.copy()
    depth[0, :2] = np.nan, farthest
    write_frame(tmp_path / "a.b.png", replace(FRAME, depth=depth))
    frame = read_frame(tmp_path / "a.b.png")
    assert (frame.camera, frame.mount) == (FRAME.camera, FRAME.mount)
    assert (frame.image == FRAME.image).all()
    np.testing.assert_allclose(frame.depth, depth, atol=0.002)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "version 2"),
        ({"depth_scale": None}, "unit"),
        ({"fx": "9,5"}, "9,5"),
        ({"camera_height": 0}, "camera_height"),
    ],
)
def test_bad_descriptions_name_the_cause(tmp_path, change, cause):
    write_frame(tmp_path / "a.png", FRAME)
    description = tmp_path / "a.json"
    description.write_text(json.dumps(json.loads(description.read_text()) | change))
    with pytest.raises(HlsError, match=cause):
        read_frame(tmp_path / "a.png")


def test_photographs_are_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(FRAME.image)).save(tmp_path / "a.png", exif=exif)
    assert (read_rgb(tmp_path / "a.png") == FRAME.image).all()


def test_a_failed_write_changes_no_file(tmp_path):
    (tmp_path / "old").write_bytes(b"old")
    with pytest.raises(OSError):
        write_files({tmp_path / "old": b"new", tmp_path / "old" / "impossible": b""})
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
