"""Against R's smacof, vegan, MASS and cmdscale. Each stress is recomputed from our points."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist
from truth import (
    SCALINGS,
    axis_errors,
    condensed,
    kruskal_stress,
    reference_csv,
    reference_table,
    sammon_stress,
)

from lowdim import INDSCAL, MDS, ClassicalMDS, Sammon

TABLES = ["eurodist", "ekman", "morse", "kinship", "swiss", "dune"]
KEYS = {"spline": "mspline", "primary": "ordinal_primary", "secondary": "ordinal_secondary"}


def lowest(result):
    return min(result["stress"], result.get("random_starts", {}).get("best_stress", np.inf))


def check_fit(kind, table, best, weights=None, **options):
    model = MDS(metric="precomputed", **SCALINGS[kind], **options).fit(table, pair_weights=weights)
    stress = kruskal_stress(kind, table, model.embedding_, weights)
    assert stress < best + 1e-4
    assert model.stress1_ == pytest.approx(stress, abs=1e-9)


@pytest.mark.parametrize("kind", SCALINGS)
@pytest.mark.parametrize("name", TABLES)
def test_stress_is_as_low_as_the_best_known(reference, expected, name, kind):
    best = lowest(expected[name]["smacof"][KEYS.get(kind, kind)])
    vegan = {"primary": ["monoMDS_primary", "metaMDS"], "secondary": ["monoMDS_secondary"]}
    best = min(
        [best, *(expected[name]["vegan_nmds"][run]["stress"] for run in vegan.get(kind, []))]
    )
    check_fit(kind, reference_table(reference, name), best)


@pytest.mark.parametrize("kind", SCALINGS)
@pytest.mark.parametrize("name", ["eurodist", "kinship"])
def test_with_weights_and_with_missing_pairs(reference, expected, name, kind):
    key, weights = KEYS.get(kind, kind), reference_csv(reference, f"{name}_weights")
    best = lowest(expected[name]["smacof_weighted"][key])
    check_fit(kind, reference_csv(reference, name), best, weights)
    best = lowest(expected[name]["smacof_missing"][key])
    check_fit(kind, reference_csv(reference, f"{name}_missing"), best)


@pytest.mark.parametrize("kind", SCALINGS)
def test_in_three_dimensions(reference, expected, kind):
    best = lowest(expected["ekman"]["smacof_3d"][KEYS.get(kind, kind)])
    check_fit(kind, reference_table(reference, "ekman"), best, n_components=3)


@pytest.mark.parametrize("kind", ["ratio", "spline", "primary", "secondary"])
def test_majorisation_gets_there_too(reference, expected, kind):
    best = lowest(expected["dune"]["smacof"][KEYS.get(kind, kind)])
    check_fit(kind, reference_table(reference, "dune"), best, solver="smacof")


def test_stress_of_each_point(reference, expected):
    model = MDS(metric="precomputed").fit(reference_csv(reference, "eurodist"))
    theirs = expected["eurodist"]["smacof"]["ratio"]["stress_per_point_percent"]
    assert_allclose(100 * model.point_stress_, theirs, atol=0.01)


@pytest.mark.parametrize("solver", ["lbfgs", "smacof"])
@pytest.mark.parametrize("name", TABLES)
def test_sammon(reference, expected, name, solver):
    table = reference_table(reference, name)
    model = Sammon(metric="precomputed", solver=solver).fit(table)
    assert model.stress_ == pytest.approx(sammon_stress(table, model.embedding_))
    assert model.stress_ < min(run["stress"] for run in expected[name]["sammon"].values()) + 1e-6


@pytest.mark.parametrize("correction", [None, "cailliez", "lingoes"])
@pytest.mark.parametrize("name", TABLES)
def test_classical_scaling(reference, expected, name, correction):
    theirs = expected[name]["cmdscale"].get(correction, expected[name]["cmdscale"])
    model = ClassicalMDS(metric="precomputed", correction=correction)
    model.fit(reference_table(reference, name))
    values = np.array(theirs["eigenvalues"])
    assert_allclose(model.spectrum_[: len(values)], values, atol=1e-7 * values[0])
    assert_allclose(model.eigenvalues_, values[:2], rtol=1e-7)
    assert model.additive_constant_ == pytest.approx(theirs.get("constant", 0), rel=1e-9, abs=2e-6)
    assert axis_errors(model.embedding_, np.array(theirs["points"])).max() < 1e-7


@pytest.fixture
def helm(reference):
    return reference_csv(reference, "helm").iloc[:, 1:].to_numpy(float).reshape(16, 10, 10)


@pytest.mark.parametrize(
    ("model", "kind"),
    [
        ("indscal", "ratio"),
        ("indscal", "interval"),
        ("indscal", "ordinal"),
        ("idioscal", "ratio"),
        ("identity", "ratio"),
    ],
)
def test_several_subjects(helm, expected, model, kind):
    theirs, kind = (
        expected["helm"]["smacofIndDiff"][f"{model}_{kind}"],
        kind.replace("ordinal", "primary"),
    )
    fitted = INDSCAL(model=model, **SCALINGS[kind]).fit(helm)
    views = [view if model == "idioscal" else np.diag(view) for view in fitted.dimension_weights_]
    maps = [fitted.embedding_ @ view for view in views]
    if model == "identity":
        given = np.array([condensed(table) / np.linalg.norm(condensed(table)) for table in helm])
        stress = np.sqrt(1 - np.mean(given @ pdist(maps[0])) ** 2 / np.sum(pdist(maps[0]) ** 2))
    else:
        each = [kruskal_stress(kind, *subject) for subject in zip(helm, maps, strict=True)]
        assert_allclose(fitted.subject_stress_, each, atol=1e-6)
        stress = np.sqrt(np.mean(np.square(each)))
    assert stress < lowest(theirs) + 1e-6
    assert fitted.stress1_ == pytest.approx(stress, abs=1e-7)
    if (model, kind) == ("indscal", "ratio"):
        weights = np.array(theirs["subject_weights_normalised"])
        by_importance = weights[:, np.argsort(-(weights**2).sum(0))]
        assert_allclose(fitted.dimension_weights_, by_importance, atol=1e-3)
