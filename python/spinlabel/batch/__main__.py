"""Labels many bags on a Ray cluster. Run again, it does only those whose output is missing or outdated."""

import argparse
import contextlib
import importlib.util
import json
import os
import re
import signal
import sys
from collections import Counter
from pathlib import Path
from typing import Any, TextIO

from .. import Labeler, Report
from . import cluster
from .jobs import Job, plan, read_list, real, recipe

Entry = dict[str, Any]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse() -> tuple[argparse.Namespace, dict[str, Any]]:
    """The batch's own arguments, and those for `label_bag`."""
    parser = argparse.ArgumentParser("spinlabel-batch", description=__doc__)
    add = parser.add_argument
    add("inputs", nargs="*", type=Path, metavar="INPUT", help="a bag, or a folder to search")
    add("--list", type=Path, metavar="FILE", help="a text file with one input a line")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="the new bags' folder")
    add("--address", help="the cluster's HOST:PORT, or auto [default: RAY_ADDRESS, or a local Ray]")
    add("--workers", type=positive, metavar="N", help="of a local Ray [default: fill the CPUs]")
    add("--json", action="store_true", help="print the report as JSON")
    add = parser.add_argument_group("for each bag, as in `spinlabel label`").add_argument
    shared = [
        add("--model", metavar="NAME|FILE"),
        add("--config", type=os.path.abspath, metavar="FILE"),
        add("--threads", type=positive, default=1, metavar="N"),
        add("--history", type=int, metavar="N"),
        add("--cloud-topic", metavar="TOPIC"),
        add("--pose-topic", metavar="TOPIC"),
        add("--calibration", type=os.path.abspath, metavar="FILE"),
        add("--outputs", metavar="NAME,..."),
        add("--labeled-topic", metavar="TOPIC"),
        add("--labeled-only", action="store_true"),
        add("--storage", type=str.lower, choices=["mcap", "mcap-zstd", "sqlite3"]),
    ]
    args = parser.parse_intermixed_args()
    args.address = args.address or os.environ.get("RAY_ADDRESS")
    if args.address == "local":
        args.address = None
    if args.address and args.workers:
        parser.error("--workers is for a local Ray; a cluster uses all its CPUs")
    if not args.inputs and not args.list:
        parser.error("name a bag, a folder or a --list")
    # Workers have another working directory.
    if args.model and os.path.isfile(args.model):
        args.model = os.path.abspath(args.model)
    return args, {action.dest: getattr(args, action.dest) for action in shared}


def prepare(args: argparse.Namespace, options: dict[str, Any]) -> list[Job]:
    """Refuses what would fail every job, before Ray starts."""
    if not importlib.util.find_spec("ray"):
        raise ValueError("Ray is missing; install spinlabel with its extra: pip install '.[ray]'")
    labeler = Labeler(args.model, config=args.config, threads=args.threads, history=args.history)
    inputs = args.inputs + (read_list(args.list) if args.list else [])
    if real(args.output) in map(real, inputs):
        raise ValueError(f"{args.output} is an input too; choose another folder, or one inside it")
    jobs = plan(inputs, args.output, recipe(labeler, options))
    if not jobs:
        raise ValueError("the inputs hold no bag")
    args.output.mkdir(parents=True, exist_ok=True)
    return jobs


def entry(job: Job, outcome: Report | str | None, status: str) -> Entry:
    if isinstance(outcome, str):
        return {"input": job.bag, "status": "failed", "error": outcome}
    details = outcome._asdict() if outcome else {}
    return {"input": job.bag, "status": status, "output": job.output, **details}


def describe(entry: Entry) -> str:
    head = f"{entry['status']:10} {entry['input']}"
    if "output" in entry:
        head += f" -> {entry['output'].name}"
    if "scans" in entry:
        head += f": {entry['scans']} scans in {entry['seconds']:.1f} s"
    notes = [entry.get("error"), *entry.get("damage", []), *entry.get("warnings", [])]
    return "\n           ".join(filter(None, [head, *notes]))


def say(text: str, stream: TextIO) -> None:
    """Names may hold control characters, and after SIGHUP there is no terminal."""
    text = re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f]", lambda found: f"\\u{ord(found[0]):04x}", text)
    with contextlib.suppress(OSError):
        print(text.encode(errors="replace").decode(), file=stream, flush=True)


def clean_up_on_signals() -> None:
    """Has SIGHUP and SIGTERM do what Ctrl-C does, unless `nohup` has them ignored."""
    for number in [signal.SIGHUP, signal.SIGTERM]:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)


def label(args: argparse.Namespace, options: dict[str, Any], entries: dict[Job, Entry]) -> None:
    """Fills in `entries` as the jobs end."""
    todo = []
    for job in entries:
        if job.is_finished():
            job.clean()
            entries[job] = entry(job, None, "skipped")
        else:
            todo.append(job)
    if not todo:
        return
    with (
        cluster.connect(args.address, args.workers, args.threads),
        contextlib.closing(cluster.run(todo, options, args.threads)) as outcomes,
    ):
        clean_up_on_signals()
        for count, (job, outcome) in enumerate(outcomes, 1):
            entries[job] = entry(job, outcome, "labeled")
            say(f"[{count}/{len(todo)}] {entries[job]['status']} {job.bag}", sys.stderr)


def main() -> int:
    args, options = parse()
    entries: dict[Job, Entry] = {}
    try:
        entries = {
            job: {"input": job.bag, "status": "unfinished"} for job in prepare(args, options)
        }
        # Ray prints some of its news there.
        with contextlib.redirect_stdout(sys.stderr):
            label(args, options, entries)
    except KeyboardInterrupt:
        say("error: interrupted", sys.stderr)
    except (OSError, ValueError, RuntimeError) as error:
        say(f"error: {error}", sys.stderr)
    if not entries:
        return 1
    counts = Counter(entry["status"] for entry in entries.values())
    if args.json:
        say(json.dumps(list(entries.values()), indent=2, default=os.fspath), sys.stdout)
    else:
        total = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
        say("\n".join([*map(describe, entries.values()), total]), sys.stdout)
    return 1 if counts["failed"] or counts["unfinished"] else 0


if __name__ == "__main__":
    sys.exit(main())
