"""The output: what other tools need of it, and that it is whole or absent."""

import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import time

import numpy as np
import pytest
from mcap.reader import make_reader
from numpy.lib.recfunctions import repack_fields
from recordings import CLOUDS, LABELED, drive, labeled_points, read, write_mcap, write_ros2
from rosbags.interfaces import (
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import Reader
from ruamel.yaml import YAML

NEVER = QosTime(9223372036, 854775807)
SENSOR_QOS = Qos(
    QosHistory.KEEP_LAST,
    7,
    QosReliability.BEST_EFFORT,
    QosDurability.TRANSIENT_LOCAL,
    NEVER,
    NEVER,
    QosLiveliness.MANUAL_BY_TOPIC,
    NEVER,
    False,
)


def mcap_messages(file):
    with file.open("rb") as stream:
        return list(make_reader(stream, validate_crcs=True).iter_messages())


def metadata(bag):
    return YAML(typ="safe").load(bag / "metadata.yaml")["rosbag2_bagfile_information"]


def test_clouds_keep_their_points_and_gain_labels(spinlabel, plain, scans, tmp_path):
    spinlabel.label(plain, tmp_path / "out", "--labeled-only")
    assert {entry.topic for entry in read(tmp_path / "out")} == {LABELED}
    for points, scan in zip(labeled_points(tmp_path / "out"), scans, strict=True):
        assert points.dtype.names == (*scan.dtype.names, "label", "confidence", "rgb")
        for name in scan.dtype.names:
            np.testing.assert_array_equal(points[name], scan[name])
        assert (points["label"][(scan["z"] < -1.6) & (abs(scan["y"]) < 6)] == 1).mean() > 0.9
        assert (points["label"][scan["z"] > 0] == 1).mean() < 0.02
        assert not points["label"][np.isnan(scan["x"])].any()


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("out.mcap", []),
        ("out.db3", []),
        ("out", ["--storage", "sqlite3"]),
        ("a/b/out", ["--storage", "mcap-zstd"]),
    ],
)
def test_every_storage(name, args, spinlabel, plain, is_labeled_alike, tmp_path):
    output = tmp_path / name
    spinlabel.label(plain, output, *args, umask=0o027)
    is_labeled_alike(output)
    assert [entry for entry in read(output) if entry.topic != LABELED] == read(plain)
    for path in tmp_path.rglob("*"):
        assert path.stat().st_mode & 0o777 == (0o750 if path.is_dir() else 0o640)


def test_mcap_keeps_schemas_and_publish_times(spinlabel, scans, tmp_path):
    def facts(file):
        return [
            (schema.name, schema.encoding, schema.data, message.log_time, message.publish_time)
            for schema, channel, message in mcap_messages(file)
            if channel.topic != LABELED
        ]

    spinlabel.label(write_mcap(tmp_path / "in.mcap", drive(scans)), tmp_path / "out.mcap")
    assert facts(tmp_path / "out.mcap") == facts(tmp_path / "in.mcap")
    with (tmp_path / "out.mcap").open("rb") as stream:
        reader = make_reader(stream)
        assert reader.get_header().profile == "ros2"
        assert reader.get_summary().statistics.message_count == 157
        assert reader.get_summary().chunk_indexes


@pytest.mark.parametrize("version", [8, 9])
@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_qos_is_kept_in_humbles_spelling(storage, version, spinlabel, scans, tmp_path):
    bag = write_ros2(tmp_path / "in", drive(scans[:2]), storage, version=version, qos=[SENSOR_QOS])
    spinlabel.label(bag, tmp_path / "out")
    with Reader(tmp_path / "out") as reader:
        assert reader.topics[CLOUDS].connections[0].ext.offered_qos_profiles == [SENSOR_QOS]
    information = metadata(tmp_path / "out")
    assert (information["version"], information["message_count"]) == (5, 27)
    assert information["files"][0]["path"] == information["relative_file_paths"][0] == "out_0.mcap"
    text = information["topics_with_message_count"][0]["topic_metadata"]["offered_qos_profiles"]
    (profile,) = YAML(typ="safe").load(text)
    policies = ("history", "depth", "reliability", "durability", "liveliness")
    assert [profile[policy] for policy in policies] == [1, 7, 2, 1, 3]
    _, channel, _ = mcap_messages(tmp_path / "out/out_0.mcap")[0]
    assert channel.metadata["offered_qos_profiles"] == text


def test_static_tf_is_latched(spinlabel, plain, tmp_path):
    spinlabel.label(plain, tmp_path / "out")
    with Reader(tmp_path / "out") as reader:
        (profile,) = reader.topics["/tf_static"].connections[0].ext.offered_qos_profiles
    assert profile.durability == QosDurability.TRANSIENT_LOCAL


def test_humbles_sqlite_gains_definitions(spinlabel, scans, plain, is_labeled_alike, tmp_path):
    bag = write_ros2(tmp_path / "in", drive(scans), "SQLITE3")
    database = sqlite3.connect(bag / "in.db3")
    database.executescript(
        "DROP TABLE message_definitions; ALTER TABLE topics DROP COLUMN type_description_hash"
    )
    database.close()

    def schemas(name):
        messages = mcap_messages(tmp_path / name / f"{name}_0.mcap")
        return {channel.topic: schema for schema, channel, _ in messages}

    assert "/chatter" in spinlabel.label(bag, tmp_path / "bare", env={})["warnings"][0]
    assert schemas("bare")["/chatter"].name == "std_msgs/msg/String"
    assert b"MSG: geometry_msgs/Quaternion" in schemas("bare")["/ins/odometry"].data
    is_labeled_alike(tmp_path / "bare")
    assert [entry for entry in read(tmp_path / "bare") if entry.topic != LABELED] == read(plain)

    folder = tmp_path / "ros/share/std_msgs/msg"
    folder.mkdir(parents=True)
    (folder / "String.msg").write_text("# Not/AType\nText[<=2] data\nint8 LIMIT=2\n")
    (folder / "Text.msg").write_text("string<=9 text\n")
    sourced = {"AMENT_PREFIX_PATH": f"/nowhere:{tmp_path / 'ros'}"}
    assert spinlabel.label(bag, tmp_path / "sourced", env=sourced)["warnings"] == []
    assert schemas("sourced")["/chatter"].data.endswith(b"MSG: std_msgs/Text\nstring<=9 text\n")


def test_a_bag_becomes_cloud_files(spinlabel, plain, tmp_path):
    spinlabel.label(plain, tmp_path / "bag")
    args = (plain, tmp_path / "files", "--format", "pcd", "--every", 5)
    assert spinlabel.label(*args)["scans"] == 3
    files = sorted((tmp_path / "files").iterdir())
    assert [file.name for file in files] == ["000000.pcd", "000005.pcd", "000010.pcd"]
    for file, points in zip(files, labeled_points(tmp_path / "bag")[::5], strict=True):
        assert file.read_bytes().endswith(b"DATA binary\n" + repack_fields(points).tobytes())
    assert "--force" in spinlabel.refusal(*args)
    assert "--format" in spinlabel.refusal(plain, tmp_path / "one.pcd")


def test_nothing_is_replaced_unasked(spinlabel, plain, tmp_path):
    output = tmp_path / "out"
    output.mkdir()
    spinlabel.label(plain, output)
    assert "--force" in spinlabel.refusal(plain, output)
    spinlabel.label(plain, output, "--force", "--labeled-only")
    assert len(read(output)) == 12
    (output / "notes.txt").write_text("mine")
    assert "other files" in spinlabel.refusal(plain, output, "--force")
    assert (output / "notes.txt").read_text() == "mine"
    assert list(tmp_path.iterdir()) == [output]


def test_the_input_is_never_replaced(spinlabel, plain, tmp_path):
    bag = shutil.copytree(plain, tmp_path / "in")
    file = bag / "drive.mcap"
    (tmp_path / "link").symlink_to(bag)
    (tmp_path / "link.mcap").symlink_to(file)
    outputs = [bag, file, tmp_path, tmp_path / "link", tmp_path / "link.mcap", bag / "x/../../in"]
    for source in (bag, file, bag / "metadata.yaml"):
        for output in outputs:
            assert "input" in spinlabel.refusal(source, output, "--force")
    assert "input" in spinlabel.refusal(bag, bag / "drive_1.mcap")
    assert read(bag) == read(plain)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_full_disk_leaves_the_old_bag(storage, spinlabel, plain, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    output = tmp_path / "out"
    spinlabel.label(plain, output, "--labeled-only")
    message = spinlabel.refusal(plain, output, "--force", "--storage", storage, preexec_fn=limit)
    assert f"cannot write {output}" in message
    assert list(tmp_path.iterdir()) == [output]
    assert len(read(output)) == 12


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_leaves_no_bag(number, spinlabel, plain, tmp_path):
    # Minutes of work, in links to one file.
    (tmp_path / "in").mkdir()
    for index in range(3000):
        os.symlink(plain / "drive.mcap", tmp_path / f"in/drive_{index}.mcap")
    folder = tmp_path / "results"
    command = spinlabel.command("label", tmp_path / "in", "-o", folder / "out")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not any(
            file.is_file() and file.stat().st_size for file in folder.rglob("*")
        ):
            time.sleep(0.005)
        process.send_signal(number)
        message = process.communicate()[1]
    left = [file.name for file in folder.rglob("*") if file.is_file()]
    if number == signal.SIGKILL:
        assert left == ["unfinished"]
    else:
        assert (process.returncode, list(folder.iterdir())) == (1, [])
        assert "interrupted" in message
