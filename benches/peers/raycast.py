"""A small ray caster for test scenes, independent of spinlabel's own simulator. Needs numpy."""

import numpy as np
from numpy.typing import ArrayLike

Solid = tuple[np.ndarray, np.ndarray]  # convex: the points x with A x <= b
BEAMS = {
    "vlp16": (-15, 15, 16, 0.2),
    "hdl32": (-30.7, 10.7, 32, 0.2),
    "os0": (-45, 45, 64, 0.35),
    "os1": (-22.5, 22.5, 64, 0.35),
}


def rays(sensor: str, rng: np.random.Generator) -> np.ndarray:
    if sensor == "mid360":  # no rings, and mostly upward
        elevation, azimuth = rng.uniform(-7, 52, 20000), rng.uniform(0, 360, 20000)
    else:
        low, high, count, step = BEAMS[sensor]
        elevation, azimuth = np.meshgrid(np.linspace(low, high, count), np.arange(0, 360, step))
    elevation, azimuth = np.radians(elevation.ravel()), np.radians(azimuth.ravel())
    return np.column_stack(
        [
            np.cos(elevation) * np.cos(azimuth),
            np.cos(elevation) * np.sin(azimuth),
            np.sin(elevation),
        ]
    )


def turn(axis: int, degrees: float) -> np.ndarray:
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.roll([[1, 0, 0], [0, cos, -sin], [0, sin, cos]], (axis, axis), (0, 1))


def box(low: ArrayLike, high: ArrayLike) -> Solid:
    return np.r_[np.eye(3), -np.eye(3)], np.r_[high, np.negative(low)]


def standing(
    x: float, y: float, length: float, width: float, height: float, base: float = 0
) -> Solid:
    return box(
        [x - length / 2, y - width / 2, base], [x + length / 2, y + width / 2, base + height]
    )


def slope(start: float, degrees: float, top: float) -> Solid:
    """Rises along x from `start`, then stays at `top`."""
    rise = np.tan(np.radians(degrees))
    return np.array([[-rise, 0, 1], [0, 0, 1]]), np.array([-rise * start, top])


def room(rng: np.random.Generator) -> list[Solid]:
    """The ceiling, then four walls."""
    (west, east, south, north), height = rng.uniform(4, 12, 4), rng.uniform(2.4, 4)
    walls = [([1, 0, 0], -west), ([-1, 0, 0], -east), ([0, 1, 0], -south), ([0, -1, 0], -north)]
    return [
        (np.array([normal]), np.array([offset]))
        for normal, offset in [([0, 0, -1], -height), *walls]
    ]


FLOOR = box([-300, -300, -9], [300, 300, 0])


def reach(origin: ArrayLike, directions: np.ndarray, solid: Solid) -> np.ndarray:
    """How far each ray goes before it meets the solid."""
    normals, offsets = solid
    rate = directions @ normals.T + 1e-12
    crossing = (offsets - normals @ np.asarray(origin)) / rate
    near, far = (
        np.where(rate < 0, crossing, -np.inf).max(1),
        np.where(rate > 0, crossing, np.inf).min(1),
    )
    return np.where((near > 0) & (near < far), near, np.inf)


def cast(
    origin: ArrayLike, directions: np.ndarray, solids: list[Solid], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The points about `origin`, with 1 cm of range noise, and the index of the solid that each is on."""
    ranges = np.array([reach(origin, directions, solid) for solid in solids])
    hit = ranges.min(0) < 70
    return directions[hit] * rng.normal(ranges.min(0)[hit], 0.01)[:, None], ranges.argmin(0)[hit]
