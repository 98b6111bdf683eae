"""Time per scan beside the peers. Nothing else should run meanwhile."""

import os
import re
import statistics
import timeit
from functools import partial
from pathlib import Path

import dpkt
import numpy as np
import velodyne_decoder
from accuracy import Rows, variants
from bench import Bench, link, run
from rosbags.rosbag2 import Reader

ROUNDS = 5


def beside_patchwork(bench: Bench) -> Rows:
    sequence = bench.data / "kitti/00"
    every = bench.work / "every-kitti-scan"
    for scan in bench.data.glob("kitti/*/velodyne/*.bin"):
        link(every / "velodyne" / f"{scan.parents[1].name}{scan.name}", scan)
    avx2 = os.environ | {"SPINLABEL_INSTRUCTIONS": "avx2"}
    # Consecutive frames without their poses, so that scans are matched.
    drive, outputs = bench.excerpt(sequence, 10), ["--outputs", "labeled,objects,grid"]
    rows: list[tuple[str, Path, list[str], dict[str, str] | None]] = [
        ("kitti/00, one thread", sequence, [], None),
        ("kitti/00, two threads", sequence, ["--threads", "2"], None),
        ("kitti/00, AVX2", sequence, [], avx2),
        ("kitti/00, every output", drive, outputs, None),
        ("every kitti scan", every, [], None),
        ("pandaset/001", bench.data / "pandaset/001", [], None),
    ]
    for name, scans, options, env in rows:
        peer, ours = [], []
        for _ in range(ROUNDS):
            peer.append(float(bench.peer("patchwork.py", scans).split()[-1]))
            ours.append(bench.json("bench", scans, *options, env=env))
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


def packets(bench: Bench) -> Rows:
    """Milliseconds from a scan's packets in memory to its points, on the real recordings."""
    capture = next((bench.data / "files/mrpt-vlp16-pcap").glob("*.pcap"))
    with capture.open("rb") as file:
        sent = {
            "mrpt-vlp16": [data[42:] for _, data in dpkt.pcap.Reader(file) if len(data) == 1248]
        }
    for name in ("nebula-vlp16", "nebula-vlp32"):
        with Reader(bench.data / f"files/{name}-packets-db3") as reader:
            # The packets end the message, each in 1,216 bytes but for the last one's padding.
            data = bytes(next(reader.messages())[2])
        start = data.index(b"\xff\xee", 16)
        sent[name] = [data[at : at + 1206] for at in range(start, len(data) - 1205, 1216)]
    for name, payloads in sent.items():
        (bench.work / "packets").write_bytes(b"".join(payloads))
        decoder = velodyne_decoder.ScanDecoder(velodyne_decoder.Config())
        scan = velodyne_decoder.PacketVector(
            [velodyne_decoder.VelodynePacket(1e9, it) for it in payloads]
        )
        peer, ours = [], []
        for _ in range(ROUNDS):
            peer.append(
                1e3
                * statistics.median(
                    timeit.repeat(partial(decoder.decode, scan), number=1, repeat=200)
                )
            )
            ours.append(float(run(bench.parts, "packets", bench.work / "packets")))
        times = {"ms": statistics.median(ours), "peer_ms": statistics.median(peer)}
        yield (
            name,
            {"packets": len(payloads), "times as fast": times["peer_ms"] / times["ms"]} | times,
        )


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
    scan, pcl = bench.data / "kitti/00/velodyne/000000.bin", bench.compiled("pcl_spin_images")
    yield "PCL, every point", {"ms": float(re.findall(r"(\d+) ms", run(pcl, scan))[-1])}
    yield "kd-tree, every point", {"ms": float(run(bench.parts, "exact", scan))}
