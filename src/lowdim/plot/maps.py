"""The map itself."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import color_sequences
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lowdim.arrays import Array
from lowdim.errors import InputError
from lowdim.plot.labels import write_labels
from lowdim.plot.text import text_style

# Petroff's colours, which colour-blind readers can tell apart; then again with new markers.
_COLORS = color_sequences["petroff10"]
_MARKERS = "o^sD"
_MISSING = "#DDDDDD"
_MOST_NUMBERED_CLASSES = 12
_MOST_LABELS = 60


def embedding(
    coordinates: ArrayLike,
    color: ArrayLike | None = None,
    *,
    color_name: str = "",
    labels: Sequence[str] | None = None,
    path: ArrayLike | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a map's first two axes, to one scale.

    Parameters
    ----------
    coordinates : array of shape (n, n_components)
    color : array of shape (n,), optional
        Text, or a few whole numbers, are classes with a legend; other numbers get a colour bar.
    color_name : str
        The title of the legend or the bar.
    labels : sequence of str, optional
        Written beside the points, if there are at most 60.
    path : array of int, optional
        Rows to join by a line, as from `lowdim.graph.shortest_path`.
    ax : matplotlib.axes.Axes, optional
        By default a new figure's.
    """
    points = np.asarray(coordinates, np.float64)
    for name, column in ("color", color), ("labels", labels):
        if column is not None and np.shape(column) != points.shape[:1]:
            raise InputError(f"{name} needs one value for each of the {len(points)} points.")
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="constrained").add_subplot()
    x, y = points[:, 0], points[:, 1] if points.shape[1] > 1 else np.zeros(len(points))
    dots = {"s": np.clip(20_000 / len(x), 0.5, 30), "linewidths": 0, "rasterized": len(x) > 20_000}
    if color is None:
        ax.scatter(x, y, color=_COLORS[0], **dots)
    else:
        _colored(ax, x, y, pd.Series(np.asarray(color)).infer_objects(), color_name, dots)
    if path is not None:
        rows = np.asarray(path)
        ax.plot(x[rows], y[rows], ".-", color="black", markersize=4)
    ax.set_aspect("equal", "datalim")
    ax.set_xlabel("Dimension 1")
    if points.shape[1] > 1:
        ax.set_ylabel("Dimension 2")
    else:
        ax.set_yticks([])
    ax.spines[["top", "right"]].set_visible(False)
    if labels is not None and len(labels) <= _MOST_LABELS:
        write_labels(ax, np.column_stack([x, y]), labels)
    return ax


def _colored(ax: Axes, x: Array, y: Array, color: Any, name: str, dots: dict[str, Any]) -> None:
    if (missing := color.isna().to_numpy()).any():
        ax.scatter(x[missing], y[missing], color=_MISSING, **dots)
    codes, classes = pd.factorize(color, sort=True)
    if color.dtype.kind in "iuf" and (len(classes) > _MOST_NUMBERED_CLASSES or any(classes % 1)):
        bar = ax.figure.colorbar(ax.scatter(x, y, c=color, **dots), ax=ax, shrink=0.8)
        bar.set_label(name, **text_style([name]))
        return
    if len(classes) > len(_COLORS) * len(_MARKERS):
        raise InputError(
            f"{name or 'color'} has {len(classes)} classes, but only "
            f"{len(_COLORS) * len(_MARKERS)} can be told apart. Colour by another column."
        )
    handles = []
    for code in range(len(classes)):
        turn, hue = divmod(code, len(_COLORS))
        look = {"color": _COLORS[hue], "marker": _MARKERS[turn], **dots}
        handles.append(ax.scatter(x[codes == code], y[codes == code], **look))
    names = [f"{value:.0f}" if isinstance(value, float) else str(value) for value in classes]
    legend = ax.legend(
        handles,
        names,
        title=name,
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        frameon=False,
        markerscale=np.sqrt(40 / dots["s"]),
    )
    style = text_style([name, *names])
    for text in legend.get_title(), *legend.get_texts():
        text.set(**style)
