import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from truth import axis_errors, disparity, rng, table

from lowdim import INDSCAL, InputError, distances

SPACE = rng().normal(size=(12, 2))
SPACE = (SPACE - SPACE.mean(0)) / SPACE.std(0)
STRETCHES = np.array([[1, 0.3], [1, 1], [0.5, 1], [2, 1]])
STACK = np.array([table(SPACE * stretch) for stretch in STRETCHES])


def test_the_axes_and_weights_are_recovered_despite_gaps():
    gappy = STACK.copy()
    gappy[0, 2, :] = gappy[0, :, 2] = gappy[1, 3, 4] = gappy[1, 4, 3] = np.nan
    model = clone(INDSCAL()).fit(gappy)
    assert axis_errors(model.embedding_, SPACE).max() < 1e-6
    ratios = model.dimension_weights_ / STRETCHES
    assert_allclose(ratios[:, 0], ratios[:, 1], rtol=1e-6)


def test_idioscal_recovers_each_subjects_own_axes():
    maps = SPACE @ rng(1).normal(size=(4, 2, 2))
    model = INDSCAL(model="idioscal").fit([table(points) for points in maps])
    for points, view in zip(maps, model.dimension_weights_, strict=True):
        assert disparity(model.embedding_ @ view, points) < 1e-10


def test_a_subject_weight_is_as_good_as_copies():
    weighted = INDSCAL(model="identity").fit(STACK, subject_weights=[3, 1, 1, 1])
    copied = INDSCAL(model="identity").fit(STACK[[0, 0, 0, 1, 2, 3]])
    assert_allclose(weighted.embedding_, copied.embedding_, atol=1e-6)
    assert weighted.stress1_ == pytest.approx(copied.stress1_)


def test_labelled_tables_are_matched_by_label():
    names = list("abcdefghijkl")
    frames = [pd.DataFrame(each, names, names) for each in STACK]
    frames[2] = frames[2].iloc[::-1, ::-1]
    assert INDSCAL().fit(frames).stress1_ < 1e-8


@pytest.mark.parametrize(
    ("stack", "weights", "message"),
    [
        (STACK[0], None, "use MDS"),
        ([STACK[0], STACK[1, :5, :5]], None, "Subject 1 .* 5 objects"),
        ([STACK[0], -STACK[1]], None, "Subject 1 .*Negative"),
        ([STACK[0], 0 * STACK[1]], None, "Subject 1 has no"),
        (STACK, [1, 0, 1, 1], "4 finite numbers above 0"),
    ],
)
def test_bad_input_names_the_subject(stack, weights, message):
    with pytest.raises(InputError, match=message):
        INDSCAL().fit(stack, subject_weights=weights)


def test_ratings_become_weighted_distances():
    ratings = np.tile(SPACE, (4, 1, 1))
    assert_allclose(distances.from_ratings(ratings, STRETCHES**2), STACK)
    ratings[0, 0, 1] = ratings[0, 1, 0] = np.nan
    gappy = distances.from_ratings(ratings)[0]
    assert np.isnan(gappy[0, 1])
    assert gappy[0, 2] == pytest.approx(np.sqrt(2) * abs(SPACE[0, 0] - SPACE[2, 0]))


def test_variables_are_compared_by_their_correlation():
    frame = pd.DataFrame(rng().normal(size=(30, 4)), columns=list("abcd"))
    pd.testing.assert_frame_equal(distances.between_variables(frame), 1 - frame.corr())
