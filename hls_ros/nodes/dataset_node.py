"""`dataset_node`: the shape dataset, as an action."""

import math
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from hls_ros.errors import HlsError
from hls_ros.io.files import confined
from hls_ros.nodes.diagnostics import ERROR, OK, Diagnostics, Status
from hls_ros.nodes.messages import to_image
from hls_ros.nodes.parameters import Parameters
from hls_ros.nodes.runtime import in_thread, run_node
from hls_ros.nodes.topics import OVERRIDABLE
from hls_ros.sim.dataset.contact_sheet import labelled_image
from hls_ros.sim.dataset.generation import Progress, generate
from hls_ros.sim.dataset.settings import DatasetNodeSettings
from hls_ros_interfaces.action import GenerateDataset

ACTION = "generate_dataset"


class DatasetNode(Node):
    def __init__(self) -> None:
        super().__init__("dataset_node")
        # Any node can set parameters, so where we write and whom we trust are fixed at the start.
        self._settings = Parameters(self, DatasetNodeSettings, ("out", "dask", "autostart"))
        self._worker, self._stopping = ThreadPoolExecutor(1), threading.Event()
        self._busy, self._status = False, Status(OK, "Waiting for a goal")
        self._preview = self.create_publisher(
            Image, "dataset/preview", 1, qos_overriding_options=OVERRIDABLE
        )
        ActionServer(
            self,
            GenerateDataset,
            ACTION,
            execute_callback=self._execute,
            goal_callback=self._admit,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
        )
        Diagnostics(self, lambda: self._status)
        if self._settings.current.autostart:
            self._own_client: Any = ActionClient(self, GenerateDataset, ACTION)
            self._starter = self.create_timer(0.1, self._start)

    def destroy_node(self) -> None:
        self._stopping.set()
        self._worker.shutdown()
        super().destroy_node()

    def _start(self) -> None:
        """Through the action, so that others can follow and cancel this goal too."""

        def end(outcome: Any) -> None:
            self.get_logger().info(self._status.message)
            sys.exit(not outcome.result().result.success)

        if self._own_client.server_is_ready():
            self._starter.cancel()
            self._own_client.send_goal_async(GenerateDataset.Goal()).add_done_callback(
                lambda sent: sent.result().get_result_async().add_done_callback(end)
            )

    def _admit(self, _: GenerateDataset.Goal) -> GoalResponse:
        if self._busy:
            self.get_logger().warning("A goal was rejected: a dataset is being generated")
            return GoalResponse.REJECT
        self._busy = True
        return GoalResponse.ACCEPT

    async def _execute(self, goal: Any) -> GenerateDataset.Result:
        result = GenerateDataset.Result()
        try:
            await in_thread(self, self._worker, lambda: self._generate(goal, result))
        except Exception as error:  # a failed goal must not end the node
            result.message = str(error) if isinstance(error, HlsError | OSError) else repr(error)
            self._status = Status(ERROR, result.message)
            goal.abort()
        else:
            self._status = Status(OK, result.message)
            (goal.succeed if result.success else goal.canceled)()
        self._busy = False
        return result

    def _generate(self, goal: Any, result: GenerateDataset.Result) -> None:
        settings = self._settings.current
        folder = confined(goal.request.folder, Path(settings.out), "out")
        settings = replace(settings, count=goal.request.count or settings.count)
        with closing(generate(folder, settings)) as steps:
            for progress in steps:
                result.done, result.rejected = progress.done, progress.rejected
                if goal.is_cancel_requested or self._stopping.is_set():
                    result.message = f"Stopped at {progress}; the same goal resumes"
                    return
                self._report(goal, progress)
        result.success, result.message = True, f"{result.done:,} samples are in {folder}"

    def _report(self, goal: Any, progress: Progress) -> None:
        feedback = GenerateDataset.Feedback(
            done=progress.done,
            count=progress.count,
            rejected=progress.rejected,
            seconds_left=math.nan if progress.seconds_left is None else progress.seconds_left,
            bytes_needed=progress.bytes_needed,
        )
        goal.publish_feedback(feedback)
        self._status = Status(OK, "Generating", {"progress": progress})
        self.get_logger().info(str(progress), throttle_duration_sec=10)
        if progress.newest and self._preview.get_subscription_count():
            header = Header(stamp=self.get_clock().now().to_msg(), frame_id="camera_optical_frame")
            self._preview.publish(to_image(labelled_image(progress.newest), header))


def main() -> int:
    return run_node(DatasetNode)
