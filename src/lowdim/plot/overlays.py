"""Marks on a map that `embedding` has drawn: arrows, ellipses and hulls."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Ellipse, FancyArrowPatch, Polygon
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull, QhullError

from lowdim.arrays import Floats
from lowdim.errors import InputError
from lowdim.plot import canvas, colors
from lowdim.plot.labels import write_labels
from lowdim.plot.maps import embedding


def biplot(
    coordinates: ArrayLike, arrows: ArrayLike, names: Sequence[str], *, ax: Axes | None = None
) -> Axes:
    """Draw an arrow from the map's centre in the direction in which each variable grows.

    Parameters
    ----------
    coordinates : array of shape (n, n_components)
        The points are drawn too, unless ``ax`` already shows some.
    arrows : array of shape (n_variables, n_components)
        All are stretched alike, so that the longest spans most of the way to the map's edge.
    names : sequence of str
    ax : matplotlib.axes.Axes, optional
    """
    arrows = canvas.checked_points(arrows, "arrows")
    canvas.check_lengths(len(arrows), "arrows", names=names)
    axes, points = _map(coordinates, ax)
    arrows = np.pad(arrows, [(0, 0), (0, 1)])[:, :2]
    center = points.mean(axis=0)
    reach = 0.9 * np.quantile(np.hypot(*(points - center).T), 0.9)
    tips = center + arrows * reach / (np.hypot(*arrows.T).max() or 1)
    halo = {"path_effects": [withStroke(linewidth=2.5, foreground="white")], "color": colors.RED}
    for tip in tips:
        look: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 10, "zorder": 4, **halo}
        axes.add_patch(FancyArrowPatch(center, tip, shrinkA=0, shrinkB=0, **look))
    axes.update_datalim(tips)
    write_labels(axes, tips, names, center, size=9, **halo)
    return axes


def ellipses(
    coordinates: ArrayLike, covariances: ArrayLike, *, level: float = 0.95, ax: Axes | None = None
) -> Axes:
    """Draw a confidence ellipse around each point.

    Parameters
    ----------
    coordinates : array of shape (n, n_components)
        The points are drawn too, unless ``ax`` already shows some.
    covariances : array of shape (n, n_components, n_components)
        Of each point's position, as from `lowdim.quality.stability`.
    level : float
        The share of a normal distribution that an ellipse holds.
    ax : matplotlib.axes.Axes, optional
    """
    if not 0 < level < 1:
        raise InputError(f"level must be between 0 and 1; got {level!r}.")
    n, n_dims = canvas.checked_points(coordinates).shape
    if np.shape(covariances) != (n, n_dims, n_dims):
        raise InputError(
            f"covariances must have shape {(n, n_dims, n_dims)}; got {np.shape(covariances)}."
        )
    axes, points = _map(coordinates, ax)
    spreads = np.pad(np.asarray(covariances, np.float64), [(0, 0), (0, 1), (0, 1)])[:, :2, :2]
    known = np.isfinite(spreads).all(axis=(1, 2))
    variances, directions = np.linalg.eigh(spreads[known])
    diameters = 2 * np.sqrt(-2 * np.log1p(-level) * np.maximum(variances, 0))
    angles = np.degrees(np.arctan2(directions[:, 1, 1], directions[:, 0, 1]))
    for center, (short, long), angle in zip(points[known], diameters, angles, strict=True):
        axes.add_patch(Ellipse(center, long, short, angle=angle, **_tint(colors.BLUE)))
    axes.autoscale_view()
    return axes


def hulls(coordinates: ArrayLike, groups: ArrayLike, *, ax: Axes | None = None) -> Axes:
    """Outline each group of points, in the colour that `embedding` gives it.

    Parameters
    ----------
    coordinates : array of shape (n, n_components)
        The points are drawn too, unless ``ax`` already shows some.
    groups : array of shape (n,)
        Classes or clusters. A point whose group is None or NaN is in no hull.
    ax : matplotlib.axes.Axes, optional
    """
    canvas.check_lengths(len(canvas.checked_points(coordinates)), groups=groups)
    classes = colors.as_classes(groups)
    axes, points = _map(coordinates, ax, classes)
    for code in range(len(classes.names)):
        members = points[classes.codes == code]
        try:
            corners = members[ConvexHull(members).vertices]
        except QhullError:  # they lie on a line
            corners = np.unique(members, axis=0)[[0, -1]]
        axes.add_patch(Polygon(corners, **_tint(colors.class_look(code)[0])))
    return axes


def _map(
    coordinates: ArrayLike, ax: Axes | None, classes: colors.Classes | None = None
) -> tuple[Axes, Floats]:
    if ax is not None and ax.name == "3d":
        raise InputError("Arrows, ellipses and hulls are drawn on flat axes, not on 3-D ones.")
    if ax is None or not ax.collections:
        color = pd.Categorical.from_codes(classes.codes, classes.names) if classes else None
        ax = embedding(coordinates, color, ax=ax)
    return ax, np.pad(canvas.checked_points(coordinates), [(0, 0), (0, 1)])[:, :2]


def _tint(color: str) -> dict[str, Any]:
    return {"facecolor": to_rgba(color, 0.14), "edgecolor": color, "linewidth": 0.8, "zorder": 1}
