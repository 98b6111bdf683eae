"""The commands that the wheel installs."""

import subprocess
import sys
import time
from pathlib import Path


def start(program, *args, **options):
    # A shell's background jobs inherit that Ctrl-C is ignored.
    command = ["env", "--default-signal=INT", Path(sys.executable).with_name(program), *args]
    pipe = subprocess.PIPE
    return subprocess.Popen(list(map(str, command)), stdout=pipe, stderr=pipe, text=True, **options)


def finish(process):
    """The exit status, the output and the log."""
    try:
        output, log = process.communicate(timeout=150)
    finally:
        process.kill()
    return process.returncode, output, log


def run(program, *args, **options):
    return finish(start(program, *args, **options))


def wait_for(look, process):
    """The first thing that `look` finds while the process runs."""
    deadline = time.monotonic() + 120
    while not (found := look()):
        assert process.poll() is None and time.monotonic() < deadline, finish(process)
        time.sleep(0.005)
    return found
