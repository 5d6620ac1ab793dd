"""Our conversions against the real cv_bridge, wherever it can be used."""

import numpy as np
import pytest

from hls_ros.io.image_messages import decode_depth, decode_image

if not np.__version__.startswith("1."):
    pytest.skip("distributions compile cv_bridge for NumPy 1", allow_module_level=True)
bridge = pytest.importorskip("cv_bridge").CvBridge()
rng = np.random.default_rng(0)
CHANNELS = {"rgb8": 3, "bgr8": 3, "rgba8": 4, "bgra8": 4, "yuv422": 2, "mono8": 1}
CHANNELS |= {f"bayer_{pattern}8": 1 for pattern in ("rggb", "bggr", "gbrg", "grbg")}


@pytest.mark.parametrize("encoding", CHANNELS)
def test_we_read_what_it_reads(encoding):
    pixels = rng.integers(256, size=(12, 16, CHANNELS[encoding]), dtype=np.uint8).squeeze()
    message = bridge.cv2_to_imgmsg(pixels, encoding)
    assert (decode_image(message) == bridge.imgmsg_to_cv2(message, "rgb8")).all()


def test_we_read_its_depth_and_compressed_images():
    millimetres = rng.integers(1, 9000, size=(12, 16), dtype=np.uint16)
    assert decode_depth(bridge.cv2_to_imgmsg(millimetres, "16UC1")) == pytest.approx(
        millimetres / 1000
    )
    bgr = rng.integers(256, size=(12, 16, 3), dtype=np.uint8)
    assert (decode_image(bridge.cv2_to_compressed_imgmsg(bgr, "png")) == bgr[..., ::-1]).all()


@pytest.mark.parametrize(("shape", "kind"), [((5, 7, 3), "u1"), ((5, 7), "u1"), ((5, 7), "f4")])
def test_it_reads_what_we_publish(shape, kind):
    from hls_ros.nodes.messages import to_image

    pixels = rng.uniform(0, 255, shape).astype(kind)
    assert (bridge.imgmsg_to_cv2(to_image(pixels)) == pixels).all()
