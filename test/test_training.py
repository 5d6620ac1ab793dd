import json
from dataclasses import replace

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the train extra")
from hls_ros.cli.main import main
from hls_ros.depth.inputs import image_inputs, mount_input
from hls_ros.depth.network import BUNDLED, open_session
from hls_ros.errors import HlsError
from hls_ros.evaluation.metrics import depth_errors
from hls_ros.geometry.camera import Mount
from hls_ros.io.frames import SAMPLE, read_frame, write_frame
from hls_ros.options import PerceptionSettings
from hls_ros.perception import Perception
from hls_ros.training import adaptation
from hls_ros.training.model_file import encoder_of, head_of, read_model

FRAME = read_frame(SAMPLE)


def test_the_bundled_file_holds_the_head_that_torch_runs():
    model = read_model(BUNDLED)
    inputs = {**image_inputs(FRAME.image, FRAME.camera), "mount": mount_input(FRAME.mount)}
    maps, _ = open_session(BUNDLED).run(["maps", "pose"], inputs)
    (features,) = open_session(encoder_of(model).SerializeToString()).run(
        None, {"image": inputs.pop("image")}
    )
    with torch.no_grad():
        expected, _ = head_of(model)(
            torch.tensor(features), **{k: torch.tensor(v) for k, v in inputs.items()}
        )
    np.testing.assert_allclose(maps, expected, atol=0.01)


def recording(folder, count):
    """A world of half the size, which only adapting can reveal. Names run against time."""
    for number in range(count):
        frame = replace(FRAME, depth=FRAME.depth / 2, mount=Mount(), ground=None, timestamp=-number)
        write_frame(folder / f"{number:02d}.jpg", frame)
    return folder


def test_the_latest_frames_are_set_aside_behind_a_gap(tmp_path):
    training, _, aside = adaptation.split_frames([recording(tmp_path, 10)])
    assert [int(path.stem) for path in aside] == [1, 0]
    assert [int(path.stem) for path in training] == [9, 8, 7, 6, 5, 4, 3]
    with pytest.raises(HlsError, match="8 frames or more"):
        adaptation.split_frames([recording(tmp_path / "few", 3)])


def test_adapting_writes_a_better_model_and_overwrites_none(tmp_path, capsys):
    command = [
        "train",
        "adapt",
        str(recording(tmp_path, 8)),
        "--steps",
        "20",
        "--out",
        str(tmp_path / "a.onnx"),
    ]
    assert main(command) == 0
    assert "before" in capsys.readouterr().out
    before, after = (
        depth_errors(
            Perception(PerceptionSettings(model=model)).from_image(FRAME.image, FRAME.camera).depth,
            FRAME.depth / 2,
        )
        for model in ("", str(tmp_path / "a.onnx"))
    )
    assert after["log10"] < 0.6 * before["log10"]
    assert main(command) == 1


def test_training_from_scratch_resumes_and_gives_a_model_that_runs(tmp_path):
    work = tmp_path / "work"
    work.mkdir()
    (work / "encoder.onnx").write_bytes(
        encoder_of(read_model(BUNDLED)).SerializeToString()
    )  # no download
    command = ["train", "depth", "--work", str(work), "--scenes", "1", "--variants", "1", "--steps"]
    assert main([*command, "2", "--out", str(tmp_path / "first.onnx")]) == 0
    written = {path: path.stat().st_mtime_ns for path in work.rglob("*.npz")}
    assert main([*command, "4", "--out", str(tmp_path / "second.onnx")]) == 0
    assert written == {path: path.stat().st_mtime_ns for path in work.rglob("*.npz")} != {}
    assert torch.load(work / "head.pt")["step"] == 4
    perception = Perception(PerceptionSettings(model=str(tmp_path / "second.onnx")))
    assert np.isfinite(perception.from_image(FRAME.image, FRAME.camera).depth).any()


def test_fitting_the_orientation_tree(tmp_path):
    from hls_ros.training.tree import fit_tree, tree_samples, tree_to_json

    features, labels = tree_samples(scenes=2)
    tree = fit_tree(features[::2], labels[::2])
    assert tree.score(features[1::2], labels[1::2]) > 0.8
    assert set(json.loads(json.dumps(tree_to_json(tree)))["label"]) >= {0, 4, 5, 6, 8}
