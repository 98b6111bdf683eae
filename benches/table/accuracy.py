"""Accuracy on places that the model never saw, by the peers' scorer."""

import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from bench import Bench, Figures, run


def boxes(*numbers: int) -> list[str]:
    return [f"boxes/kitti-{number:06}" for number in numbers]


FOLDS = [
    [
        "kitti/00",
        "kitti/01",
        "kitti/10",
        "pandaset/001",
        *boxes(0, 1, 2, 3, 5),
        "boxes/argoverse-1",
        "boxes/ddad-2",
    ],
    [
        "kitti/02",
        "kitti/07",
        "kitti/09",
        "pandaset/002",
        *boxes(6, 8, 10, 11, 13, 16, 142),
        "boxes/argoverse-2",
        "boxes/ddad-1",
        "wads/36",
    ],
    [
        "kitti/03",
        "kitti/04",
        "kitti/06",
        "pandaset/003",
        *boxes(17, 21, 24, 4139, 4747),
        "boxes/lyft",
    ],
]
# Those in which every point has a class.
DENSE = ("kitti", "pandaset")

# The model that labels each sequence; None for Patchwork++.
Plan = dict[Path, Path | str | None]
Rows = Iterator[tuple[str, Figures]]


def score(bench: Bench, plan: Plan, *options: object, scorer: str = "score.py") -> Figures:
    with tempfile.TemporaryDirectory(dir=bench.work) as folder:
        pairs: list[Path] = []
        for index, (sequence, model) in enumerate(plan.items()):
            pairs += [sequence, Path(folder) / str(index)]
            if model is None:
                bench.peer("patchwork.py", *pairs[-2:])
            else:
                run(bench.spinlabel, "label", sequence, "-o", pairs[-1], "--model", model, *options)
        figures: Figures = json.loads(bench.peer(scorer, *pairs))
        return figures


def fold_models(
    bench: Bench, name: str, *options: object, among: tuple[str, ...] = ("",)
) -> list[Path]:
    """For each fold, a model trained on the other two."""

    def others(fold: list[str]) -> list[Path]:
        paths = (path for other in FOLDS if other is not fold for path in other)
        return [bench.data / path for path in paths if path.startswith(among)]

    return [
        bench.train(f"{name}-{index}", *others(fold), *options) for index, fold in enumerate(FOLDS)
    ]


def plan(bench: Bench, data_set: str, model_of_fold: Callable[[int], Path | str | None]) -> Plan:
    return {
        bench.data / path: model_of_fold(index)
        for index, fold in enumerate(FOLDS)
        for path in fold
        if path.startswith(data_set)
    }


def everywhere(bench: Bench, name: str, model_of_fold: Callable[[int], Path | str | None]) -> Rows:
    kitti = plan(bench, "kitti", model_of_fold)
    yield f"{name}: kitti", score(bench, kitti)
    thinned = {bench.thinned(sequence): model for sequence, model in kitti.items()}
    yield f"{name}: kitti, 16 beams", score(bench, thinned)
    yield f"{name}: pandaset", score(bench, plan(bench, "pandaset", model_of_fold))


def models(bench: Bench) -> Rows:
    default, paper = (
        fold_models(bench, "default"),
        fold_models(bench, "paper", "--paper", among=DENSE),
    )
    yield from everywhere(bench, "default", default.__getitem__)
    yield from everywhere(bench, "open", lambda _: "open")
    yield from everywhere(bench, "paper", paper.__getitem__)
    yield from everywhere(bench, "Patchwork++", lambda _: None)
    for name in ("default", "open", "paper", None):
        nuscenes: Plan = {sequence: name for sequence in bench.sequences("nuscenes")}
        yield f"{name or 'Patchwork++'}: nuscenes", score(bench, nuscenes)

    kitti = plan(bench, "kitti", default.__getitem__)
    for index, model in enumerate(default):
        fold: Plan = {sequence: model for sequence in kitti if kitti[sequence] == model}
        report = bench.json("eval", *fold, "--model", model)
        calibration = {"calibration_error": report["calibration_error"]}
        yield f"default: kitti fold {index + 1}", score(bench, fold) | calibration

    runs = {bench.data / "kitti/00": 10, bench.data / "kitti/07": 5}
    consecutive = {bench.excerpt(path, frames): kitti[path] for path, frames in runs.items()}
    for history in (0, 4):
        yield f"default: history {history}", score(bench, consecutive, "--history", history)


def objects(bench: Bench) -> Rows:
    default = fold_models(bench, "default")
    kinds: dict[str, list[Path | str]] = {"default": [*default], "open": ["open"] * 3}
    for name, models in kinds.items():
        for data_set in ("boxes", "kitti"):
            chosen = plan(bench, data_set, models.__getitem__)
            yield (
                f"{name}: objects of {data_set}",
                score(bench, chosen, "--objects", scorer="objects.py"),
            )


def variants(bench: Bench, model: Path) -> Path:
    folder = bench.work / "variants" / model.name
    run(bench.parts, "variants", model, folder)
    return folder


def ingredients(bench: Bench) -> Rows:
    folders = [variants(bench, model) for model in fold_models(bench, "default")]
    for name in sorted(path.name for path in folders[0].iterdir()):
        changed = [folder / name for folder in folders]
        yield name, score(bench, plan(bench, "kitti", changed.__getitem__))
    real = fold_models(bench, "real", "--simulated", 0, "--effort", 0.15, among=DENSE)
    yield "no simulated scans", score(bench, plan(bench, "kitti", real.__getitem__))


def adaptation(bench: Bench) -> Rows:
    """Each pandaset place in turn gives one scan; the other two are scored."""
    base = bench.train("kitti-only", *bench.sequences("kitti"), "--effort", 0.15)
    places = bench.sequences("pandaset")
    for place in places:
        adapted = bench.train(f"adapted-{place.name}", bench.excerpt(place, 1), "--from", base)
        others = [other for other in places if other != place]
        before, after = (score(bench, dict.fromkeys(others, model)) for model in (base, adapted))
        yield f"adapted with {place.name}", {"before": before["miou4"], "after": after["miou4"]}
