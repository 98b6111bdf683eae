"""Starts the built node and plays the robot around it, over real DDS. The benchmarks use it too."""

import itertools
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import PointCloud2

ROOT = Path(__file__).parents[2]
CLI = Path(os.environ.get("SPINLABEL_BIN", ROOT / "target/release/spinlabel"))
NODE = CLI.with_name("spinlabel_node")

RELIABLE = QoSProfile(depth=1000)
BEST_EFFORT = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
LATCHED = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)

# Seconds. Only a failure ever waits this long.
PATIENCE = 30.0

T = TypeVar("T")
_numbers = itertools.count()


def init_ros() -> None:
    if "SPINLABEL_ISOLATED" not in os.environ:
        raise RuntimeError("run this through scripts/isolated, so that DDS reaches no real robot")
    rclpy.init()


class Robot:
    """An rclpy node in a namespace of its own, and the processes started beside it."""

    def __init__(self) -> None:
        self.namespace = f"/robot_{os.getpid()}_{next(_numbers)}"
        self.node = rclpy.create_node(
            "robot", namespace=self.namespace, start_parameter_services=False, enable_rosout=False
        )
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.diagnostics = self.listen("diagnostics", DiagnosticArray)
        self.started: list[Started] = []

    def start(
        self, *arguments: str, program: Path = NODE, name: str = "spinlabel", **parameters: object
    ) -> "Started":
        """Starts a node. Its global topics are moved into the namespace, unless remapped."""
        command = [str(program), "--ros-args", *arguments]
        rules = [f"__ns:={self.namespace}", f"__node:={name}"]
        for rule in rules + [f"/{it}:={it}" for it in ("tf", "tf_static", "diagnostics", "clock")]:
            command += ["-r", rule]
        for key, value in parameters.items():
            command += ["-p", f"{key}:={value!r}"]
        self.started.append(Started(self, command, name))
        return self.started[-1]

    def close(self) -> None:
        for started in self.started:
            started.stop()
        self.executor.shutdown()
        self.node.destroy_node()

    def wait(self, condition: Callable[[], T | None], poke: Callable[[], object] = list) -> T:
        """Spins until the condition gives something true. Pokes five times a second meanwhile."""
        start, pokes = time.monotonic(), 0
        while not (result := condition()):
            waited = time.monotonic() - start
            if waited > PATIENCE:
                raise TimeoutError("\n".join(started.log() for started in self.started))
            if waited >= pokes / 5:
                pokes += 1
                poke()
            self.executor.spin_once(timeout_sec=0.01)
        return result

    def listen(self, topic: str, kind: Any = PointCloud2, qos: Any = RELIABLE) -> list[Any]:
        """A list that grows by each message."""
        messages: list[Any] = []
        self.node.create_subscription(kind, topic, messages.append, qos)
        return messages

    def publisher(self, topic: str, kind: Any = PointCloud2, qos: Any = RELIABLE) -> Any:
        """A publisher that has a subscriber."""
        publisher = self.node.create_publisher(kind, topic, qos)
        self.wait(publisher.get_subscription_count)
        return publisher

    def exchange(self, publisher: Any, cloud: Any, *outputs: list[Any]) -> list[Any]:
        """Sends a cloud until each output has answered it, as discovery may be under way."""

        def answers() -> list[Any] | None:
            found = [[it for it in out if it.header.stamp == cloud.header.stamp] for out in outputs]
            return [each[-1] for each in found] if all(found) else None

        return self.wait(answers, lambda: publisher.publish(cloud))


class Started:
    """A running node."""

    def __init__(self, robot: Robot, command: Sequence[str], name: str) -> None:
        self.robot, self.name = robot, name
        self.folder = tempfile.TemporaryDirectory()
        self.output = Path(self.folder.name, "output")
        environment = {**os.environ, "ROS_LOG_DIR": self.folder.name}
        with self.output.open("w") as output:
            self.process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)

    def log(self) -> str:
        return self.output.read_text(errors="replace")

    def stop(self, how: int = signal.SIGINT) -> int:
        self.process.send_signal(how)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()

    def status(self, part: str, when: Callable[[dict[str, Any]], object] = bool) -> dict[str, Any]:
        """The next diagnostic status that meets the condition: its values, level and message."""
        name = f"{self.robot.namespace[1:]}/{self.name}: {part}"

        def look() -> dict[str, Any] | None:
            while self.robot.diagnostics:
                for status in self.robot.diagnostics.pop(0).status:
                    values = {pair.key: pair.value for pair in status.values}
                    values.update(level=ord(status.level), message=status.message)
                    if status.name == name and when(values):
                        return values
            return None

        self.robot.diagnostics.clear()
        return self.robot.wait(look)

    def call(self, service: str, kind: Any, **request: object) -> Any:
        client = self.robot.node.create_client(kind, f"{self.name}/{service}")
        self.robot.wait(client.service_is_ready)
        # An answer is lost if the node has not discovered the client yet.
        calls: list[Any] = []
        return self.robot.wait(
            lambda: next((call.result() for call in calls if call.done()), None),
            lambda: calls.append(client.call_async(kind.Request(**request))),
        )

    def set(self, name: str, value: object) -> Any:
        change = Parameter(name, value=value).to_parameter_msg()
        return self.call("set_parameters", SetParameters, parameters=[change]).results[0]
