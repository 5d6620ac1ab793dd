import importlib.util
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from walls.flats import SOLID, SavedMap, drawn, metres, overlap

pytest.importorskip("rclpy", reason="needs ROS 2: use ./run test")
from nav_msgs.msg import OccupancyGrid
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image as ImageMessage
from visualization_msgs.msg import Marker, MarkerArray

from hls_ros.nodes.client import Client, started
from hls_ros.nodes.messages import to_image
from hls_ros.nodes.processes import running
from hls_ros.nodes.wall_demo import run_wall_demo
from hls_ros.nodes.wall_messages import to_box
from hls_ros.sim.floor_plan import Flat
from hls_ros_interfaces.msg import PixelBox
from hls_ros_interfaces.srv import RetrieveWalls

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("node")
    for name in "plans", "maps", "elsewhere":
        (folder / name).mkdir()
    (folder / "maps" / "link").symlink_to(folder / "elsewhere")
    (folder / "plans" / "broken.png").write_text("not a picture")
    Image.fromarray(drawn(SOLID)).save(folder / "plans" / "flat.png")
    return folder


@pytest.fixture(scope="module")
def client(ros, folder):
    folders = {"save_folder": str(folder / "maps"), "plan_folder": str(folder / "plans")}
    with started("wall_node", **folders) as client:
        yield client


def request(**fields):
    queries = [to_box(query) for query in SOLID.queries()]
    usual = {"path": "flat.png", "queries": queries, "metres_per_pixel": 0.02}
    return RetrieveWalls.Request(**usual | fields)


def retrieve(client, **fields):
    return client.call("retrieve_walls", RetrieveWalls, request(**fields))


def labels_of(response):
    return np.reshape(response.labels.data, (response.labels.height, response.labels.width))


def test_the_answer_the_saved_map_and_the_latched_topics_agree(client, folder):
    response = retrieve(client, save_path="floor 1")
    assert response.success, response.message
    assert overlap(labels_of(response), SOLID.walls()) > 0.98
    assert list(response.building_size) == pytest.approx([14.3, 8.3], abs=0.08)
    saved, info = SavedMap(folder / "maps" / "floor 1"), response.map.info
    cells = np.reshape(response.map.data, (info.height, info.width))
    assert np.array_equal(cells, 100 * saved.occupied - 1 * saved.unknown)
    assert [info.origin.position.x, info.origin.position.y, 0] == saved.fields["origin"]
    assert cells[saved.cell(metres(SOLID, [(4, 1), (9, 4), (5, -1)]))].tolist() == [100, 0, -1]

    maps = client.listen("floor_plan/map", OccupancyGrid, LATCHED)
    arrays = client.listen("floor_plan/markers", MarkerArray, LATCHED)
    client.wait(lambda: maps and arrays, "the latched topics")
    assert maps == [response.map]
    clear, *boxes = arrays[0].markers
    assert clear.action == Marker.DELETEALL
    assert {box.ns for box in boxes} == {"wall_type_1", "wall_type_2", "window"}
    for box, segment in zip(boxes, response.segments, strict=True):
        assert box.header.frame_id == "map"
        assert box.scale.y == pytest.approx(segment.thickness)
        assert saved.occupied[saved.cell((box.pose.position.x, box.pose.position.y))]


def test_an_image_with_no_query_and_no_scale(client):
    pixels = np.zeros((*SOLID.shape, 4), np.uint8)
    pixels[..., 3] = 255 - drawn(SOLID)
    height, width = SOLID.shape
    image = ImageMessage(height=height, width=width, step=4 * width, encoding="bgra8")
    image.data = pixels.tobytes()
    response = retrieve(client, path="", image=image, queries=[], metres_per_pixel=0.0)
    assert overlap(labels_of(response), SOLID.walls()) > 0.98
    assert (len(response.queries), len(response.map.data)) == (2, 0)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"save_path": "../elsewhere"}, "outside the node's save_folder"),
        ({"save_path": "link/map"}, "outside the node's save_folder"),
        ({"path": "../elsewhere/plan.png"}, "outside the node's plan_folder"),
        ({"path": "missing.png"}, "not a file"),
        ({"path": "broken.png"}, "damaged"),
        ({"path": ""}, "path or as an image"),
        ({"queries": [PixelBox(x=500, y=400, width=30, height=30)]}, "blank"),
        ({"known_distance": 3.0}, "one way only"),
    ],
)
def test_a_bad_request_is_refused_and_the_node_lives_on(client, folder, fields, cause):
    response = retrieve(client, **fields)
    assert not response.success
    assert cause in response.message
    assert not list((folder / "elsewhere").iterdir())
    assert retrieve(client).success


def test_callers_cannot_move_the_save_folder(client, folder):
    change = Parameter("save_folder", value=str(folder / "elsewhere")).to_parameter_msg()
    answer = client.call(
        "wall_node/set_parameters", SetParameters, SetParameters.Request(parameters=[change])
    )
    assert not answer.results[0].successful


def test_it_answers_during_long_requests_and_keeps_callers_apart(client):
    large, caller = (
        Flat(metres_per_pixel=0.005),
        client.create_client(RetrieveWalls, "retrieve_walls"),
    )
    parameters = client.create_client(GetParameters, "wall_node/get_parameters")
    client.wait(lambda: caller.service_is_ready() and parameters.service_is_ready(), "the services")
    slow = request(path="", image=to_image(large.draw()), queries=[], metres_per_pixel=0.005)
    futures = [caller.call_async(each) for each in (slow, slow, *[request()] * 3)]
    answer = parameters.call_async(GetParameters.Request(names=["resolution"]))
    client.wait(answer.done, "the parameter")
    assert not (futures[0].done() or futures[1].done())
    client.wait(lambda: all(future.done() for future in futures), "all answers")
    for future, flat in zip(futures, (large, large, SOLID, SOLID, SOLID), strict=True):
        assert overlap(labels_of(future.result()), flat.walls()) > 0.96


def test_the_example_client(client, folder):
    script = Path(__file__).parents[2] / "examples" / "retrieve_walls.py"
    command = [
        sys.executable,
        script,
        folder / "plans" / "flat.png",
        "0.02",
        *map(str, SOLID.queries()),
    ]
    command += ["--ros-args", "-r", f"__ns:={client.get_namespace()}"]
    assert "14.3 × 8.3 m" in subprocess.check_output(command, text=True, timeout=120)


def test_by_default_nothing_is_saved_and_a_signal_ends_the_node_cleanly(ros, folder):
    with (folder / "log").open("w") as log, started("wall_node", log) as client:
        plan, target = str(folder / "plans" / "flat.png"), str(folder / "elsewhere")
        assert "saving is off" in retrieve(client, path=plan, save_path=target).message
        caller = client.create_client(RetrieveWalls, "retrieve_walls")
        client.wait(caller.service_is_ready, "the service")
        futures = [caller.call_async(request(path=plan)) for _ in range(8)]
        client.wait(futures[0].done, "the first answer")
        client.process.terminate()
        assert client.process.wait(30) == 0
    assert "Traceback" not in (folder / "log").read_text()


def test_the_demo_step(ros, tmp_path, capsys):
    run_wall_demo(tmp_path)
    assert "14.3 × 8.3 m" in capsys.readouterr().out
    assert SavedMap(tmp_path / "floor_plan").free.any()


@pytest.mark.skipif(not importlib.util.find_spec("launch_ros"), reason="needs ros2 launch")
def test_launch_arguments_reach_the_node(ros, folder):
    client = Client()
    command = [shutil.which("ros2"), "launch", "--noninteractive", "hls_ros", "walls.launch.py"]
    command += [f"namespace:={client.get_namespace()}", f"plan_folder:={folder / 'plans'}"]
    with running([*command, "resolution:=0.1", "map_topic:=map"]) as client.process:
        try:
            maps = client.listen("map", OccupancyGrid, LATCHED)
            assert retrieve(client).success
            assert client.wait(lambda: maps, "the map")[0].info.resolution == pytest.approx(0.1)
        finally:
            client.process.send_signal(signal.SIGINT)
        assert client.process.wait(30) == 0
