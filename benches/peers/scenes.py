#!/usr/bin/env python3
"""Situations that users meet, each drawn 20 times and labeled with default settings.

    scenes.py SPINLABEL [--seed N] [--keep DIR] [SCENE ...]

Prints how many draws of each came out right. --keep leaves the inputs in DIR. Needs numpy, and
the kitti sequences in SPINLABEL_DATA.
"""

import argparse
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from raycast import FLOOR, Solid, box, cast, rays, reach, room, slope, standing, turn
from score import CLASS_OF, GROUND, read_labels

Rng = np.random.Generator
Draw = tuple[list[np.ndarray], Callable[..., bool]]  # scans, and whether their labels are right
DATA = Path(os.environ.get("SPINLABEL_DATA", "../shared/data"))
REAL = sorted(DATA.glob("kitti/*/velodyne/*.bin"))
DRAWS = 20


def real(rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    path = REAL[rng.integers(len(REAL))]
    return np.fromfile(path, "<f4").reshape(-1, 4)[:, :3], read_labels(
        path.parent.parent / "labels" / f"{path.stem}.label"
    )


def furniture(rng: Rng, count: int) -> list[Solid]:
    places = [turn(2, rng.uniform(0, 360))[:2, 0] * rng.uniform(2, 3.8) for _ in range(count)]
    return [
        standing(x, y, rng.uniform(0.4, 1.0), rng.uniform(0.4, 1.0), rng.uniform(0.4, 1.8))
        for x, y in places
    ]


def share(labels: np.ndarray, where: np.ndarray, class_id: int = 40) -> float:
    return float(np.mean(labels[where] == class_id)) if where.any() else 0.0


def alike(limit: float) -> Callable[..., bool]:
    return lambda clean, changed: np.mean(clean == changed[: len(clean)]) >= limit


def ceiling(rng: Rng) -> Draw:
    """A Livox Mid-360 indoors, level or pitched, sees little floor. The ceiling is not ground."""
    mount = turn(1, rng.choice([0, 25]))
    points, solid = cast(
        [0, 0, rng.uniform(0.3, 1.2)],
        rays("mid360", rng) @ mount.T,
        [*room(rng), FLOOR, *furniture(rng, 3)],
        rng,
    )
    return [points @ mount], lambda labels: share(labels, solid == 0) <= 0.002


def glossy_floor(rng: Rng) -> Draw:
    """The floor returns nothing. The ceiling is not ground."""
    points, solid = cast(
        [0, 0, rng.uniform(0.5, 1.2)],
        rays("vlp16", rng),
        [*room(rng), FLOOR, *furniture(rng, 3)],
        rng,
    )
    return [points[solid != 5]], lambda labels: share(labels, solid[solid != 5] == 0) <= 0.002


def upside_down(rng: Rng) -> Draw:
    """No mount is given, and the furniture shows which side is the floor."""
    points, solid = cast(
        [0, 0, rng.uniform(0.5, 1.2)],
        rays("os1", rng),
        [*room(rng), FLOOR, *furniture(rng, 6)],
        rng,
    )
    return [
        points @ turn(0, 180)
    ], lambda labels: share(labels, solid == 0) <= 0.002 and share(labels, solid == 5) >= 0.8


def blind_box(rng: Rng) -> Draw:
    """A Mid-360 sees only the top of a box, and no floor near it. That is not ground."""
    crate = standing(rng.uniform(1.3, 2), rng.uniform(-0.5, 0.5), 0.4, 0.5, rng.uniform(0.3, 0.4))
    walls = [
        (normals, offsets * (0.45 if index else 1))
        for index, (normals, offsets) in enumerate(room(rng))
    ]
    points, solid = cast([0, 0, 0.45], rays("mid360", rng), [crate, FLOOR, *walls], rng)
    return [points], lambda labels: share(labels, solid == 0) <= 0.1


def deck(rng: Rng) -> Draw:
    """The side of a low trailer is under the lowest beam. Its deck is not ground."""
    trailer = standing(rng.uniform(5.5, 6.5), rng.uniform(-1, 1), 5, 2.4, rng.uniform(0.45, 0.9))
    points, solid = cast(
        [0, 0, 1.8], rays("vlp16", rng), [trailer, FLOOR, standing(0, 25, 60, 5, 6)], rng
    )
    return [points], lambda labels: share(labels, solid == 0) <= 0.1


def pallet(rng: Rng) -> Draw:
    """A pallet, 15 cm high, lies on a real road. A fifth of it at least is an obstacle."""
    while True:
        (points, truth), place = real(rng), turn(2, rng.uniform(0, 360))[:2, 0] * rng.uniform(4, 15)
        near = np.hypot(*(points[:, :2] - place).T) < 1.8
        if (
            near.sum() < 40
            or (truth[near] != 40).any()
            or np.ptp(np.percentile(points[near, 2], [2, 98])) > 0.12
        ):
            continue
        ranges = np.linalg.norm(points, axis=1)
        to_pallet = reach(
            [0, 0, 0],
            points / ranges[:, None],
            standing(place[0], place[1], 1.2, 0.8, 0.2, np.median(points[near, 2]) - 0.05),
        )
        hit = to_pallet < ranges
        if hit.sum() >= 20:
            points[hit] *= (rng.normal(to_pallet[hit], 0.015) / ranges[hit])[:, None]
            break
    return [points], lambda labels: share(labels, hit) <= 0.8


def bank(rng: Rng) -> Draw:
    """The robot stands on the flat before a steep bank. The flat stays ground."""
    points, solid = cast(
        [0, 0, 0.8],
        rays("vlp16", rng),
        [FLOOR, slope(rng.uniform(1.5, 3), rng.uniform(15, 45), 3)],
        rng,
    )
    return [points], lambda labels: share(labels, solid == 0) >= 0.95


def hill(rng: Rng) -> Draw:
    """A long, gentle hill ahead is ground all the way up."""
    points, solid = cast(
        [0, 0, 1.7],
        rays("os1", rng),
        [FLOOR, slope(rng.uniform(6, 12), rng.uniform(5, 10), 12)],
        rng,
    )
    return [points], lambda labels: share(labels, (solid == 1) & (points[:, 2] > 0.5)) >= 0.9


def stairs(rng: Rng) -> Draw:
    """Stairs, a low barrier and the robot's own mast are not people."""
    start = rng.uniform(2, 5)
    steps = [
        box([start + 0.3 * step, -1, 0], [start + 3, 1, 0.17 * (step + 1)])
        for step in range(rng.integers(3, 7))
    ]
    others = [standing(-rng.uniform(2, 5), 0, 0.3, 4.5, 0.35), standing(-0.3, 0.3, 0.05, 0.05, 1.2)]
    points, solid = cast([0, 0, 0.5], rays("vlp16", rng), [FLOOR, *steps, *others], rng)
    return [points], lambda labels: share(labels, solid > 0, 30) <= 0.02


def dual_returns(rng: Rng) -> Draw:
    """Every point comes twice, exactly or a few millimeters apart. The labels stay."""
    points, _ = real(rng)
    return [
        points,
        np.r_[points, points * rng.normal(1, rng.choice([0, 2e-4]), (len(points), 1))],
    ], alike(0.98)


def wet_road(rng: Rng) -> Draw:
    """A tenth of the road's rays bounce on and seem to end under it. The other labels stay."""
    points, truth = real(rng)
    lost = (CLASS_OF[truth] == GROUND) & (rng.random(len(points)) < 0.1)
    return [
        points[~lost],
        np.r_[points[~lost], points[lost] * rng.uniform(1.2, 2.5, (lost.sum(), 1))],
    ], alike(0.96)


def any_axes(rng: Rng) -> Draw:
    """A street in a camera's axes, or from a lidar on its side or steeply pitched. The labels stay."""
    points, _ = real(rng)
    mounts = [
        np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]]),
        turn(0, 90),
        turn(1, rng.uniform(55, 90)),
    ]
    return [points, points @ mounts[rng.integers(3)]], alike(0.9)


SCENES = [
    ceiling,
    glossy_floor,
    upside_down,
    blind_box,
    deck,
    pallet,
    bank,
    hill,
    stairs,
    dual_returns,
    wet_road,
    any_axes,
]


def passes(program: Path, scene: Callable[[Rng], Draw], seed: int, folder: Path) -> int:
    rng, right = np.random.default_rng(seed), 0
    folder.mkdir(parents=True, exist_ok=True)
    for draw in range(DRAWS):
        scans, is_right = scene(rng)
        labels = []
        for index, points in enumerate(scans):
            path = folder / f"{scene.__name__}-{draw}-{index}.bin"
            np.c_[points, np.zeros(len(points))].astype("<f4").tofile(path)
            subprocess.run(
                [program, "label", path, "-o", folder / "said/it.label", "--force"],
                check=True,
                capture_output=True,
            )
            labels.append(read_labels(folder / "said/it.label"))
        right += bool(is_right(*labels))
    return right


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_intermixed_args()
    if not REAL:
        parser.error(f"{DATA} holds no kitti scans; set SPINLABEL_DATA")
    for scene in SCENES:
        if scene.__name__ in (arguments.names or [scene.__name__]):
            with tempfile.TemporaryDirectory() as scratch:
                right = passes(
                    arguments.program, scene, arguments.seed, arguments.keep or Path(scratch)
                )
            print(f"{scene.__name__:13} {right:2} of {DRAWS}  {scene.__doc__}", flush=True)
