"""The node: alone, with rviz, or fed by a bag.

ros2 launch spinlabel spinlabel.launch.py cloud_topic:=/ouster/points pose_topic:=/ins/odometry
ros2 launch spinlabel spinlabel.launch.py bag:=PATH rviz:=true
"""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import yaml
from ament_index_python.packages import get_package_prefix, get_package_share_directory
from launch import LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    LogInfo,
    OpaqueFunction,
    SetEnvironmentVariable,
    Shutdown,
)
from launch.conditions import IfCondition
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

CONFIG = Path(get_package_share_directory("spinlabel"), "config")
CLI = Path(get_package_prefix("spinlabel"), "lib/spinlabel/spinlabel")
DEFAULTS = yaml.safe_load((CONFIG / "spinlabel.yaml").read_text())["/**"]["ros__parameters"]

ARGUMENTS = [
    ("config", str(CONFIG / "spinlabel.yaml"), "A parameter file"),
    ("name", "spinlabel", "The node's name"),
    ("namespace", "", "The node's namespace"),
    ("tf_namespace", "", "Where tf and tf_static are, as in /robot1; by default a bag's, or /"),
    ("rviz", "false", "Show the labels in rviz"),
    ("frame", "", "rviz's fixed frame; by default the bag's lidar frame, or velodyne"),
    ("bag", "", "A ROS 2 bag to play"),
    ("rate", "1.0", "How fast to play the bag"),
    ("loop", "false", "Play the bag over and over"),
    *[(name, "", "Overrides the parameter file") for name in [*DEFAULTS, "use_sim_time"]],
]


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in ARGUMENTS
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def start(context: LaunchContext) -> list[Any]:
    given = context.launch_configurations
    config = Path(given["config"]).expanduser()
    if not config.is_file():
        raise FileNotFoundError(f"there is no parameter file {config}")

    overrides, frame, player = parameter_overrides(given), given["frame"], []
    tf_namespace = given["tf_namespace"]
    if given["bag"]:
        bag = Path(given["bag"]).expanduser().absolute()
        topics, lidar_frame, bag_tf = read_bag(bag, config, overrides)
        tf_namespace = tf_namespace or bag_tf
        overrides, frame = {"use_sim_time": True, **overrides, **topics}, frame or lidar_frame
        # The delay lets the node find the player's topics before the first message.
        command = ["ros2", "bag", "play", str(bag), "--delay", "2", "--rate", given["rate"]]
        command += ["--loop"] * IfCondition(given["loop"]).evaluate(context)
        player = [
            LogInfo(msg=f"Playing {bag} with {topics}"),
            ExecuteProcess(cmd=[*command, "--clock", "100"], output="screen"),
        ]

    prefix = f"/{tf_namespace.strip('/')}".rstrip("/")
    tf = [(f"/{it}", f"{prefix}/{it}") for it in ("tf", "tf_static") if prefix]
    # Without its type, launch would read a frame named 1 or a topic named "" as YAML.
    typed = {
        name: ParameterValue(value, value_type=str) if isinstance(value, str) else value
        for name, value in overrides.items()
    }
    node = Node(
        package="spinlabel",
        executable="spinlabel_node",
        name=given["name"],
        namespace=given["namespace"],
        parameters=[config, typed] if typed else [config],
        remappings=tf,
        output="screen",
        on_exit=Shutdown(),
    )
    outputs = ["labeled", "registered", "ground", "obstacles", "legend"]
    rviz = Node(
        package="rviz2",
        executable="rviz2",
        namespace=given["namespace"],
        arguments=["-d", str(CONFIG / "spinlabel.rviz"), "-f", frame or "velodyne"],
        remappings=[(f"spinlabel/{it}", f"{given['name']}/{it}") for it in outputs] + tf,
        parameters=[{"use_sim_time": overrides.get("use_sim_time", False)}],
        output="screen",
        condition=IfCondition(given["rviz"]),
    )
    return [*large_cloud_profile(context), node, rviz, *player]


def parameter_overrides(given: dict[str, str]) -> dict[str, Any]:
    overrides: dict[str, Any] = {}
    for name, default in {**DEFAULTS, "use_sim_time": False}.items():
        if given[name]:
            value = given[name] if isinstance(default, str) else yaml.safe_load(given[name])
            overrides[name] = [float(it) for it in value] if isinstance(value, list) else value
    if "model" in overrides:
        overrides["model"] = os.path.expanduser(overrides["model"])
    # A launch argument cannot be empty.
    if overrides.get("pose_topic", "").lower() == "none":
        overrides["pose_topic"] = ""
    return overrides


def read_bag(bag: Path, config: Path, overrides: dict[str, Any]) -> tuple[dict[str, str], str, str]:
    """The topics that `spinlabel label` would choose, the clouds' frame, and tf's namespace."""
    if not bag.exists():
        raise FileNotFoundError(f"there is no bag {bag}")
    command = [str(CLI), "info", str(bag), "--json", "--config", str(config)]
    answer = subprocess.run(command, capture_output=True, text=True, check=False)
    if answer.returncode:
        raise RuntimeError(answer.stderr.strip())
    info = json.loads(answer.stdout)
    is_playable = (
        info["kind"] == "bag"
        and not info["storage"].startswith("pcap")
        and all(topic["encoding"] != "ros1" for topic in info["topics"])
    )
    if not is_playable:
        raise RuntimeError(f"{bag} is no ROS 2 bag. Use `spinlabel label`, which reads more")

    topics = {name: overrides.get(name, info[name] or "") for name in ("cloud_topic", "pose_topic")}
    clouds = [topic for topic in info["topics"] if topic["type"].endswith("/PointCloud2")]
    frames = {topic["name"]: topic["frame_id"] for topic in clouds if "frame_id" in topic}
    if not frames:
        raise RuntimeError(f"{bag} has no PointCloud2. Use `spinlabel label`, which reads more")
    cloud_topic = "/" + topics["cloud_topic"].lstrip("/")
    if cloud_topic not in frames:
        raise RuntimeError(f"choose cloud_topic:= among the clouds of {bag}: {list(frames)}")
    tf_namespace = info["tf_topics"][0].rpartition("/")[0] if info["tf_topics"] else ""
    return {**topics, "cloud_topic": cloud_topic}, frames[cloud_topic], tf_namespace


def large_cloud_profile(context: LaunchContext) -> list[Any]:
    """Applies config/fastdds.xml to all that starts later, unless the user has set DDS up."""
    environment = context.environment
    has_own = Path("DEFAULT_FASTRTPS_PROFILES.xml").exists() or any(
        environment.get(name)
        for name in (
            "FASTRTPS_DEFAULT_PROFILES_FILE",
            "FASTDDS_DEFAULT_PROFILES_FILE",
            "FASTDDS_BUILTIN_TRANSPORTS",
        )
    )
    # On Humble, the profile's UDP transport would reach past localhost.
    if has_own or environment.get("ROS_LOCALHOST_ONLY") == "1":
        return []
    return [SetEnvironmentVariable("FASTRTPS_DEFAULT_PROFILES_FILE", str(CONFIG / "fastdds.xml"))]
