"""Commands for the MDS family."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from cyclopts import Group, Parameter

from lowdim.cli.options import DEFAULTS, METHOD, Common, Dims, Input, Landmarks
from lowdim.errors import InputError


@Parameter(name="*", group=METHOD)
@dataclass(frozen=True, kw_only=True)
class Level:
    """
    Parameters
    ----------
    nonmetric
        Keep only the order of the dissimilarities.
    scaling
        For a metric fit: the dissimilarities themselves, a line through them, or a monotone spline.
    ties
        For a non-metric fit: whether equal dissimilarities may get different distances (primary).
    """

    nonmetric: bool = False
    scaling: Literal["ratio", "interval", "spline"] = "ratio"
    ties: Literal["primary", "secondary"] = "primary"

    def keywords(self) -> dict[str, Any]:
        return {"metric_mds": not self.nonmetric, "scaling": self.scaling, "ties": self.ties}


@Parameter(name="*", group=Group("Search", sort_key=1.5))
@dataclass(frozen=True, kw_only=True)
class Starts:
    """
    Parameters
    ----------
    init
        One start: classical, random, or a file of coordinates. By default the classical start and,
        under 500 objects, up to 64 random ones.
    starts
        The number of starts.
    seed
        Seeds the random starts.
    max_iter
        Iterations for each start.
    eps
        Stop when an iteration lowers the loss by less than this share of it.
    """

    init: str | None = None
    starts: int | None = None
    seed: int | None = None
    max_iter: int = 3000
    eps: float | None = None

    @property
    def file(self) -> Path | None:
        return None if self.init in (None, "classical", "random") else Path(str(self.init))

    def keywords(self, job: Any) -> dict[str, Any]:
        init = "classical_mds" if self.init == "classical" else self.init
        return {
            "init": job.read_beside(self.file, "points") if self.file else init,
            "n_init": self.starts,
            "random_state": self.seed,
            "max_iter": self.max_iter,
            "eps": self.eps,
        }


@Parameter(name="*", group=METHOD)
@dataclass(frozen=True, kw_only=True)
class Fitting:
    """
    Parameters
    ----------
    weights
        A table with a weight for each pair; 0 leaves the pair out.
    map_p
        The map's distances are Minkowski's with this power; 1 is city-block.
    solver
        Quasi-Newton, or SMACOF majorisation.
    """

    weights: Path | None = None
    map_p: float = 2
    landmarks: Landmarks = None
    solver: Literal["lbfgs", "smacof"] = "lbfgs"


_Loss: TypeAlias = Literal["stress", "sstress", "sammon", "strain"]
_LEVEL, _STARTS, _FITTING = Level(), Starts(), Fitting()


def cmds(
    inputs: Input,
    /,
    *,
    dims: Dims = 2,
    correction: Annotated[Literal["cailliez", "lingoes"] | None, Parameter(group=METHOD)] = None,
    landmarks: Landmarks = None,
    spectrum: Annotated[bool, Parameter(group=METHOD)] = False,
    options: Common = DEFAULTS,
) -> None:
    """Classical scaling (principal coordinates); on Euclidean points, PCA.

    Parameters
    ----------
    correction
        Add the least constant that removes negative eigenvalues.
    spectrum
        Report every eigenvalue, negative ones included.
    """
    from lowdim import ClassicalMDS
    from lowdim.cli.job import Job

    job = Job(inputs, options)
    model = job.fit(ClassicalMDS, n_components=dims, correction=correction, n_landmarks=landmarks)
    summary = {
        "eigenvalues": model.eigenvalues_,
        "share_of_trace": model.explained_variance_ratio_,
        "additive_constant": model.additive_constant_ if correction else None,
        "spectrum": model.spectrum_ if spectrum else None,
    }
    job.finish(model, summary)


def mds(
    inputs: Input,
    /,
    *,
    dims: Dims = 2,
    level: Level = _LEVEL,
    loss: Annotated[_Loss, Parameter(group=METHOD)] = "stress",
    fitting: Fitting = _FITTING,
    search: Starts = _STARTS,
    options: Common = DEFAULTS,
) -> None:
    """Metric or non-metric scaling by least stress, with weights and missing pairs.

    Parameters
    ----------
    loss
        Errors in distances, in their squares, relative to the dissimilarity, or in inner products.
    """
    from lowdim import MDS

    keywords = {"n_components": dims, "loss": loss, "normalized_stress": True, **level.keywords()}
    _by_stress(MDS, inputs, fitting, search, options, keywords)


def sammon(
    inputs: Input,
    /,
    *,
    dims: Dims = 2,
    fitting: Fitting = _FITTING,
    search: Starts = _STARTS,
    options: Common = DEFAULTS,
) -> None:
    """Sammon's mapping, which favours short distances."""
    from lowdim import Sammon

    _by_stress(Sammon, inputs, fitting, search, options, {"n_components": dims})


def _by_stress(
    method: Any,
    inputs: list[Path],
    fitting: Fitting,
    search: Starts,
    options: Common,
    keywords: dict[str, Any],
) -> None:
    from lowdim.cli.job import Job

    job = Job(inputs, options, other_inputs=[fitting.weights, search.file], missing_pairs=True)
    weights = job.read_beside(fitting.weights, "distances") if fitting.weights else None
    keywords |= {"map_p": fitting.map_p, "solver": fitting.solver, "n_landmarks": fitting.landmarks}
    keywords |= search.keywords(job)
    model = job.fit(method, {"pair_weights": weights}, **keywords)
    worst = model.point_stress_.argsort()[:-4:-1]
    summary = {
        "stress1": model.stress1_,
        model.loss: None if model.loss == "stress" else model.stress_,
        "r_squared": model.r_squared_,
        "worst_points": {job.name(row): model.point_stress_[row] for row in worst},
    }
    job.finish(model, summary | _search_summary(model))


def indscal(
    inputs: Input,
    /,
    *,
    dims: Dims = 2,
    model: Annotated[
        Literal["indscal", "idioscal", "identity"], Parameter(group=METHOD)
    ] = "indscal",
    level: Level = _LEVEL,
    subject_weights: Annotated[str | None, Parameter(group=METHOD)] = None,
    search: Starts = _STARTS,
    options: Common = DEFAULTS,
) -> None:
    """One map for several subjects' tables: files, sheets, or one table with a subject column.

    Parameters
    ----------
    model
        Each subject weights the shared axes; weights axes of their own; or sees the map as it is.
    subject_weights
        How much each subject counts, in their order and separated by commas.
    """
    from lowdim import INDSCAL
    from lowdim.cli.job import Job

    try:
        weights = subject_weights and [float(weight) for weight in subject_weights.split(",")]
    except ValueError:
        raise InputError(f"--subject-weights must be like 1,1,2; got {subject_weights}.") from None
    job = Job(inputs, options, other_inputs=[search.file], missing_pairs=True, subjects=True)
    keywords = {"n_components": dims, "model": model, **level.keywords(), **search.keywords(job)}
    fitted = job.fit(INDSCAL, {"subject_weights": weights}, **keywords)
    subjects = job.data.subjects or []
    summary = {
        "stress1": fitted.stress1_,
        "subject_stress": dict(zip(subjects, fitted.subject_stress_, strict=True)),
        "dimension_weights": dict(zip(subjects, fitted.dimension_weights_, strict=True)),
    }
    job.finish(fitted, summary | _search_summary(fitted))


def _search_summary(model: Any) -> dict[str, Any]:
    return {
        "starts": len(model.start_stresses_),
        "starts_that_found_the_best": model.n_best_,
        "iterations": model.n_iter_,
        "stopped_by": model.stop_reason_,
    }


COMMANDS: list[Callable[..., None]] = [cmds, mds, sammon, indscal]
