"""The node's other outputs in a bag, as a reader that shares no code with spinlabel sees them."""

import numpy as np
import pytest
from rosbags.highlevel import AnyReader

NAMES = [
    "labeled",
    "ground",
    "obstacles",
    "objects",
    "tracks",
    "markers",
    "grid",
    "registered",
    "autoware",
]


def messages(bag):
    found = {}
    with AnyReader([bag]) as reader:
        for topic, _, data in reader.messages():
            found.setdefault(topic.topic, []).append(reader.deserialize(data, topic.msgtype))
    return found


@pytest.mark.parametrize("storage", ["mcap", "mcap-zstd"])
def test_every_output_is_written_for_every_scan(spinlabel, plain, tmp_path, storage):
    options = ["--labeled-only", "--storage", storage, "--outputs", ",".join(NAMES) + ",GRID"]
    report = spinlabel.label(plain, tmp_path / "out", *options)
    found = messages(tmp_path / "out")
    assert {name: len(each) for name, each in found.items()} == dict.fromkeys(report["topics"], 12)
    assert set(found) == {f"/spinlabel/{name}" for name in NAMES}

    grid = found["/spinlabel/grid"][-1]
    assert (grid.info.width, grid.info.height, len(grid.data)) == (400, 400, 160_000)
    assert set(np.unique(grid.data)) == {-1, 0, 100}
    assert grid.header.stamp == found["/spinlabel/labeled"][-1].header.stamp
    assert grid.header.frame_id == found["/spinlabel/registered"][-1].header.frame_id


def test_the_labels_are_the_same_beside_other_outputs(spinlabel, plain, tmp_path, is_labeled_alike):
    spinlabel.label(plain, tmp_path / "out", "--outputs", "grid,labeled,tracks")
    is_labeled_alike(tmp_path / "out")


def test_an_unknown_or_taken_output_is_refused(spinlabel, plain, tmp_path):
    result = spinlabel.run("label", plain, "-o", tmp_path / "a", "--outputs", "map")
    assert result.returncode == 2 and "there are obstacles, grid" in result.stderr
    spinlabel.label(plain, tmp_path / "a", "--outputs", "grid")
    refusal = spinlabel.refusal(tmp_path / "a", tmp_path / "b", "--outputs", "labeled,grid")
    assert "/spinlabel/grid already" in refusal and not (tmp_path / "b").exists()
