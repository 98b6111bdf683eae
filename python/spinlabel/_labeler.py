"""Arrays. NumPy is imported on first use, so that the command line starts without it."""

from __future__ import annotations

import os
import warnings
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from . import _native
from ._settings import Setting, StrPath, to_json

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray


class _Fields(NamedTuple):
    labels: NDArray[np.uint8]
    """Indices into `Labeler.names`; 0 is unlabeled."""
    confidences: NDArray[np.float32]
    """The probability that the label is right; 0 for an unlabeled point."""
    up_source: Literal["ins", "scan", "assumed"]
    """What told which way is up: the pose, the scan's ground, or nothing, so that z was taken."""


class Labeled(_Fields):
    """One label and one confidence per point. It unpacks as `labels, confidences, up_source`."""

    up: NDArray[np.float64]
    """The unit vector, in the points' frame, that was taken for up."""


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

        self._engine = _native.Labeler((config, node, to_json({"model": model, **settings})))
        for warning in self._engine.warnings:
            warnings.warn(warning, RuntimeWarning, stacklevel=2)
        self.names, colors, is_ground = zip(*self._engine.classes, strict=True)
        self.colors, self.is_ground = np.array(colors, np.uint8), np.array(is_ground)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_engine": self._engine.state()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _engine=_native.Labeler.restore(*state["_engine"]))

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
            self._engine = _native.Labeler.restore(*self._engine.state())
        matrix = None if pose is None else as_pose(pose)
        table, shape = as_table(points)
        labels, confidences, up, up_source, notices = self._engine.label(*as_rows(table), matrix)
        for notice in notices:
            warnings.warn(notice, RuntimeWarning, stacklevel=2)
        if len(shape) != 1:
            labels, confidences = labels.reshape(shape), confidences.reshape(shape)
        result = Labeled(labels, confidences, up_source)
        result.up = np.array(up)
        return result
