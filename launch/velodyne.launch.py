"""The node beside the Velodyne driver. It takes the arguments of spinlabel.launch.py too.

ros2 launch spinlabel velodyne.launch.py model:=VLP16 rviz:=true
"""

import math
import os
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction, Shutdown
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node

# By the driver's name for a lidar: its calibration in velodyne_pointcloud, and its range in meters.
LIDARS = {
    "VLP16": ("VLP16db.yaml", 0.9, 130.0),
    "32C": ("VeloView-VLP-32C.yaml", 0.9, 200.0),
    "32E": ("32db.yaml", 0.9, 130.0),
    "64E": ("64e_utexas.yaml", 0.9, 130.0),
    "64E_S2": ("64e_s2.1-sztaki.yaml", 0.9, 130.0),
    "64E_S2.1": ("64e_s2.1-sztaki.yaml", 0.9, 130.0),
    "64E_S3": ("64e_s3-xiesc.yaml", 0.9, 130.0),
    "VLS128": ("VLS128.yaml", 0.4, 300.0),
}

ARGUMENTS = [
    ("model", "VLP16", f"The lidar: {', '.join(LIDARS)}"),
    ("calibration", "", "The lidar's own calibration file; an HDL-64E needs one"),
    ("device_ip", "", "Accept packets from this address only"),
    ("port", "2368", "The lidar's UDP port"),
    ("rpm", "600", "The speed that the lidar is set to"),
    ("frame_id", "velodyne", "The frame of the clouds"),
    ("pcap", "", "Play this capture instead of listening to a lidar"),
    ("label_model", "", "spinlabel's parameter `model`"),
]


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in ARGUMENTS
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def driver_name(lidar: str) -> str:
    """Also reads the names on the housing: VLP-16, VLP-32C, HDL-64E S3."""
    name = lidar.upper().replace("-", "").replace(" ", "_").removeprefix("HDL")
    name = "32C" if name == "VLP32C" else name
    if name not in LIDARS:
        raise ValueError(f"there is no lidar {lidar!r}; choose model:= among {', '.join(LIDARS)}")
    return name


def start(context: LaunchContext) -> list[Any]:
    given = context.launch_configurations
    model, rpm = driver_name(given["model"]), float(given["rpm"])
    calibration, min_range, max_range = LIDARS[model]
    stock = Path(get_package_share_directory("velodyne_pointcloud"), "params", calibration)

    chosen = {
        "frame": given["frame_id"],
        "cloud_topic": "velodyne_points",
        # The driver has no timing table for an HDL-64E, and sends zeros for its point times.
        "firing_order_times": "true" if model.startswith("64E") else "",
        "scan_period": str(60 / rpm),
    }
    arguments = {name: given.get(name) or value for name, value in chosen.items()}
    spinlabel = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(Path(__file__).with_name("spinlabel.launch.py"))),
        launch_arguments={**arguments, "model": given["label_model"]}.items(),
    )

    def driver(package: str, executable: str, **parameters: Any) -> Node:
        return Node(
            package=package,
            executable=executable,
            namespace=given.get("namespace", ""),
            parameters=[{"model": model, **parameters}],
            remappings=[("velodyne_points", arguments["cloud_topic"])],
            output="screen",
            on_exit=Shutdown(),
        )

    source = {name: os.path.expanduser(given[name]) for name in ("device_ip", "frame_id", "pcap")}
    packets = driver(
        "velodyne_driver",
        "velodyne_driver_node",
        rpm=rpm,
        port=int(given["port"]),
        # The S3's packet count is for dual returns; with single ones it makes 1.67 turns.
        cut_angle=math.pi if model == "64E_S3" else -1.0,
        **{name: value for name, value in source.items() if value},
    )
    points = driver(
        "velodyne_pointcloud",
        "velodyne_transform_node",
        calibration=str(Path(given["calibration"] or stock).expanduser()),
        min_range=min_range,
        max_range=max_range,
        # For an HDL-64E the organized form overruns the node's buffer.
        organize_cloud=not model.startswith("64E"),
    )
    # spinlabel comes first, so that the driver gets its DDS profile.
    return [spinlabel, packets, points]
