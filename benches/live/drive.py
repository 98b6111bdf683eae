"""Plays scans and poses into a node at their rates, and records what comes back."""

import math
import multiprocessing
import os
import struct
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import rclpy
from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile
from rclpy.serialization import serialize_message
from robot import LATCHED, Robot, Started, init_ros
from samples import Array, cloud, empty_cloud, pose, seen_with_roll, transform
from sensor_msgs.msg import PointCloud2
from tf2_msgs.msg import TFMessage

INS_RATE = 200
# The Velodyne driver's.
LIDAR_QOS = QoSProfile(depth=10)
# Where a serialized message holds its header's stamp.
STAMP, STAMP_OFFSET = struct.Struct("<iI"), 4
# Stamps count from here. The INS runs for a margin before the first scan and after the last.
EPOCH, MARGIN = 1000.0, 0.5


@dataclass
class Record:
    sent: int = 0
    poses_sent: int = 0
    # Empty clouds that the node labeled before the drive, to show that it was ready.
    greetings: int = 0
    # By the scan's number.
    round_trip_ms: dict[int, float] = field(default_factory=dict)
    answers: dict[int, bytes] = field(default_factory=dict)
    # Once a second.
    resident_mb: list[float] = field(default_factory=list)


def roll_at(seconds: float, tilt: float) -> float:
    """The robot sways to either side every two seconds."""
    return tilt * math.sin(math.pi * seconds)


def ticks(start: float, rate: float, count: int) -> Iterator[int]:
    for tick in range(count):
        time.sleep(max(0.0, start + tick / rate - time.monotonic()))
        yield tick


def memory_mb(node: Started, key: str) -> float:
    status = Path(f"/proc/{node.process.pid}/status").read_text()
    return int(status.partition(f"{key}:")[2].split()[0]) * 1024 / 1e6


def cpu_seconds(node: Started) -> float:
    fields = Path(f"/proc/{node.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def run_ins(namespace: str, count: int, tilt: float, pipe: Any) -> None:
    """A process of its own, as an INS driver is."""
    init_ros()
    robot = Robot()
    mount = robot.publisher(f"{namespace}/tf_static", TFMessage, LATCHED)
    mount.publish(transform("base_link", "velodyne"))
    ins = robot.publisher(f"{namespace}/ins/pose", Odometry)
    pipe.send("ready")
    for tick in ticks(pipe.recv() - MARGIN, INS_RATE, count):
        seconds = tick / INS_RATE - MARGIN
        ins.publish(pose(Odometry, EPOCH + seconds, roll_at(seconds, tilt)))
    pipe.recv()
    robot.close()
    rclpy.shutdown()


def drive(
    node: Started,
    scans: list[Array],
    rate: float,
    seconds: float,
    tilt: float = 0.0,
    with_ins: bool = True,
    keep_answers: bool = False,
) -> Record:
    """Loops over the scans. With a tilt, each is prepared beforehand, so keep the drive short."""
    robot, record = node.robot, Record(sent=round(rate * seconds))
    messages = [
        serialize_message(
            cloud(seen_with_roll(scans[number % len(scans)], roll_at(number / rate, tilt)), 0.0)
        )
        for number in range(record.sent if tilt else len(scans))
    ]
    lidar, topic = robot.publisher("velodyne_points", qos=LIDAR_QOS), f"{node.name}/labeled"
    sent_at: dict[int, float] = {}
    greetings = []

    def receive(answer: bytes) -> None:
        now = time.monotonic()
        sec, nanosec = STAMP.unpack_from(answer, STAMP_OFFSET)
        number = round((sec - EPOCH + nanosec / 1e9) * rate)
        if number < 0:
            greetings.append(answer)
            return
        record.round_trip_ms[number] = 1e3 * (now - sent_at[number])
        if keep_answers:
            record.answers[number] = answer

    def send(start: float) -> None:
        for number in ticks(start, rate, record.sent):
            stamp = STAMP.pack(*divmod(round((EPOCH + number / rate) * 1e9), 10**9))
            message = memoryview(messages[number % len(messages)])
            stamped = b"".join(
                [message[:STAMP_OFFSET], stamp, message[STAMP_OFFSET + STAMP.size :]]
            )
            sent_at[number] = time.monotonic()
            lidar.publish(stamped)

    robot.node.create_subscription(PointCloud2, topic, receive, LIDAR_QOS, raw=True)
    robot.wait(lambda: greetings, lambda: lidar.publish(empty_cloud(EPOCH - 1)))
    if with_ins:
        record.greetings = int(
            node.status("labeling", lambda it: it["rate_hz"] == "0.000")["labeled"]
        )
    robot.node.create_timer(1.0, lambda: record.resident_mb.append(memory_mb(node, "VmRSS")))

    pipe, far_end = multiprocessing.Pipe()
    record.poses_sent = round((seconds + 2 * MARGIN) * INS_RATE) if with_ins else 0
    ins = multiprocessing.get_context("spawn").Process(
        target=run_ins, args=(robot.namespace, record.poses_sent, tilt, far_end), daemon=True
    )
    if with_ins:
        ins.start()
        robot.wait(pipe.poll)
    start = time.monotonic() + 2 * MARGIN
    pipe.send(start)
    sender = threading.Thread(target=send, args=(start,), daemon=True)
    sender.start()
    spin_while(robot, sender.is_alive)
    # Stock Fast DDS may wait for its three-second heartbeat before it sends a lost fragment again.
    deadline = time.monotonic() + 7
    spin_while(
        robot, lambda: record.sent - 1 not in record.round_trip_ms and time.monotonic() < deadline
    )
    if with_ins:
        spin_while(robot, lambda: time.monotonic() < start + seconds + 2 * MARGIN)
        pipe.send("done")
        ins.join()
    return record


def spin_while(robot: Robot, condition: Callable[[], bool]) -> None:
    while condition():
        robot.executor.spin_once(timeout_sec=0.1)
