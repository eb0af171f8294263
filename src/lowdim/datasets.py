"""Generated manifolds, with the flat coordinates that a perfect method would recover."""

from typing import NamedTuple

import numpy as np

from lowdim.arrays import Floats
from lowdim.errors import check_count, check_positive


class Manifold(NamedTuple):
    points: Floats
    coordinates: Floats


def swiss_roll(n: int = 1500, *, noise: float = 0.0, random_state: int = 0) -> Manifold:
    """A sheet rolled one and a half turns. Its coordinates are arc length and height."""
    along, across = _unit_square(n, random_state)
    angle, height = 1.5 * np.pi * (1 + 2 * along), 21 * across
    arc = (angle * np.hypot(1, angle) + np.arcsinh(angle)) / 2
    points = [angle * np.cos(angle), height, angle * np.sin(angle)]
    return _manifold(points, [arc, height], noise, random_state)


def s_curve(n: int = 1500, *, noise: float = 0.0, random_state: int = 0) -> Manifold:
    """A sheet bent into an S. Its coordinates are arc length and height."""
    along, across = _unit_square(n, random_state)
    arc, height = 3 * np.pi * (along - 0.5), 2 * across
    points = [np.sin(arc), height, np.sign(arc) * (np.cos(arc) - 1)]
    return _manifold(points, [arc, height], noise, random_state)


def fishbowl(n: int = 1500, *, noise: float = 0.0, random_state: int = 0) -> Manifold:
    """An evenly sampled disc, projected stereographically onto a sphere: the case for C-Isomap."""
    area, turn = _unit_square(n, random_state)
    radius, angle = 3 * np.sqrt(area), 2 * np.pi * turn
    x, y, shrink = radius * np.cos(angle), radius * np.sin(angle), 2 / (1 + radius**2)
    return _manifold([x * shrink, y * shrink, 1 - shrink], [x, y], noise, random_state)


def _unit_square(n: int, seed: int) -> Floats:
    check_count("n", n)
    return np.random.default_rng(seed).random((2, n))


def _manifold(points: list[Floats], coordinates: list[Floats], noise: float, seed: int) -> Manifold:
    check_positive("noise", noise, or_zero=True)
    exact = np.column_stack(points)
    jitter = np.random.default_rng([seed, 1]).normal(scale=noise, size=exact.shape)
    return Manifold(exact + jitter, np.column_stack(coordinates))
