"""The body of `hls demo`: the real nodes, fed with bundled input."""

from pathlib import Path

from sensor_msgs.msg import Image
from visualization_msgs.msg import MarkerArray

from hls_ros.io.files import write_files
from hls_ros.io.frames import SAMPLE, read_frame
from hls_ros.io.image_messages import decode_depth, decode_image
from hls_ros.io.images import encode_image
from hls_ros.nodes.client import CameraFeed, started
from hls_ros.nodes.messages import to_image
from hls_ros.nodes.processes import stay_on_this_machine
from hls_ros.nodes.runtime import ros_context
from hls_ros.nodes.wall_demo import run_wall_demo
from hls_ros.pictures import color_depth
from hls_ros.signals import unwinding_on_stop_signal
from hls_ros_interfaces.msg import CuboidArray


def _perception(out: Path) -> None:
    frame = read_frame(SAMPLE)
    print("Starting perception_node and sending it a rendered street.", flush=True)
    with started("perception_node", camera_height=frame.mount.height) as client:
        topics = {
            "hls/markers": MarkerArray,
            "hls/cuboids": CuboidArray,
            "hls/depth/image": Image,
            "hls/orientation_color": Image,
            "hls/overlay": Image,
        }
        inboxes = [client.listen(topic, kind) for topic, kind in topics.items()]
        feed = CameraFeed(client, frame.camera)
        feed.send_until(to_image(frame.image), lambda: all(inboxes), "the node's outputs")
    markers, cuboids, depth, orientation, overlay = (inbox[-1] for inbox in inboxes)
    print(
        f"{len(markers.markers) - 1} markers arrived. The cuboids (x right, z forward), in metres:"
    )
    for box in cuboids.cuboids:
        at, size = box.pose.position, box.size
        print(
            f"  {box.shape:10} {size.x:5.1f} × {size.y:4.1f} × {size.z:4.1f}"
            f" at x {at.x:5.1f}, z {at.z:4.1f}, confidence {box.confidence:.2f}"
        )
    pictures = {
        out / "overlay.png": decode_image(overlay),
        out / "depth.png": color_depth(decode_depth(depth)),
        out / "orientation.png": decode_image(orientation),
    }
    write_files({path: encode_image(picture) for path, picture in pictures.items()})
    print("Saved", *pictures, flush=True)


def run_demo(out: Path) -> None:
    stay_on_this_machine()
    with unwinding_on_stop_signal(), ros_context([]):
        _perception(out)
        run_wall_demo(out)
