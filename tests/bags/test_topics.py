"""Finding the clouds and the poses."""

import json
import sqlite3

from recordings import CLOUDS, START, Entry, cloud, drive, labeled_points, odometry, write_ros2


def doubled(entries, topic, twin):
    for entry in entries:
        yield entry
        if entry.topic == topic:
            yield entry._replace(topic=twin)


def test_several_cloud_topics(spinlabel, scans, tmp_path):
    bag = write_ros2(tmp_path / "in", doubled(drive(scans[:2]), CLOUDS, "/rear/points"))
    for args in ([], ["--cloud-topic", "/nowhere"]):
        message = spinlabel.refusal(bag, tmp_path / "out", *args)
        assert f"--cloud-topic: {CLOUDS}, /rear/points" in message
        assert "std_msgs/msg/String" in message
    report = spinlabel.label(bag, tmp_path / "out", "--cloud-topic", "rear/points")
    assert report["cloud_topic"] == "/rear/points"
    config = tmp_path / "robot.yaml"
    config.write_text("spinlabel:\n  ros__parameters:\n    cloud_topic: /rear/points\n")
    assert spinlabel.label(bag, tmp_path / "b", "--config", config)["cloud_topic"] == "/rear/points"


def test_several_pose_topics(spinlabel, scans, tmp_path):
    bag = write_ros2(tmp_path / "in", doubled(drive(scans[:2]), "/ins/odometry", "/wheels"))
    assert "/ins/odometry, /wheels or none" in spinlabel.refusal(bag, tmp_path / "out")
    assert (
        spinlabel.label(bag, tmp_path / "a", "--pose-topic", "/wheels")["pose_topic"] == "/wheels"
    )
    report = spinlabel.label(bag, tmp_path / "b", "--pose-topic", "none")
    assert report["pose_topic"] is None
    assert "ins" not in report["up_sources"]


def test_the_nodes_pose_topic_wins(spinlabel, scans, tmp_path):
    bag = write_ros2(tmp_path / "in", doubled(drive(scans[:2]), "/ins/odometry", "/ins/pose"))
    assert spinlabel.label(bag, tmp_path / "out")["pose_topic"] == "/ins/pose"


def test_a_goal_is_not_a_pose(spinlabel, scans, tmp_path):
    entries = [
        Entry("/goal_pose", START, odometry(START, 9.0)),
        Entry(CLOUDS, START, cloud(scans[0], START)),
    ]
    report = spinlabel.label(write_ros2(tmp_path / "in", entries), tmp_path / "out")
    assert (report["scans"], report["pose_topic"]) == (1, None)


def edited(tmp_path, scans, statement):
    bag = write_ros2(tmp_path / "in", drive(scans[:3]), "SQLITE3")
    with sqlite3.connect(bag / "in.db3") as database:
        database.execute(statement)
    database.close()
    return bag


def test_other_lidars_packets_get_a_recipe(spinlabel, scans, tmp_path):
    retype = f"UPDATE topics SET type = 'ouster_sensor_msgs/msg/PacketMsg' WHERE name = '{CLOUDS}'"
    message = spinlabel.refusal(edited(tmp_path, scans, retype), tmp_path / "out")
    assert "Play the bag into the lidar's driver" in message


def test_a_bad_cloud_is_skipped_and_counted(spinlabel, scans, tmp_path):
    spoil = "UPDATE messages SET data = substr(data, 1, 999) WHERE length(data) > 9999 AND id < 20"
    report = spinlabel.label(edited(tmp_path, scans, spoil), tmp_path / "out")
    assert (report["scans"], report["skipped"]) == (2, 1)
    assert f"skipped 1 of 3 messages on {CLOUDS}" in report["log"]
    assert [points["intensity"][0] for points in labeled_points(tmp_path / "out")] == [1, 2]


def test_no_good_cloud_is_an_error(spinlabel, scans, tmp_path):
    flat = cloud(scans[0][["x", "y"]], START)
    bag = write_ros2(tmp_path / "in", [Entry(CLOUDS, START, flat)])
    assert "no field `z`" in spinlabel.refusal(bag, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_labeling_twice(spinlabel, plain, tmp_path):
    spinlabel.label(plain, tmp_path / "once")
    assert "--labeled-topic" in spinlabel.refusal(tmp_path / "once", tmp_path / "twice")
    report = spinlabel.label(tmp_path / "once", tmp_path / "twice", "--labeled-topic", "again")
    assert (report["cloud_topic"], report["labeled_topic"]) == (CLOUDS, "/again")
    assert "topic name" in spinlabel.refusal(plain, tmp_path / "bad", "--labeled-topic", "a b")


def test_info(spinlabel, plain):
    info = json.loads(spinlabel.run("info", plain, "--json").stdout)
    topics = {topic["name"]: topic for topic in info["topics"]}
    assert (info["messages"], info["start_ns"]) == (145, START)
    assert (info["cloud_topic"], info["pose_topic"]) == (CLOUDS, "/ins/odometry")
    assert (topics[CLOUDS]["count"], topics[CLOUDS]["frame_id"]) == (12, "velodyne")
    assert topics["/ins/odometry"]["type"] == "nav_msgs/msg/Odometry"
    assert "5760 points" in spinlabel.run("info", plain).stdout
