import numpy as np
import pytest
from scenes import CAMERA, camera_from_world, depth_of

from hls_ros.cli.main import main
from hls_ros.evaluation import metrics
from hls_ros.evaluation.real import steady_share
from hls_ros.geometry.camera import Mount
from hls_ros.geometry.cuboid import Cuboid
from hls_ros.io.frames import SAMPLE, Frame, LabelledBox

BOX = Cuboid(np.array([0, 0.5, 8]), np.array([4.01, 2.01, 2.01]), camera_from_world())
FRAME = Frame(
    None, CAMERA, depth_of([(0, 8, 0, 4, 2, 2)]), Mount(1.5), boxes=(LabelledBox("Car", BOX),)
)


def test_depth_errors_worked_by_hand():
    errors = metrics.depth_errors(
        np.array([10, 20, np.nan, 3, 3]), np.array([10, 2, 8, 90, np.nan])
    )
    assert errors == pytest.approx(
        {"log10": 2 / 3, "rms": ((18**2 + 72**2) / 3) ** 0.5, "AbsRel": 6, "δ1": 1 / 3}
    )


def test_cuboid_scores():
    assert metrics.cuboid_scores([BOX], FRAME, 1.1) == pytest.approx(
        {"precision": 1, "coverage": 1}, abs=0.02
    )
    half = Cuboid(np.array([1, 0.5, 8]), np.array([2, 2, 2]), BOX.rotation)
    assert metrics.cuboid_scores([half], FRAME, 1.1)["coverage"] == pytest.approx(0.5, abs=0.01)
    assert (
        metrics.cuboid_scores([BOX.transformed(np.eye(3), (0, 0, 3))], FRAME, 1.1)["coverage"] == 0
    )


def test_objects_ranged():
    assert [
        right for f in (1.2, 1.3) for _, right in metrics.objects_ranged(f * FRAME.depth, FRAME)
    ] == [True, False]


def test_orientation_f_worked_by_hand():
    labels, truth = np.array([5, 5, 8, 8, 4]), np.array([5, 8, 8, 8, 0])
    assert metrics.orientation_f(labels, truth) == pytest.approx((2 / 3 + 4 / 5) / 2)


def test_steady_share_counts_moved_and_missing_boxes_against():
    assert steady_share([[BOX]] * 3 + [[BOX.transformed(np.eye(3), 0.1)], []]) == pytest.approx(0.6)


def test_evaluate_prints_tables(capsys):
    assert main(["evaluate", "frames", str(SAMPLE.parent)]) == 0
    row = next(line for line in capsys.readouterr().out.splitlines() if "samples" in line)
    assert 0 < float(row.split("|")[3]) < 0.08  # log10


def test_rendered_figures():
    pytest.importorskip("embreex")
    from hls_ros.evaluation.rendered import evaluate_rendered
    from hls_ros.perception import Perception
    from hls_ros.sim.assets import Assets

    tables = evaluate_rendered(1, Assets(), Perception()).tables()
    assert tables["Orientation F, depth with 1% noise"]["town"]["F"] > 0.85
    assert all(row["δ1"] > 0.6 for row in tables["Depth"].values())


def test_the_ray_caster_agrees_with_plane_intersections():
    pytest.importorskip("embreex")
    from hls_ros.sim.raycast import Pose, RayCaster
    from hls_ros.sim.scene import Box, Scene

    scene = Scene([Box((0, 0, -1), (900, 900, 2)), Box((1, 8, 1), (4, 2, 2), 0.7)])
    cast = RayCaster(scene).depth(CAMERA, Pose.looking(np.array([0, 0, 1.5]), 0, 10))
    exact = depth_of([(1, 8, 0.7, 4, 2, 2)], pitch=10)
    assert np.isclose(cast, exact, rtol=1e-3)[exact < 100].mean() > 0.9999
