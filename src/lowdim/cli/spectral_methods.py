"""Commands for LLE and its relatives."""

from collections.abc import Callable

COMMANDS: list[Callable[..., None]] = []
