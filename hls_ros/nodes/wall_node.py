"""`wall_node`: floor plans to robot maps, as a service."""

import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from nav_msgs.msg import OccupancyGrid
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from hls_ros.errors import HlsError
from hls_ros.io.files import confined
from hls_ros.io.maps import save_survey
from hls_ros.nodes.diagnostics import OK, WARN, Diagnostics, Status
from hls_ros.nodes.parameters import Parameters
from hls_ros.nodes.runtime import in_thread, run_node
from hls_ros.nodes.topics import OVERRIDABLE
from hls_ros.nodes.wall_messages import marks_of, plan_of, to_markers, to_response
from hls_ros.walls.settings import WallNodeSettings
from hls_ros.walls.survey import survey_plan
from hls_ros_interfaces.srv import RetrieveWalls

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
MOST_REQUESTS = 32  # being worked on or waiting
Outcome = tuple[RetrieveWalls.Response, MarkerArray | None]


class WallNode(Node):
    def __init__(self) -> None:
        super().__init__("wall_node")
        # Any node can set parameters, so the folders that confine callers are fixed at the start.
        fixed = ("save_folder", "plan_folder", "workers")
        self._settings = Parameters(self, WallNodeSettings, fixed)
        self._workers = ThreadPoolExecutor(self._settings.current.workers)
        self._open_requests, self._status = 0, Status(OK, "Waiting for a plan")
        self._map, self._markers = (
            self.create_publisher(kind, topic, LATCHED, qos_overriding_options=OVERRIDABLE)
            for kind, topic in (
                (OccupancyGrid, "floor_plan/map"),
                (MarkerArray, "floor_plan/markers"),
            )
        )
        self.create_service(
            RetrieveWalls,
            "retrieve_walls",
            self._on_request,
            qos_profile=QoSProfile(depth=2 * MOST_REQUESTS),
            callback_group=ReentrantCallbackGroup(),
        )
        Diagnostics(self, self._diagnose)

    def destroy_node(self) -> None:
        self._workers.shutdown(cancel_futures=True)  # a save that has begun is finished
        super().destroy_node()

    async def _on_request(
        self, request: RetrieveWalls.Request, _: RetrieveWalls.Response
    ) -> RetrieveWalls.Response:
        """Waits without a thread of its own, so the executor stays free however many call."""
        if self._open_requests >= MOST_REQUESTS:
            return RetrieveWalls.Response(message=f"busy with {MOST_REQUESTS} requests; call again")
        self._open_requests += 1
        response, markers = await in_thread(self, self._workers, lambda: self._outcome(request))
        self._open_requests -= 1
        if markers:
            self._map.publish(response.map)
            self._markers.publish(markers)
        self._status = Status(OK if response.success else WARN, response.message)
        return response

    def _outcome(self, request: RetrieveWalls.Request) -> Outcome:
        try:
            return self._retrieve(request)
        except (HlsError, OSError) as error:
            return RetrieveWalls.Response(message=str(error)), None
        except Exception as error:  # one caller's plan must not end the service for all
            self.get_logger().error(traceback.format_exc())
            return RetrieveWalls.Response(message=f"internal error: {error!r}"), None

    def _retrieve(self, request: RetrieveWalls.Request) -> Outcome:
        settings = self._settings.current
        if request.save_path and not settings.save_folder:
            raise HlsError("saving is off; start the node with the parameter save_folder")
        folder = _confined(request.save_path, settings.save_folder, "save_folder")
        path = _confined(request.path, settings.plan_folder, "plan_folder")
        plan = plan_of(request, path)
        survey = survey_plan(plan, marks_of(request), settings)
        header = Header(stamp=self.get_clock().now().to_msg(), frame_id=settings.frame_id)
        response = to_response(survey, header)
        if folder:
            save_survey(folder, plan, survey, path)
            response.message += f"\nSaved in {folder}."
        return response, to_markers(survey.map, header) if survey.map else None

    def _diagnose(self) -> Status:
        return Status(self._status.level, self._status.message, {"requests": self._open_requests})


def _confined(name: str, folder: str, parameter: str) -> Path | None:
    """The path that a caller names, which must lie under the folder if one is set."""
    if not name:
        return None
    return confined(name, Path(folder), parameter) if folder else Path(name).expanduser()


def main() -> int:
    return run_node(WallNode)
