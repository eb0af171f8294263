"""Tables in which some pairs are missing or have no weight."""

from collections.abc import Sequence
from typing import TypeGuard

import numpy as np

from lowdim.arrays import Array, Floats
from lowdim.distances.pairs import ALL, CompleteDistances, TableDistances
from lowdim.errors import InputError


def has_gaps(distances: object) -> TypeGuard[TableDistances]:
    return isinstance(distances, TableDistances) and bool(np.isnan(distances.table.max()))


def known_pairs(distances: CompleteDistances, weights: Floats | None) -> Array | None:
    """Which pairs count, as a boolean matrix; None if all do."""
    known = None if weights is None else weights > 0
    if has_gaps(distances):
        is_given = ~np.isnan(distances.tile(ALL, ALL))
        known = is_given if known is None else known & is_given
    if known is not None:
        np.fill_diagonal(known, True)
    return None if known is None or known.all() else known


def check_connected(known: Array, names: Sequence[object]) -> None:
    """Nothing fixes the positions of groups that no known pair connects."""
    groups, is_left = [], np.ones(len(known), bool)
    while is_left.any():
        frontier = np.array([is_left.argmax()])
        group = []
        while frontier.size:
            is_left[frontier] = False
            group += frontier.tolist()
            frontier = np.flatnonzero(known[frontier].any(axis=0) & is_left)
        groups.append(sorted(group))
    if len(groups) > 1:
        shown = [_listed([names[i] for i in group]) for group in sorted(groups, key=len)[:6]]
        raise InputError(
            f"The known pairs leave the objects in {len(groups)} unconnected groups: "
            f"{'; '.join(shown)}{'; ...' * (len(groups) > 6)}. Give a dissimilarity, with a weight "
            "above 0, between the groups, or map each by itself."
        )


def _listed(names: list[object]) -> str:
    more = f" and {len(names) - 8} more" if len(names) > 8 else ""
    return f"[{', '.join(map(str, names[:8]))}{more}]"
