"""Times `spinlabel label` from bag to bag and on one small PCD, and measures its peak memory.

    python benches/offline.py KITTI_SEQUENCE [--binary target/release/spinlabel] [--scans 30]

The bags hold the sequence's HDL-64E scans in the Velodyne driver's layout, with odometry at
100 Hz. They go to a temporary folder (TMPDIR), which needs 10 MB for each of 10 x SCANS scans.
"""

import argparse
import itertools
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests/bags"))
from recordings import VELODYNE, drive, write_ros2

REPEATS = 5


def read_scan(path: Path) -> Any:
    columns = np.fromfile(path, "<f4").reshape(-1, 4).T
    points = np.zeros(columns.shape[1], VELODYNE)
    points["x"], points["y"], points["z"], points["intensity"] = columns
    points["time"] = -np.arctan2(columns[1], columns[0]) % (2 * np.pi) / (20 * np.pi) - 0.1
    return points


def run(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def seconds(*command: object) -> float:
    start = time.perf_counter()
    run(*command)
    return time.perf_counter() - start


def peak_megabytes(*command: object) -> float:
    """From /proc: a child's `ru_maxrss` starts at the size of the Python that forked it."""
    kibibytes = 0
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            for line in Path(f"/proc/{process.pid}/status").read_text().splitlines():
                if line.startswith("VmHWM:"):
                    kibibytes = int(line.split()[1])
            time.sleep(0.002)
    if process.returncode:
        sys.exit(f"{command} failed")
    return kibibytes * 1024 / 1e6


def bag_to_bag(binary: Path, scans: list[Any], count: int, storage: str, folder: Path) -> None:
    bag, output = folder / "in", folder / "out"
    write_ros2(bag, drive(itertools.islice(itertools.cycle(scans), count)), storage)
    figures: dict[Any, list[float]] = {seconds: [], peak_megabytes: []}
    for _, (measure, values) in itertools.product(range(REPEATS), figures.items()):
        # What was written before must not be flushed on this run's time.
        os.sync()
        values.append(measure(binary, "label", bag, "-o", output))
        shutil.rmtree(output)
    wall, memory = (statistics.median(values) for values in figures.values())
    print(f"{storage:8} {count:4} scans: {1e3 * wall / count:5.2f} ms per scan, {memory:5.1f} MB")
    shutil.rmtree(bag)


def start_up(binary: Path, scan: Path, folder: Path) -> None:
    points = np.fromfile(scan, "<f4").reshape(-1, 4)[::8]
    header = (
        "VERSION 0.7\nFIELDS x y z intensity\nSIZE 4 4 4 4\nTYPE F F F F\n"
        f"WIDTH {len(points)}\nHEIGHT 1\nPOINTS {len(points)}\nDATA binary\n"
    )
    (folder / "small.pcd").write_bytes(header.encode() + points.tobytes())
    runs = (
        seconds(binary, "label", folder / "small.pcd", "-o", folder / f"{i}.pcd") for i in range(21)
    )
    print(f"start to exit, PCD of {len(points)} points: {1e3 * statistics.median(runs):.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequence", type=Path)
    parser.add_argument("--binary", type=Path, default=Path("target/release/spinlabel"))
    parser.add_argument("--scans", type=int, default=30, help="in the shorter bag")
    args = parser.parse_args()
    paths = sorted(args.sequence.glob("velodyne/*.bin"))[:10]
    if not paths:
        parser.error(f"{args.sequence} holds no velodyne/*.bin")
    scans = [read_scan(path) for path in paths]
    with tempfile.TemporaryDirectory() as folder:
        start_up(args.binary, paths[0], Path(folder))
        for storage, count in itertools.product(["MCAP", "SQLITE3"], [args.scans, 10 * args.scans]):
            bag_to_bag(args.binary, scans, count, storage, Path(folder))
    bench = json.loads(run(args.binary, "bench", args.sequence, "--threads", 1, "--json"))
    print(f"labeling alone, on one thread: {bench['median_ms']:.2f} ms per scan")


if __name__ == "__main__":
    main()
