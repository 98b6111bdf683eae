"""A bag played into the live node gets the labels that `spinlabel label` gives it."""

import math
import subprocess

import numpy as np
from nav_msgs.msg import Odometry
from rclpy.duration import Duration
from rclpy.serialization import serialize_message
from robot import CLI, LATCHED, PATIENCE
from rosbags.rosbag2 import Reader, Writer
from rosbags.typesys import Stores, get_typestore
from samples import cloud, empty_cloud, pose, rows_of, seen_with_roll, transform, yard
from sensor_msgs.msg import PointCloud2
from tf2_msgs.msg import TFMessage

TOPICS = {"/tf_static": TFMessage, "/ins/pose": Odometry, "/velodyne_points": PointCloud2}
SCANS, MOUNT_ROLL = 6, math.radians(100)


def drive():
    """Seconds, topic and message of a swaying robot whose poses trail its scans."""
    yield 100.0, "/tf_static", transform("base_link", "velodyne", roll=MOUNT_ROLL)
    for step in range(1, 10 * SCANS + 5):
        now, roll = 100 + step / 100, 0.2 * math.sin(step / 20)
        if step % 10 == 0:
            scan = cloud(seen_with_roll(yard(), roll + MOUNT_ROLL), now + 0.005)
            yield now, "/velodyne_points", scan
        yield now + 0.001, "/ins/pose", pose(Odometry, now, roll)


def label_offline(folder, config):
    with Writer(folder / "drive", version=9) as writer:
        store, connections = get_typestore(Stores.ROS2_JAZZY), {}
        for topic, kind in TOPICS.items():
            type_name = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
            connections[topic] = writer.add_connection(topic, type_name, typestore=store)
        for seconds, topic, message in drive():
            writer.write(connections[topic], round(seconds * 1e9), serialize_message(message))
    command = [CLI, "label", folder / "drive", "-o", folder / "labeled", "--config", config]
    subprocess.run(command, check=True)
    with Reader(folder / "labeled") as reader:
        return [
            store.deserialize_cdr(data, connection.msgtype)
            for connection, _, data in reader.messages()
            if connection.topic == "/spinlabel/labeled"
        ]


def test_live_equals_offline(robot, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("/**: {ros__parameters: {pose_wait: 2.0, firing_order_times: true}}")
    offline = label_offline(tmp_path, config)
    assert len(offline) == SCANS

    node = robot.start("--params-file", str(config))
    live = robot.listen("spinlabel/labeled")
    publishers = {name: robot.publisher(name[1:], kind, LATCHED) for name, kind in TOPICS.items()}
    robot.exchange(publishers["/velodyne_points"], empty_cloud(1.0), live)

    def answers():
        return [answer for answer in live if answer.width]

    scans = 0
    with Reader(tmp_path / "drive") as reader:
        for connection, _, data in reader.messages():
            if connection.topic == "/velodyne_points":
                # In step with the node, which would skip scans to keep up.
                robot.wait(lambda sent=scans: len(answers()) == sent)
                scans += 1
            publishers[connection.topic].publish(bytes(data))
            if connection.topic == "/tf_static":
                assert publishers["/tf_static"].wait_for_all_acked(Duration(seconds=PATIENCE))
    robot.wait(lambda: len(answers()) == SCANS)

    status = node.status("labeling")
    assert (status["up_source"], status["deskewed"]) == ("ins", "true")
    for ours, theirs in zip(answers(), offline, strict=True):
        assert len(np.unique(rows_of(ours)["label"])) > 2
        assert bytes(ours.data) == bytes(theirs.data)
