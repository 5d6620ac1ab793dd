import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scenes import CAMERA, camera_from_world, depth_of

torch = pytest.importorskip("torch", reason="needs the train extra")
from hls_ros.cli.main import main
from hls_ros.depth.inputs import image_inputs, mount_input
from hls_ros.depth.network import BUNDLED, format_version, open_session
from hls_ros.errors import HlsError
from hls_ros.evaluation.metrics import depth_errors
from hls_ros.geometry.camera import Mount, up_vector
from hls_ros.geometry.cuboid import Cuboid
from hls_ros.io.frames import SAMPLE, Frame, LabelledBox, read_frame, write_frame
from hls_ros.options import PerceptionSettings
from hls_ros.perception import Perception
from hls_ros.training import adaptation
from hls_ros.training.fit import load_batch
from hls_ros.training.losses import losses
from hls_ros.training.model_file import encoder_of, head_of, read_model
from hls_ros.training.samples import store_sample
from hls_ros.training.variation import varied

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


def test_a_model_stored_in_version_1_runs_and_is_adapted_from_whole(tmp_path):
    command = ["git", "show", "9ffff02:hls_ros/weights/depth.onnx"]
    if not shutil.which("git"):
        pytest.skip("needs git")
    stored = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, check=False)
    if stored.returncode:
        pytest.skip("needs the repository's history")
    path = tmp_path / "old.onnx"
    path.write_bytes(stored.stdout)
    result = Perception(PerceptionSettings(model=str(path))).from_image(
        FRAME.image, FRAME.camera, FRAME.mount
    )
    assert depth_errors(result.depth, FRAME.depth)["δ1"] > 0.8
    inputs = {**image_inputs(FRAME.image, FRAME.camera), "mount": mount_input(FRAME.mount)}
    migrated = open_session(read_model(path).SerializeToString())
    assert (format_version(open_session(path)), format_version(migrated)) == ("1", "2")
    np.testing.assert_allclose(
        migrated.run(["maps"], inputs), open_session(path).run(["maps"], inputs), atol=0.01
    )


def test_a_current_model_that_lacks_a_weight_is_not_filled_in():
    model = read_model(BUNDLED)
    next(tensor for tensor in model.graph.initializer if tensor.name == "wide.weight").name = "x"
    with pytest.raises(RuntimeError, match=r"wide\.weight"):
        head_of(model)


def batch_of(frame, folder):
    encoder = open_session(encoder_of(read_model(BUNDLED)).SerializeToString())
    return load_batch([store_sample(frame, encoder, folder, "sample")], torch.device("cpu"))


def frame_of(boxes, label=""):
    rotation = camera_from_world()
    labelled = [
        LabelledBox(
            label, Cuboid(rotation @ (x, y, size[2] / 2 - 1.5), np.add(size, 0.02), rotation)
        )
        for x, y, _, *size in boxes
    ]
    image = np.zeros((CAMERA.height, CAMERA.width, 3), np.uint8)
    return Frame(image, CAMERA, depth_of(boxes), Mount(1.5), up_vector(0), boxes=tuple(labelled))


@pytest.mark.parametrize("variant", [0, 1])
def test_a_far_person_weighs_as_much_as_a_near_one_mirrored_or_not(tmp_path, variant):
    people = [(-1, 5, 0, 0.5, 0.4, 1.8), (3, 15, 0, 0.5, 0.4, 1.8)]
    batch = batch_of(varied(frame_of(people, "Pedestrian"), variant, seed=0), tmp_path)
    shares, far = batch["objects"], batch["log_depth"].exp() > 10
    assert [shares[far].sum(), shares[~far].sum()] == pytest.approx([1, 1], abs=0.01)
    assert shares[far].count_nonzero() < shares[~far].count_nonzero() / 5


def test_the_orientation_loss_minds_a_small_side_wall(tmp_path):
    batch = batch_of(frame_of([(0, 6, 0, 20, 1, 9), (-2.5, 5, 0, 1, 1, 9)]), tmp_path)
    exact = batch["normals"].nan_to_num()
    side = exact[..., :1] > 0.5
    assert 0.01 < side.float().mean() < 0.08

    def loss(normals):
        maps = torch.nn.functional.pad(normals, (1, 3))
        return losses(maps, batch["pose"], batch)["orientation"]

    assert loss(exact) < 0.05
    # One of the picture's three orientations is lost.
    assert loss(torch.tensor([0.0, 0, -1]).where(side, exact)) == pytest.approx(1 / 3, abs=0.05)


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


def test_adapting_saves_nothing_if_the_later_frames_get_worse(tmp_path, capsys):
    for number in range(8):
        depth = FRAME.depth / (3 if number < 6 else 1)
        write_frame(tmp_path / f"{number}.jpg", replace(FRAME, depth=depth, mount=Mount()))
    out = tmp_path / "a.onnx"
    assert main(["train", "adapt", str(tmp_path), "--steps", "8", "--out", str(out)]) == 1
    assert "no better" in capsys.readouterr().err and not out.exists()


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
    assert torch.load(next(work.rglob("head.pt")))["step"] == 4
    perception = Perception(PerceptionSettings(model=str(tmp_path / "second.onnx")))
    assert np.isfinite(perception.from_image(FRAME.image, FRAME.camera).depth).any()


def test_fitting_the_orientation_tree(tmp_path):
    from hls_ros.training.tree import fit_tree, tree_samples, tree_to_json

    features, labels = tree_samples(scenes=2)
    tree = fit_tree(features[::2], labels[::2])
    assert tree.score(features[1::2], labels[1::2]) > 0.8
    assert set(json.loads(json.dumps(tree_to_json(tree)))["label"]) >= {0, 4, 5, 6, 8}
