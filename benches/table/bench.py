"""The programs and the data that the rows of the table share."""

import json
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Figures = dict[str, Any]


def run(*command: object, env: dict[str, str] | None = None) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, env=env).stdout


@dataclass
class Bench:
    data: Path
    peers: Path
    work: Path
    spinlabel: Path
    parts: Path

    def sequences(self, name: str) -> list[Path]:
        return sorted(path for path in (self.data / name).iterdir() if path.is_dir())

    def json(self, *arguments: object, env: dict[str, str] | None = None) -> Figures:
        figures: Figures = json.loads(run(self.spinlabel, *arguments, "--json", env=env))
        return figures

    def peer(self, script: str, *arguments: object) -> str:
        return run(sys.executable, self.peers / script, *arguments)

    def compiled(self, name: str, *pcl_modules: str) -> Path:
        """A peer in C++, built for this very processor."""
        program = self.work / name
        if not program.exists():
            flags = run("pkg-config", "--cflags", "--libs", "pcl_common", "eigen3").split()
            flags += ["-llz4", *(f"-lpcl_{module}" for module in pcl_modules)]
            run("g++", "-O3", "-march=native", self.peers / f"{name}.cpp", *flags, "-o", program)
        return program

    def train(self, name: str, *arguments: object) -> Path:
        """Trains a model, unless an earlier run has left it in the work folder."""
        model = self.work / "models" / name
        if not model.exists():
            run(self.spinlabel, "train", *arguments, "-o", model)
        return model

    def thinned(self, sequence: Path) -> Path:
        """A copy of a KITTI sequence with every fourth beam."""
        copy = self.work / "thinned" / sequence.name
        for folder in ("velodyne", "labels"):
            (copy / folder).mkdir(parents=True, exist_ok=True)
        for path in sequence.glob("velodyne/*.bin"):
            points = np.fromfile(path, np.float32).reshape(-1, 4)
            azimuth = np.arctan2(points[:, 1], points[:, 0]) % (2 * np.pi)
            kept = np.cumsum(np.diff(azimuth, prepend=azimuth[0]) < -np.pi) % 4 == 0
            labels = Path("labels") / f"{path.stem}.label"
            points[kept].tofile(copy / "velodyne" / path.name)
            np.fromfile(sequence / labels, np.uint32)[kept].tofile(copy / labels)
        return copy

    def excerpt(self, sequence: Path, frames: int) -> Path:
        """A sequence's first scans, as links."""
        copy = self.work / "excerpts" / f"{sequence.parent.name}-{sequence.name}-{frames}"
        scans = sorted(sequence.glob("velodyne/*.bin"))[:frames]
        labels = [sequence / "labels" / f"{scan.stem}.label" for scan in scans]
        for path in [*scans, *labels, *sequence.glob("*.txt")]:
            link(copy / path.relative_to(sequence), path)
        return copy


def link(path: Path, target: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)
