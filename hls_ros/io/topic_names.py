"""image_transport's rules for the names of a camera's topics."""

import re


def raw_topic(image_topic: str) -> str:
    return re.sub("/compressed(Depth)?$", "", image_topic)


def info_topic(image_topic: str) -> str:
    """Beside the image."""
    return "".join(image_topic.rpartition("/")[:2]) + "camera_info"
