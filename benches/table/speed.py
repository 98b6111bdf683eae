"""Time per scan beside the peers. Nothing else should run meanwhile."""

import os
import re
import statistics
from pathlib import Path

import numpy as np
from accuracy import Rows, variants
from bench import Bench, link, run

ROUNDS = 5


def beside_patchwork(bench: Bench) -> Rows:
    sequence = bench.data / "kitti/00"
    every = bench.work / "every-kitti-scan"
    for scan in bench.data.glob("kitti/*/velodyne/*.bin"):
        link(every / "velodyne" / f"{scan.parents[1].name}{scan.name}", scan)
    avx2 = os.environ | {"SPINLABEL_INSTRUCTIONS": "avx2"}
    for name, scans, threads, env in [
        ("kitti/00, one thread", sequence, 1, None),
        ("kitti/00, two threads", sequence, 2, None),
        ("kitti/00, AVX2", sequence, 1, avx2),
        ("every kitti scan", every, 1, None),
    ]:
        peer, ours = [], []
        for _ in range(ROUNDS):
            peer.append(float(bench.peer("patchwork.py", scans).split()[-1]))
            ours.append(bench.json("bench", scans, "--threads", threads, env=env))
        middle = sorted(ours, key=lambda timing: timing["median_ms"])[ROUNDS // 2]
        patchwork = statistics.median(peer)
        yield name, {"ratio": middle["median_ms"] / patchwork, "patchwork_ms": patchwork} | middle


def inputs(bench: Bench) -> Rows:
    sequence = bench.data / "kitti/00"
    run(bench.parts, "scans", bench.work / "simulated")
    ten = bench.work / "ten scans in one.bin"
    scans = sorted(sequence.glob("velodyne/*.bin"))[:10]
    np.concatenate([np.fromfile(scan, np.float32) for scan in scans]).tofile(ten)
    real = [bench.thinned(sequence), bench.data / "nuscenes/a", bench.data / "pandaset/001", ten]
    for path in [*real, *sorted((bench.work / "simulated").iterdir())]:
        yield f"{path.parent.name}/{path.name}", bench.json("bench", path, "--scans", 100)


def costs(bench: Bench) -> Rows:
    sequence = bench.data / "kitti/00"
    for model in sorted(variants(bench, Path("default")).iterdir()):
        yield model.name, bench.json("bench", sequence, "--model", model)
    for threads in (1, 2):
        options = ["--model", "paper", "--threads", str(threads), "--scans", "20"]
        yield f"paper, threads {threads}", bench.json("bench", sequence, *options)
    consecutive = bench.excerpt(sequence, 10)
    config = bench.work / "history.yaml"
    for matching in ("true", "false"):
        config.write_text(f"/**: {{ros__parameters: {{history: 4, scan_matching: {matching}}}}}")
        timing = bench.json("bench", consecutive, "--config", config, "--scans", 100)
        yield f"history 4, scan matching {matching}", timing


def spin_images(bench: Bench) -> Rows:
    scan, pcl = bench.data / "kitti/00/velodyne/000000.bin", bench.work / "pcl_spin_images"
    if not pcl.exists():
        flags = run("pkg-config", "--cflags", "--libs", "pcl_common", "eigen3").split()
        run(
            "g++",
            "-O3",
            "-march=native",
            bench.peers / "pcl_spin_images.cpp",
            *flags,
            "-llz4",
            "-o",
            pcl,
        )
    yield "PCL, every point", {"ms": float(re.findall(r"(\d+) ms", run(pcl, scan))[-1])}
    yield "kd-tree, every point", {"ms": float(run(bench.parts, "exact", scan))}
