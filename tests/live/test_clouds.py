"""What comes out for what goes in."""

import signal

import numpy as np
import pytest
from rcl_interfaces.msg import Log
from rclpy.qos import QoSProfile
from rclpy.serialization import serialize_message
from robot import BEST_EFFORT, LATCHED, RELIABLE
from samples import SENSOR_HEIGHT, VELODYNE, WALL_X, cloud, empty_cloud, rows_of, yard
from visualization_msgs.msg import Marker, MarkerArray

GROUND = 1


def test_every_output_answers_a_scan(robot):
    robot.start(pose_topic="")
    topics = ["labeled", "ground", "obstacles", "autoware", "registered"]
    outputs = [robot.listen(f"spinlabel/{topic}") for topic in topics]
    sent = cloud(yard(), 100.0)
    answers = robot.exchange(robot.publisher("velodyne_points"), sent, *outputs)

    labeled, _, _, autoware, _ = answers
    assert (labeled.header, labeled.height, labeled.width) == (sent.header, 720, 16)
    rows, ground, obstacles, _, registered = map(rows_of, answers)
    assert rows.dtype.names == (*VELODYNE.names, "label", "confidence", "rgb")
    for name in VELODYNE.names:
        np.testing.assert_array_equal(rows[name], rows_of(sent)[name])

    measured = np.isfinite(rows["x"])
    assert not rows["label"][~measured].any()
    assert np.mean(rows["label"][rows["x"] < WALL_X - 2] == GROUND) > 0.95
    assert np.mean(rows["label"][rows["z"] > 0.5 - SENSOR_HEIGHT] == GROUND) < 0.01
    assert len(ground) == np.sum(rows["label"] == GROUND)
    assert len(ground) + len(obstacles) == measured.sum()
    assert (autoware.point_step, autoware.width) == (24, measured.sum())
    assert len(registered) >= measured.sum()


def test_labels_do_not_depend_on_who_subscribes(robot):
    robot.start(pose_topic="")
    labeled, lidar = robot.listen("spinlabel/labeled"), robot.publisher("velodyne_points")
    [alone] = robot.exchange(lidar, cloud(yard(), 100.0), labeled)
    others = [robot.listen(f"spinlabel/{topic}") for topic in ["registered", "obstacles"]]
    watched, *_ = robot.exchange(lidar, cloud(yard(), 100.1), labeled, *others)
    assert alone.data == watched.data


def test_reliability_follows_publishers_as_they_come_and_go(robot):
    node = robot.start(pose_topic="")
    # As rviz subscribes by default.
    labeled = robot.listen("spinlabel/labeled", qos=QoSProfile(depth=5))
    turns = [(BEST_EFFORT, "best effort"), (RELIABLE, "reliable"), (BEST_EFFORT, "best effort")]
    for second, (qos, described) in enumerate(turns):
        lidar = robot.publisher("velodyne_points", qos=qos)
        robot.exchange(lidar, cloud(yard()[::4], 100.0 + second), labeled)
        node.status("clouds", lambda it, described=described: it["publisher"].endswith(described))
        robot.node.destroy_publisher(lidar)


def test_mixed_publishers_are_each_heard_once(robot):
    robot.start(pose_topic="")
    labeled = robot.listen("spinlabel/labeled")
    lidars = [robot.publisher("velodyne_points", qos=qos) for qos in (BEST_EFFORT, RELIABLE)]
    for second, lidar in enumerate(lidars):
        robot.exchange(lidar, empty_cloud(100.0 + second), labeled)
    lidars[1].publish(empty_cloud(102.0))
    robot.exchange(lidars[1], empty_cloud(103.0), labeled)
    assert [answer.header.stamp.sec for answer in labeled].count(102) == 1


def test_bad_clouds_are_named_once_and_the_next_is_labeled(robot):
    node = robot.start(pose_topic="")
    labeled, rosout = robot.listen("spinlabel/labeled"), robot.listen("/rosout", Log, LATCHED)
    lidar = robot.publisher("velodyne_points")
    [nothing] = robot.exchange(lidar, empty_cloud(100.0), labeled)
    assert len(nothing.data) == 0
    assert "label" in rows_of(nothing).dtype.names

    cut = serialize_message(cloud(yard(), 101.0))[:500]
    too_wide, without_z = cloud(yard(), 102.0), cloud(yard(), 103.0)
    too_wide.width = 2**32 - 1
    del without_z.fields[2]
    for second, bad in enumerate([cut, too_wide, without_z]):
        lidar.publish(bad)
        node.status("clouds", lambda it, count=second + 1: it["rejected"] == str(count))
    [answer] = robot.exchange(lidar, cloud(yard(), 104.0), labeled)
    assert rows_of(answer)["label"].any()

    logger = f"{robot.namespace[1:]}.spinlabel"
    robot.wait(lambda: any(it.name == logger and "cut short" in it.msg for it in rosout))
    assert node.log().count("rejected a message") < 3


def test_each_scan_of_a_backlog_is_labeled_or_counted_and_the_newest_labeled(robot):
    node = robot.start(pose_topic="")
    labeled, lidar = robot.listen("spinlabel/labeled"), robot.publisher("velodyne_points")
    robot.exchange(lidar, empty_cloud(100.0), labeled)
    before = int(node.status("clouds", lambda it: float(it["silent_s"]) > 0.5)["received"])

    # They all reach the node at once when it wakes.
    scans = [serialize_message(cloud(yard()[::8], 101.0 + second)) for second in range(10)]
    node.process.send_signal(signal.SIGSTOP)
    for scan in scans:
        lidar.publish(scan)
    node.process.send_signal(signal.SIGCONT)

    robot.wait(lambda: labeled[-1].header.stamp.sec == 110)
    clouds = node.status("clouds", lambda it: int(it["received"]) == before + len(scans))
    assert int(node.status("labeling")["labeled"]) + int(clouds["dropped"]) == before + len(scans)


def test_the_legend_is_latched_in_the_frame_of_the_lidar(robot):
    robot.start(pose_topic="")
    labeled = robot.listen("spinlabel/labeled")
    robot.exchange(robot.publisher("velodyne_points"), cloud(yard(), 100.0, "os_lidar"), labeled)
    legends = robot.listen("spinlabel/legend", MarkerArray, LATCHED)
    robot.wait(lambda: legends and legends[-1].markers[-1].header.frame_id == "os_lidar")

    lines = [marker for marker in legends[-1].markers if marker.action == Marker.ADD]
    assert [line.id for line in lines] == list(range(11))
    assert lines[GROUND].text == "ground"
    rows = rows_of(labeled[-1])
    blue, green, red, _ = rows["rgb"][rows["label"] == GROUND][0].tobytes()
    color = lines[GROUND].color
    assert [color.r, color.g, color.b] == pytest.approx([red / 255, green / 255, blue / 255])
