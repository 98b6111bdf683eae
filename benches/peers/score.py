#!/usr/bin/env python3
"""Scores predicted labels against ground truth; one scorer for spinlabel and its peers.

    score.py SEQUENCE PREDICTIONS [SEQUENCE PREDICTIONS ...]

SEQUENCE holds labels/*.label and PREDICTIONS holds files of the same names, both with
SemanticKITTI ids. Counts are pooled over all scans. Prints JSON, in percent. Needs numpy.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

CLASSES = {
    "ground": [40, 44, 48, 49, 60, 72],
    "vehicle": [10, 13, 16, 18, 20, 252, 256, 257, 258, 259],
    "building": [50],
    "vegetation": [70, 71],
    "fence": [51],
    "pole": [80, 81],
    "person": [11, 15, 30, 31, 32, 253, 254, 255],  # with two-wheelers, ridden or not
}
GROUND, VEHICLE, PERSON, NONE = 0, 1, 6, len(CLASSES)
CLASS_OF = np.full(1 << 16, NONE)
for index, ids in enumerate(CLASSES.values()):
    CLASS_OF[ids] = index


def read_labels(path: Path) -> np.ndarray:
    return np.fromfile(path, np.uint32) & 0xFFFF


def percent(part: float, whole: float) -> float | None:
    return round(100 * float(part) / float(whole), 2) if whole else None


def class_ious(truth: np.ndarray, predicted: np.ndarray, count: int) -> dict[str, Any]:
    """IoU of the first `count` classes on points that truly belong to one of them.

    Predicting any other class there, or none, is a miss. Absent classes are left out.
    """
    scored = truth < count
    truth, predicted = truth[scored], predicted[scored]
    return {
        name: percent(
            ((truth == c) & (predicted == c)).sum(), ((truth == c) | (predicted == c)).sum()
        )
        for c, name in enumerate(list(CLASSES)[:count])
        if (truth == c).any()
    }


def score(truth_ids: np.ndarray, predicted_ids: np.ndarray) -> dict[str, Any]:
    truth, predicted = CLASS_OF[truth_ids], CLASS_OF[predicted_ids]
    iou4, iou7 = class_ious(truth, predicted, 4), class_ious(truth, predicted, 7)
    # The Patchwork++ protocol: vegetation, unlabeled and outlier points count for neither side.
    counted = ~np.isin(truth_ids, [0, 1, 70])
    is_ground, said_ground = (truth == GROUND)[counted], (predicted == GROUND)[counted]
    road_user = np.isin(truth, [VEHICLE, PERSON])
    return {
        "miou4": round(float(np.mean(list(iou4.values()))), 2),
        "miou7": round(float(np.mean(list(iou7.values()))), 2),
        "ground_f1": percent(
            2 * (is_ground & said_ground).sum(), is_ground.sum() + said_ground.sum()
        ),
        "road_users_as_ground": percent((predicted[road_user] == GROUND).sum(), road_user.sum()),
        "as_ground": {
            name: percent((predicted[truth == c] == GROUND).sum(), (truth == c).sum())
            for c, name in enumerate(CLASSES)
            if c != GROUND
        },
        "iou4": iou4,
        "iou7": iou7,
    }


def score_folders(pairs: list[tuple[Path, Path]]) -> dict[str, Any]:
    truths, predictions = [], []
    for sequence, predicted in pairs:
        for path in sorted((sequence / "labels").glob("*.label")):
            truths.append(read_labels(path))
            predictions.append(read_labels(predicted / path.name))
            if len(truths[-1]) != len(predictions[-1]):
                sys.exit(
                    f"{predicted / path.name}: {len(predictions[-1])} labels for {len(truths[-1])} points"
                )
    if not truths:
        sys.exit("no labels/*.label found")
    return score(np.concatenate(truths), np.concatenate(predictions))


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[1:]]
    if not paths or len(paths) % 2:
        sys.exit(__doc__)
    print(json.dumps(score_folders(list(zip(paths[::2], paths[1::2], strict=True))), indent=1))
