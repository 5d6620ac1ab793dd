# `ros2 launch hls_ros walls.launch.py --show-args` lists every parameter.
/**/wall_node:
  ros__parameters:
    resolution: 0.05  # metres a cell
    # save_folder: ~/maps  # requests can save only under this folder, and not at all without it
    # plan_folder: ~/plans  # requests can read plans only from this folder
