"""The steps of every command that makes a map: check the paths, read, fit, write, summarise."""

import json
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from lowdim import io
from lowdim.arrays import Array, Indices
from lowdim.cli.options import Common
from lowdim.cli.process import say
from lowdim.config import config_context
from lowdim.errors import InputError, check_count

_PICTURE_TYPES = (".png", ".svg", ".pdf")


class Job:
    """Making one reads the input; whatever can go wrong cheaply does so before the fit."""

    def __init__(
        self,
        inputs: Sequence[Path],
        options: Common,
        other_outputs: Iterable[Path | None] = (),
        missing: bool = False,
    ) -> None:
        self._options, writing = options, options.writing
        if writing.json and str(writing.output or "-") == "-":
            raise InputError("--json uses standard output, so the coordinates need a file: add -o.")
        if writing.plot and writing.plot.suffix.lower() not in _PICTURE_TYPES:
            raise InputError(f"--plot must end in {', '.join(_PICTURE_TYPES)}; got {writing.plot}.")
        check_count("--threads", options.running.threads, optional=True)
        io.check_coordinates_path(writing.output)
        io.check_outputs([writing.output, writing.plot, *other_outputs], inputs)

        reading = asdict(options.reading)
        if options.comparing.metric == "precomputed" and reading["kind"] == "auto":
            reading["kind"] = "distances"
        with self.settings():
            source = inputs[0] if len(inputs) == 1 else inputs
            self.data = io.read(source, missing=missing, **reading)
        self._color = self.data.column(writing.color) if writing.color else None
        self.tell(f"Read {self.data.description}")
        if writing.color in (self.data.columns or ()):
            self.tell(f"The column {writing.color!r} is fitted too; --drop would leave it out.")

    def settings(self) -> Any:
        running = self._options.running
        return config_context(
            n_threads=running.threads, memory=running.memory, progress=not running.quiet
        )

    def tell(self, message: str) -> None:
        if not self._options.running.quiet:
            say(message)

    def row(self, name: str) -> int:
        """The row with this label or, failing that, this number."""
        if name in (labels := self.data.labels or []):
            return labels.index(name)
        if not name.isdecimal() or int(name) >= self.data.values.shape[0]:
            last = self.data.values.shape[0] - 1
            raise InputError(f"{name!r} is neither a label nor a row from 0 to {last}.")
        return int(name)

    def fit(self, method: Any, y: Any = None, **keywords: Any) -> Any:
        if self.data.subjects:
            raise InputError(
                f"The input holds the tables of {len(self.data.subjects)} subjects. Give one."
            )
        model = method(**self._options.comparing.keywords(self.data.kind), **keywords)
        started = time.perf_counter()
        with self.settings():
            model.fit(self.data.values, y)
        self._seconds = time.perf_counter() - started
        return model

    def finish(self, model: Any, summary: dict[str, Any], path: Indices | None = None) -> None:
        writing = self._options.writing
        io.write_coordinates(writing.output, model.embedding_, self.data)
        if writing.plot:
            draw(
                writing.plot,
                type(model).__name__,
                model.embedding_,
                color=self._color,
                color_name=writing.color or "",
                labels=self.data.labels,
                path=path,
            )
        n_points, n_dims = model.embedding_.shape
        dimensions = f"{n_dims} dimension{'s' * (n_dims > 1)}"
        self.tell(
            f"{type(model).__name__}: {n_points:,} points in {dimensions}, {self._seconds:.2f} s"
        )
        for name, value in summary.items():
            if value is not None:
                self.tell(f"  {name.replace('_', ' ')}: {_shown(value)}")
        if writing.json:
            about = {"method": type(model).__name__, "input": self.data.description}
            sizes = {"points": n_points, "dimensions": n_dims, "seconds": self._seconds}
            print(json.dumps(about | sizes | summary, indent=2, default=lambda a: a.tolist()))


def draw(file: Path, title: str, coordinates: Array, **how: Any) -> None:
    from matplotlib.figure import Figure

    from lowdim import plot

    figure = Figure(figsize=(7, 5), layout="constrained")
    plot.embedding(coordinates, ax=figure.add_subplot(title=title), **how)
    with io.replacing(file) as draft:
        figure.savefig(draft, dpi=150)


def _shown(value: Any) -> str:
    if np.ndim(value):
        shown = [_shown(entry) for entry in value]
        return ", ".join(shown if len(shown) <= 12 else [*shown[:9], "...", *shown[-2:]])
    return f"{value:.4g}" if isinstance(value, float) else str(value)
