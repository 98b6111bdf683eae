"""Bags, the command line and the types."""

import json
import signal
import subprocess
import sys

import pytest
import spinlabel
from programs import finish, run, start, wait_for
from recordings import labeled_points, read

SCRIPT = "import spinlabel, sys; spinlabel.label_bag(*sys.argv[1:], model='paper')"


def test_a_bag_is_labeled_as_by_the_command(short_bag, tmp_path):
    calls = []
    report = spinlabel.label_bag(short_bag, tmp_path / "a", progress=lambda *c: calls.append(c))
    status, output, _ = run("spinlabel", "label", short_bag, "-o", tmp_path / "b", "--json")
    varying = {"output": None, "seconds": None}
    assert status == 0 and json.loads(output) | varying == report._asdict() | varying
    assert (report.output, report.scans) == (tmp_path / "a", 5)
    assert read(tmp_path / "a") == read(tmp_path / "b")
    assert calls[-1] == (len(read(short_bag)),) * 2


def test_a_bag_takes_the_options_of_the_command(short_bag, tmp_path):
    output = tmp_path / "out"
    spinlabel.label_bag(short_bag, output)
    with pytest.raises(ValueError, match="exists"):
        spinlabel.label_bag(short_bag, output)
    options = {"pose_topic": "none", "labeled_topic": "seen", "storage": "sqlite3"}
    report = spinlabel.label_bag(short_bag, output, force=True, labeled_only=True, **options)
    assert (report.pose_topic, report.copied) == (None, 0)
    assert len(labeled_points(next(output.glob("*.db3")), "/seen")) == 5


def test_a_failure_raises_and_leaves_nothing(short_bag, tmp_path):
    with pytest.raises(FileNotFoundError, match="nonesuch"):
        spinlabel.label_bag(tmp_path / "nonesuch", tmp_path / "out")
    with pytest.raises(ValueError, match="zip"):
        spinlabel.label_bag(short_bag, tmp_path / "out", storage="zip")
    with pytest.raises(ZeroDivisionError):
        spinlabel.label_bag(short_bag, tmp_path / "out", progress=lambda a, b: b and 1 / (a - b))
    assert not list(tmp_path.iterdir())


def test_ctrl_c_stops_a_bag_and_leaves_nothing(long_bag, tmp_path):
    output = tmp_path / "out"
    for command, said in [
        (["python", "-c", SCRIPT, long_bag, output], "KeyboardInterrupt"),
        (["spinlabel", "label", long_bag, "-o", output, "--model", "paper"], "interrupted"),
    ]:
        process = start(*command)
        wait_for(lambda: list(tmp_path.iterdir()), process)
        process.send_signal(signal.SIGINT)
        status, _, log = finish(process)
        assert status != 0 and said in log
        assert not list(tmp_path.iterdir())


def test_ctrl_c_ends_a_command_that_does_not_look_for_it(tmp_path):
    process = start("spinlabel", "train", "--simulated", "1", "-o", tmp_path / "new/my.model")
    wait_for(lambda: list(tmp_path.iterdir()), process)
    process.send_signal(signal.SIGINT)
    assert finish(process)[:2] == (-signal.SIGINT, "")


def test_the_command_has_its_exit_statuses():
    assert run("spinlabel", "--version")[:2] == (0, f"spinlabel {spinlabel.__version__}\n")
    assert run("spinlabel", "info", "nonesuch.pcd")[0] == 1
    assert run("spinlabel", "nonesuch")[0] == 2


def test_the_command_starts_without_numpy():
    code = "import spinlabel.__main__, sys; sys.exit('numpy' in sys.modules)"
    assert run("python", "-c", code)[0] == 0


def test_the_installed_stubs_match_the_extension(tmp_path):
    command = [sys.executable, "-m", "mypy.stubtest", "spinlabel._native"]
    subprocess.run(command, cwd=tmp_path, check=True)
