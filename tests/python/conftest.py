"""These tests use the installed wheel, which scripts/test builds."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "bags"))
from recordings import drive, street, write_ros2


@pytest.fixture(scope="session")
def short_bag(tmp_path_factory):
    """Five scans."""
    return write_ros2(tmp_path_factory.mktemp("short") / "drive", drive(map(street, range(5))))


@pytest.fixture(scope="session")
def long_bag(tmp_path_factory):
    """300 scans, which take the `paper` model long enough to be interrupted."""
    return write_ros2(tmp_path_factory.mktemp("long") / "drive", drive([street(0)] * 300))
