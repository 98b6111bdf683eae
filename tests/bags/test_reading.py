"""However a drive is stored, it gets the same labels."""

import shutil
import sqlite3

import pytest
import zstandard
from mcap.writer import CompressionType, IndexType
from recordings import (
    CLOUDS,
    LABELED,
    MILLISECOND,
    ROS1,
    drive,
    labeled_points,
    read,
    street,
    write_mcap,
    write_ros1,
    write_ros2,
)

UNINDEXED = {"index_types": IndexType.NONE, "use_statistics": False, "repeat_channels": False}
FORMS = {
    "mcap": lambda path, entries: write_ros2(path / "in", entries),
    "mcap-file": lambda path, entries: write_ros2(path / "in", entries, "MCAP", "FILE"),
    "mcap-message": lambda path, entries: write_ros2(path / "in", entries, "MCAP", "MESSAGE"),
    "mcap-zstd": lambda path, entries: write_mcap(path / "in.mcap", entries),
    "mcap-lz4": lambda path, entries: write_mcap(
        path / "in.mcap", entries, compression=CompressionType.LZ4
    ),
    "mcap-unchunked": lambda path, entries: write_mcap(
        path / "in.mcap", entries, use_chunking=False
    ),
    "mcap-unindexed": lambda path, entries: write_mcap(path / "IN.MCAP", entries, **UNINDEXED),
    "sqlite": lambda path, entries: write_ros2(path / "in", entries, "SQLITE3", version=8).rename(
        path / "a name? #1%"
    ),
    "sqlite-file": lambda path, entries: write_ros2(path / "in", entries, "SQLITE3", "FILE"),
    "sqlite-message": lambda path, entries: write_ros2(path / "in", entries, "SQLITE3", "MESSAGE"),
    "ros1": lambda path, entries: write_ros1(path / "in.bag", entries),
    "ros1-bz2": lambda path, entries: write_ros1(path / "in.bag", entries, "BZ2"),
    "ros1-lz4": lambda path, entries: write_ros1(path / "in.bag", entries, "LZ4"),
    "ros1-mcap": lambda path, entries: write_mcap(path / "in.mcap", entries, ROS1),
}


def entries_for(form, scans):
    return drive(scans, ROS1) if form.startswith("ros1") else drive(scans)


def only_file(bag):
    """The bag's one data file, after deleting its metadata."""
    if bag.is_file():
        return bag
    (bag / "metadata.yaml").unlink()
    (file,) = bag.iterdir()
    return file


@pytest.mark.parametrize("form", FORMS)
def test_every_form(form, spinlabel, scans, plain, is_labeled_alike, tmp_path):
    bag = FORMS[form](tmp_path, entries_for(form, scans))
    before = sorted(bag.parent.rglob("*"))
    report = spinlabel.label(bag, tmp_path / "out")
    assert (report["scans"], report["damage"]) == (12, [])
    is_labeled_alike(tmp_path / "out")
    kept = [entry for entry in read(tmp_path / "out") if entry.topic != LABELED]
    # Of a ROS 1 bag, only tf is carried over.
    assert kept == (read(plain)[:1] if form.startswith("ros1") else read(plain))
    shutil.rmtree(tmp_path / "out")
    assert sorted(bag.parent.rglob("*")) == before


@pytest.mark.parametrize("form", ["mcap", "mcap-file", "sqlite", "sqlite-file", "sqlite-message"])
def test_without_metadata(form, spinlabel, scans, is_labeled_alike, tmp_path):
    bag = FORMS[form](tmp_path, drive(scans))
    (bag / "metadata.yaml").write_text("rosbag2_bagfile_information:\n  vers")
    assert "metadata.yaml" in spinlabel.label(bag, tmp_path / "broken")["log"]
    spinlabel.label(only_file(bag), tmp_path / "bare")
    spinlabel.label(bag, tmp_path / "folder")
    for name in ("broken", "bare", "folder"):
        is_labeled_alike(tmp_path / name)


@pytest.mark.parametrize("form", ["mcap", "mcap-zstd", "mcap-file", "sqlite", "ros1"])
def test_written_topic_by_topic(form, spinlabel, scans, is_labeled_alike, tmp_path):
    entries = sorted(entries_for(form, scans), key=lambda entry: entry.topic, reverse=True)
    assert entries[0].topic == CLOUDS
    spinlabel.label(FORMS[form](tmp_path, entries), tmp_path / "out")
    is_labeled_alike(tmp_path / "out")


def test_poses_go_by_header_stamps(spinlabel, scans, is_labeled_alike, tmp_path):
    late = [
        entry._replace(time=entry.time + (entry.topic == CLOUDS) * 300 * MILLISECOND)
        for entry in drive(scans)
    ]
    spinlabel.label(
        write_ros2(tmp_path / "in", sorted(late, key=lambda e: e.time)), tmp_path / "out"
    )
    is_labeled_alike(tmp_path / "out")
    times = [entry.time for entry in read(tmp_path / "out") if entry.topic == LABELED]
    assert times == [entry.time for entry in late if entry.topic == CLOUDS]


@pytest.mark.parametrize("form", sorted(FORMS.keys() - {"sqlite-file", "sqlite-message"}))
def test_cut_off(form, spinlabel, scans, is_labeled_alike, tmp_path):
    file = only_file(FORMS[form](tmp_path, entries_for(form, scans)))
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) * 15 // 24])
    report = spinlabel.label(file, tmp_path / "out")
    assert "cut off" in report["damage"][0]
    assert "cut off" in report["log"]
    # Seven clouds are whole, but a compressor's last block is lost with all that it holds.
    is_raw = form in ("mcap", "mcap-unchunked", "mcap-message", "sqlite", "ros1")
    assert report["scans"] in ((7,) if is_raw else (6, 7))
    assert len(labeled_points(tmp_path / "out")) == report["scans"]
    # The last cloud may have lost the pose that follows it.
    is_labeled_alike(tmp_path / "out", report["scans"] - 1)


def test_zeros_after_a_power_cut(spinlabel, scans, tmp_path):
    file = write_mcap(tmp_path / "in.mcap", drive(scans))
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    report = spinlabel.label(file, tmp_path / "out")
    assert report["scans"] in (4, 5, 6)
    assert "cut off" in report["damage"][0]


@pytest.mark.parametrize("is_packed", [False, True])
def test_corruption_is_not_taken_for_a_cut(is_packed, spinlabel, scans, tmp_path):
    file = write_mcap(tmp_path / "in.mcap", drive(scans), compression=CompressionType.NONE)
    data = bytearray(file.read_bytes())
    data[len(data) * 15 // 24] ^= 1
    file.write_bytes(zstandard.compress(bytes(data)) if is_packed else data)
    assert "CRC" in spinlabel.refusal(file, tmp_path / "out")
    assert list(tmp_path.iterdir()) == [file]


def test_an_unfinished_transaction_is_reported(spinlabel, scans, tmp_path):
    file = only_file(write_ros2(tmp_path / "in", drive(scans), "SQLITE3"))
    file.write_bytes(file.read_bytes() + bytes(8192))
    report = spinlabel.label(file, tmp_path / "out")
    assert report["scans"] == 12
    assert "cut off" in report["damage"][0]


def test_write_ahead_log_of_a_killed_recorder(spinlabel, scans, is_labeled_alike, tmp_path):
    source = only_file(write_ros2(tmp_path / "whole", drive(scans), "SQLITE3"))
    live = sqlite3.connect(tmp_path / "live.db3", isolation_level=None)
    live.executescript(
        f"""PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0; ATTACH '{source}' AS whole;
        CREATE TABLE topics AS SELECT * FROM whole.topics;
        CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, timestamp, data);
        INSERT INTO messages SELECT * FROM whole.messages;"""
    )
    for suffix in ("", "-wal"):
        shutil.copy(tmp_path / f"live.db3{suffix}", tmp_path / f"killed.db3{suffix}")
    live.close()
    spinlabel.label(tmp_path / "killed.db3", tmp_path / "out")
    is_labeled_alike(tmp_path / "out")


@pytest.fixture
def splits(tmp_path):
    """Twelve files from a lidar that hangs upside down, which only the first one's tf says."""
    scans = [street(seed) for seed in range(12)]
    for points in scans:
        points["y"], points["z"] = -points["y"], -points["z"]
    tf, *entries = drive(scans, is_upside_down=True)
    (tmp_path / "in").mkdir()
    for index in range(12):
        own = [tf] * (index == 0) + entries[12 * index : 12 * index + 12]
        write_mcap(tmp_path / "in" / f"drive_{index}.mcap", own)
    return tmp_path / "in"


def test_splits_go_by_number_and_share_tf(spinlabel, splits, tmp_path):
    report = spinlabel.label(splits, tmp_path / "out")
    assert (report["up_sources"], report["log"]) == ({"ins": 12}, "")
    for points in labeled_points(tmp_path / "out"):
        road = (points["z"] > 1.6) & (abs(points["y"]) < 6)
        assert (points["label"][road] == 1).mean() > 0.9


def test_a_later_split_alone_names_the_missing_transform(spinlabel, splits, tmp_path):
    log = spinlabel.label(splits / "drive_5.mcap", tmp_path / "out")["log"]
    assert "base_link" in log
    assert "velodyne" in log


def test_missing_and_empty_splits_are_reported(spinlabel, splits, tmp_path):
    listed = ", ".join(f"old_name/drive_{index}.mcap" for index in range(12))
    text = f"rosbag2_bagfile_information:\r\n  version: 3\r\n  relative_file_paths: [{listed}]\r\n"
    (splits / "metadata.yaml").write_text(text, encoding="utf-8-sig")
    (splits / "drive_7.mcap").unlink()
    (splits / "drive_11.mcap").write_bytes(b"")
    report = spinlabel.label(splits, tmp_path / "out")
    assert report["scans"] == 10
    assert "drive_7.mcap, which is missing" in report["damage"][0]
    assert "drive_11.mcap is cut off" in report["damage"][1]


def test_unrelated_recordings_are_not_joined(spinlabel, splits, tmp_path):
    (splits / "drive_3.mcap").rename(splits / "yesterday.mcap")
    assert "2 recordings" in spinlabel.refusal(splits, tmp_path / "out")
