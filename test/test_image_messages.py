import struct
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hls_ros.errors import HlsError
from hls_ros.io.image_messages import decode_depth, decode_image

ORANGE = (200, 120, 40)
Y, U, V = 132, 81, 169  # the same colour in BT.601


def message(pixels, encoding, padding=0, big_endian=False, **changes):
    stored = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<"))
    rows = [row.tobytes() + b"\xff" * padding for row in stored]
    fields = {"height": pixels.shape[0], "width": pixels.shape[1], "step": len(rows[0])}
    fields |= {"encoding": encoding, "is_bigendian": big_endian, "data": b"".join(rows)}
    return SimpleNamespace(**fields | changes)


@given(
    st.sampled_from(["rgb", "bgr", "rgba", "bgra"]),
    st.integers(1, 9),
    st.integers(1, 9),
    st.integers(0, 5),
)
def test_channel_orders_and_padding(order, height, width, padding):
    rgba = np.random.default_rng(0).integers(256, size=(height, width, 4), dtype=np.uint8)
    stored = rgba[..., ["rgba".index(channel) for channel in order]]
    assert (decode_image(message(stored, order + "8", padding)) == rgba[..., :3]).all()


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer(pattern):
    tile = np.array([ORANGE["rgb".index(channel)] for channel in pattern], np.uint8).reshape(2, 2)
    assert (decode_image(message(np.tile(tile, (4, 4)), f"bayer_{pattern}8")) == ORANGE).all()


@pytest.mark.parametrize(
    ("encoding", "pair"),
    [
        ("uyvy", (U, Y, V, Y)),
        ("yuv422", (U, Y, V, Y)),
        ("yuyv", (Y, U, Y, V)),
        ("yuv422_yuy2", (Y, U, Y, V)),
    ],
)
def test_packed_yuv(encoding, pair):
    pixels = np.tile(np.array(pair, np.uint8).reshape(1, 2, 2), (4, 3, 1))
    assert np.abs(decode_image(message(pixels, encoding, 3)) - np.array(ORANGE)).max() <= 3


@pytest.mark.parametrize(("encoding", "chroma"), [("nv12", [U, V]), ("nv21", [V, U])])
def test_planar_yuv(encoding, chroma):
    planes = np.array([[Y] * 6] * 4 + [chroma * 3] * 2, np.uint8)
    image = decode_image(message(planes, encoding, 2, height=4))
    assert image.shape == (4, 6, 3)
    assert np.abs(image - np.array(ORANGE)).max() <= 3


@pytest.mark.parametrize("full_scale", [1023, 4095, 65535])
def test_mono16_of_any_bit_depth(full_scale):
    pixels = np.array([[0, full_scale // 5, full_scale]], np.uint16)
    assert decode_image(message(pixels, "mono16", 1, True))[0, :, 1].tolist() == [0, 51, 255]


@pytest.mark.parametrize("big_endian", [False, True])
def test_depth_units_and_unknowns(big_endian):
    millimetres = message(np.array([[0, 1500]], np.uint16), "16UC1", 3, big_endian)
    np.testing.assert_equal(decode_depth(millimetres), [[np.nan, 1.5]])
    metres = message(
        np.array([[np.nan, -np.inf, 0, 2.5, np.inf]], np.float32), "32FC1", 1, big_endian
    )
    np.testing.assert_equal(decode_depth(metres), [[np.nan, np.nan, np.nan, 2.5, np.inf]])


def test_compressed():
    png = cv2.imencode(".png", np.full((2, 2, 3), ORANGE[::-1], np.uint8))[1].tobytes()
    assert (
        decode_image(SimpleNamespace(format="rgb8; png compressed bgr8", data=png)) == ORANGE
    ).all()
    counts = cv2.imencode(".png", np.array([[0, 1000]], np.uint16))[1].tobytes()
    data = struct.pack("<iff", 0, 4000, -1000) + counts
    for kind, metres in (("16UC1; compressedDepth", 1), ("32FC1; compressedDepth png", 2)):
        np.testing.assert_equal(
            decode_depth(SimpleNamespace(format=kind, data=data)), [[np.nan, metres]]
        )


GREY = np.zeros((4, 6), np.uint8)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (message(GREY, "h264"), "unknown image encoding 'h264'"),
        (message(GREY, "16UC1"), "input:=depth"),
        (message(GREY, "mono8", step=5), "step 5"),
        (message(GREY, "mono8", data=b"\0" * 7), "7 bytes"),
        (message(GREY, "mono8", width=0), "pixels"),
        (message(GREY, "mono8", width=10**6, height=10**6), "pixels"),
        (message(np.zeros((4, 3, 2), np.uint8), "yuyv"), "size"),
        (SimpleNamespace(format="jpeg", data=b"\xff\xd8"), "compressed image"),
    ],
)
def test_bad_messages_name_the_cause(bad, cause):
    with pytest.raises(HlsError, match=cause):
        decode_image(bad)
