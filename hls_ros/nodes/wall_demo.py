"""The floor plan step of `hls demo`."""

from pathlib import Path

from nav_msgs.msg import OccupancyGrid

from hls_ros.errors import HlsError
from hls_ros.io.files import write_files
from hls_ros.io.images import encode_image
from hls_ros.nodes.client import started
from hls_ros.nodes.wall_messages import to_box
from hls_ros.nodes.wall_node import LATCHED
from hls_ros.sim.floor_plan import Flat
from hls_ros_interfaces.srv import RetrieveWalls


def run_wall_demo(out: Path) -> None:
    """Saves under `out`/floor_plan. Needs `ros_context`."""
    flat, plan = Flat(), out.resolve() / "floor_plan" / "plan.png"
    write_files({plan: encode_image(flat.draw())})
    print("Starting wall_node and sending it a drawn flat with two walls marked.", flush=True)
    request = RetrieveWalls.Request(
        path=str(plan),
        queries=[to_box(query) for query in flat.queries()],
        metres_per_pixel=flat.metres_per_pixel,
        save_path=plan.parent.name,
    )
    with started("wall_node", save_folder=str(out.resolve())) as client:
        response = client.call("retrieve_walls", RetrieveWalls, request)
        if not response.success:
            raise HlsError(response.message)
        maps = client.listen("floor_plan/map", OccupancyGrid, LATCHED)
        info = client.wait(lambda: maps, "the latched map")[0].info
    print(
        f"{len(response.segments)} segments and a map of {info.width}×{info.height} cells arrived."
    )
    print(response.message, flush=True)
