# Merge into your Nav2 parameters. docs/navigation.md says what a camera does not see.
# The numbers suit a robot of 0.25 m radius with a level camera 0.5 m high.
local_costmap:
  local_costmap:
    ros__parameters:
      plugins: [hls_layer, inflation_layer]
      # A layer of its own, so that the camera never clears what another sensor marked.
      hls_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        combination_method: 1  # the higher cost wins
        min_obstacle_height: -1.0  # the ground is already left out
        max_obstacle_height: 2.0
        observation_sources: hls_obstacles hls_scan
        hls_obstacles:
          topic: /hls/obstacles
          data_type: PointCloud2
          marking: true
          clearing: false  # a ray to a high point would clear the low things under it
          min_obstacle_height: -1.0
          max_obstacle_height: 2.0  # a source's default of 0 drops every point
          obstacle_max_range: 3.0  # no more than raytrace_max_range, or marks stay for ever
          expected_update_rate: 1.0  # seconds; after them the costmap is not current
        hls_scan:
          topic: /hls/scan
          data_type: LaserScan
          marking: false  # or every free beam would mark a point at range_max
          clearing: true
          inf_is_valid: true  # +Inf clears as far as range_max; NaN clears nothing
          min_obstacle_height: -1.0
          max_obstacle_height: 10.0  # the scan lies at the camera's height
          raytrace_min_range: 0.8  # the blind zone, into which low things slip unseen
          raytrace_max_range: 3.5
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 0.7
        cost_scaling_factor: 3.0

collision_monitor:
  ros__parameters:
    base_frame_id: base_footprint
    odom_frame_id: odom
    cmd_vel_in_topic: cmd_vel_smoothed
    cmd_vel_out_topic: cmd_vel
    transform_tolerance: 0.2
    source_timeout: 1.0  # a blind camera is silent, and that stops the robot; never set 0
    polygons: [approach]
    approach:
      type: polygon
      action_type: approach
      footprint_topic: local_costmap/published_footprint
      time_before_collision: 2.0
      simulation_time_step: 0.1
      min_points: 4
    observation_sources: [hls_obstacles]
    hls_obstacles:
      type: pointcloud
      topic: /hls/obstacles
      min_height: -1.0
      max_height: 2.0
