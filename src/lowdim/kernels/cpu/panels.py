"""Where the entries of a sparse factor lie: in dense panels of neighbouring columns."""

from typing import NamedTuple

import numpy as np

from lowdim.arrays import Array, Indices
from lowdim.kernels.cpu.compiling import kernel

_WIDEST = 128


class Panels(NamedTuple):
    """Panel j has the columns ``columns[j]:columns[j + 1]`` of the reordered matrix.

    Its rows are ``rows[tops[j]:bottoms[j]]``: its own columns, then those below, rising. Its
    entries are stored row by row from ``offsets[j]`` on.
    """

    order: Indices
    """The vertex in each place."""
    places: Indices
    columns: Indices
    rows: Array
    tops: Indices
    bottoms: Indices
    offsets: Indices
    owners: Indices
    """The panel of each column."""

    @property
    def work(self) -> float:
        """The operations that computing one factor takes."""
        return float((self.bottoms - self.tops) ** 2.0 @ np.diff(self.columns))


def lay_out(
    starts: Array, targets: Array, pivots: Array, parents: Array, widths: Array, borders: Array
) -> Panels:
    """The panels for a symmetric graph and its `Elimination`, which is used up."""
    places, firsts, front_parents, heights = _fronts(pivots, parents, widths, borders)
    order = np.empty_like(places)
    order[places] = np.arange(len(places))
    ends = np.cumsum(heights)
    rows = _front_rows(starts, targets, order, places, firsts, front_parents, ends)

    cuts = -(-np.diff(firsts) // _WIDEST)
    fronts = np.repeat(np.arange(len(cuts)), cuts)
    skipped = _WIDEST * (np.arange(len(fronts)) - (np.cumsum(cuts) - cuts)[fronts])
    columns = np.append(firsts[fronts] + skipped, len(places))
    tops, bottoms = (ends - heights)[fronts] + skipped, ends[fronts]
    offsets = np.append(0, np.cumsum((bottoms - tops) * np.diff(columns)))
    owners = np.repeat(np.arange(len(fronts)), np.diff(columns))
    return Panels(order, places, columns, rows, tops, bottoms, offsets, owners)


@kernel
def _fronts(
    pivots: Array, parents: Array, widths: Array, borders: Array
) -> tuple[Indices, Indices, Indices, Indices]:
    """Merge pivots whose columns are nearly alike into fronts, and number each subtree together."""
    n = len(parents)
    zeros, below = np.zeros(n), np.zeros(n, np.intp)
    for pivot in pivots:
        parent = parents[pivot]
        if parent < 0:
            continue
        width = np.intp(widths[pivot] + widths[parent])
        padding = widths[pivot] * float(widths[parent] + borders[parent] - borders[pivot])
        wasted = zeros[pivot] + zeros[parent] + padding
        if wasted <= 32 + (0.2 if width < 32 else 0.05) * width * (borders[parent] + width / 2):
            widths[parent], widths[pivot], zeros[parent] = width, 0, wasted
        below[parent] += below[pivot] + widths[pivot]

    free, begins, placed = np.zeros(n, np.intp), np.zeros(n, np.intp), 0
    for pivot in pivots[::-1]:
        if widths[pivot]:
            size = below[pivot] + widths[pivot]
            if parents[pivot] < 0:
                free[pivot], placed = placed, placed + size
            else:
                parent = parents[pivot] = _front_of(parents[pivot], parents, widths)
                free[pivot] = free[parent]
                free[parent] += size
            begins[pivot] = free[pivot] + below[pivot]

    places, at_place = np.empty(n, np.intp), np.empty(n, np.intp)
    for vertex in range(n):
        front = _front_of(vertex, parents, widths)
        places[vertex], at_place[begins[front]] = begins[front], front
        begins[front] += 1
    firsts, numbers, count = np.zeros(n + 1, np.intp), np.empty(n, np.intp), 0
    while firsts[count] < n:
        front = at_place[firsts[count]]
        numbers[front], firsts[count + 1] = count, firsts[count] + widths[front]
        count += 1
    front_parents, heights = np.empty(count, np.intp), np.empty(count, np.intp)
    for number in range(count):
        front = at_place[firsts[number]]
        front_parents[number] = numbers[parents[front]] if parents[front] >= 0 else -1
        heights[number] = widths[front] + borders[front]
    return places, firsts[: count + 1], front_parents, heights


@kernel
def _front_of(vertex: int, parents: Array, widths: Array) -> int:
    front = vertex
    while widths[front] == 0:
        front = parents[front]
    while vertex != front:  # shorten the way for the next search
        parents[vertex], vertex = front, parents[vertex]
    return front


@kernel
def _front_rows(
    starts: Array,
    targets: Array,
    order: Indices,
    places: Indices,
    firsts: Indices,
    parents: Indices,
    ends: Indices,
) -> Array:
    """A row lies in every front on the way up from its neighbours' fronts to its own."""
    rows, free = np.empty(ends[-1], np.int32), np.zeros(len(ends), np.intp)
    fronts, last_row = np.empty(len(order), np.intp), np.full(len(ends), -1)
    for front in range(len(ends)):
        free[front] = ends[front - 1] if front else 0
        for row in range(firsts[front], firsts[front + 1]):
            fronts[row] = front
            rows[free[front]], last_row[front] = row, row
            free[front] += 1
            for edge in range(starts[order[row]], starts[order[row] + 1]):
                column = places[targets[edge]]
                lower = fronts[column] if column < row else front
                while last_row[lower] != row:
                    rows[free[lower]], last_row[lower] = row, row
                    free[lower] += 1
                    lower = parents[lower]
    return rows


@kernel
def updates(panels: Panels) -> tuple[Indices, Indices]:
    """For each panel, the earlier ones that reach it: (panel, first row, end row)."""
    n_panels = len(panels.tops)
    starts, listed = np.zeros(n_panels + 2, np.intp), np.empty((0, 3), np.intp)
    for filling in (False, True):
        for source in range(n_panels):
            first = panels.tops[source] + panels.columns[source + 1] - panels.columns[source]
            while first < panels.bottoms[source]:
                target, end = panels.owners[panels.rows[first]], first
                while (
                    end < panels.bottoms[source] and panels.rows[end] < panels.columns[target + 1]
                ):
                    end += 1
                if filling:
                    place = starts[target + 1]
                    listed[place, 0], listed[place, 1], listed[place, 2] = source, first, end
                starts[target + 2 - filling] += 1
                first = end
        if not filling:
            for target in range(n_panels + 1):
                starts[target + 1] += starts[target]
            listed = np.empty((starts[-1], 3), np.intp)
    return starts, listed


@kernel
def schedule(panels: Panels, job_size: float) -> tuple[Indices, Indices]:
    """A wave and a job for each panel. A job needs only itself and the jobs of earlier waves."""
    n_panels = len(panels.tops)
    loads, waves = np.zeros(n_panels), np.zeros(n_panels, np.intp)
    parents, jobs = np.full(n_panels, -1), np.arange(n_panels)
    for panel in range(n_panels):
        loads[panel] += panels.offsets[panel + 1] - panels.offsets[panel]
        waves[panel] += loads[panel] > job_size
        below = panels.tops[panel] + panels.columns[panel + 1] - panels.columns[panel]
        if below < panels.bottoms[panel]:
            parent = parents[panel] = panels.owners[panels.rows[below]]
            loads[parent] += loads[panel]
            waves[parent] = max(waves[parent], waves[panel])
    job, load = 0, np.inf
    for panel in range(n_panels - 1, -1, -1):
        if parents[panel] >= 0 and waves[parents[panel]] == 0:
            jobs[panel] = jobs[parents[panel]]
        elif waves[panel] == 0:  # a whole small subtree, gathered with others into one job
            if load > job_size:
                job, load = panel, 0.0
            jobs[panel], load = job, load + loads[panel]
    return waves, jobs
