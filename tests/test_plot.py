from itertools import combinations

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.testing import assert_array_equal
from truth import PLANE, rng

from lowdim import InputError, plot


@pytest.fixture
def ax():
    return Figure(layout="constrained").add_subplot()


def test_the_points_are_drawn_to_one_scale(ax):
    assert plot.embedding(PLANE, PLANE[:, 0], color_name="width", ax=ax) is ax
    assert_array_equal(ax.collections[0].get_offsets(), PLANE)
    assert ax.get_aspect() == 1
    assert ax.figure.axes[1].get_ylabel() == "width"


def test_classes_get_a_legend_whose_text_stays_text(ax):
    classes = np.array([r"$\oops$", "_b", None] * 10, object)
    plot.embedding(PLANE[:30], classes, ax=ax).figure.draw_without_rendering()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [r"$\oops$", "_b"]
    assert sum(len(dots.get_offsets()) for dots in ax.collections) == 30


def test_crowded_labels_do_not_overlap(ax):
    points = np.r_[rng().normal(size=(10, 2)), [[30, 0], [0, 30], [-30, -30]]]
    plot.embedding(points, labels=[f"$place {i}^$" for i in range(13)], ax=ax)
    ax.figure.draw_without_rendering()
    boxes = [Text.get_window_extent(text) for text in ax.texts]
    assert len(boxes) == 13
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_a_colour_is_needed_for_each_point(ax):
    with pytest.raises(InputError, match="each of the 100 points"):
        plot.embedding(PLANE, [1, 2], ax=ax)
