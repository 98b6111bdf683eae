"""Tracked objects and the grid on real drives, each written as a bag and labeled as users would."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from accuracy import Rows, fold_models, score
from bench import Bench, link
from numpy.typing import NDArray
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore
from scipy.spatial.transform import Rotation

Array = NDArray[Any]
TYPES = get_typestore(Stores.ROS2_HUMBLE)
VEHICLE, ROAD, BACKGROUND = 2, [40, 60], 100
ROAD_USERS = [10, 11, 13, 15, 16, 18, 20, 30, 31, 32, *range(252, 260)]


def make(name: str, *fields: Any) -> Any:
    return TYPES.types[name.replace("/", "/msg/")](*fields)


def frames(sequence: Path, count: int) -> Iterator[tuple[int, Array, Array]]:
    """The stamp, the lidar's pose and the points of each of the first scans."""

    def matrix(numbers: Array) -> Array:
        return np.vstack([numbers.reshape(3, 4), [0, 0, 0, 1]])

    line = next(it for it in (sequence / "calib.txt").read_text().splitlines() if "Tr:" in it)
    mount = matrix(np.array(line.split()[1:], float))
    poses, times = np.loadtxt(sequence / "poses.txt"), np.loadtxt(sequence / "times.txt")
    for number in range(count):
        points = np.fromfile(sequence / f"velodyne/{number:06}.bin", "<f4").reshape(-1, 4)
        pose = np.linalg.inv(mount) @ matrix(poses[number]) @ mount
        yield round(1e9 * (100 + times[number])), pose, points


def record(sequence: Path, count: int, bag: Path) -> None:
    fields = [make("sensor_msgs/PointField", name, 4 * i, 7, 1) for i, name in enumerate("xyz")]
    with Writer(bag, version=8) as writer:
        topics = [
            writer.add_connection(topic, kind, typestore=TYPES)
            for topic, kind in [
                ("/pose", "nav_msgs/msg/Odometry"),
                ("/points", "sensor_msgs/msg/PointCloud2"),
            ]
        ]
        for stamp, pose, points in frames(sequence, count):
            time = make("builtin_interfaces/Time", *divmod(stamp, 10**9))
            world, lidar = (make("std_msgs/Header", time, it) for it in ("odom", "lidar"))
            turn = make("geometry_msgs/Quaternion", *Rotation.from_matrix(pose[:3, :3]).as_quat())
            place = make("geometry_msgs/Pose", make("geometry_msgs/Point", *pose[:3, 3]), turn)
            twist = make("geometry_msgs/Twist", *[make("geometry_msgs/Vector3", 0, 0, 0)] * 2)
            moved = make("geometry_msgs/TwistWithCovariance", twist, np.zeros(36))
            placed = make("geometry_msgs/PoseWithCovariance", place, np.zeros(36))
            data = points.view(np.uint8).ravel()
            layout = 1, len(points), fields, False, 16, len(data), data, True
            messages = [
                make("nav_msgs/Odometry", world, "lidar", placed, moved),
                make("sensor_msgs/PointCloud2", lidar, *layout),
            ]
            for topic, message in zip(topics, messages, strict=True):
                writer.write(topic, stamp, TYPES.serialize_cdr(message, topic.msgtype))


def replay(command: list[str], sequence: Path, count: int, output: str) -> list[Any]:
    """One output's message for each scan."""
    with tempfile.TemporaryDirectory() as folder:
        bag, labeled = Path(folder, "in"), Path(folder, "out")
        record(sequence, count, bag)
        arguments = [str(bag), "-o", str(labeled), "--labeled-only", "--outputs", output]
        subprocess.run([*command, *arguments], check=True, capture_output=True)
        with AnyReader([labeled]) as reader:
            return [reader.deserialize(data, it.msgtype) for it, _, data in reader.messages()]


def on_road(truth: Array, points: Array) -> Array:
    """Where only objects are labeled, it is what lies in the plane of the vehicle's own lane."""
    if np.isin(truth, ROAD).any():
        return np.isin(truth, ROAD)
    is_near = (truth == BACKGROUND) & (np.abs(points[:, 1]) < 1.5) & (np.abs(points[:, 0]) < 15)
    places, is_road = np.c_[points[:, :2], np.ones(len(points))], is_near
    for tolerance in (0.3, 0.15, 0.08):
        plane = np.linalg.lstsq(places[is_road], points[is_road, 2])[0]
        is_road = is_near & (np.abs(places @ plane - points[:, 2]) < tolerance)
    return np.asarray(is_road)


def road_blocked(command: list[str], sequence: Path, count: int) -> dict[str, float]:
    """Percent of the true road's points within 15 m, and of their cells, over all scans."""
    values, is_covered, under_points = [], [], []
    grids = replay(command, sequence, count, "grid")
    for number, ((_, pose, points), grid) in enumerate(
        zip(frames(sequence, count), grids, strict=True)
    ):
        truth = np.fromfile(sequence / f"labels/{number:06}.label", "<u4") & 0xFFFF
        corner = grid.info.origin.position
        placed = points[:, :3] @ pose[:2, :3].T + pose[:2, 3] - [corner.x, corner.y]
        cells = np.floor(placed / grid.info.resolution).astype(int) @ [1, grid.info.width]
        is_road = on_road(truth, points) & (np.hypot(*points[:, :2].T) < 15)
        road = np.unique(cells[is_road])
        values.append(grid.data[road])
        under_points.append(grid.data[cells[is_road]])
        is_covered.append(np.isin(road, cells[np.isin(truth, ROAD_USERS)]))
    pooled, is_open = np.concatenate(values), ~np.concatenate(is_covered)
    return {
        "road points in blocked cells": 100 * np.mean(np.concatenate(under_points) == 100),
        "blocked": 100 * np.mean(pooled == 100),
        "blocked, under no road user": 100 * np.mean(pooled[is_open] == 100),
        "free": 100 * np.mean(pooled == 0),
    }


def motion(command: list[str], sequence: Path, count: int) -> dict[str, float]:
    """Of the true boxes within 40 m that a reported object's middle is near."""
    scans = list(frames(sequence, count))
    boxes: list[dict[str, tuple[bool, Array, float]]] = []
    for number, (_, pose, _) in enumerate(scans):
        boxes.append({})
        for line in (sequence / f"boxes/{number:06}.txt").read_text().splitlines():
            name, kind, *numbers = line.split()
            x, y, z, *_, yaw = map(float, numbers)
            if np.hypot(x, y) < 40:
                is_vehicle = kind in ("car", "truck", "bus", "other-vehicle")
                heading = yaw + np.arctan2(pose[1, 0], pose[0, 0])
                boxes[-1][name] = is_vehicle, (pose @ [x, y, z, 1])[:2], heading
    speeds, yaws, parked = [], [], []
    for number, cloud in enumerate(replay(command, sequence, count, "tracks")):
        layout = [(it.name, "<u4" if it.datatype == 6 else "<f4") for it in cloud.fields]
        tracks = np.frombuffer(cloud.data, layout)
        for name, (is_vehicle, place, yaw) in boxes[number].items():
            near = [
                it for it in range(number - 2, number + 3) if 0 <= it < count and name in boxes[it]
            ]
            own = tracks[(tracks["label"] == VEHICLE) == is_vehicle]
            distances = np.hypot(own["x"] - place[0], own["y"] - place[1])
            if len(near) < 2 or not (distances < (2.0 if is_vehicle else 0.7)).any():
                continue
            track, (first, last) = own[distances.argmin()], (near[0], near[-1])
            way = np.linalg.norm(boxes[last][name][1] - boxes[first][name][1])
            true, said = (
                1e9 * way / (scans[last][0] - scans[first][0]),
                np.hypot(track["vx"], track["vy"]),
            )
            speeds.append((true, abs(said - true)))
            if is_vehicle:
                yaws.append(abs((np.degrees(track["yaw"] - yaw) + 90) % 180 - 90))
                parked += [said > 0.5] * bool(true < 0.2)
    return {
        "objects": len(speeds),
        "speed error": np.median([error for _, error in speeds]),
        "speed error of those that move": np.median(
            [error for true, error in speeds if true > 0.5]
        ),
        "yaw error": np.median(yaws),
        "parked but moving": 100 * np.mean(parked),
    }


def drives(bench: Bench) -> Rows:
    models = fold_models(bench, "default")
    commands = [[str(bench.spinlabel), "label", "--model", str(it)] for it in models]
    drive = bench.data / "drives/argoverse"
    unposed = bench.work / "unposed"
    for path in [*drive.glob("velodyne/*"), *drive.glob("labels/*"), drive / "times.txt"]:
        link(unposed / path.relative_to(drive), path)
    for name, sequence in (("with poses", drive), ("without", unposed)):
        yield (
            f"tracks, {name}",
            score(bench, {sequence: models[0]}, "--objects", scorer="objects.py"),
        )
    yield "boxes", motion(commands[0], drive, 20)
    for name, fold, count in (("kitti/00", 0, 10), ("kitti/07", 1, 5), ("drives/argoverse", 0, 20)):
        yield f"road of {name}", road_blocked(commands[fold], bench.data / name, count)
