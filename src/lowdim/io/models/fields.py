"""The kinds of value in a model file.

Kernels check no bounds, so everything is checked as it is read. Shapes are written with letters,
and a letter must stand for the same size wherever it occurs in one file.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from lowdim.arrays import Array


class DamagedError(Exception):
    """The file's contents do not make a model."""


def require(condition: object, fault: str) -> None:
    if not condition:
        raise DamagedError(fault)


@dataclass
class Store:
    """The arrays of one file, and the sizes that its letters have turned out to be."""

    arrays: dict[str, Array] = field(default_factory=dict)
    sizes: dict[str, int] = field(default_factory=dict)

    def put(self, array: Array) -> str:
        name = next((name for name, kept in self.arrays.items() if kept is array), None)
        self.arrays[name := name or f"array{len(self.arrays)}"] = array
        return name

    def get(self, name: Any, kinds: str) -> Array:
        require(isinstance(name, str) and name in self.arrays, "an array is missing")
        require(self.arrays[name].dtype.kind in kinds, f"{name} has the wrong type")
        return self.arrays[name]

    def match(self, letters: str, shape: tuple[int, ...]) -> None:
        """``*`` is any size."""
        require(len(letters) == len(shape), f"the shape {shape} is not {letters}")
        for letter, size in zip(letters, shape, strict=True):
            fits = letter == "*" or self.sizes.setdefault(letter, size) == size
            require(fits and size > 0, f"the shape {shape} does not fit the other arrays")


class Field(Protocol):
    def write(self, value: Any, store: Store) -> Any: ...

    def read(self, stored: Any, store: Store) -> Any: ...


@dataclass(frozen=True)
class Plain:
    """A JSON number, text or flag of one type."""

    kind: type
    is_valid: Callable[[Any], object] = lambda _: True
    letter: str = ""
    """The size that it must equal."""

    def write(self, value: Any, store: Store) -> Any:
        return repr(float(value)) if self.kind is float and np.isinf(value) else self.kind(value)

    def read(self, stored: Any, store: Store) -> Any:
        value: Any = float(stored) if self.kind is float and stored in ("inf", "-inf") else stored
        require(type(value) is self.kind and self.is_valid(value), f"{stored!r:.40} is not valid")
        store.match(self.letter, (value,) * len(self.letter))
        return value


@dataclass(frozen=True)
class Numbers:
    """A float array with one of the given shapes."""

    shapes: str
    is_valid: Callable[[Array], Any] = np.isfinite

    def write(self, value: Array, store: Store) -> Any:
        return store.put(value)

    def read(self, stored: Any, store: Store) -> Array:
        array, shapes = store.get(stored, "f"), self.shapes.split()
        store.match(next((s for s in shapes if len(s) == array.ndim), shapes[0]), array.shape)
        require(np.all(self.is_valid(array)), f"{stored} holds an impossible value")
        store.arrays[stored] = np.ascontiguousarray(array, np.float64)
        return store.arrays[stored]


@dataclass(frozen=True)
class Positions:
    """Whole numbers from 0 to below the size ``below``."""

    shape: str
    below: str

    def write(self, value: Array, store: Store) -> Any:
        return store.put(value)

    def read(self, stored: Any, store: Store) -> Array:
        array = store.get(stored, "iu")
        store.match(self.shape, array.shape)
        require(
            array.min() >= 0 and array.max() < store.sizes[self.below], f"{stored} is out of range"
        )
        return array.astype(np.intp)


@dataclass(frozen=True)
class Matrix:
    """A sparse matrix by rows or, if ``or_dense``, a dense one."""

    shape: str
    is_valid: Callable[[Array], Any] = np.isfinite
    or_dense: bool = False

    def write(self, value: Any, store: Store) -> Any:
        if not sparse.issparse(value):
            return store.put(value)
        parts = {part: store.put(getattr(value, part)) for part in ("data", "indices", "indptr")}
        return {"shape": list(map(int, value.shape)), **parts}

    def read(self, stored: Any, store: Store) -> Any:
        if self.or_dense and isinstance(stored, str):
            return Numbers(self.shape, self.is_valid).read(stored, store)
        shape = tuple(Each(Plain(int)).read(stored["shape"], store))
        store.match(self.shape, shape)
        data = store.get(stored["data"], "f").astype(np.float64, copy=False)
        indices, starts = store.get(stored["indices"], "i"), store.get(stored["indptr"], "i")
        matrix = sparse.csr_array((data, indices, starts), shape)
        matrix.check_format()
        require((np.diff(starts) >= 0).all() and np.all(self.is_valid(data)), "a matrix is invalid")
        return matrix


@dataclass(frozen=True)
class Optional:
    inner: Field

    def write(self, value: Any, store: Store) -> Any:
        return None if value is None else self.inner.write(value, store)

    def read(self, stored: Any, store: Store) -> Any:
        return None if stored is None else self.inner.read(stored, store)


@dataclass(frozen=True)
class Each:
    """A list. The letters in ``own`` may stand for another size in each item."""

    inner: Field
    length: str = "*"
    own: str = ""

    def write(self, value: Any, store: Store) -> Any:
        return [self.inner.write(item, store) for item in value]

    def read(self, stored: Any, store: Store) -> list[Any]:
        require(isinstance(stored, list), "a list is missing")
        store.match(self.length, (len(stored),))
        items = []
        for item in stored:
            items.append(self.inner.read(item, store))
            for letter in self.own:
                store.sizes.pop(letter, None)
        return items


class Record:
    """Named attributes, in the order they must be read. ``build`` checks them and makes the object.

    A leading underscore is not part of an attribute's name in the file.
    """

    def __init__(self, build: Callable[..., Any], /, **fields: Field) -> None:
        self.build, self.fields = build, fields

    def write(self, value: Any, store: Store) -> Any:
        return {
            name.lstrip("_"): kind.write(getattr(value, name, None), store)
            for name, kind in self.fields.items()
        }

    def read(self, stored: Any, store: Store) -> Any:
        values = {
            name: kind.read(stored[name.lstrip("_")], store) for name, kind in self.fields.items()
        }
        return self.build(**values)


@dataclass(frozen=True)
class OneOf:
    """A record of one of several classes, each under its own tag."""

    choices: Mapping[str, tuple[type, Record]]

    def write(self, value: Any, store: Store) -> Any:
        [(tag, record)] = [(tag, r) for tag, (cls, r) in self.choices.items() if type(value) is cls]
        return {tag: record.write(value, store)}

    def read(self, stored: Any, store: Store) -> Any:
        [(tag, inner)] = stored.items()
        return self.choices[tag][1].read(inner, store)


class Options:
    """Keywords as the user gave them: JSON values, with arrays among them."""

    def write(self, value: Mapping[str, Any], store: Store) -> Any:
        return {name: self._written(option, store) for name, option in value.items()}

    def _written(self, option: Any, store: Store) -> Any:
        if isinstance(option, Mapping):
            return {"options": self.write(option, store)}
        if np.ndim(option):
            return {"array": store.put(np.asarray(option, np.float64))}
        option = option.item() if isinstance(option, np.generic) else option
        return {"number": repr(option)} if option in (np.inf, -np.inf) else option

    def read(self, stored: Any, store: Store) -> dict[str, Any]:
        return {name: self._read(option, store) for name, option in stored.items()}

    def _read(self, option: Any, store: Store) -> Any:
        require(not isinstance(option, list), "an option is not valid")
        if not isinstance(option, dict):
            return option
        if "options" in option:
            return self.read(option["options"], store)
        return store.get(option["array"], "f") if "array" in option else float(option["number"])
