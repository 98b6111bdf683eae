"""Arrays. NumPy is imported on first use, so that the command line starts without it."""

from __future__ import annotations

import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from . import _native
from ._results import MOVED_ON, Labeled
from ._settings import Setting, StrPath, to_json

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray


class Labeler:
    """Labels scans one after another, reusing its memory. Calls from several threads take turns.

    `model` is a built-in model's name or a model file, and `config` a ROS 2 parameter file,
    read for the node named `node`. Keywords override its parameters, as in `threads=2` or `history=4`.
    A copy that is pickled or forked has the same model and settings, and an empty history.
    """

    names: tuple[str, ...]
    """The name of each label."""
    colors: NDArray[np.uint8]
    """Red, green and blue of each label, so that `colors[labels]` paints a scan."""
    is_ground: NDArray[np.bool_]
    """Whether each label is ground, so that `points[is_ground[labels]]` is the ground."""

    def __init__(
        self,
        model: StrPath | None = None,
        *,
        config: StrPath | None = None,
        node: str | None = None,
        **settings: Setting,
    ) -> None:
        import numpy as np

        self._start(_native.Labeler((config, node, to_json({"model": model, **settings}))))
        for warning in self._engine.warnings:
            warnings.warn(warning, RuntimeWarning, stacklevel=2)
        self.names, colors, is_ground = zip(*self._engine.classes, strict=True)
        self.colors, self.is_ground = np.array(colors, np.uint8), np.array(is_ground)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_engine": self._engine.state(), "_turn": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start(_native.Labeler.restore(*state["_engine"]))

    def _start(self, engine: _native.Labeler) -> None:
        self._engine, self._turn, self._scans = engine, threading.RLock(), 0

    def label(self, points: ArrayLike, pose: ArrayLike | None = None) -> Labeled:
        """Labels one scan: rows of x, y, z in meters in the lidar's frame, then any other columns.

        An H x W x C array, or one with the fields `x`, `y` and `z`, gets results of its shape.
        `pose` is a 4 x 4 or 3 x 4 matrix that takes the points to a fixed frame whose z is up.
        Without it, up is estimated from the scan. Other threads run meanwhile, and must not
        change `points`.
        """
        import numpy as np

        from ._arrays import as_pose, as_rows, as_table

        if self._engine.process != os.getpid():
            self._start(_native.Labeler.restore(*self._engine.state()))
        matrix = None if pose is None else as_pose(pose)
        table, shape = as_table(points)
        with self._turn:
            self._scans += 1
            engine, number = self._engine, self._scans
            labels, confidences, up, up_source, notices = engine.label(*as_rows(table), matrix)
            result = Labeled(labels.reshape(shape), confidences.reshape(shape), up_source)
            result.up = np.array(up)
            result._latest = lambda: self._hold(engine, number)
            if engine.tracks:
                _ = result.objects
        for notice in notices:
            warnings.warn(notice, RuntimeWarning, stacklevel=2)
        return result

    @contextmanager
    def _hold(self, engine: _native.Labeler, scan: int) -> Iterator[_native.Labeler]:
        """Keeps other threads from labeling, if that scan is still the latest."""
        if engine.process != os.getpid():
            raise ValueError(MOVED_ON)
        with self._turn:
            if scan != self._scans:
                raise ValueError(MOVED_ON)
            yield engine
