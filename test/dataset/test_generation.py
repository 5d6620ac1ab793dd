"""`hls dataset` on real Gazebo."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import psutil
import pytest
from PIL import Image
from scenes import depth_of

from hls_ros.cli.main import main
from hls_ros.errors import HlsError
from hls_ros.geometry.camera import Camera
from hls_ros.io.frames import read_frame
from hls_ros.sim.dataset.folder import Manifest, list_samples
from hls_ros.sim.dataset.generation import generate
from hls_ros.sim.dataset.samples import draw_sample
from hls_ros.sim.dataset.settings import DatasetSettings

SMALL = {"count": 96, "seed": 7, "width": 160, "height": 120, "image_format": "png"}
OPTIONS = [f"--{name.replace('_', '-')}={value}" for name, value in SMALL.items()]


def files_of(folder):
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


def assert_same_samples(folder, reference):
    assert files_of(folder) == files_of(reference)
    for path in reference.glob("*/*/*"):
        other = folder / path.relative_to(reference)
        if path.name.endswith((".json", ".depth.png")):
            assert other.read_bytes() == path.read_bytes()
        else:  # the sun's turn is rounded differently after another sample
            assert np.abs(np.asarray(Image.open(other), int) - Image.open(path)).max() <= 1


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def dataset(gazebo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a <dataset> é")
    assert main(["dataset", f"--out={folder}", *OPTIONS, "--workers=1"]) == 0
    return folder


def test_every_label_agrees_with_an_independent_renderer(dataset):
    camera, colours = Camera.from_fov(70, 160, 120), set()
    paths = list_samples(dataset, "train") + list_samples(dataset, "test")
    for path in paths:
        frame, sample = read_frame(path), draw_sample(7, int(path.stem), camera)
        box = sample.box
        boxes = [(*box.center[:2], box.yaw, *box.size)]
        truth = depth_of(boxes, frame.mount.height, frame.mount.pitch, camera=frame.camera)
        near, sky = truth < 40, np.isinf(truth)
        assert np.isclose(frame.depth[near], truth[near], rtol=2e-3, atol=4e-3).mean() > 0.999
        assert np.isposinf(frame.depth[sky]).mean() > 0.999
        (label,) = json.loads(path.with_suffix(".json").read_text())["boxes"]
        assert label["label"] == label["shape"] == path.parent.name
        assert np.array(label["vertices"]) == pytest.approx(sample.cuboid.vertices(), abs=1e-3)
        colours.add(frame.image[-1, 80].tobytes())
    assert len(paths) == 96 and len(colours) > 90
    manifest = json.loads((dataset / "manifest.json").read_text())
    assert manifest["version"] == 1 and manifest["complete"]
    assert set(manifest["counts"]["train"].values()) == {21}
    assert set(manifest["counts"]["test"].values()) == {3}
    assert Image.open(dataset / "contact-sheet.jpg").size == (1280, 1200)


def test_it_resumes_after_a_kill_and_after_ctrl_c_and_leaves_no_gazebo(dataset, tmp_path):
    command = [sys.executable, "-m", "hls_ros.cli", "dataset", f"--out={tmp_path}", *OPTIONS]
    for number, status in ((signal.SIGKILL, -9), (signal.SIGTERM, 130)):
        before = len(list(tmp_path.glob("*/*/*.json")))
        with subprocess.Popen([*command, "--workers=1"], stderr=subprocess.PIPE) as process:
            wait_for(lambda before=before: len(list(tmp_path.glob("*/*/*.json"))) > before)
            children = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(number)
            assert b"Traceback" not in process.communicate()[1]
        assert process.returncode == status and len(children) >= 3
        wait_for(lambda children=children: all(map(has_ended, children)))
    first = list_samples(tmp_path, "train")[0]
    first.with_suffix(".json").rename(first.with_name(f".{'0' * 32}.part"))  # killed while renaming
    assert main(["dataset", f"--out={tmp_path}", *OPTIONS]) == 0
    assert_same_samples(tmp_path, dataset)


def test_a_crashed_server_is_replaced(dataset, tmp_path):
    for progress in generate(tmp_path, DatasetSettings(**SMALL, workers=1)):
        if progress.done == 16:
            children = psutil.Process().children(recursive=True)
            (server,) = (child for child in children if child.name().startswith("gz-sim"))
            server.kill()
    assert_same_samples(tmp_path, dataset)


def test_two_dask_workers_give_the_same_samples(dataset, tmp_path):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        address = cluster.scheduler_address
        assert main(["dataset", f"--out={tmp_path}", *OPTIONS, f"--dask={address}"]) == 0
        with distributed.Client(cluster) as client:
            done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(done) == 2 and min(done.values()) > 0
    assert_same_samples(tmp_path, dataset)


def test_other_settings_other_files_and_a_second_writer_are_refused(dataset, tmp_path):
    before = files_of(dataset)
    with pytest.raises(HlsError, match=r"seed 7 \(not 8\)"):
        next(generate(dataset, DatasetSettings(**SMALL | {"seed": 8})))
    with closing(generate(dataset, DatasetSettings(**SMALL))) as first:
        assert next(first).done == 96
        with pytest.raises(HlsError, match="another process"):
            next(generate(dataset, DatasetSettings(**SMALL)))
    assert files_of(dataset) == before
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(HlsError, match="holds other files"):
        next(generate(tmp_path, DatasetSettings(**SMALL)))
    with pytest.raises(HlsError, match="Make room"):
        next(generate(tmp_path / "huge", DatasetSettings(9_999_999, width=4096, height=4096)))
    assert os.listdir(tmp_path / "huge") == []


def test_a_newer_manifest_is_refused(tmp_path):
    (tmp_path / "manifest.json").write_text('{"version": 2}')
    with pytest.raises(HlsError, match="version 2"):
        Manifest.read(tmp_path)


def test_without_gazebo_it_says_what_to_do(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("HLS_GAZEBO", raising=False)
    assert main(["dataset", f"--out={tmp_path}"]) == 1
    assert "./run setup gazebo" in capsys.readouterr().err


def test_it_reads_as_a_torch_dataset(dataset):
    torch = pytest.importorskip("torch")
    from hls_ros.training.shapes import ShapeDataset

    batch = next(iter(torch.utils.data.DataLoader(ShapeDataset(dataset, "test", "vertical"), 8)))
    assert batch["image"].shape == (3, 3, 120, 160) and batch["shape"].tolist() == [3] * 3
    assert batch["depth"].min() == 0 and batch["depth"].isfinite().all()
    centres = batch["vertices"].mean(1)
    x, y, z = (batch["intrinsics"] @ centres[..., None])[..., 0].T
    behind = z - batch["depth"][range(3), (y / z).round().long(), (x / z).round().long()]
    assert ((behind > 0) & (behind < 6)).all()


def test_training_learns_resumes_and_is_evaluated(dataset, tmp_path, capsys):
    pytest.importorskip("onnxscript")
    from hls_ros.evaluation.vertices import evaluate_networks
    from hls_ros.structure.vertices import VertexNetworks

    out = tmp_path / "networks"
    command = ["train", "vertices", str(dataset), f"--out={out}"]
    assert main(command) == 0
    first = (out / "cube.onnx").read_bytes()
    (out / "cube.onnx").unlink()
    assert main(command) == 0
    assert (out / "cube.onnx").read_bytes() == first
    assert main([*command, "--samples=5"]) == 1
    assert "another run" in capsys.readouterr().err
    (table,) = evaluate_networks(dataset, [VertexNetworks(out)], None)
    # An untrained network gives a box of no size, whose error is at least the vertices' spread.
    boxes = [read_frame(path).boxes[0].cuboid for path in list_samples(dataset, "test")]
    spread = np.sqrt(np.mean([box.vertices().var(axis=0) for box in boxes]))
    error = np.mean([row["average rms"] for row in table.values()])
    assert error < 0.5 * spread
    plot = tmp_path / "curve.png"
    assert main(["evaluate", "vertices", str(dataset), str(out), f"--plot={plot}"]) == 0
    assert "Whole chain, two faces or more" in capsys.readouterr().out
    assert Image.open(plot).size == (600, 360)
