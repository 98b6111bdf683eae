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
    logs = [started.log() for started in robot.started]
    for started in robot.started:
        started.folder.cleanup()
    assert not any("panicked" in log for log in logs)
