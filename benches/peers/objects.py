#!/usr/bin/env python3
"""Scores detected objects, and their tracks, against ground truth.

    objects.py [--cluster] SEQUENCE PREDICTIONS [SEQUENCE PREDICTIONS ...]

Both hold .label files with the class id in the low 16 bits and the instance in the high 16, as
SemanticKITTI's panoptic task has them; instance 0 is no object. With --cluster, instances come
from Euclidean clustering of the predicted classes instead: the baseline. Prints JSON, in percent.
Needs numpy and scipy.

A true object counts if it has 20 points and is 3 to 40 m away. It is found if a predicted object of
its kind shares over half of their union, unknown points (id 0 or 1) aside. Any other predicted
object in that range is a phantom, unless most of its points are unknown or belong to a true object
that does not count. A switch is a true object found under another instance than the time before.
"""

import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree
from score import CLASSES, percent

KINDS = {"vehicle": CLASSES["vehicle"], "person": [30, 31, 32, 253, 254, 255]}  # riders too
UNKNOWN = [0, 1]
CLUSTER_GAP = {"vehicle": 0.8, "person": 0.35}
FEWEST_POINTS = 20


def cluster(xy: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    predicted = np.array(predicted & 0xFFFF)
    for kind, ids in KINDS.items():
        chosen = np.flatnonzero(np.isin(predicted, ids))
        if len(chosen):
            cells, cell = np.unique(np.round(xy[chosen] / 0.1), axis=0, return_inverse=True)
            links = cKDTree(cells * 0.1).query_pairs(CLUSTER_GAP[kind], output_type="ndarray")
            graph = coo_matrix((np.ones(len(links)), links.T), shape=(len(cells), len(cells)))
            group = connected_components(graph, directed=False)[1][cell.ravel()]
            is_large = np.bincount(group)[group] >= FEWEST_POINTS
            predicted[chosen] |= (np.where(is_large, group + 1, 0) << 16).astype(np.uint32)
    return predicted


def instances(labels: np.ndarray, kind: str) -> np.ndarray:
    return np.where(np.isin(labels & 0xFFFF, KINDS[kind]), labels >> 16, 0)


def count_scan(
    xy: np.ndarray, truth: np.ndarray, predicted: np.ndarray, kind: str, last: dict[int, int]
) -> Counter[str]:
    def in_range(points: np.ndarray) -> bool:
        return bool(3 <= np.hypot(*xy[points].mean(axis=0)) <= 40)

    known, true, said = (
        ~np.isin(truth & 0xFFFF, UNKNOWN),
        instances(truth, kind),
        instances(predicted, kind),
    )
    excused = ~known | (np.isin(truth & 0xFFFF, KINDS[kind]) & (true == 0))
    counts, matched = Counter(scans=1), set()
    for instance in np.unique(true[true > 0]):
        points = true == instance
        if points.sum() < FEWEST_POINTS or not in_range(points):
            excused |= points
            continue
        best = int(np.bincount(said[points], said[points] > 0).argmax())
        guess = (said == best) & known
        if best and (guess & points).sum() > (guess | points).sum() / 2:
            counts.update(found=1, switches=int(last.setdefault(instance, best) != best))
            last[instance] = best
            matched.add(best)
        else:
            counts.update(missed=1)
    for instance in set(np.unique(said[said > 0])) - matched:
        points = said == instance
        counts.update(phantoms=int(in_range(points) and excused[points].mean() <= 0.5))
    return counts


def score_folders(pairs: list[tuple[Path, Path]], clustered: bool = False) -> dict[str, Any]:
    totals: dict[str, Counter[str]] = {kind: Counter() for kind in KINDS}
    for sequence, folder in pairs:
        last: dict[str, dict[int, int]] = {kind: {} for kind in KINDS}
        for path in sorted((sequence / "labels").glob("*.label")):
            xy = np.fromfile(sequence / "velodyne" / f"{path.stem}.bin", "<f4").reshape(-1, 4)[
                :, :2
            ]
            truth, predicted = np.fromfile(path, "<u4"), np.fromfile(folder / path.name, "<u4")
            predicted = cluster(xy, predicted) if clustered else predicted
            for kind in KINDS:
                totals[kind].update(count_scan(xy, truth, predicted, kind, last[kind]))
    return {
        kind: {
            "f1": percent(2 * n["found"], 2 * n["found"] + n["missed"] + n["phantoms"]),
            "precision": percent(n["found"], n["found"] + n["phantoms"]),
            "recall": percent(n["found"], n["found"] + n["missed"]),
            "switches": percent(
                n["switches"], n["found"]
            ),  # means something for consecutive frames alone
            **{key: n[key] for key in ("found", "missed", "phantoms", "scans")},
        }
        for kind, n in totals.items()
    }


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[1:] if argument != "--cluster"]
    if not paths or len(paths) % 2:
        sys.exit(__doc__)
    print(
        json.dumps(
            score_folders(list(zip(paths[::2], paths[1::2], strict=True)), "--cluster" in sys.argv),
            indent=1,
        )
    )
