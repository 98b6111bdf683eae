from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from typing import Literal, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = ["MAX_POINTS", "VERSION", "Labeler", "is_bag", "label_bag", "run"]

MAX_POINTS: int
VERSION: str

_Options: TypeAlias = tuple[str | PathLike[str] | None, str | None, str]

@final
class Labeler:
    def __new__(cls, options: _Options) -> Labeler: ...
    @property
    def warnings(self) -> list[str]: ...
    @property
    def classes(self) -> list[tuple[str, tuple[int, int, int], bool]]: ...
    @property
    def process(self) -> int: ...
    @property
    def tracks(self) -> bool: ...
    def objects(self) -> tuple[list[tuple[object, ...]], NDArray[np.uint32]]: ...
    def grid(self) -> tuple[NDArray[np.int8], int, float, list[list[float]]]: ...
    def state(self) -> tuple[str, bytes]: ...
    @staticmethod
    def restore(settings: str, model: bytes) -> Labeler: ...
    def label(
        self,
        rows: NDArray[np.uint8],
        layout: tuple[int, int, int, bool],
        pose: Sequence[Sequence[float]] | None,
    ) -> tuple[
        NDArray[np.uint8],
        NDArray[np.float32],
        list[float],
        Literal["ins", "scan", "assumed"],
        list[str],
    ]: ...

def is_bag(path: str | PathLike[str]) -> bool: ...
def label_bag(
    input: str | PathLike[str],
    output: str | PathLike[str],
    options: _Options,
    bag_options: Mapping[str, object],
    progress: Callable[[int, int], object] | None,
) -> str: ...
def run(args: Sequence[str]) -> int: ...
