"""Point labels that do not cover each other."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from matplotlib.text import Text
from matplotlib.transforms import Bbox
from mpl_toolkits.mplot3d.proj3d import proj_transform
from scipy.spatial.distance import cdist

from lowdim.arrays import Floats
from lowdim.plot.canvas import leave_room, settle
from lowdim.plot.text import shortened, text_style

MOST_LABELS = 60
_DIRECTIONS = [(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)]
_OUTWARD = np.array([-1, -1, 1, 1])
_GAPS = (4, 14, 26, 40, 56)
"""Distances from a point to its label, in typographic points. All but the first get a line."""


def write_labels(
    ax: Any, points: Floats, labels: Sequence[str], away_from: Floats | None = None, **look: Any
) -> None:
    """Give each label the nearest free place, or the least crowded. Call once the layout is set."""
    labels = list(labels)
    style = {"ha": "center", "va": "center", "size": 8, "zorder": 6, **text_style(labels), **look}
    if ax.name != "3d":
        leave_room(ax, points)
    dot = settle(ax)
    if ax.name == "3d":
        x, y, z = points.T
        points = np.column_stack(proj_transform(x, y, z, ax.get_proj())[:2])
    centers = ax.transData.transform(points)
    dots = np.hstack([centers - 3 * dot, centers + 3 * dot])
    written = [Text.get_window_extent(text).extents for text in ax.texts if text.get_text()]
    taken, places = np.vstack([dots, *written]), {}
    # The most crowded points have the fewest good places, so they choose first.
    for row in np.argsort(np.sort(cdist(centers, centers))[:, :4].sum(axis=1), kind="stable"):
        probe = ax.add_artist(Text(0, 0, shortened(labels[row]), **style))
        half = np.divide(probe.get_window_extent().size, 2)
        probe.remove()
        directions = np.array(_DIRECTIONS)
        if away_from is not None:
            inwardness = directions @ (away_from - points[row]) / np.hypot(*directions.T)
            directions = directions[np.argsort(inwardness)]
        options = (
            _Place.at(centers[row], half, direction, gap, dot)
            for gap, direction in product(_GAPS, directions)
        )
        others = np.delete(taken, row, axis=0), np.delete(dots, row, axis=0)
        places[row] = min(options, key=lambda place: place.cost(*others, ax.bbox, dot))
        taken = np.vstack([taken, places[row].box + dot * _OUTWARD, places[row].line])
    line = {"arrowstyle": "-", "linewidth": 0.5, "color": "0.4", "shrinkA": 0}
    for row, place in sorted(places.items()):
        ax.annotate(
            shortened(labels[row]),
            tuple(points[row]),
            tuple(place.offset / dot),
            textcoords="offset points",
            arrowprops=line if len(place.line) else None,
            in_layout=False,
            **style,
        )


class _Place(NamedTuple):
    """In pixels. A box is left, bottom, right and top."""

    offset: Floats
    box: Floats
    line: Floats
    """Small boxes along the line from the point to the label, if there is one."""

    @classmethod
    def at(cls, center: Floats, half: Floats, direction: Floats, gap: int, dot: float) -> "_Place":
        offset = direction * (half + gap * dot / np.hypot(*direction))
        steps = np.arange(4, np.hypot(*offset) / dot, 2) if gap > _GAPS[0] else np.empty(0)
        along = center + np.outer(steps * dot, offset / np.hypot(*offset))
        box = np.r_[center + offset - half, center + offset + half]
        return cls(offset, box, np.tile(along, 2) + dot * _OUTWARD)

    def cost(self, taken: Floats, dots: Floats, frame: Bbox, dot: float) -> float:
        """Covering something is worst; then a crossed line, or seeming to name another point."""
        is_outside = frame.count_contains(self.box.reshape(2, 2)) < 2
        is_unclear = _overlaps(self.box[None] + 3 * dot * _OUTWARD, dots) > 0
        covered = _overlaps(self.box[None], taken) + is_outside
        crossed = _overlaps(self.line, taken)
        return 10 * covered + 2 * crossed + is_unclear * (0.2 if len(self.line) else 3)


def _overlaps(boxes: Floats, others: Floats) -> int:
    """How many of ``others`` touch any of the boxes."""
    meet = (boxes[:, None, :2] < others[:, 2:]) & (others[:, :2] < boxes[:, None, 2:])
    return int(meet.all(axis=2).any(axis=0).sum())
