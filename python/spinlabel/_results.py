"""What a labeler says of one scan."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from . import _native

MOVED_ON = (
    "the labeler has moved on from this scan: read `objects`, `instances` and `grid` before the "
    "next is labeled, or have Labeler(instances=True) keep the first two"
)


class Object(NamedTuple):
    """A vehicle, person or bicycle, or anything else that plainly moves, in the points' frame."""

    id: int
    """It lasts for as long as the object is followed, and is never 0."""
    label: int
    score: float
    center: NDArray[np.float64]
    size: NDArray[np.float64]
    """Length, width and height."""
    yaw: float
    """Radians from x to its length, about z."""
    velocity: NDArray[np.float64]
    """Over ground, in meters per second."""
    is_seen: bool
    """False while it is hidden, and its place is predicted."""
    pose: NDArray[np.float64]
    """Of its box, as a 4 x 4 matrix. Unlike `yaw` it holds for a tilted lidar too."""


class Grid(NamedTuple):
    """Where the robot can drive, in the poses' frame, or without them in the points'."""

    cells: NDArray[np.int8]
    """Indexed `[y, x]`: 0 is free, 100 blocked and -1 unknown."""
    resolution: float
    origin: NDArray[np.float64]
    """The pose of the outer corner of `cells[0, 0]`, as a 4 x 4 matrix."""


class _Fields(NamedTuple):
    labels: NDArray[np.uint8]
    """Indices into `Labeler.names`; 0 is unlabeled."""
    confidences: NDArray[np.float32]
    """The probability that the label is right; 0 for an unlabeled point."""
    up_source: Literal["ins", "scan", "assumed"]
    """What told which way is up: the pose, the scan's ground, or nothing, so that z was taken."""


class Labeled(_Fields):
    """One label and one confidence per point. It unpacks as `labels, confidences, up_source`.

    `objects`, `instances` and `grid` cost nothing until they are read, which must be before the
    next scan is labeled. With `Labeler(instances=True)` the first two are always there.
    """

    up: NDArray[np.float64]
    """The unit vector, in the points' frame, that was taken for up."""
    _latest: Callable[[], AbstractContextManager[_native.Labeler]] | None = None

    @property
    def objects(self) -> list[Object]:
        """They are followed through the scans for which they are read."""
        return self._tracked[0]

    @property
    def instances(self) -> NDArray[np.uint32]:
        """For each point, the `id` of its object, or 0."""
        return self._tracked[1]

    @cached_property
    def grid(self) -> Grid:
        """By this scan and the earlier ones for which it was read."""
        import numpy as np

        with self._engine() as engine:
            cells, side, resolution, origin = engine.grid()
        return Grid(cells.reshape(side, side), resolution, np.array(origin))

    @cached_property
    def _tracked(self) -> tuple[list[Object], NDArray[np.uint32]]:
        import numpy as np

        with self._engine() as engine:
            found, instances = engine.objects()
        objects = [
            Object._make(np.array(it) if isinstance(it, list) else it for it in fields)
            for fields in found
        ]
        return objects, instances.reshape(self.labels.shape)

    def _engine(self) -> AbstractContextManager[_native.Labeler]:
        if self._latest is None:
            raise ValueError(MOVED_ON)
        return self._latest()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_latest"}
