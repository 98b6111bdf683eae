"""Which bags there are, where each one's output goes, and how one is labeled."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from .. import Labeler, Report, label_bag
from .._native import VERSION, is_bag

METADATA = "metadata.yaml"


class Job(NamedTuple):
    bag: Path
    output: Path
    recipe: str = ""
    """Stands for all but the bag that bears on the output."""

    @property
    def stage(self) -> Path:
        """Holds each attempt's work, so that what a lost worker leaves can be found."""
        return self.output.with_name(f".{self.output.name}.partial")

    def receipt(self) -> bytes:
        """The last line of the output's metadata. It changes with the recipe and the bag's files."""
        files = (
            sorted(self.bag.iterdir()) if self.bag.is_dir() else [self.bag, Path(f"{self.bag}-wal")]
        )
        files = [file for file in files if file.is_file() and not file.name.endswith("-shm")]
        facts = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        return f"# spinlabel-batch {digest(ascii([self.recipe, facts]).encode())}\n".encode()

    def is_finished(self) -> bool:
        try:
            return (self.output / METADATA).read_bytes().endswith(self.receipt())
        except OSError:
            return False

    def clean(self) -> None:
        shutil.rmtree(self.stage, ignore_errors=True)

    def run(self, options: dict[str, Any]) -> Report | None:
        """Gives no report if an earlier attempt finished just before its worker was lost."""
        self.clean()
        if self.is_finished():
            return None
        if not self.output.parent.is_dir():
            raise FileNotFoundError(f"this node lacks {self.output.parent}; all must share it")
        self.refuse_foreign()
        # Taken first, so that a bag which grows meanwhile is labeled again.
        receipt = self.receipt()
        self.stage.mkdir(exist_ok=True)
        staged = Path(tempfile.mkdtemp(dir=self.stage), self.output.name)
        report = label_bag(self.bag, staged, **options)
        with open(staged / METADATA, "ab") as metadata:
            metadata.write(receipt)
        if self.output.exists():
            self.output.rename(staged.with_name(".old"))
        staged.rename(self.output)
        return report._replace(output=self.output)

    def refuse_foreign(self) -> None:
        """An earlier output is replaced only if it is as a batch left it."""
        own = [METADATA, f"{self.output.name}_0.mcap", f"{self.output.name}_0.db3"]
        for path in [self.output, *self.output.iterdir()] if self.output.exists() else []:
            if path != self.output and path.name not in own:
                raise FileExistsError(
                    f"{self.output} is outdated, but holds {path.name}; move that"
                )
            if not path.stat().st_mode & 0o222:
                raise PermissionError(f"{self.output} is outdated, but {path.name} is read-only")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def recipe(labeler: Labeler, options: dict[str, Any]) -> str:
    """Files count by their content. Threads change no label."""
    text, model = labeler._engine.state()
    facts = {**options, **json.loads(text), "model": digest(model), "config": None, "threads": None}
    topics = [options.get("cloud_topic"), options.get("pose_topic")]
    return json.dumps([VERSION, facts, topics], sort_keys=True)


def plan(inputs: Iterable[Path], folder: Path, recipe: str = "") -> list[Job]:
    """One job for each bag, however many paths lead to it."""
    folder = real(folder)
    seen = {folder}
    bags = [bag for path in inputs for bag in find_bags(path, seen)]
    return [Job(bag, folder / output_name(bag), recipe) for bag in bags]


def find_bags(path: Path, seen: set[Path]) -> Iterator[Path]:
    """A path that is no folder, or cannot be read, counts as a bag: its job will say why not."""
    named = Path(os.path.abspath(path.parent if path.name == METADATA else path))
    path = real(path.parent if path.name == METADATA else path)
    if path in seen:
        return
    seen.add(path)
    try:
        entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
    except OSError:
        # A link's target may lack the extension, as in a content-addressed store.
        yield path if is_bag(path) or not os.path.exists(named) else named
        return
    folders = [entry for entry in entries if os.path.isdir(entry)]
    files = [entry for entry in entries if not os.path.isdir(entry) and entry.name != METADATA]
    files = [file for file in files if is_bag(file)]
    if path / METADATA in entries and (files or not folders) and is_bag(path):
        yield path
        files = []
    for entry in files + folders:
        yield from find_bags(entry, seen)


def output_name(bag: Path) -> str:
    """Depends on the bag's path alone, so no batch takes a namesake's output for this one's."""
    name = bag.name if os.path.isdir(bag) else bag.stem
    return f"{name[:48]}-{digest(os.fsencode(bag))[:12]}"


def read_list(file: Path) -> list[Path]:
    """One path a line; blank lines and those that begin with `#` are left out."""
    data = file.read_bytes()
    encoding = "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
    text = data.decode(encoding, "surrogateescape")
    if "\0" in text:
        raise ValueError(f"{file} is not a text file with one path a line")
    lines = (line.strip().strip('"') for line in text.splitlines())
    return [Path(os.path.expanduser(line)) for line in lines if line and not line.startswith("#")]


def real(path: Path) -> Path:
    """Unlike `Path.resolve`, it raises nothing on a loop of links."""
    return Path(os.path.realpath(path))
