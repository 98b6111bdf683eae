"""Parameters, names, time and signals."""

import signal

import numpy as np
import pytest
import yaml
from nav_msgs.msg import Odometry
from rcl_interfaces import srv
from rcl_interfaces.msg import ParameterEvent
from rclpy.parameter import Parameter, parameter_value_to_python
from robot import BEST_EFFORT, LATCHED, PATIENCE, RELIABLE, ROOT
from rosgraph_msgs.msg import Clock
from samples import cloud, header, pose, rows_of, yard
from visualization_msgs.msg import MarkerArray

CONFIG = ROOT / "config/spinlabel.yaml"


def values_of(node):
    names = node.call("list_parameters", srv.ListParameters).result.names
    values = node.call("get_parameters", srv.GetParameters, names=names).values
    return dict(zip(names, map(parameter_value_to_python, values), strict=True))


def test_the_config_file_holds_and_describes_every_parameter(robot):
    defaults = yaml.safe_load(CONFIG.read_text())["/**"]["ros__parameters"]
    node = robot.start("--params-file", str(CONFIG), threads=2, pose_wait=1, thread=3)
    assert values_of(node) == {**defaults, "use_sim_time": False, "threads": 2, "pose_wait": 1.0}
    assert "unknown parameter `thread`" in node.log()

    names = ["history", "cloud_topic"]
    described = node.call("describe_parameters", srv.DescribeParameters, names=names).descriptors
    assert [it.read_only for it in described] == [False, True]
    assert "scans" in described[0].description
    types = node.call("get_parameter_types", srv.GetParameterTypes, names=names).types
    assert list(types) == [Parameter.Type.INTEGER.value, Parameter.Type.STRING.value]


def test_a_bad_value_is_refused_and_the_old_one_kept(robot):
    node = robot.start()
    before = values_of(node)
    for name, value, cause in [
        ("min_confidence", 1.5, "from 0.0 to 1.0"),
        ("min_confidence", float("nan"), "min_confidence"),
        ("threads", "two", "threads"),
        ("body_min", [1.0, 2.0], "body_min"),
        ("model", "/no/such.model", "/no/such.model"),
        ("model", str(CONFIG), CONFIG.name),
        ("cloud_topic", "points", "start-up"),
        ("colour", 1, "colour"),
    ]:
        result = node.set(name, value)
        assert not result.successful
        assert cause in result.reason

    good_and_bad = [Parameter("history", value=2), Parameter("window", value=0)]
    changes = [change.to_parameter_msg() for change in good_and_bad]
    answer = node.call("set_parameters_atomically", srv.SetParametersAtomically, parameters=changes)
    assert not answer.result.successful
    assert values_of(node) == before


def test_the_body_and_the_model_change_at_run_time(robot):
    node = robot.start(pose_topic="")
    labeled, lidar = robot.listen("spinlabel/labeled"), robot.publisher("velodyne_points")
    legends = robot.listen("spinlabel/legend", MarkerArray, LATCHED)

    def labels_behind(seconds):
        rows = rows_of(robot.exchange(lidar, cloud(yard(), seconds), labeled)[0])
        return rows["label"][rows["x"] < 0]

    assert np.all(labels_behind(100.0))
    assert node.set("model", "paper").successful
    robot.wait(lambda: legends and legends[-1].markers[-1].id == 4)
    assert 0 < labels_behind(100.1).max() <= 4
    assert node.set("body_min", [-50, -50, -50]).successful
    assert node.set("body_max", [0.0, 50.0, 50.0]).successful
    assert not np.any(labels_behind(100.2))


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("threads:=0", "threads"),
        ("model:=/no/such.model", "/no/such.model"),
        ("cloud_topic:=my points", "my points"),
        ("pose_topic:=ins/1st", "pose_topic"),
        ("threads", "threads"),
    ],
)
def test_a_bad_start_names_its_cause(robot, argument, cause):
    node = robot.start("-p", argument)
    assert node.process.wait(PATIENCE) == 1
    assert cause in node.log().partition("[FATAL]")[2]


def test_two_nodes_serve_two_remapped_lidars(robot):
    rules = ["-r", "front:velodyne_points:=front/points", "-r", "ins/pose:=odometry"]
    front = robot.start(*rules, name="front")
    rear = robot.start(*rules, "-r", "~/labeled:=behind", name="rear", cloud_topic="rear/points")
    outputs = {"front": robot.listen("front/labeled"), "rear": robot.listen("behind")}
    for name, output in outputs.items():
        # Best effort, which a node learns only by looking up the remapped name in the graph.
        lidar = robot.publisher(f"{name}/points", qos=BEST_EFFORT)
        robot.exchange(lidar, cloud(yard()[::4], 100.0, name), output)
    for name, output in outputs.items():
        assert {answer.header.frame_id for answer in output} == {name}

    ins = robot.publisher("odometry", Odometry)
    robot.node.create_timer(0.1, lambda: ins.publish(pose(Odometry, 100.0)))
    for node in (front, rear):
        node.status("poses", lambda it: it["received"] != "0")


def test_diagnostics_carry_simulated_time(robot):
    robot.start(use_sim_time=True)
    clock = robot.publisher("clock", Clock)
    now = header(42.0, "").stamp
    robot.wait(
        lambda: any(report.header.stamp == now for report in robot.diagnostics),
        lambda: clock.publish(Clock(clock=now)),
    )


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=lambda how: how.name)
def test_a_signal_ends_a_busy_node_cleanly(robot, how):
    node = robot.start()
    labeled, lidar = robot.listen("spinlabel/labeled"), robot.publisher("velodyne_points")
    robot.exchange(lidar, cloud(yard(), 100.0), labeled)
    lidar.publish(cloud(yard(), 100.1))
    assert node.stop(how) == 0
    assert "ERROR" not in node.log()


def test_a_model_file_is_read_again_when_it_is_set_again(robot, tmp_path):
    file = tmp_path / "my.model"
    file.write_bytes((ROOT / "models/open.model").read_bytes())
    node = robot.start(pose_topic="", model=str(file))
    legends = robot.listen("spinlabel/legend", MarkerArray, LATCHED)
    robot.wait(lambda: legends)
    file.write_bytes((ROOT / "models/paper.model").read_bytes())
    assert node.set("model", str(file)).successful
    robot.wait(lambda: legends[-1].markers[-1].id == 4)


def test_many_changes_at_once_are_all_answered_and_announced(robot):
    events = robot.listen("/parameter_events", ParameterEvent)
    node = robot.start(pose_topic="")
    service = "spinlabel/set_parameters"
    client = robot.node.create_client(srv.SetParameters, service, qos_profile=RELIABLE)

    def send(name, value):
        change = Parameter(name, value=value).to_parameter_msg()
        return client.call_async(srv.SetParameters.Request(parameters=[change]))

    def announced(name):
        own = [it for it in events if it.node == f"{robot.namespace}/{node.name}"]
        return [it.value for event in own for it in event.changed_parameters if it.name == name]

    first = []
    robot.wait(
        lambda: announced("window") and any(call.done() for call in first),
        lambda: first.append(send("window", 2)),
    )
    calls = [send("model", ["open", "default"][index % 2]) for index in range(30)]
    robot.wait(lambda: all(call.done() for call in calls) and len(announced("model")) == 30)
    assert all(call.result().results[0].successful for call in calls)
