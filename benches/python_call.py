"""Times `Labeler.label` against `spinlabel bench` on the same scans.

    python benches/python_call.py KITTI_SEQUENCE [--rounds 15]

Both come from the installed wheel. They take turns, so that a change of load meets both.
"""

import argparse
import itertools
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import spinlabel

SCANS = 100
# As many as `bench` goes round, so that the cache helps neither more.
MAX_BYTES = 256 << 20


def bench_ms(sequence: Path) -> float:
    command = ["-m", "spinlabel", "bench", str(sequence), "--scans", str(SCANS), "--json"]
    return float(json.loads(subprocess.check_output([sys.executable, *command]))["median_ms"])


def python_ms(scans: list[Any]) -> float:
    labeler = spinlabel.Labeler()
    times = []
    for scan in itertools.islice(itertools.cycle(scans), SCANS + 1):
        start = time.perf_counter()
        labeler.label(scan)
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequence", type=Path)
    parser.add_argument("--rounds", type=int, default=15)
    args = parser.parse_args()
    paths = sorted(args.sequence.glob("velodyne/*.bin"))
    if not paths:
        parser.error(f"{args.sequence} holds no velodyne/*.bin")
    paths = paths[: MAX_BYTES // paths[0].stat().st_size + 1]
    scans = [np.fromfile(path, np.float32).reshape(-1, 4) for path in paths]
    layouts: dict[str, list[Any]] = {
        "N x 4 float32": scans,
        "its view [:, :3]": [scan[:, :3] for scan in scans],
        "N x 3 float64": [scan[:, :3].astype(np.float64) for scan in scans],
        "N x 3 float32, column-major": [np.asfortranarray(scan[:, :3]) for scan in scans],
    }
    for name, arrays in layouts.items():
        pairs = [(bench_ms(args.sequence), python_ms(arrays)) for _ in range(args.rounds)]
        bench, python = map(statistics.median, zip(*pairs, strict=True))
        added = statistics.median(b / a - 1 for a, b in pairs)
        print(f"{name:28} bench {bench:.2f} ms, Python {python:.2f} ms, {100 * added:+.1f} %")


if __name__ == "__main__":
    main()
