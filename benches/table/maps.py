"""Maps of real and simulated drives, and large clouds labeled as one file."""

import json
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np
from accuracy import Rows, fold_models
from bench import Bench, Figures, link, run
from drives import Array, frames
from scipy.spatial import cKDTree

IDS = np.array([0, 40, 10, 50, 70, 51, 80, 30, 11, 99, 1])
FOLDS = [("00", "01", "10"), ("02", "07", "09"), ("03", "04", "06")]
UTM = np.array([407_661.0, 5_670_746.0, 312.0])
# A point is in the map if one of the map's is within a voxel's diagonal.
DIAGONAL = 0.18
# In drives/argoverse this box moves by 4.8 m, while the car in it stands and comes into view.
SLIDING_BOX = 69


def read_pcd(path: Path) -> tuple[Array, Array]:
    head, data = path.read_bytes().split(b"DATA binary\n", 1)
    lines = {words[0]: words[1:] for words in map(str.split, head.decode().splitlines())}
    types = [kind.lower() + size for kind, size in zip(lines["TYPE"], lines["SIZE"], strict=True)]
    points = np.frombuffer(data, list(zip(lines["FIELDS"], types, strict=True)))
    return np.c_[points["x"], points["y"], points["z"]], IDS[points["label"]]


def write_pcd(path: Path, points: Array) -> Path:
    head = "VERSION 0.7\nFIELDS x y z\nSIZE 8 8 8\nTYPE F F F\nCOUNT 1 1 1\n"
    head += f"WIDTH {len(points)}\nHEIGHT 1\nPOINTS {len(points)}\nDATA binary\n"
    path.write_bytes(head.encode() + np.ascontiguousarray(points, "<f8").tobytes())
    return path


def labeled(bench: Bench, points: Array, model: object) -> Array:
    said = bench.work / "said.label"
    cloud = write_pcd(bench.work / "cloud.pcd", points)
    run(bench.spinlabel, "label", cloud, "-o", said, "--model", model)
    return np.fromfile(said, "<u4")


def scored(bench: Bench, truth: list[Array], said: list[Array]) -> Figures:
    folders = bench.work / "pooled/labels", bench.work / "pooled/said"
    for folder, labels in zip(folders, (truth, said), strict=True):
        folder.mkdir(parents=True, exist_ok=True)
        np.concatenate(labels).astype("<u4").tofile(folder / "000000.label")
    figures = json.loads(bench.peer("score.py", folders[0].parent, folders[1]))
    return {name: figures[name] for name in ("miou4", "miou7", "ground_f1")}


def placed(sequence: Path, count: int) -> tuple[Array, Array]:
    """The first scans' points in the poses' frame, and their true labels."""
    points = [it[:, :3] @ pose[:3, :3].T + pose[:3, 3] for _, pose, it in frames(sequence, count)]
    truth = [np.fromfile(sequence / f"labels/{number:06}.label", "<u4") for number in range(count)]
    return np.concatenate(points), np.concatenate(truth)


def mapped(bench: Bench, sequence: Path, model: object) -> tuple[Array, Array]:
    run(bench.spinlabel, "map", sequence, "-o", bench.work / "map.pcd", "--model", model)
    return read_pcd(bench.work / "map.pcd")


def speeds(sequence: Path, count: int) -> Array:
    """Of each instance, from its first box to its last."""
    seen: dict[int, list[tuple[int, Array]]] = {}
    for number, (stamp, pose, _) in enumerate(frames(sequence, count)):
        for line in (sequence / f"boxes/{number:06}.txt").read_text().splitlines():
            name, _, *place = line.split()[:5]
            seen.setdefault(int(name), []).append((stamp, (pose @ [*map(float, place), 1])[:2]))
    found = np.zeros(1 << 16)
    for instance, ((start, first), *_, (end, last)) in (
        it for it in seen.items() if len(it[1]) > 1
    ):
        found[instance] = 1e9 * np.linalg.norm(last - first) / (end - start)
    return found


def maps(bench: Bench) -> Rows:
    """Each scan's points are scored by the nearest point of the map, where there is one."""
    models = fold_models(bench, "default")
    for name, count, model in (("00", 10, models[0]), ("07", 5, models[1])):
        sequence = bench.excerpt(bench.data / "kitti" / name, count)
        (points, truth), (places, ids) = placed(sequence, count), mapped(bench, sequence, model)
        distances, nearest = cKDTree(places).query(points)
        kept = distances < DIAGONAL
        singly = np.concatenate(
            [labeled(bench, it[:, :3], model) for *_, it in frames(sequence, count)]
        )
        yield f"kitti/{name}, single scans", scored(bench, [truth[kept]], [singly[kept]])
        yield f"kitti/{name}, map", scored(bench, [truth[kept]], [ids[nearest[kept]]])
        own = truth[cKDTree(points).query(places)[1]]
        yield f"kitti/{name}, the map's own points", scored(bench, [own], [ids])
        yield (
            f"kitti/{name}, the map labeled anew",
            scored(bench, [own], [labeled(bench, places, model)]),
        )

    drive = bench.data / "drives/argoverse"
    (points, truth), (places, _) = placed(drive, 20), mapped(bench, drive, models[0])
    is_kept, speed = cKDTree(places).query(points)[0] < DIAGONAL, speeds(drive, 20)[truth >> 16]
    yield (
        "argoverse",
        {
            "standing points kept": 100 * is_kept[speed < 0.2].mean(),
            "those of standing objects": 100 * is_kept[(speed < 0.2) & (truth >> 16 > 0)].mean(),
            "points faster than 1 m/s left": 100 * is_kept[speed > 1].mean(),
            "without the sliding box": 100
            * is_kept[(speed > 1) & (truth >> 16 != SLIDING_BOX)].mean(),
        },
    )


def measured(bench: Bench, *arguments: object) -> Figures:
    command = ["/usr/bin/time", "-f", "%M", bench.spinlabel, *arguments, "--json"]
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True)
    seconds, points = time.perf_counter() - start, json.loads(done.stdout)["points"]
    peak = int(done.stderr.split()[-1]) / 1024
    return {"seconds": seconds, "peak MB": peak, "points": sum(count for _, count in points)}


def simulated(bench: Bench, scans: int, meters_apart: float) -> Path:
    folder = bench.work / f"street-{scans}-{meters_apart}"
    if not folder.exists():
        run(bench.parts, "drive", folder, scans, meters_apart)
    return folder


def route(bench: Bench, street: Path, scans: int, meters_apart: float) -> Path:
    """A sequence that goes on along x, through the street's scans again and again."""
    folder, files = bench.work / "route", sorted(street.glob("velodyne/*"))
    shutil.rmtree(folder, ignore_errors=True)
    for number in range(scans):
        link(folder / f"velodyne/{number:06}.bin", files[number % len(files)])
    lines = [f"{0.1 * it} {meters_apart * it} 0 0 0 0 0 1\n" for it in range(scans)]
    (folder / "poses.txt").write_text("".join(lines))
    return folder


def long_drive(bench: Bench) -> Rows:
    """Simulated. The times include reading the scans and writing the map."""
    street, still, output = (
        simulated(bench, 100, 1),
        simulated(bench, 600, 0),
        bench.work / "map.pcd",
    )
    for name, scans, count, apart in [
        ("2 km", street, 2000, 1),
        ("standing for 15 s", still, 150, 0),
        ("standing for 60 s", still, 600, 0),
    ]:
        figures = measured(bench, "map", route(bench, scans, count, apart), "-o", output)
        per_scan, alone = 1e3 * figures["seconds"] / count, bench.json("bench", scans)["median_ms"]
        yield name, figures | {"ms per scan": per_scan, "over bench": per_scan / alone}


def hills(slope: float) -> tuple[Array, Array]:
    """Simulated airborne data: 8 points to the square meter, on hills with trees and houses."""
    rng = np.random.default_rng(0)
    places = rng.uniform(0, 400, (1_280_000, 2))

    def terrain(at: Array) -> Any:
        x, y = at.T
        return slope * (0.7 * x + 12 * np.sin(y / 25) + 6 * np.sin(x / 18 + y / 40))

    heights, truth = terrain(places), np.full(len(places), 40)
    trees, houses = rng.uniform(0, 400, (900, 2)), rng.uniform(0, 400, (40, 2))
    distances, tree = cKDTree(trees).query(places)
    is_leaf = (distances < 3.5) & (rng.random(len(places)) < 0.8)
    crowns = (8 + tree % 10) * (
        1 - (distances / 5) ** 2 - rng.exponential(0.1, len(places)).clip(0, 0.4)
    )
    heights, truth[is_leaf] = np.where(is_leaf, heights + crowns, heights), 70
    distances, house = cKDTree(houses).query(places, p=np.inf)
    roofs = terrain(houses)[house] + 9 + 5 * slope - 0.5 * np.abs(places - houses[house])[:, 0]
    heights, truth[distances < 6] = np.where(distances < 6, roofs, heights), 50
    return np.c_[places, heights + rng.normal(0, 0.03, len(places))] + UTM, truth


def surveys(bench: Bench) -> Rows:
    truth, singly, together = [], [], []
    for names, model in zip(FOLDS, fold_models(bench, "default"), strict=True):
        files = [it for name in names for it in sorted(bench.data.glob(f"kitti/{name}/velodyne/*"))]
        strip = [files[number % len(files)] for number in range(16)]
        scans = [np.fromfile(it, "<f4").reshape(-1, 4)[:, :3] for it in strip]
        truth += [np.fromfile(it.parents[1] / f"labels/{it.stem}.label", "<u4") for it in strip]
        singly += [labeled(bench, points, model) for points in scans]
        cloud = np.concatenate([it + UTM + [100 * number, 0, 0] for number, it in enumerate(scans)])
        together.append(labeled(bench, cloud, model))
    yield "kitti scans singly", scored(bench, truth, singly)
    yield "the same in strips of 1.5 km", scored(bench, truth, together)

    for copies in (1, 10):
        strips = np.concatenate([cloud + [0, 150 * number, 0] for number in range(copies)])
        path = write_pcd(bench.work / "cloud.pcd", strips)
        yield f"{copies} strips", measured(bench, "label", path, "-o", bench.work / "said.label")

    street = simulated(bench, 100, 1)
    places, ids = mapped(bench, route(bench, street, 100, 1), "default")
    files = sorted(street.glob("velodyne/*"))[::5]
    points = np.concatenate(
        [np.fromfile(it, "<f4").reshape(-1, 4)[:, :3] + [int(it.stem), 0, 0] for it in files]
    )
    true = np.concatenate([np.fromfile(street / f"labels/{it.stem}.label", "<u4") for it in files])
    distances, nearest = cKDTree(np.nan_to_num(points, nan=1e6)[true > 0]).query(places)
    own = np.where(distances < 0.1, true[true > 0][nearest], 0)
    yield "a simulated map of 100 m", scored(bench, [own], [ids])
    yield "the same labeled anew", scored(bench, [own], [labeled(bench, places, "default")])

    for name, slope in (("gentle", 0.1), ("steep", 0.7)):
        points, true = hills(slope)
        said = labeled(bench, points, "default")
        yield (
            f"simulated airborne, {name}",
            {
                "ground found": 100 * np.mean(said[true == 40] == 40),
                "trees as vegetation": 100 * np.mean(said[true == 70] == 70),
                "roofs as buildings": 100 * np.mean(said[true == 50] == 50),
                "either as ground": 100 * np.mean(said[true != 40] == 40),
            },
        )
