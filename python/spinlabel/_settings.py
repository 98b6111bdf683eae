"""Keyword arguments on their way to the engine, which knows their names and limits."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

StrPath: TypeAlias = str | os.PathLike[str]
Setting: TypeAlias = StrPath | float | Sequence[float] | None


def to_json(settings: Mapping[str, Setting]) -> str:
    """`None` leaves a setting as it is."""

    def plain(value: Any) -> Any:
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if hasattr(value, "tolist"):
            return value.tolist()
        raise TypeError(f"a setting cannot be a {type(value).__name__}")

    given = {name: value for name, value in settings.items() if value is not None}
    return json.dumps(given, default=plain, allow_nan=False)
