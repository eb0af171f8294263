"""The benchmarks' data."""

import gzip
from pathlib import Path

import numpy as np
from harness import Unavailable
from sklearn.datasets import make_swiss_roll

_FASHION = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")


def roll(n):
    return make_swiss_roll(n, random_state=0)[0]


def images(n):
    """Fashion-MNIST, by Zalando Research: 784 pixels a row."""
    if not _FASHION.exists():
        raise Unavailable("needs Debian's dataset-fashion-mnist")
    with gzip.open(_FASHION) as file:
        pixels = np.frombuffer(file.read(16 + 784 * n), np.uint8, offset=16)
    return pixels.reshape(n, 784).astype(np.float64)


def torus(n):
    around, through = np.random.default_rng(0).uniform(0, 2 * np.pi, (2, n))
    radius = 3 + np.cos(through)
    return np.c_[radius * np.cos(around), 1.3 * radius * np.sin(around), np.sin(through)]


def cloud(n):
    """A Gaussian in 50 dimensions, none of which can be left out."""
    return np.random.default_rng(0).normal(size=(n, 50)) * np.linspace(2, 1, 50)


def cube(n):
    """Three intrinsic dimensions, bent into six."""
    flat = np.random.default_rng(0).random((n, 3)) * [3, 2.2, 1.7]
    return np.c_[np.cos(flat), np.sin(flat)]
