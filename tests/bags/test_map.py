"""Maps of bags, and the poses of scans that are taken out of one."""

import json

import laspy
import numpy as np
import pytest
from recordings import CLOUDS, START, drive, write_ros2


def mapped(spinlabel, source, folder, *options):
    outputs = ["-o", folder / "map.las", "--trajectory", folder / "poses.txt"]
    result = spinlabel.run("map", source, *outputs, "--json", *options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout), np.loadtxt(folder / "poses.txt"), laspy.read(outputs[1])


def test_a_bags_map_is_in_the_frame_of_its_ins(spinlabel, plain, tmp_path):
    report, poses, points = mapped(spinlabel, plain, tmp_path)
    assert report["pose_sources"] == {"ins": 12} and not report["warnings"]
    np.testing.assert_allclose(poses[:, 1], 10 * (poses[:, 0] - START / 1e9), atol=0.06)
    assert np.ptp(poses[:, 1]) == pytest.approx(11, abs=0.06) and (poses[:, 3] == 1.7).all()
    assert np.abs(points.z[points.classification == 2]).mean() < 0.02
    assert np.abs(np.abs(points.y[points.z > 0.5]) - 8).max() < 0.06
    assert set(points.intensity) == set(range(12))


def test_scans_before_the_first_pose_are_left_out_and_a_dropout_is_bridged(
    spinlabel, scans, tmp_path
):
    def is_kept(entry):
        seconds = (entry.time - START) / 1e9
        return entry.topic in (CLOUDS, "/tf_static") or 0.6 < seconds < 1.5 or seconds > 3

    bag = write_ros2(tmp_path / "in", filter(is_kept, drive(scans * 3)))
    report, poses, _ = mapped(spinlabel, bag, tmp_path)
    assert report["unplaced"] > 0 and "before the first one" in report["warnings"][0]
    assert set(report["pose_sources"]) == {"ins", "scan matching"}
    assert report["scans"] + report["unplaced"] == 36 and poses[-1, 1] == pytest.approx(
        35.95, abs=0.1
    )


@pytest.mark.parametrize("extension", ["pcd", "ply"])
def test_exported_scans_carry_their_poses_into_a_map(spinlabel, plain, tmp_path, extension):
    spinlabel.label(plain, tmp_path / "scans", "--format", extension, "--every", "2")
    head = (tmp_path / f"scans/000004.{extension}").read_bytes()[:400].lower()
    pose = [float(it) for it in head.split(b"viewpoint ")[1].split()[:7]]
    assert pose == pytest.approx([4.95, 0, 1.7, 1, 0, 0, 0], abs=0.06)
    report, poses, _ = mapped(spinlabel, tmp_path / "scans", tmp_path)
    assert report["pose_sources"] == {"viewpoint": 6} and poses[2, 1] == pytest.approx(pose[0])
