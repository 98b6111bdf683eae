"""Runs the binary that SPINLABEL_BIN names, or else the debug build."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from recordings import drive, labeled_points, street, write_ros2

BINARY = os.environ.get("SPINLABEL_BIN", Path(__file__).parents[2] / "target/debug/spinlabel")


class Spinlabel:
    def command(self, *args):
        return [os.path.abspath(BINARY), *map(str, args)]

    def run(self, *args, **options):
        command = self.command(*args)
        return subprocess.run(
            command, capture_output=True, text=True, timeout=120, check=False, **options
        )

    def label(self, bag, output, *args, **options):
        """The report, with what was logged under `log`."""
        result = self.run("label", bag, "-o", output, "--json", *args, **options)
        assert result.returncode == 0, result.stderr
        return {**json.loads(result.stdout), "log": result.stderr}

    def refusal(self, bag, output, *args, **options):
        result = self.run("label", bag, "-o", output, *args, **options)
        assert result.returncode == 1, result
        return result.stderr


@pytest.fixture(scope="session")
def spinlabel():
    return Spinlabel()


@pytest.fixture(scope="session")
def scans():
    return [street(seed) for seed in range(12)]


@pytest.fixture(scope="session")
def plain(scans, tmp_path_factory):
    """An ordinary recording of the scans."""
    return write_ros2(tmp_path_factory.mktemp("plain") / "drive", drive(scans))


@pytest.fixture(scope="session")
def is_labeled_alike(spinlabel, plain):
    """Asserts that a bag's clouds are, byte for byte, the first of those made from `plain`."""
    assert spinlabel.label(plain, plain.parent / "labeled")["up_sources"] == {"ins": 12}
    expected = [points.tobytes() for points in labeled_points(plain.parent / "labeled")]

    def check(bag, count=12):
        clouds = [points.tobytes() for points in labeled_points(bag)]
        assert [a == b for a, b in zip(clouds, expected, strict=False)][:count] == [True] * count

    return check
