"""Arrays. NumPy is imported on first use, so that the command line starts without it."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Literal, NamedTuple

from . import _native
from ._settings import Setting, StrPath, to_json

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray


class Labeled(NamedTuple):
    """One label and one confidence per point, in arrays of their own."""

    labels: NDArray[np.uint8]
    """Indices into `Labeler.names`; 0 is unlabeled."""
    confidences: NDArray[np.float32]
    """The probability that the label is right; 0 for an unlabeled point."""
    up_source: Literal["ins", "scan", "assumed"]
    """What told which way is up: the pose, the scan's ground, or nothing, so that z was taken."""


class Labeler:
    """Labels scans one after another, reusing its memory. Calls from several threads take turns.

    `model` is a built-in model's name or a model file, and `config` a ROS 2 parameter file,
    read for the node named `node`. Keywords override its parameters, as in `threads=2` or `history=4`.
    """

    names: tuple[str, ...]
    """The name of each label."""
    colors: NDArray[np.uint8]
    """Red, green and blue of each label, so that `colors[labels]` paints a scan."""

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
        self.names, colors = zip(*self._engine.classes, strict=True)
        self.colors = np.array(colors, np.uint8)

    def label(self, points: ArrayLike, pose: ArrayLike | None = None) -> Labeled:
        """Labels one scan: rows of x, y, z in meters in the lidar's frame, then any other columns.

        `pose` is a 4 x 4 or 3 x 4 matrix that takes the points to a fixed frame whose z is up.
        Without it, up is estimated from the scan. Other threads run meanwhile, and must not
        change `points`.
        """
        from ._arrays import as_pose, as_rows

        matrix = None if pose is None else as_pose(pose)
        labels, confidences, _, up_source, notices = self._engine.label(*as_rows(points), matrix)
        for notice in notices:
            warnings.warn(notice, RuntimeWarning, stacklevel=2)
        return Labeled(labels, confidences, up_source)
