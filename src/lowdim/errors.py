"""What lowdim raises and warns, and the checks that options share."""

import inspect
import math
import warnings
from collections.abc import Collection
from importlib import import_module
from numbers import Integral, Real
from types import ModuleType


class LowdimError(Exception):
    """A problem the user can mend. The message names the cause and the remedy."""


class InputError(LowdimError, ValueError):
    """Data or an option that cannot be used."""


class TooLargeError(LowdimError, MemoryError):
    """A job that needs more memory than it may use."""


class ClusterError(LowdimError, RuntimeError):
    """A cluster that cannot be reached, or cannot do the job."""


class LowdimWarning(UserWarning):
    """The result is sound, but the data had a feature that the user should know of."""


def warn(message: str, category: type[Warning] = LowdimWarning) -> None:
    """Warn at the user's own line, however deep in lowdim the cause was found."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(("lowdim.", "sklearn.")):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def optional_module(name: str, extra: str, purpose: str) -> ModuleType:
    try:
        return import_module(name)
    except ImportError:
        raise InputError(
            f"{purpose} need the package {name.partition('.')[0]}. "
            f"Install it with: pip install 'lowdim[{extra}]'"
        ) from None


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def check_flag(name: str, value: object) -> None:
    if value not in (True, False):
        raise InputError(f"{name} must be True or False; got {value!r}.")


def check_count(name: str, value: object, *, optional: bool = False) -> None:
    if optional and value is None:
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{name} must be a whole number, 1 or more; got {value!r}.")


def check_positive(name: str, value: object, *, or_zero: bool = False) -> None:
    number = float(value) if isinstance(value, Real) else math.nan
    if not (number > 0 or (or_zero and number == 0)):
        least = "0 or more" if or_zero else "above 0"
        raise InputError(f"{name} must be a number, {least}; got {value!r}.")
