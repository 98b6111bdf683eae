"""Measures accuracy and speed beside the peers, and prints one JSON line a row.

Needs benches/requirements.txt, and libpcl-dev for `spin_images` and `beside_clustering`. Trained models are kept in the
work folder and used again; delete it after changing the code.
"""

import argparse
import json
import os
from pathlib import Path

import accuracy
import anywhere
import clustering
import drives
import maps
import speed
from bench import Bench, run

ROOT = Path(__file__).resolve().parents[2]
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))
SECTIONS = {
    section.__name__: section
    for section in (
        accuracy.models,
        accuracy.objects,
        drives.drives,
        maps.maps,
        maps.long_drive,
        maps.surveys,
        anywhere.noise,
        anywhere.rooms,
        accuracy.ingredients,
        accuracy.adaptation,
        speed.beside_patchwork,
        clustering.beside_clustering,
        speed.inputs,
        speed.costs,
        speed.packets,
        speed.spin_images,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    data = os.environ.get("SPINLABEL_DATA", ROOT.parent / "shared/data")
    parser.add_argument("--data", type=Path, default=data, help="the labeled scans")
    parser.add_argument("--work", type=Path, default=TARGET / "table")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    args = parser.parse_args()
    if not (args.data / "kitti").exists():
        parser.error(f"{args.data / 'kitti'} is missing; give --data")

    targets = ["--bin", "spinlabel", "--example", "table_parts"]
    run("cargo", "build", "--release", "--manifest-path", ROOT / "Cargo.toml", *targets)
    args.work.mkdir(parents=True, exist_ok=True)
    programs = TARGET / "release/spinlabel", TARGET / "release/examples/table_parts"
    bench = Bench(args.data.resolve(), ROOT / "benches/peers", args.work.resolve(), *programs)
    for name in args.only:
        for row, figures in SECTIONS[name](bench):
            print(json.dumps({"row": row} | figures), flush=True)


if __name__ == "__main__":
    main()
