"""Measures the live node with the HDL-64E scans of a KITTI sequence. Prints one JSON line a row."""

import argparse
import ctypes
import json
import math
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from drive import Record, cpu_seconds, drive, memory_mb
from rclpy.serialization import deserialize_message
from robot import CLI, NODE, ROOT, Robot, Started, init_ros
from samples import Array, rows_of
from sensor_msgs.msg import PointCloud2

ECHO = CLI.parent / "examples/echo"
PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
# SemanticKITTI's ids of ground, vehicle, building and vegetation, which are labels 1 to 4.
FOUR_CLASSES = [
    [40, 44, 48, 49, 60, 72],
    [10, 13, 16, 18, 20, 252, *range(256, 260)],
    [50],
    [70, 71],
]

Figures = dict[str, Any]


@dataclass
class Sequence:
    folder: Path

    @cached_property
    def paths(self) -> list[Path]:
        paths = sorted(self.folder.glob("velodyne/*.bin"))[:10]
        if not paths:
            raise SystemExit(f"{self.folder} has no velodyne/*.bin; give --sequence")
        return paths

    @cached_property
    def scans(self) -> list[Array]:
        return [np.fromfile(path, np.float32).reshape(-1, 4)[:, :3] for path in self.paths]

    def miou4(self, record: Record) -> float:
        """Over the points that truly belong to one of the four classes."""
        label_of_id = np.zeros(1 << 16, np.uint8)
        for label, ids in enumerate(FOUR_CLASSES, 1):
            label_of_id[ids] = label
        files = [self.folder / "labels" / f"{path.stem}.label" for path in self.paths]
        truths = [label_of_id[np.fromfile(file, np.uint32) & 0xFFFF] for file in files]
        truth = np.concatenate([truths[number % len(truths)] for number in record.answers])
        clouds = (deserialize_message(answer, PointCloud2) for answer in record.answers.values())
        said = np.concatenate([rows_of(cloud)["label"].astype(np.uint8) for cloud in clouds])
        truth, said = truth[truth > 0], said[truth > 0]
        ious = [
            np.sum((truth == label) & (said == label)) / np.sum((truth == label) | (said == label))
            for label in np.unique(truth)
        ]
        return round(100 * float(np.mean(ious)), 2)


@contextmanager
def running(program: Path = NODE, **parameters: object) -> Iterator[Started]:
    with closing(Robot()) as robot:
        yield robot.start(program=program, name="spinlabel", **parameters)


def delivery(record: Record) -> Figures:
    times = list(record.round_trip_ms.values()) or [math.nan]
    median, p99, longest = np.percentile(times, [50, 99, 100]).round(2)
    counts = {"scans_sent": record.sent, "scans_back": len(record.round_trip_ms)}
    return {**counts, "median_ms": median, "p99_ms": p99, "max_ms": longest}


def accounts(node: Started, record: Record) -> Figures:
    """What the node itself says became of the messages."""
    clouds, poses, labeling = map(node.status, ["clouds", "poses", "labeling"])
    dropped, labeled = int(clouds["dropped"]), int(labeling["labeled"]) - record.greetings
    return {
        **delivery(record),
        "scans_labeled": labeled,
        "scans_counted_as_dropped": dropped,
        "scans_lost_uncounted": record.sent - labeled - dropped,
        "poses_sent": record.poses_sent,
        "poses_lost": record.poses_sent - int(poses["received"]) + int(poses["dropped"]),
        "up_source": labeling["up_source"],
        "peak_mb": round(memory_mb(node, "VmHWM")),
    }


def steady(rate: float, **parameters: object) -> Callable[[Sequence, float], Figures]:
    def row(sequence: Sequence, seconds: float) -> Figures:
        with running(NODE, **parameters) as node:
            record = drive(node, sequence.scans, rate, seconds)
            quarters = np.array_split(record.resident_mb, min(4, len(record.resident_mb)))
            by_quarter = [round(float(np.median(quarter))) for quarter in quarters]
            return {**accounts(node, record), "mb_by_quarter": by_quarter}

    return row


def tilted(sequence: Sequence, seconds: float) -> Figures:
    figures = {}
    for name, tilt in [("level", 0.0), ("tilted", math.radians(20))]:
        with running() as node:
            record = drive(node, sequence.scans, 10, seconds, tilt, keep_answers=True)
            figures[name] = {**accounts(node, record), "miou4": sequence.miou4(record)}
    return figures


def overhead(sequence: Sequence, seconds: float) -> Figures:
    """Without an INS, as `bench` is, and so that no scan waits for the pose after it."""
    bench = json.loads(subprocess.check_output([CLI, "bench", sequence.folder, "--json"]))
    medians = {"bench_ms": round(bench["median_ms"], 2)}
    # A labeled point has 36 bytes, and the driver's 22.
    runs = [("echo_ms", ECHO, 1.0), ("node_ms", NODE, 1.0), ("long_echo_ms", ECHO, 36 / 22)]
    for name, program, growth in runs:
        os.environ["ECHO_GROWTH"] = str(growth)
        with running(program, pose_topic="") as node:
            record = drive(node, sequence.scans, 10, seconds, with_ins=False)
            medians[name] = delivery(record)["median_ms"]
    rest = medians["node_ms"] - medians["echo_ms"] - medians["bench_ms"]
    size = medians["long_echo_ms"] - medians["echo_ms"]
    return {**medians, "overhead_ms": round(rest, 2), "for_the_answers_size_ms": round(size, 2)}


def overhead_without_page_faults(sequence: Sequence, seconds: float) -> Figures:
    """The same, with this process keeping the memory that it frees. The nodes run as always."""
    trim_threshold, mmap_threshold = -1, -3
    for option, size in [(trim_threshold, 256 << 20), (mmap_threshold, 32 << 20)]:
        ctypes.CDLL(None).mallopt(option, size)
    return overhead(sequence, seconds)


def idle(_: Sequence, seconds: float) -> Figures:
    with running() as node:
        node.status("clouds")
        before = cpu_seconds(node)
        time.sleep(seconds)
        return {"percent_of_a_core": round(100 * (cpu_seconds(node) - before) / seconds, 2)}


# What is run, for how many seconds, and with which DDS settings.
ROWS: dict[str, tuple[Callable[[Sequence, float], Figures], float, str]] = {
    "tilted": (tilted, 10, "stock"),
    "paper": (steady(10, model="paper", threads=2), 30, "profile"),
    "20hz": (steady(20), 60, "profile"),
    "100hz": (steady(100), 60, "profile"),
    "overhead": (overhead, 20, "profile"),
    "overhead-lean": (overhead_without_page_faults, 20, "profile"),
    "idle": (idle, 30, "profile"),
    "soak": (steady(10), 600, "profile"),
}


def main() -> None:
    data = Path(os.environ.get("SPINLABEL_DATA", ROOT / "../shared/data"))
    parser = argparse.ArgumentParser("benches/live/run", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; default: all")
    parser.add_argument("--seconds", type=float, help="instead of each row's own duration")
    parser.add_argument("--dds", choices=["stock", "profile"], help="instead of each row's own")
    parser.add_argument("--sequence", type=Path, default=data / "kitti/00")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(unknown)}")

    if len(arguments.rows) != 1:
        # Fast DDS reads its profile once, so each row gets a process.
        options = [f"--{k}={v}" for k, v in vars(arguments).items() if v and k != "rows"]
        for name in arguments.rows or ROWS:
            subprocess.run([sys.executable, __file__, name, *options], check=True)
        return

    row, seconds, dds = ROWS[arguments.rows[0]]
    seconds, dds = arguments.seconds or seconds, arguments.dds or dds
    if dds == "profile":
        os.environ[PROFILE_VARIABLE] = str(ROOT / "config/fastdds.xml")
    init_ros()
    figures = row(Sequence(arguments.sequence), seconds)
    print(json.dumps({"row": arguments.rows[0], "seconds": seconds, "dds": dds, **figures}))
    rclpy.shutdown()


if __name__ == "__main__":
    main()
