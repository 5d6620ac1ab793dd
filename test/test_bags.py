import json

import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from scenes import CAMERA, depth_of

from hls_ros.cli.main import main
from hls_ros.io.frames import SAMPLE, read_frame

STORE, SMALL = get_typestore(Stores.ROS2_JAZZY), CAMERA.resized(160, 120)


def make(kind, *fields):
    package, name = kind.split("/")
    return STORE.types[f"{package}/msg/{name}"](*fields)


def header(frame="camera"):
    return make("std_msgs/Header", make("builtin_interfaces/Time", 1, 0), frame)


def depth(distance):
    metres = depth_of([(1, distance, 0.7, 4, 2, 2)], camera=SMALL)
    counts = np.where(metres < 60, metres * 1000, 0).astype("<u2")
    return make("sensor_msgs/Image", header(), 120, 160, "16UC1", 0, 320, counts.view("u1").ravel())


def picture():
    return make("sensor_msgs/CompressedImage", header(), "jpeg", np.fromfile(SAMPLE, np.uint8))


def info(camera):
    roi = make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    matrices = np.zeros(0), camera.matrix.ravel(), np.zeros(9), np.zeros(12)
    size = camera.height, camera.width
    return make("sensor_msgs/CameraInfo", header(), *size, "plumb_bob", *matrices, 0, 0, roi)


def write(path, messages, storage=StoragePlugin.MCAP):
    with Writer(path, version=9, storage_plugin=storage) as writer:
        kinds = {topic: message.__msgtype__ for topic, message in messages}
        ends = {t: writer.add_connection(t, kind, typestore=STORE) for t, kind in kinds.items()}
        for time, (topic, message) in enumerate(messages, 1):
            writer.write(ends[topic], time, STORE.serialize_cdr(message, kinds[topic]))
    return path


def extract(*arguments):
    return main(["extract", *map(str, arguments), "--no-overview"])


@pytest.mark.parametrize("storage", StoragePlugin)
@pytest.mark.parametrize("given", ["folder", "file", "wildcard", "parent"])
def test_depth_comes_from_both_kinds_of_bag(tmp_path, storage, given):
    messages = [("/rgb/image/compressed", picture()), ("/d/image", depth(8))]
    messages += [("/d/camera_info", info(SMALL)), ("/d/image", depth(9)), ("/d/image", depth(10))]
    bag = write(tmp_path / "run", messages, storage)
    inputs = {"folder": [bag], "file": bag.glob("run*"), "wildcard": bag.iterdir()}
    out = tmp_path / "out"
    assert (
        extract(*inputs.get(given, [tmp_path]), "--measured-depth", "--every", 2, "--out", out) == 0
    )
    results = sorted(out.rglob("*.cuboids.json"))
    assert [path.name[:6] for path in results] == ["000000", "000002"]
    centres = [json.loads(path.read_text())["cuboids"][0]["center"] for path in results]
    assert np.array(centres) == pytest.approx(np.array([(1, 0.5, 8), (1, 0.5, 10)]), abs=0.2)


def test_a_picture_takes_its_scale_from_the_bags_transforms(tmp_path):
    camera = read_frame(SAMPLE).camera
    shift, turn = make("geometry_msgs/Vector3", 0, 0, 0.7), (-0.5, 0.5, -0.5, 0.5)
    mount = make("geometry_msgs/Transform", shift, make("geometry_msgs/Quaternion", *turn))
    stamped = make("geometry_msgs/TransformStamped", header("base_link"), "camera", mount)
    messages = [("/image/compressed", picture()), ("/camera_info", info(camera))]
    bag = write(
        tmp_path / "run", [*messages, ("/tf_static", make("tf2_msgs/TFMessage", [stamped]))]
    )
    assert extract(bag, "--out", tmp_path) == 0
    assert extract(SAMPLE, "--camera-height", 0.7, "--camera-pitch", 0, "--out", tmp_path) == 0
    found, expected = (np.load(tmp_path / f"{name}.depth.npy") for name in ("run/000000", "street"))
    np.testing.assert_allclose(found, expected, rtol=0.01)


def test_an_unclear_or_damaged_bag_says_what_to_do(tmp_path, capsys):
    bag = write(tmp_path / "run", [("/left/image", depth(8)), ("/right/image", depth(9))])
    common, stored = (bag, "--out", tmp_path / "out"), next(bag.glob("*.mcap"))
    for options, complaint in (
        ((), "needs --measured-depth"),
        (("--measured-depth",), "--topic: /left/image, /right/image"),
        (("--topic", "/middle"), "no images on /middle"),
        (("--measured-depth", "--topic", "left/image"), "camera is unknown"),
    ):
        assert extract(*common, *options) == 1
        assert complaint in capsys.readouterr().err
    assert extract(*common, "--measured-depth", "--topic", "/left/image", "--fov", 70) == 0
    stored.write_bytes(stored.read_bytes()[:5000])
    assert extract(*common) == 1
    assert "cannot read the bag" in capsys.readouterr().err
