"""The paper's shape dataset, generated in Gazebo."""
