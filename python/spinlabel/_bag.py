"""Bags."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from . import _native
from ._settings import Setting, StrPath, to_json


class Report(NamedTuple):
    """What labeling a bag did, as `spinlabel label --json` prints it."""

    output: Path
    cloud_topic: str
    pose_topic: str | None
    labeled_topic: str
    scans: int
    skipped: int
    """Clouds that could not be labeled; a warning has the cause."""
    up_sources: dict[str, int]
    copied: int
    """Original messages that the output holds unchanged."""
    damage: list[str]
    """What is cut off or missing in the input."""
    warnings: list[str]
    seconds: float
    topics: list[str]
    """All that spinlabel wrote."""


def label_bag(
    input: StrPath,
    output: StrPath,
    *,
    model: StrPath | None = None,
    config: StrPath | None = None,
    node: str | None = None,
    cloud_topic: str | None = None,
    pose_topic: str | None = None,
    calibration: StrPath | None = None,
    outputs: str | Sequence[str] | None = None,
    labeled_topic: str | None = None,
    labeled_only: bool = False,
    storage: Literal["mcap", "mcap-zstd", "sqlite3"] | None = None,
    force: bool = False,
    progress: Callable[[int, int], object] | None = None,
    **settings: Setting,
) -> Report:
    """Labels every cloud of a bag and writes a rosbag2, as `spinlabel label` does.

    `outputs` names those of the node to write, such as `["labeled", "objects", "grid"]`.
    `progress` gets the number of messages done and their total. After any exception, whether from
    it, from Ctrl-C or from the bag, there is no output.
    """
    options = {
        "cloud_topic": cloud_topic,
        "pose_topic": pose_topic,
        "calibration": calibration,
        "outputs": outputs.split(",") if isinstance(outputs, str) else list(outputs or []),
        "labeled_topic": labeled_topic,
        "labeled_only": labeled_only,
        "storage": storage,
        "force": force,
    }
    setup = config, node, to_json({"model": model, **settings})
    report = json.loads(_native.label_bag(input, output, setup, options, progress))
    return Report(**{**report, "output": Path(output)})
