"""Noise, and real rooms."""

import tempfile
from pathlib import Path

import numpy as np
from accuracy import Rows, fold_models, plan
from bench import Bench, run
from numpy.typing import NDArray

NOISE, SNOW = 1, 110
UNKNOWN = [0, 1]
GROUND_IDS = [40, 44, 48, 49, 60, 72]
PEOPLE_AND_POLES = [30, 31, 32, 253, 254, 255, 80, 81]
ROOMS = ["nebula-vlp16", "nebula-xt16-room", "pcl-room"]
Ids = NDArray[np.uint32]


def label(bench: Bench, folder: Path, model: Path | str | None) -> Ids:
    with tempfile.TemporaryDirectory(dir=bench.work) as said:
        run(bench.spinlabel, "label", folder, "-o", said, "--format", "label", "--model", model)
        return read(Path(said))


def read(folder: Path) -> Ids:
    return np.concatenate(
        [np.fromfile(path, np.uint32) & 0xFFFF for path in sorted(folder.glob("*.label"))]
    )


def percent(flags: NDArray[np.bool_]) -> float:
    return round(100 * float(flags.mean()), 3)


def noise(bench: Bench) -> Rows:
    kinds: dict[str, list[Path | str]] = {
        "default": [*fold_models(bench, "default")],
        "open": ["open"] * 3,
    }
    for name, models in kinds.items():
        for data_set in ("wads", "kitti"):
            chosen = plan(bench, data_set, models.__getitem__)
            truth = np.concatenate([read(sequence / "labels") for sequence in chosen])
            is_noise = np.concatenate([label(bench, *pair) for pair in chosen.items()]) == NOISE
            figures = {
                "solid": percent(is_noise[~np.isin(truth, [*UNKNOWN, SNOW])]),
                "obstacles": percent(is_noise[~np.isin(truth, [*UNKNOWN, SNOW, *GROUND_IDS])]),
            }
            if data_set == "wads":
                figures["snow"] = percent(is_noise[truth == SNOW])
            else:
                figures["worst person or pole"] = worst_thing(list(chosen), truth, is_noise)
            yield f"{name}: {data_set} as noise", figures


def worst_thing(sequences: list[Path], truth: Ids, is_noise: NDArray[np.bool_]) -> float:
    """The most noise in any meter-wide square with five points of a person or pole."""
    paths = [path for it in sequences for path in sorted(it.glob("velodyne/*.bin"))]
    scans = [np.fromfile(path, np.float32).reshape(-1, 4)[:, :2] for path in paths]
    squares = np.concatenate(
        [np.c_[np.floor(it), np.full(len(it), n)] for n, it in enumerate(scans)]
    )
    is_thing = np.isin(truth, PEOPLE_AND_POLES)
    _, square, points = np.unique(
        squares[is_thing], axis=0, return_inverse=True, return_counts=True
    )
    shares = np.bincount(square.ravel(), is_noise[is_thing]) / points
    return round(100 * float(shares[points >= 5].max()), 1)


def rooms(bench: Bench) -> Rows:
    """The share of each room that is called vehicle, person or vegetation."""
    for model in ("default", "open"):
        said = {room: label(bench, bench.data / "files" / room, model) for room in ROOMS}
        yield (
            f"{model}: rooms",
            {room: percent(np.isin(ids[ids > 0], [10, 30, 70])) for room, ids in said.items()},
        )
