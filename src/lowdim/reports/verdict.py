"""What the measurements mean, in a few plain sentences, and what to try next."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from lowdim.estimators.isomap import Isomap
from lowdim.plot.text import shortened
from lowdim.reports import methods
from lowdim.reports.diagnosis import Diagnosis
from lowdim.reports.wording import counted, figure, in_words, option

Level: TypeAlias = Literal["good", "fair", "poor"]
_LEVELS: list[Level] = ["good", "fair", "poor"]
_HEADLINES = {
    "good": "This map can be trusted",
    "fair": "Read this map with care",
    "poor": "This map may mislead",
}
_ADVERBS = {"good": "well", "fair": "roughly", "poor": "poorly"}
_LIMITS = {  # of a good fit and of a fair one; those of stress are Kruskal's
    "stress-1": (0.1, 0.2),
    "residual variance": (0.05, 0.25),
    "neighbours": (0.02, 0.1),
    "side effect": (0.05, 0.2),  # neighbours, where distances or classes are the aim
}


@dataclass
class Verdict:
    headline: str = _HEADLINES["good"]
    level: Level = "good"
    findings: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)

    def add(self, finding: str, level: Level = "good", advice: str = "") -> None:
        self.findings.append(finding)
        self.advice += [advice] if advice and advice not in self.advice else []
        self.level = max(self.level, level, key=_LEVELS.index)
        self.headline = _HEADLINES[self.level]


def judge(found: Diagnosis) -> Verdict:
    """Faults come first, because they change how the rest should be read."""
    verdict = Verdict()
    if found.is_empty:
        verdict.add("All rows are equal, so there is nothing to map.", "poor", "Check the input.")
        return verdict
    for check in graph_faults, _chance, _crowding, _convergence:
        check(found, verdict)
    is_faulty, fit = verdict.level == "poor", _fit(found, verdict)
    _limits(found, verdict)
    # After a short circuit, or on noise, the rest would describe the fault and not the data.
    if not is_faulty:
        _dimension(found, verdict, fits_well=fit == "good")
        _misplaced(found, verdict)
        _stability(found, verdict)
    if verdict.level != "poor":
        _axes(found, verdict)
    if verdict.level != "good" and not verdict.advice:
        verdict.advice.append("Colour the map by error, to see which parts to doubt.")
    return verdict


def graph_faults(found: Diagnosis, verdict: Verdict) -> None:
    _short_circuits(found, verdict)
    _pieces(found, verdict)


def _short_circuits(found: Diagnosis, verdict: Verdict) -> None:
    if not (jumps := found.short_circuits) or not jumps.found:
        return
    finding = "The neighbour graph short-circuits: "
    if len(jumps.points):
        names = in_words([shortened(found.material.name(row)) for row in jumps.points])
        finding += f"a bridge of {counted(len(jumps.points), 'point')} ({names}) joins"
        advice = "Leave out the points of the bridge, and fit again."
    else:
        finding += f"{counted(len(jumps.edges), 'edge')} join{'s' * (len(jumps.edges) == 1)}"
        advice = "Use a smaller radius." if found.model.radius else "Use fewer neighbours."
    if k := jumps.safe_n_neighbors:
        advice = f"Use fewer neighbours, which avoids the jump: {option('-k', 'n_neighbors', k)}."
    verdict.add(f"{finding} parts of the data that lie far apart along it.", "poor", advice)


def _chance(found: Diagnosis, verdict: Verdict) -> None:
    if (test := found.permutations) and not test.passed:
        verdict.add(
            f"Shuffled data fits about as well (permutation test, p = {figure(test.p_value)}), so "
            "any pattern on the map may be chance.",
            "poor",
            "Check that the input was read as you meant, or collect more objects.",
        )


def _pieces(found: Diagnosis, verdict: Verdict) -> None:
    whole = "For the distances between groups, use MDS (lowdim cmds or lowdim mds)."
    if len(sizes := np.bincount(found.pieces)) > 1:
        verdict.add(
            f"The neighbour graph falls into {len(sizes):,} pieces, the largest with {sizes[0]:,} "
            "points. Each was mapped alone, so the gaps between them are not to scale.",
            "fair",
            whole if _is_clustered(found) else "Use more neighbours, to join the pieces.",
        )
    elif _is_clustered(found):
        verdict.add(
            f"The data is clustered, which does not suit {methods.method_name(found.model)}: a few "
            "edges decide where each cluster lies.",
            "fair",
            whole,
        )


def _is_clustered(found: Diagnosis) -> bool:
    return bool(found.data_clusters and found.data_clusters.clustered)


def _crowding(found: Diagnosis, verdict: Verdict) -> None:
    axes = found.coordinates[:, :2]
    bulk, spans = np.ptp(np.quantile(axes, [0.05, 0.95], axis=0), axis=0), np.ptp(axes, axis=0)
    if len(axes) >= 20 and (crowded := bulk < 0.05 * spans).any():
        verdict.add(
            f"A few points stretch dimension {crowded.argmax() + 1}: nine in ten lie within a "
            "twentieth of its length.",
            "fair",
            "Look at the outlying points, and fit again without them if they are errors.",
        )


def _convergence(found: Diagnosis, verdict: Verdict) -> None:
    model = found.model
    if not getattr(model, "converged_", True):
        more = option("--max-iter", "max_iter", max(10 * model.max_iter, 3000))
        verdict.add("The search stopped before it converged.", "fair", f"Allow more steps: {more}.")
    elif getattr(model, "n_best_", 0) == 1 and (starts := len(model.start_stresses_)) > 4:
        verdict.add(
            f"Only one of {starts} starts reached this stress, so a better map may exist.",
            "fair",
            f"Try more starts: {option('--starts', 'n_init', 4 * starts)}.",
        )


def _grade(measure: str, misfit: float) -> Level:
    return _LEVELS[int(np.searchsorted(_LIMITS[measure], misfit))]


def _fit(found: Diagnosis, verdict: Verdict) -> Level:
    model, levels, parts = found.model, [], []
    if found.misfit:
        measure, misfit = found.misfit
        kept = "distances along the graph" if isinstance(model, Isomap) else "distances"
        kept = kept if getattr(model, "metric_mds", True) else f"the order of the {kept}"
        levels.append(_grade(measure, misfit))
        parts.append(f"{kept} {_ADVERBS[levels[-1]]} ({measure} {figure(misfit)})")
    if found.trustworthiness is not None and found.continuity is not None:
        trust, continuity = found.trustworthiness, found.continuity
        aim = "neighbours" if not parts and not methods.is_supervised(model) else "side effect"
        levels.append(_grade(aim, 1 - min(trust, continuity)))
        scores = f"trustworthiness {trust:.3f}, continuity {continuity:.3f}"
        parts.append(f"neighbours {_ADVERBS[levels[-1]]} ({scores})")
    if not parts:
        verdict.add("The fit could not be scored; the reasons are under Numbers.", "fair")
        return "fair"
    level, advice = max(levels, key=_LEVELS.index), ""
    is_ratio = methods.method_name(model) in ("MDS", "INDSCAL") and model.scaling == "ratio"
    if level != "good" and is_ratio and not methods.takes_points(model):
        ordinal = option("--nonmetric", "metric_mds", False)
        advice = f"If only the order of the dissimilarities has meaning, use {ordinal}."
    verdict.add(f"The map keeps {', and '.join(parts)}.", level, advice)
    return level


def _limits(found: Diagnosis, verdict: Verdict) -> None:
    """What even a good score does not show."""
    model, (n, n_dims) = found.model, found.coordinates.shape
    if methods.is_supervised(model):
        verdict.add(
            "The classes shaped the map, so seeing them apart on it proves nothing.",
            "fair",
            "Project rows that were not fitted, and see whether their classes stay apart.",
        )
    elif not found.keeps_distances:
        name = methods.method_name(model)
        verdict.add(f"{name} keeps only what is near what: do not compare distances on the map.")
    elif methods.fits_stress(model) and n <= 4 * n_dims and not model.metric_mds:
        verdict.add(
            f"With only {n} objects in {counted(n_dims, 'dimension')}, almost any order can be "
            "kept, so a low stress says little.",
            "fair",
            "Use fewer dimensions, or a metric fit.",
        )


def _dimension(found: Diagnosis, verdict: Verdict, fits_well: bool) -> None:
    if not found.curves or not getattr(found.model, "converged_", True):
        return
    n_dims = found.coordinates.shape[1]
    name, curve = next(iter(found.curves.items()))
    isomap = None if isinstance(found.model, Isomap) else found.curves.get("Isomap")
    is_curved = isomap and isomap.elbow and isomap.elbow <= n_dims and not _is_clustered(found)
    if isomap and is_curved and not fits_well and (curve is isomap or curve.elbow != isomap.elbow):
        verdict.add(
            f"Isomap lays this data flat in {counted(n_dims, 'dimension')} (residual variance "
            f"{figure(isomap.values[n_dims - 1])}).",
            advice="Use Isomap (lowdim isomap), or see all methods with lowdim compare.",
        )
        return
    whose = "The misfit" if found.keeps_distances else f"{name}'s misfit"
    if curve.elbow is None:
        local = found.intrinsic and max(round(found.intrinsic.likelihood), 1)
        hint = f"; the spacing of neighbours suggests about {local}" if local else ""
        more = option("-d", "n_components", n_dims + 1)
        verdict.add(
            f"There is no clear elbow, so no number of dimensions stands out{hint}.",
            advice="" if fits_well else f"More dimensions keep more of the data: try {more}.",
        )
        return
    levels_off = f"{whose} levels off at {counted(curve.elbow, 'dimension')}"
    if curve.elbow == n_dims:
        verdict.add(f"{levels_off}, as many as the map has.")
    elif curve.elbow > n_dims and fits_well:
        verdict.add(f"{levels_off}, but is already small with the map's {n_dims}.")
    else:
        is_short = curve.elbow > n_dims
        ending = f"but the map has {n_dims}" if is_short else "so the rest add little"
        advice = f"Use {option('-d', 'n_components', curve.elbow)}."
        verdict.add(f"{levels_off}, {ending}.", "fair" if is_short else "good", advice)


def _misplaced(found: Diagnosis, verdict: Verdict) -> None:
    shares = found.point_stress
    if shares is None or not found.misfit or found.misfit[1] < 0.005:
        return
    even = 1 / np.isfinite(shares).sum()
    worst = [row for row in np.argsort(-shares)[:3] if shares[row] > max(2.5 * even, 0.03)]
    if worst:
        names = in_words([shortened(found.material.name(row)) for row in worst])
        verdict.add(f"Worst placed: {names}, with {shares[worst].sum():.0%} of the stress.")


def _stability(found: Diagnosis, verdict: Verdict) -> None:
    if not (stability := found.stability):
        return
    change = {"objects": "objects are left out", "restarts": "the search starts elsewhere"}.get(
        stability.over, f"the {stability.over} are resampled"
    )
    level: Level = (
        "good" if stability.score >= 0.95 else "fair" if stability.score >= 0.7 else "poor"
    )
    moves = {"good": "barely moves", "fair": "moves somewhat", "poor": "changes greatly"}[level]
    finding = f"The map {moves} when {change} (stability {stability.score:.3f})"
    if (test := found.permutations) and test.passed:
        finding += f"; it fits better than shuffled data (p = {figure(test.p_value)})"
    advice = "" if level == "good" else "Where ellipses overlap, read nothing into the gap."
    verdict.add(f"{finding}.", level, advice)


def _axes(found: Diagnosis, verdict: Verdict) -> None:
    meanings = [
        f"dimension {axis + 1} {'rises' if r > 0 else 'falls'} with {shortened(name)} (r = {r:.2f})"
        for axis, (name, r) in found.axis_meanings().items()
    ]
    if meanings:
        sentence = in_words(meanings)
        verdict.add(f"{sentence[0].upper()}{sentence[1:]}.")
