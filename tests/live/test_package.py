"""What colcon installed, and the launch files in it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from robot import ROOT, Started
from samples import cloud, yard

LAUNCH = """
import sys
from launch import LaunchDescription, LaunchService
from launch.actions import IncludeLaunchDescription
arguments = [argument.split(":=") for argument in sys.argv[2:]]
service = LaunchService()
include = IncludeLaunchDescription(sys.argv[1], launch_arguments=arguments)
service.include_launch_description(LaunchDescription([include]))
sys.exit(service.run())
"""


@pytest.fixture
def prefix():
    if "SPINLABEL_PREFIX" not in os.environ:
        pytest.skip("scripts/test builds the package with colcon")
    return Path(os.environ["SPINLABEL_PREFIX"])


def test_colcon_installs_the_programs_and_their_files(prefix):
    for pattern in ["launch/*.launch.py", "config/*.yaml", "config/*.rviz", "config/*.xml"]:
        assert list((prefix / "share/spinlabel").glob(pattern))
    assert (prefix / "share/spinlabel/models/default.model").is_file()
    assert os.access(prefix / "lib/spinlabel/spinlabel_node", os.X_OK)
    command = ["bash", "-c", '. "$0" && command -v spinlabel', prefix.parent / "local_setup.bash"]
    assert subprocess.check_output(command, text=True).strip() == str(prefix / "bin/spinlabel")


def test_the_dds_profile_enlarges_the_shared_memory(robot, monkeypatch):
    if os.environ.get("ROS_LOCALHOST_ONLY") == "1":
        pytest.skip("here the profile would let DDS reach past localhost")
    monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", str(ROOT / "config/fastdds.xml"))
    node = robot.start(pose_topic="")
    labeled = robot.listen("spinlabel/labeled")
    robot.exchange(robot.publisher("velodyne_points"), cloud(yard(), 100.0), labeled)
    maps = Path(f"/proc/{node.process.pid}/maps").read_text().split()
    segments = [Path(word) for word in maps if word.startswith("/dev/shm/fast")]
    assert max(segment.stat().st_size for segment in segments if segment.exists()) >= 32 << 20


def test_the_launch_file_starts_the_node_with_its_arguments(robot, prefix, monkeypatch):
    pytest.importorskip("launch_ros", reason="this ROS has no launch system")
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(prefix), prepend=os.pathsep)
    file = prefix / "share/spinlabel/launch/spinlabel.launch.py"
    arguments = [f"namespace:={robot.namespace}", "name:=front", "cloud_topic:=points"]
    arguments.append(f"tf_namespace:={robot.namespace}")
    command = [sys.executable, "-c", LAUNCH, str(file), *arguments, "pose_topic:=none"]
    robot.started.append(Started(robot, command, "front"))
    labeled = robot.listen("front/labeled")
    [answer] = robot.exchange(robot.publisher("points"), cloud(yard(), 100.0), labeled)
    assert answer.height == 720
    assert robot.node.count_subscribers("tf") == robot.node.count_subscribers("tf_static") == 1


def test_the_package_declares_all_that_the_launch_files_run():
    declared = set(re.findall(r"depend>(.+?)<", (ROOT / "package.xml").read_text()))
    text = "".join(file.read_text() for file in ROOT.glob("launch/*.py"))
    used = set(re.findall(r'(?:package=|driver\(\s*)"(\w+)"', text)) - {"spinlabel"}
    assert len(used) == 3 and used | {"ros2bag"} <= declared
