"""Point labels that do not cover each other."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from lowdim.arrays import Floats
from lowdim.plot.text import text_style

_DIRECTIONS = [(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)]
_GAPS = (4, 14, 26, 40)
"""Distances from a point to its label, in typographic points. All but the first get a line."""


def write_labels(ax: Axes, points: Floats, labels: Sequence[str]) -> None:
    """Give each label the nearest free place, or the least crowded. Call once the layout is set."""
    style = {"ha": "center", "va": "center", "size": 8, **text_style(labels)}
    ax.margins(0.08)
    figure = ax.get_figure(root=True)
    assert figure is not None
    figure.draw_without_rendering()
    dot = figure.dpi / 72
    centers = ax.transData.transform(points)
    taken = [Bbox([center - 3 * dot, center + 3 * dot]) for center in centers]
    for label, point, center in zip(labels, points, centers, strict=True):
        probe = ax.text(0, 0, str(label), **style)
        half = np.divide(probe.get_window_extent().size, 2)
        probe.remove()
        options = []
        for gap, direction in product(_GAPS, np.array(_DIRECTIONS)):
            offset = direction * (half + gap * dot / np.hypot(*direction))
            box = Bbox([center + offset - half, center + offset + half])
            is_outside = ax.bbox.count_contains(box.corners()) < 4
            options.append((box.count_overlaps(taken) + is_outside, gap, offset, box))
        _, gap, offset, box = min(options, key=lambda option: option[0])
        taken.append(box)
        line = {"arrowstyle": "-", "linewidth": 0.5, "color": "0.5", "shrinkA": 0}
        ax.annotate(
            str(label),
            tuple(point),
            tuple(offset / dot),
            textcoords="offset points",
            arrowprops=line if gap > _GAPS[0] else None,
            in_layout=False,
            **style,
        )
