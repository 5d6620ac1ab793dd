# `ros2 launch hls_ros perception.launch.py --show-args` lists every parameter.
/**/perception_node:
  ros__parameters:
    input: camera  # or depth
    # camera_height: 1.2  # metres; it fixes the scale, so set it wherever it is constant
    # camera_pitch: 10.0  # degrees, looking down
    # use_odometry: false  # keeps the cuboids in the camera's frame although there is `odom`
    # fov: 70.0  # degrees; only for a camera without calibration
