# `ros2 launch hls_ros perception.launch.py --show-args` lists every parameter.
/**/perception_node:
  ros__parameters:
    input: camera  # or depth
    # camera_height: 1.2  # metres; it fixes the scale, so set it wherever it is constant
    # camera_pitch: 10.0  # degrees, looking down
    # fov: 70.0  # degrees; only for a camera without calibration
