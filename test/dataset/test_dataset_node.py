import subprocess

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2: use ./run test")
from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from sensor_msgs.msg import Image

from hls_ros.nodes.client import started
from hls_ros.nodes.processes import node_command, unique_namespace
from hls_ros.sim.dataset.folder import list_samples
from hls_ros_interfaces.action import GenerateDataset

SMALL = {"width": 160, "height": 120, "workers": 1}


def test_goals_report_progress_cancel_resume_and_stay_in_the_folder(ros, gazebo, tmp_path):
    with started("dataset_node", out=str(tmp_path / "sets"), **SMALL) as client:
        previews, progress = client.listen("dataset/preview", Image), []
        action = ActionClient(client, GenerateDataset, "generate_dataset")
        client.wait(action.server_is_ready, "the action")

        def finished(future):
            client.wait(future.done, "an answer")
            return future.result()

        def send(**fields):
            goal = GenerateDataset.Goal(**fields)
            return finished(action.send_goal_async(goal, lambda m: progress.append(m.feedback)))

        goal = send(folder="a", count=400)
        client.wait(lambda: previews and progress and progress[-1].done, "progress")
        assert not send(folder="b").accepted
        goal.cancel_goal_async()
        outcome = finished(goal.get_result_async())
        assert outcome.status == GoalStatus.STATUS_CANCELED and 0 < outcome.result.done < 400
        assert progress[-1].seconds_left > 0 and progress[-1].bytes_needed > 0
        assert (previews[0].encoding, previews[0].width) == ("rgb8", 320)

        outcome = finished(send(folder="a", count=400).get_result_async())
        assert outcome.status == GoalStatus.STATUS_SUCCEEDED and outcome.result.done == 400
        assert len(list_samples(tmp_path / "sets" / "a", "test")) == 52

        for fields, cause in (({"folder": "../b"}, "outside"), ({"folder": "a"}, "count 400")):
            outcome = finished(send(**fields).get_result_async())
            assert outcome.status == GoalStatus.STATUS_ABORTED and cause in outcome.result.message
        assert not (tmp_path / "b").exists()
        action.destroy()
        client.process.terminate()
        assert client.process.wait(60) == 0


def test_autostart_generates_and_exits(ros, gazebo, tmp_path):
    def run(count):
        settings = {"out": str(tmp_path), "count": count, "autostart": True, **SMALL}
        command = node_command("dataset_node", unique_namespace(), **settings)
        return subprocess.run(command, capture_output=True, text=True, timeout=300)

    assert run(8).returncode == 0
    assert len(list_samples(tmp_path, "train")) == 8
    refused = run(9)
    assert refused.returncode == 1
    assert "count 8" in refused.stderr and "Traceback" not in refused.stderr
