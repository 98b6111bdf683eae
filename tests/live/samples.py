"""Messages as drivers send them."""

import array
import math
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs import msg as geometry
from nav_msgs.msg import Odometry
from numpy.typing import NDArray
from sensor_msgs.msg import Imu, PointCloud2, PointField
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

Array = NDArray[Any]

POSE_TYPES = [
    Odometry,
    geometry.PoseStamped,
    geometry.PoseWithCovarianceStamped,
    Imu,
    geometry.QuaternionStamped,
]
# By `PointField.datatype`.
DATATYPES = ["", "i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"]
VELODYNE = np.dtype(
    [("x", "f4"), ("y", "f4"), ("z", "f4"), ("intensity", "f4"), ("ring", "u2"), ("time", "f4")]
)
SENSOR_HEIGHT = 1.7
WALL_X = 8.0


def header(seconds: float, frame: str) -> Any:
    sec, nanosec = divmod(round(seconds * 1e9), 10**9)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame)


def yard() -> Array:
    """A 16-beam scan of flat ground and a wall, firings x beams x 3, with NaN for misses."""
    azimuth, elevation = np.meshgrid(
        np.radians(np.arange(0.25, 360, 0.5)), np.radians(np.arange(-21, 11, 2)), indexing="ij"
    )
    rays = np.stack([np.cos(azimuth), np.sin(azimuth), np.tan(elevation)], axis=-1)
    ranges = np.stack([-SENSOR_HEIGHT / rays[..., 2], WALL_X / rays[..., 0]])
    ranges[(ranges < 0) | (ranges > 30)] = np.nan
    return np.asarray(rays * np.fmin(*ranges)[..., None])


def seen_with_roll(points: Array, roll: float) -> Array:
    """Level points in the frame of a lidar that is rolled so."""
    cos, sin = math.cos(roll), math.sin(roll)
    return np.asarray(points @ np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]]))


def cloud(points: Array, seconds: float, frame: str = "velodyne") -> Any:
    """The Velodyne driver's packed layout, with all point times zero."""
    points = points if points.ndim == 3 else points[None]
    rows: Array = np.zeros(points.shape[:2], VELODYNE)
    rows["x"], rows["y"], rows["z"] = np.moveaxis(points, -1, 0)
    rows["ring"] = np.arange(rows.shape[1]) % 64
    fields = [
        PointField(name=name, offset=offset, datatype=DATATYPES.index(kind.str[1:]), count=1)
        for name, (kind, offset, *_) in (VELODYNE.fields or {}).items()
    ]
    return PointCloud2(
        header=header(seconds, frame),
        height=rows.shape[0],
        width=rows.shape[1],
        fields=fields,
        point_step=VELODYNE.itemsize,
        row_step=VELODYNE.itemsize * rows.shape[1],
        data=array.array("B", rows.tobytes()),
    )


def empty_cloud(seconds: float) -> Any:
    return cloud(np.zeros((0, 3)), seconds)


def rows_of(message: Any) -> Array:
    layout = {
        "names": [field.name for field in message.fields],
        "formats": [DATATYPES[field.datatype] for field in message.fields],
        "offsets": [field.offset for field in message.fields],
        "itemsize": message.point_step,
    }
    return np.asarray(np.frombuffer(message.data, np.dtype(layout)))  # type: ignore[call-overload]


def rolled(roll: float) -> Any:
    return geometry.Quaternion(x=math.sin(roll / 2), y=0.0, z=0.0, w=math.cos(roll / 2))


def pose(kind: Any, seconds: float, roll: float = 0.0, child: str = "base_link") -> Any:
    """The attitude of `child`, in any of the pose types."""
    message = kind(header=header(seconds, "odom"))
    if kind is Imu:
        message.header.frame_id = child
        message.orientation = rolled(roll)
        message.linear_acceleration.y = 9.81 * math.sin(roll)
        message.linear_acceleration.z = 9.81 * math.cos(roll)
    elif kind is geometry.QuaternionStamped:
        message.header.frame_id = child
        message.quaternion = rolled(roll)
    else:
        getattr(message.pose, "pose", message.pose).orientation = rolled(roll)
    if kind is Odometry:
        message.child_frame_id = child
    return message


def transform(parent: str, child: str, seconds: float = 0.0, roll: float = 0.0) -> Any:
    stamped = geometry.TransformStamped(header=header(seconds, parent), child_frame_id=child)
    stamped.transform.rotation = rolled(roll)
    return TFMessage(transforms=[stamped])
