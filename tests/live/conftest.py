import pytest
import rclpy
from robot import Robot, init_ros


@pytest.fixture(scope="package")
def ros():
    init_ros()
    yield
    rclpy.shutdown()


@pytest.fixture
def robot(ros):
    robot = Robot()
    yield robot
    robot.close()
    for started in robot.started:
        assert "panicked" not in started.log()
