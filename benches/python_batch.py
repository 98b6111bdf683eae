"""Times `spinlabel-batch` on a local Ray with one worker and with two.

    scripts/isolated python benches/python_batch.py [--bags 8] [--scans 200]

The bags repeat the simulated HDL-64E scans of `spinlabel demo`. They are links to one file in a
temporary folder (TMPDIR), which needs 4 MB for each of BAGS x SCANS labeled scans.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/bags"))
from recordings import CLOUDS, ROS2, VELODYNE, drive, read, write_ros2


def run(module: str, *args: object) -> bytes:
    command = [sys.executable, "-m", module, *map(str, args)]
    return subprocess.run(command, check=True, capture_output=True).stdout


def make_bags(folder: Path, bags: int, scans: int) -> None:
    run("spinlabel", "demo", "-o", folder / "demo")
    messages = [entry.message for entry in read(folder / "demo/drive") if entry.topic == CLOUDS]
    clouds: list[Any] = [
        ROS2.deserialize_cdr(data, "sensor_msgs/msg/PointCloud2") for data in messages
    ]
    points = [np.frombuffer(cloud.data, VELODYNE) for cloud in clouds]
    bag = write_ros2(folder / "long", drive(points[i % len(points)] for i in range(scans)))
    (folder / "in").mkdir()
    for index in range(bags):
        os.link(next(bag.glob("*.mcap")), folder / f"in/{index}.mcap")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bags", type=int, default=8)
    parser.add_argument("--scans", type=int, default=200, help="in each bag")
    args = parser.parse_args()
    os.environ.pop("RAY_ADDRESS", None)
    with tempfile.TemporaryDirectory() as name:
        folder, seconds = Path(name), []
        make_bags(folder, args.bags, args.scans)
        for workers in [1, 2]:
            os.sync()
            start = time.perf_counter()
            options = ["--workers", workers, "--labeled-only", "--json"]
            report = json.loads(
                run("spinlabel.batch", folder / "in", "-o", folder / "out", *options)
            )
            total = time.perf_counter() - start
            busy = sum(entry["seconds"] for entry in report) / workers
            print(f"{workers} workers: {total:.1f} s in all, each labeling for {busy:.1f} s")
            seconds.append((total, busy))
            shutil.rmtree(folder / "out")
    whole, labeling = (one / two for one, two in zip(*seconds, strict=True))
    print(f"speed-up: {whole:.2f} in all, {labeling:.2f} without Ray's start and stop")


if __name__ == "__main__":
    main()
