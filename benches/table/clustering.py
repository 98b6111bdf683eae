"""What users would assemble instead: Patchwork++, then PCL's Euclidean clustering."""

import json
import statistics
import tempfile
from pathlib import Path

import numpy as np
from accuracy import Rows, fold_models, plan, score
from bench import Bench, run

# Meters. The peer is shown at its best, so several are tried.
GAPS = (0.2, 0.3, 0.4, 0.5, 0.7)
KINDS = {"vehicle": 10, "person": 30}


def cluster(bench: Bench, sequence: Path, gap: float, folder: Path) -> float:
    """Writes the clusters once as each kind, since they have none. Returns ms per scan."""
    pcl = bench.compiled("pcl_clusters", "filters", "search", "segmentation")
    ground_ms = float(bench.peer("patchwork.py", sequence, folder).split()[-1])
    times = []
    for scan in sorted(sequence.glob("velodyne/*.bin")):
        name = f"{scan.stem}.label"
        is_obstacle = np.fromfile(folder / name, np.uint32) == 0
        np.fromfile(scan, np.float32).reshape(-1, 4)[is_obstacle].tofile(folder / "obstacles")
        times.append(float(run(pcl, folder / "obstacles", folder / "clusters", gap)))
        clusters = np.zeros(len(is_obstacle), np.uint32)
        clusters[is_obstacle] = np.fromfile(folder / "clusters", np.uint32)
        for kind, class_id in KINDS.items():
            (folder / kind).mkdir(exist_ok=True)
            (clusters << 16 | class_id).tofile(folder / kind / name)
    return ground_ms + statistics.median(times)


def beside_clustering(bench: Bench) -> Rows:
    """The share of true objects that are isolated. Ours must also have the right class."""
    chosen = plan(bench, "boxes", fold_models(bench, "default").__getitem__)
    timed = bench.data / "kitti/00"
    for gap in GAPS:
        with tempfile.TemporaryDirectory(dir=bench.work) as work:
            figures = {"ms": cluster(bench, timed, gap, Path(work) / "timed")}
            for sequence in chosen:
                cluster(bench, sequence, gap, Path(work) / sequence.name)
            for kind in KINDS:
                pairs = [path for it in chosen for path in (it, Path(work) / it.name / kind)]
                figures[kind] = json.loads(bench.peer("objects.py", *pairs))[kind]["recall"]
        yield f"Patchwork++ and PCL, gap {gap}", figures
    ours = score(bench, chosen, "--objects", scorer="objects.py")
    ms = bench.json("bench", timed)["median_ms"]
    yield "default", {"ms": ms} | {kind: ours[kind]["recall"] for kind in KINDS}
