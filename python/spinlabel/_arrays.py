"""From whatever NumPy takes to the bytes and numbers that the engine takes."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import MAX_POINTS

# Rows that lie further apart, in bytes, are packed first.
MAX_STEP = 128
# An array with no more rows than this, and many more columns, is taken to be transposed.
MAX_CHANNELS = 16


def as_table(values: ArrayLike) -> tuple[NDArray[Any], tuple[int, ...]]:
    """One row per point, and the shape that the points are arranged in."""
    points = np.asarray(values)
    if points.dtype.names:
        refuse_too_many(points.size)
        points = np.stack(columns_by_name(points), axis=-1)
    elif points.ndim not in (2, 3) or points.shape[-1] < 3:
        raise ValueError(
            f"points must be N x 3 or wider, or H x W x 3 or deeper, not of shape {points.shape}"
        )
    elif 3 <= len(points) <= MAX_CHANNELS and points.shape[-1] > max(len(points), 8):
        raise ValueError(
            f"points of shape {points.shape} seem to have x, y and z along the first axis; "
            "pass `points.T`, or `np.moveaxis(points, 0, -1)`"
        )
    if points.dtype.kind not in "fiu":
        raise TypeError(f"points must be an N x 3 array of real numbers, not of {points.dtype}")
    refuse_too_many(points.size // points.shape[-1])
    return points if points.ndim == 2 else points.reshape(-1, points.shape[-1]), points.shape[:-1]


def refuse_too_many(count: int) -> None:
    if count > MAX_POINTS:
        raise ValueError(f"there are {count} points; the limit is {MAX_POINTS}")


def columns_by_name(points: NDArray[Any]) -> list[NDArray[Any]]:
    """x, y, z, and intensity if there is one."""
    names = {name.lower(): name for name in points.dtype.names or ()}
    if not {"x", "y", "z"} <= names.keys():
        raise ValueError(f"points must have the fields x, y and z, not {points.dtype.names}")
    return [points[names[name]] for name in ["x", "y", "z", "intensity"] if name in names]


def as_rows(points: NDArray[Any]) -> tuple[NDArray[np.uint8], tuple[int, int, int, bool]]:
    """A table's bytes and their layout: step, columns, item size and whether big-endian."""
    if points.dtype.char not in "fd":
        points = points[:, :4].astype(np.float64)
    data = in_place(points)
    if data is None:
        points = packed(points[:, :4])
        data = points.reshape(-1).view(np.uint8)
    step = len(data) // max(len(points), 1)
    return data, (step, points.shape[1], points.itemsize, points.dtype.str[0] == ">")


def in_place(points: NDArray[Any]) -> NDArray[np.uint8] | None:
    """Whole rows without a copy, even if `points` is only their first columns."""
    step, gap = points.strides
    if gap != points.itemsize or not gap * points.shape[1] <= step <= MAX_STEP:
        return None
    if points.flags.c_contiguous:
        return points.reshape(-1).view(np.uint8)
    base = points.base
    if not isinstance(base, np.ndarray) or not base.flags.c_contiguous or base.dtype.hasobject:
        return None
    start, size = points.ctypes.data - base.ctypes.data, step * len(points)
    data = np.asarray(base).reshape(-1).view(np.uint8)[start : start + size]
    return data if len(data) == size else None


def packed(points: NDArray[Any]) -> NDArray[Any]:
    # NumPy copies a few long columns several times as fast as many short rows.
    copy = np.empty(points.shape, points.dtype.char)
    for column in range(points.shape[1]):
        copy[:, column] = points[:, column]
    return copy


def as_pose(values: ArrayLike) -> list[list[float]]:
    """All four rows of the matrix."""
    pose = np.asarray(values, np.float64)
    if pose.shape not in [(3, 4), (4, 4)]:
        raise ValueError(f"the pose must be a 4 x 4 or 3 x 4 matrix, not of shape {pose.shape}")
    rows: list[list[float]] = pose.tolist()
    return [*rows, [0.0, 0.0, 0.0, 1.0]][:4]
