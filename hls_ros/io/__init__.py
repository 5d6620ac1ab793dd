"""Reading and writing images, calibrations, frames and videos, without ROS."""
