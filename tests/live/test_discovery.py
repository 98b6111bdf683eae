"""Publishers that do not show in the graph, and messages that do not arrive."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from robot import BEST_EFFORT, NODE, Started
from samples import cloud, pose, yard
from sensor_msgs.msg import Imu

INS = """
import time, rclpy
from sensor_msgs.msg import Imu
rclpy.init()
publisher = rclpy.create_node("ins").create_publisher(Imu, "/ins/pose", 10)
while True:
    publisher.publish(Imu())
    time.sleep(0.05)
"""


def test_a_bridge_that_waits_for_a_subscriber_of_its_type_is_read(robot):
    node = robot.start()

    def is_wanted():
        readers = robot.node.get_subscriptions_info_by_topic(f"{robot.namespace}/ins/pose")
        return [it.topic_type for it in readers] == ["sensor_msgs/msg/Imu"]

    robot.wait(is_wanted)
    ins = robot.publisher("ins/pose", Imu)
    robot.node.create_timer(0.05, lambda: ins.publish(pose(Imu, 100.0)))
    assert "Imu" in node.status("poses", lambda it: int(it["received"]))["publisher"]
    tasks = Path(f"/proc/{node.process.pid}/task")
    robot.wait(lambda: not any(file.read_text() for file in tasks.glob("*/children")))


def test_the_ins_is_read_under_a_discovery_server(robot, monkeypatch):
    if not shutil.which("fast-discovery-server") or os.environ["SPINLABEL_ISOLATED"] != "namespace":
        pytest.skip("it needs a Discovery Server, and a network namespace to keep that in")
    server = ["fast-discovery-server", "-i", "0", "-l", "127.0.0.1", "-p", "11811"]
    robot.started.append(Started(robot, server, "server"))
    monkeypatch.setenv("ROS_DISCOVERY_SERVER", "127.0.0.1:11811")
    # Or the localhost range would replace the server.
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SYSTEM_DEFAULT")
    with subprocess.Popen([sys.executable, "-c", INS]) as ins:
        try:
            robot.started.append(node := Started(robot, [str(NODE)], "spinlabel"))
            robot.wait(lambda: "reading /ins/pose (sensor_msgs/msg/Imu" in node.log())
        finally:
            ins.kill()


def test_gaps_in_the_stamps_are_counted_as_lost(robot):
    node = robot.start(pose_topic="")
    lidar = robot.publisher("velodyne_points", qos=BEST_EFFORT)
    labeled = robot.listen("spinlabel/labeled")
    for number in [0, 1, 2, 3, 4, 6, 7, 10, 11]:
        robot.exchange(lidar, cloud(yard(), 100 + number / 10), labeled)
    status = node.status("clouds", lambda it: it["lost"] == "3")
    assert status["level"] and "reliabl" in status["message"]


def test_millimeters_are_an_error(robot):
    node = robot.start(pose_topic="")
    lidar = robot.publisher("velodyne_points")
    robot.node.create_timer(0.1, lambda: lidar.publish(cloud(yard() * 1000, 100.0)))
    assert (
        "millimeters"
        in node.status("clouds", lambda it: it["level"] == 2 and int(it["rejected"]))["message"]
    )
