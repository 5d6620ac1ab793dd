"""A private Gazebo server, driven through worker processes that hold its bindings."""
