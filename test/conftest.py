import os

import pytest
from hypothesis import settings

from hls_ros.errors import HlsError
from hls_ros.sim.gazebo.installation import find_gazebo

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"


@pytest.fixture(scope="session")
def ros():
    """A ROS context confined to this machine, for `hls_ros.nodes.client.started`."""
    pytest.importorskip("rclpy", reason="needs ROS 2: use ./run test")
    from hls_ros.nodes.processes import stay_on_this_machine
    from hls_ros.nodes.runtime import ros_context

    stay_on_this_machine()
    with ros_context([]):
        yield


@pytest.fixture(scope="session")
def gazebo():
    """The environment that holds Gazebo."""
    try:
        return find_gazebo()
    except HlsError as error:
        pytest.skip(str(error))
