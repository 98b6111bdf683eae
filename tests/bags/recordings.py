"""Synthetic recordings, written by `rosbags` and `mcap` so that writer and reader are independent."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

ROS2 = get_typestore(Stores.ROS2_JAZZY)
ROS1 = get_typestore(Stores.ROS1_NOETIC)
ROS1.register(
    get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage")
)
START = 1_700_000_000 * 10**9
MILLISECOND = 10**6
CLOUDS = "/velodyne_points"
LABELED = "/spinlabel/labeled"
# The Velodyne driver's 22 bytes.
VELODYNE = np.dtype(
    [(name, "<f4") for name in ("x", "y", "z", "intensity")] + [("ring", "<u2"), ("time", "<f4")]
)
DATATYPES = [None, "i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"]


class Entry(NamedTuple):
    topic: str
    time: int
    message: Any


def make(store: Any, type_name: str, *fields: Any) -> Any:
    package, name = type_name.split("/")
    return store.types[f"{package}/msg/{name}"](*fields)


def header(store: Any, stamp: int, frame: str) -> Any:
    time = make(store, "builtin_interfaces/Time", *divmod(stamp, 10**9))
    return make(store, "std_msgs/Header", *([0] if store is ROS1 else []), time, frame)


def cloud(points: Any, stamp: int, store: Any = ROS2) -> Any:
    fields = [
        make(store, "sensor_msgs/PointField", name, offset, DATATYPES.index(kind.str[1:]), 1)
        for name, (kind, offset) in points.dtype.fields.items()
    ]
    shape = (1, len(points), fields, False, points.itemsize, points.nbytes)
    data = np.frombuffer(points.tobytes(), np.uint8)
    return make(
        store, "sensor_msgs/PointCloud2", header(store, stamp, "velodyne"), *shape, data, False
    )


def odometry(stamp: int, x: float, store: Any = ROS2) -> Any:
    position = make(store, "geometry_msgs/Point", x, 0.0, 0.0)
    level = make(store, "geometry_msgs/Quaternion", 0.0, 0.0, 0.0, 1.0)
    pose = make(store, "geometry_msgs/Pose", position, level)
    zero = make(store, "geometry_msgs/Vector3", 0.0, 0.0, 0.0)
    twist = make(store, "geometry_msgs/Twist", zero, zero)
    return make(
        store,
        "nav_msgs/Odometry",
        header(store, stamp, "odom"),
        "base_link",
        make(store, "geometry_msgs/PoseWithCovariance", pose, np.zeros(36)),
        make(store, "geometry_msgs/TwistWithCovariance", twist, np.zeros(36)),
    )


def mount(store: Any = ROS2, is_upside_down: bool = False) -> Any:
    rotation = (1.0, 0.0, 0.0, 0.0) if is_upside_down else (0.0, 0.0, 0.0, 1.0)
    transform = make(
        store,
        "geometry_msgs/Transform",
        make(store, "geometry_msgs/Vector3", 0.0, 0.0, 1.7),
        make(store, "geometry_msgs/Quaternion", *rotation),
    )
    fields = (header(store, START, "base_link"), "velodyne", transform)
    return make(
        store, "tf2_msgs/TFMessage", [make(store, "geometry_msgs/TransformStamped", *fields)]
    )


def street(seed: int) -> Any:
    """What 16 beams see from 1.7 m above a road between two walls."""
    ring, turn = (grid.ravel() for grid in np.meshgrid(np.arange(16), np.arange(360) / 360))
    elevation, azimuth = np.radians(2.0 * ring - 21), -2 * np.pi * turn
    rays = np.cos(elevation) * np.stack([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)])
    distance = 1 / np.maximum.reduce([-rays[2] / 1.7, np.abs(rays[1]) / 8, 0 * ring + 1e-3])
    distance += np.random.default_rng(seed).normal(0, 0.01, len(ring))
    points = np.zeros(len(ring), VELODYNE)
    points["x"], points["y"], points["z"] = rays * np.where(distance < 60, distance, np.nan)
    points["intensity"], points["ring"], points["time"] = seed, ring, (turn - 1) / 10
    return points


def drive(scans: Iterable[Any], store: Any = ROS2, is_upside_down: bool = False) -> Iterable[Entry]:
    """Scans at 10 Hz with odometry at 100 Hz, each recorded when it was stamped."""
    yield Entry("/tf_static", START, mount(store, is_upside_down))
    for index, points in enumerate(scans):
        for tick in range(10 * index, 10 * index + 10):
            stamp = START + tick * 10 * MILLISECOND
            yield Entry("/ins/odometry", stamp, odometry(stamp, tick / 10, store))
        stamp += 5 * MILLISECOND
        yield Entry(CLOUDS, stamp, cloud(points, stamp, store))
        yield Entry("/chatter", stamp + 1, make(store, "std_msgs/String", f"scan {index}"))


def write_ros2(
    path: Path,
    entries: Iterable[Entry],
    storage: str = "MCAP",
    compression: str = "NONE",
    version: Any = 9,
    qos: Any = (),
) -> Path:
    writer = rosbag2.Writer(path, version=version, storage_plugin=rosbag2.StoragePlugin[storage])
    writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for topic, time, message in entries:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(
                    topic, kind, typestore=ROS2, offered_qos_profiles=qos
                )
            writer.write(connections[topic], time, ROS2.serialize_cdr(message, kind))
    return path


def write_ros1(path: Path, entries: Iterable[Entry], compression: str | None = None) -> Path:
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = 200_000
    if compression:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    connections = {}
    with writer:
        for topic, time, message in entries:
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=ROS1)
            writer.write(connections[topic], time, ROS1.serialize_ros1(message, kind))
    return path


def write_mcap(path: Path, entries: Iterable[Entry], store: Any = ROS2, **options: Any) -> Path:
    """A bare file in which the clouds take turns between two channels."""
    is_ros1 = store is ROS1
    serialize = store.serialize_ros1 if is_ros1 else store.serialize_cdr
    with path.open("wb") as file:
        writer = McapWriter(file, **{"chunk_size": 200_000, **options})
        writer.start("ros1" if is_ros1 else "ros2")
        channels = {}
        for number, (topic, time, message) in enumerate(entries):
            kind, key = message.__msgtype__, (topic, topic == CLOUDS and number % 24 < 12)
            if key not in channels:
                text = store.generate_msgdef(kind, ros_version=1 if is_ros1 else 2)[0].encode()
                name = kind.replace("/msg/", "/") if is_ros1 else kind
                schema = writer.register_schema(name, "ros1msg" if is_ros1 else "ros2msg", text)
                channels[key] = writer.register_channel(topic, "ros1" if is_ros1 else "cdr", schema)
            writer.add_message(channels[key], time, bytes(serialize(message, kind)), time - 1)
        writer.finish()
    return path


def read(path: Path) -> list[Entry]:
    """Every message as bytes, in time order."""
    with AnyReader([path], default_typestore=ROS2) as reader:
        return [Entry(source.topic, time, bytes(data)) for source, time, data in reader.messages()]


def labeled_points(path: Path, topic: str = LABELED) -> list[Any]:
    """The points of each labeled cloud, decoded by the definition in the bag where it has one."""
    with AnyReader([path], default_typestore=ROS2) as reader:
        sources = [source for source in reader.connections if source.topic == topic]
        assert sources, f"no {topic} in {path}"
        clouds: list[Any] = [
            reader.deserialize(data, source.msgtype) for source, _, data in reader.messages(sources)
        ]
    layouts = [
        {
            "names": [field.name for field in message.fields],
            "formats": [DATATYPES[field.datatype] for field in message.fields],
            "offsets": [field.offset for field in message.fields],
            "itemsize": message.point_step,
        }
        for message in clouds
    ]
    return [message.data.view(layout) for message, layout in zip(clouds, layouts, strict=True)]
