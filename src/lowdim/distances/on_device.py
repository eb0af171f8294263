"""Tiles of distances for a device to work on, and the entries that the host wants back."""

from typing import TypeGuard

import numpy as np

from lowdim.arrays import Array, Block, Points
from lowdim.distances.pairs import CompleteDistances, PointDistances, Selection, TableDistances
from lowdim.distances.views import View
from lowdim.kernels import device
from lowdim.runners import current_runner, spans

_ENTRIES_PER_TASK = 2**19


def has_kernel(distances: CompleteDistances) -> TypeGuard[PointDistances]:
    return isinstance(distances, PointDistances) and distances.metric.has_kernel(distances.left)


def is_view(distances: CompleteDistances) -> bool:
    """Whether the device reads them where they are, so that blocks need no memory."""
    is_whole = isinstance(distances, TableDistances) and len(distances.table) == distances.shape[0]
    return is_whole and device().IS_HOST


def device_tile(distances: CompleteDistances, rows: Selection, columns: Selection) -> Block:
    """What a card cannot compute, the host's threads compute for it."""
    on = device()
    if on.IS_HOST or isinstance(distances, TableDistances):
        return on.to_device(distances.tile(rows, columns))
    if has_kernel(distances):
        tile = distances.metric.tile(distances.left[rows], distances.right[columns], on)
        if 0 <= tile.min() <= tile.max() < np.inf:  # if not, the host says which rows are at fault
            return tile
    numbers = np.arange(distances.shape[0])[rows]
    size = max(_ENTRIES_PER_TASK // distances.shape[1], 32)
    parts = [numbers[span] for span in spans(len(numbers), size)]
    return on.to_device(np.concatenate(list(current_runner().map(distances.tile, parts, columns))))


def held(points: Points) -> Block:
    """On the device if there is room, but for a view, whose bands are sent as they are read."""
    return points if isinstance(points, View) else device().hold(points)


def entries_at(block: Block, points: Selection) -> Array:
    """``block[points]``, on the host."""
    on = device()
    block = on.to_device(block)
    return on.to_host(block[points if isinstance(points, slice) else on.to_device(points)])
