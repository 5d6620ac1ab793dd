import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image
from scenes import CAMERA, depth_of

from hls_ros.cli.main import main
from hls_ros.io.frames import SAMPLE
from hls_ros.io.sources import CameraFinder
from hls_ros.options import CameraSettings

CALIBRATION = f"""\
image_width: 640
image_height: 480
camera_matrix: {{rows: 3, cols: 3, data: [{CAMERA.fx}, 0, 319.5, 0, {CAMERA.fy}, 239.5, 0, 0, 1]}}
distortion_model: plumb_bob
distortion_coefficients: {{rows: 1, cols: 5, data: [0, 0, 0e0, 0, 0]}}
"""


def extract(*arguments):
    return main(["extract", *map(str, arguments)])


def cuboids(path):
    return json.loads(path.read_text())["cuboids"]


@pytest.fixture
def measured(tmp_path):
    depth = depth_of([(1, 8, 0.7, 4, 2, 2)])
    cv2.imwrite(
        str(tmp_path / "box.depth.png"), np.where(depth < 60, depth * 1000, 0).astype(np.uint16)
    )
    cv2.imwrite(str(tmp_path / "box.png"), np.zeros((480, 640, 3), np.uint8))
    return tmp_path / "box.png"


def test_an_image_gives_the_four_files(tmp_path):
    assert extract(SAMPLE, "--out", tmp_path) == 0
    depth, labels = (
        np.load(tmp_path / "street.depth.npy"),
        Image.open(tmp_path / "street.orientation.png"),
    )
    assert (depth.shape, depth.dtype, labels.size, labels.mode) == (
        (480, 640),
        np.float32,
        (640, 480),
        "L",
    )
    assert set(cuboids(tmp_path / "street.cuboids.json")[0]) == {
        "center",
        "size",
        "R",
        "shape",
        "confidence",
    }
    assert Image.open(tmp_path / "street.overview.png").width > 640


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_measured_depth_with_a_calibration_file(measured, tmp_path, encoding):
    (tmp_path / "camera.yaml").write_text(CALIBRATION, encoding, newline="\r\n")
    options = ("--measured-depth", "--depth-scale", 1000, "--camera", tmp_path / "camera.yaml")
    assert extract(*tmp_path.glob("*.png"), *options, "--out", tmp_path / "out") == 0
    (box,) = cuboids(tmp_path / "out" / "box.cuboids.json")
    assert box["center"] == pytest.approx([1, 0.5, 8], abs=0.1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ((), "camera is unknown"),
        (("--fov", 70, "--measured-depth"), "unit"),
        (("--fov", 700), "5 to 170"),
        (("--fov", 70, "--model", "absent.onnx"), "does not exist"),
    ],
)
def test_nothing_is_guessed(measured, tmp_path, capsys, options, cause):
    assert extract(measured, *options, "--out", tmp_path / "out") == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_batch_outlives_bad_files_and_keeps_namesakes_apart(tmp_path, capsys):
    for folder in ("left", "right"):
        (tmp_path / folder).mkdir()
        shutil.copy(SAMPLE, tmp_path / folder / "é 1.jpg")
    (tmp_path / "left" / "cut.jpg").write_bytes(SAMPLE.read_bytes()[:3000])
    Image.new("RGB", (64, 48)).save(tmp_path / "left" / "black.png")
    out = tmp_path / "out"
    assert (
        extract(
            tmp_path / "left", tmp_path / "gone.png", tmp_path / "right", "--fov", 75, "--out", out
        )
        == 1
    )
    errors = capsys.readouterr().err
    assert "cut.jpg" in errors and "gone.png" in errors
    assert (
        cuboids(out / "left" / "é 1.jpg.cuboids.json")
        == cuboids(out / "right" / "é 1.jpg.cuboids.json")
        != []
    )
    assert cuboids(out / "black.cuboids.json") == []
    assert np.isnan(np.load(out / "black.depth.npy")).all()


def test_a_video(tmp_path):
    writer = cv2.VideoWriter(
        str(tmp_path / "drive.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 10, (640, 480)
    )
    for _ in range(5):
        writer.write(cv2.imread(str(SAMPLE)))
    writer.release()
    assert (
        extract(
            tmp_path / "drive.avi", "--fov", 75, "--every", 2, "--no-overview", "--out", tmp_path
        )
        == 0
    )
    names = sorted(path.name for path in (tmp_path / "drive").glob("*.json"))
    assert names == [f"00000{number}.cuboids.json" for number in (0, 2, 4)]


def test_exif_gives_the_focal_length(tmp_path):
    exif = Image.Exif()
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.FocalLengthIn35mmFilm: 36}
    Image.new("RGB", (300, 200)).save(tmp_path / "photo.jpg", exif=exif)
    camera, _, _ = CameraFinder(CameraSettings(), None).find(tmp_path / "photo.jpg", 300, 200)
    assert camera.fx == pytest.approx(300)  # a 36 mm lens on film 36 mm wide


def test_inference_needs_neither_ros_nor_torch(tmp_path):
    blocked = ("rclpy", "torch", "transformers", "embreex", "onnx")
    program = f"import sys; sys.modules.update(dict.fromkeys({blocked}))\n"
    program += "from hls_ros.cli.main import main; sys.exit(main())"
    subprocess.run(
        [sys.executable, "-c", program, "extract", SAMPLE, "--out", tmp_path], check=True
    )
    assert cuboids(tmp_path / "street.cuboids.json")
