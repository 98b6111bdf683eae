"""Where the up-vector comes from."""

import math

import numpy as np
import pytest
from nav_msgs.msg import Odometry
from robot import BEST_EFFORT, LATCHED, RELIABLE
from samples import (
    POSE_TYPES,
    WALL_X,
    cloud,
    empty_cloud,
    pose,
    rows_of,
    seen_with_roll,
    transform,
    yard,
)
from sensor_msgs.msg import Imu
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

# With its mount the lidar lies on its side, which no estimate from the scan would guess.
BODY_ROLL, MOUNT_ROLL = math.radians(20), math.radians(70)


def drive_until_up_comes_from(source, robot, node, send_pose):
    """Sends poses and tilted scans until the node uses the former; checks the labels then."""
    mounts = robot.publisher("tf_static", TFMessage, LATCHED)
    mounts.publish(transform("base_link", "velodyne", roll=MOUNT_ROLL))
    labeled, lidar = robot.listen("spinlabel/labeled"), robot.publisher("velodyne_points")
    points = seen_with_roll(yard(), BODY_ROLL + MOUNT_ROLL)
    seconds = iter(np.arange(100, 200, 0.1))

    def step():
        now = next(seconds)
        send_pose(now - 0.05)
        send_pose(now + 0.01)
        lidar.publish(cloud(points, now))

    robot.node.create_timer(0.1, step)
    assert node.status("labeling", lambda it: it["up_source"] == source)["pose_age_s"] == "0.000"
    labeled.clear()
    rows = rows_of(robot.wait(lambda: labeled)[-1])
    assert np.mean(rows["label"][rows["x"] < WALL_X - 2] == 1) > 0.95


@pytest.mark.parametrize("kind", POSE_TYPES, ids=lambda kind: kind.__name__)
def test_the_pose_type_is_found_from_the_graph(robot, kind):
    node = robot.start()
    ins = robot.publisher("ins/pose", kind, BEST_EFFORT if kind is Imu else RELIABLE)
    drive_until_up_comes_from("ins", robot, node, lambda t: ins.publish(pose(kind, t, BODY_ROLL)))


def test_tf_gives_the_pose_where_there_is_no_pose_topic(robot):
    node = robot.start(fixed_frame="odom")
    tf = robot.publisher("tf", TFMessage)
    drive_until_up_comes_from(
        "tf", robot, node, lambda t: tf.publish(transform("odom", "base_link", t, BODY_ROLL))
    )
    assert node.status("poses", lambda it: float(it["silent_s"]) > 2.1)["level"] == 0


def test_a_late_pose_is_awaited_but_not_for_ever(robot):
    node = robot.start(pose_wait=2.0)
    labeled, lidar = robot.listen("spinlabel/labeled"), robot.publisher("velodyne_points")
    ins = robot.publisher("ins/pose", Odometry)
    robot.exchange(lidar, empty_cloud(99.9), labeled)
    ins.publish(pose(Odometry, 99.95, child="velodyne"))
    node.status("poses", lambda it: it["received"] == "1")

    lidar.publish(cloud(yard(), 100.0))
    robot.node.create_timer(0.3, lambda: ins.publish(pose(Odometry, 100.01, child="velodyne")))
    robot.wait(lambda: labeled[-1].header.stamp.sec == 100)
    status = node.status("labeling", lambda it: it["up_source"] == "ins")
    assert status["pose_age_s"] == "0.000"

    assert node.set("pose_wait", 0.1).successful
    lidar.publish(cloud(yard(), 100.1))
    robot.wait(lambda: labeled[-1].header.stamp.nanosec > 0)


def test_no_pose_of_a_burst_is_lost_while_scans_are_labeled(robot):
    node = robot.start()
    ins, lidar = robot.publisher("ins/pose", Imu), robot.publisher("velodyne_points")
    for step in range(800):
        ins.publish(pose(Imu, 100 + step / 200, child="velodyne"))
        if step % 100 == 99:
            lidar.publish(cloud(yard(), 100 + step / 200))
    assert node.status("poses", lambda it: it["received"] == "800")["dropped"] == "0"


def test_silence_and_a_wrong_type_are_reported_with_what_to_do(robot):
    node = robot.start()
    robot.node.create_publisher(String, "ins/pose", 1)
    clouds = node.status("clouds", lambda it: it["level"] == 2)
    assert f"nobody publishes {robot.namespace}/velodyne_points" in clouds["message"]
    assert "cloud_topic" in clouds["message"]
    poses = node.status("poses", lambda it: "std_msgs/msg/String" in it["message"])
    assert "nav_msgs/msg/Odometry" in poses["message"]

    robot.publisher("velodyne_points")
    node.status("clouds", lambda it: "has a publisher but is silent" in it["message"])
    assert node.log().count(f"nobody publishes {robot.namespace}/velodyne_points") == 1
