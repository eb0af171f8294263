"""The data behind a map, and all that is known about its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from lowdim.arrays import Array, Indices
from lowdim.distances.containers import as_numbers, labels_of
from lowdim.errors import InputError
from lowdim.io import Data
from lowdim.io.names import position_of
from lowdim.plot.canvas import check_lengths
from lowdim.plot.images import as_images

_MOST_FEATURES = 30
"""More than this, as pixels or genes are, mean little one at a time."""


@dataclass(frozen=True, eq=False)
class Material:
    values: Any
    """What was fitted."""
    description: str = ""
    labels: list[str] | None = None
    subjects: list[str] | None = None
    annotations: dict[str, Array] = field(default_factory=dict)
    features: dict[str, Array] = field(default_factory=dict)
    images: Array | None = None
    color_name: str = ""

    @classmethod
    def from_file(cls, data: Data, color: str | None = None) -> "Material":
        annotations = {str(name): cells.to_numpy() for name, cells in data.annotations.items()}
        names = data.columns or [] if data.kind == "points" else []
        features = {name: data.column(name) for name in names if len(names) <= _MOST_FEATURES}
        if color is not None and color not in annotations | features:
            annotations[color] = data.column(color)
        images = as_images(data.images, None) if data.image_shape else None
        known = data.description, data.labels, data.subjects, annotations, features, images
        return cls(data.values, *known, color_name=color or "")

    @classmethod
    def from_array(cls, X: Any, *, is_points: bool) -> "Material":
        if not is_points:
            is_stack = isinstance(X, Sequence) and len(X) and hasattr(X[0], "columns")
            return cls(X, labels=labels_of(X[0] if is_stack else X, "index"))
        points, features = as_numbers(X), {}
        if not issparse(points) and points.shape[1] <= _MOST_FEATURES:
            features = dict(zip(labels_of(X, "columns") or (), points.T, strict=False))
        description = f"{points.shape[0]:,} points with {points.shape[1]:,} features"
        return cls(points, description, labels_of(X, "index"), features=features)

    def with_extras(
        self,
        n_rows: int,
        labels: Sequence[str] | None,
        annotations: Any,
        color: str | None,
        image_shape: Sequence[int] | None,
    ) -> "Material":
        extra = {} if annotations is None else annotations
        if not isinstance(extra, dict | pd.DataFrame):
            raise InputError("annotations must be a data frame, or a dict of columns by name.")
        check_lengths(n_rows, labels=labels)
        for name, column in extra.items():
            check_lengths(n_rows, **{f"The annotation {name!r}": column})
        added = {str(name): pd.Series(column).to_numpy() for name, column in extra.items()}
        material = replace(
            self,
            labels=self.labels if labels is None else [str(label) for label in labels],
            annotations=self.annotations | added,
            images=self.images if image_shape is None else as_images(self.values, image_shape),
        )
        if color is None:
            return material
        names = list(material.columns)
        return replace(
            material, color_name=names[position_of(color, names, "column", by_number=False)]
        )

    @property
    def columns(self) -> dict[str, Array]:
        return self.annotations | self.features

    @property
    def color(self) -> Array | None:
        return self.columns.get(self.color_name)

    def name(self, row: int) -> str:
        return self.labels[row] if self.labels else f"row {row}"

    def take(self, rows: Indices, *, is_points: bool) -> "Material":
        return replace(
            self,
            values=self.values[rows] if is_points else self.values[np.ix_(rows, rows)],
            labels=[self.name(row) for row in rows],
            annotations={name: column[rows] for name, column in self.annotations.items()},
            features={name: column[rows] for name, column in self.features.items()},
            images=None if self.images is None else self.images[rows],
        )
