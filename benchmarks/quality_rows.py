"""Scores of a map."""

from functools import partial

import inputs
import numpy as np
from harness import Row


def with_map(data, n):
    """The points, and their first two principal components."""
    points = data(n)
    centered = points - points.mean(axis=0)
    return points, centered @ np.linalg.eigh(centered.T @ centered)[1][:, -2:]


def our_trustworthiness(data):
    from lowdim import quality

    return float(quality.trustworthiness(*data, n_neighbors=12))


def sklearn_trustworthiness(data):
    from sklearn.manifold import trustworthiness

    return trustworthiness(*data, n_neighbors=12)


def difference(_, ours, theirs):
    return f"{ours:.6f}, which differs by {abs(ours - theirs):.0e}"


def trustworthiness_row(data):
    peers = {"scikit-learn": sklearn_trustworthiness}
    return Row(partial(with_map, data), 10_000, our_trustworthiness, peers, difference)


ROWS = {
    "trustworthiness-roll": trustworthiness_row(inputs.roll),
    "trustworthiness-images": trustworthiness_row(inputs.images),
    "trustworthiness-cloud": trustworthiness_row(inputs.cloud),
}
