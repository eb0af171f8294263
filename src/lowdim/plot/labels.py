"""Point labels that do not cover each other."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from mpl_toolkits.mplot3d.proj3d import proj_transform

from lowdim.arrays import Floats
from lowdim.plot.canvas import settle
from lowdim.plot.text import shortened, text_style

MOST_LABELS = 60
_DIRECTIONS = [(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)]
_GAPS = (4, 14, 26, 40)
"""Distances from a point to its label, in typographic points. All but the first get a line."""


def write_labels(
    ax: Any, points: Floats, labels: Sequence[str], away_from: Floats | None = None, **look: Any
) -> None:
    """Give each label the nearest free place, or the least crowded. Call once the layout is set."""
    style = {"ha": "center", "va": "center", "size": 8, "zorder": 6, **text_style(labels), **look}
    if ax.name != "3d":
        ax.margins(0.08)
    dot = settle(ax)
    if ax.name == "3d":
        x, y, z = points.T
        points = np.column_stack(proj_transform(x, y, z, ax.get_proj())[:2])
    centers = ax.transData.transform(points)
    taken = [Bbox([center - 3 * dot, center + 3 * dot]) for center in centers]
    taken += [Text.get_window_extent(text) for text in ax.texts if text.get_text()]
    for label, point, center in zip(map(shortened, labels), points, centers, strict=True):
        probe = ax.add_artist(Text(0, 0, label, **style))
        half = np.divide(probe.get_window_extent().size, 2)
        probe.remove()
        options, directions = [], np.array(_DIRECTIONS)
        if away_from is not None:
            inwardness = directions @ (away_from - point) / np.hypot(*directions.T)
            directions = directions[np.argsort(inwardness)]
        for gap, direction in product(_GAPS, directions):
            offset = direction * (half + gap * dot / np.hypot(*direction))
            box = Bbox([center + offset - half, center + offset + half])
            is_outside = ax.bbox.count_contains(box.corners()) < 4
            options.append((box.count_overlaps(taken) + is_outside, gap, offset, box))
            if not options[-1][0]:
                break
        _, gap, offset, box = min(options, key=lambda option: option[0])
        taken.append(box.padded(dot))
        line = {"arrowstyle": "-", "linewidth": 0.5, "color": "0.5", "shrinkA": 0}
        ax.annotate(
            label,
            tuple(point),
            tuple(offset / dot),
            textcoords="offset points",
            arrowprops=line if gap > _GAPS[0] else None,
            in_layout=False,
            **style,
        )
