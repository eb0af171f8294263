"""The words that started the running command, which a report repeats."""

import shlex
from collections.abc import Iterable
from contextvars import ContextVar

_COMMAND: ContextVar[str] = ContextVar("command", default="")


def record_command(arguments: Iterable[object]) -> None:
    _COMMAND.set(shlex.join(["lowdim", *map(str, arguments)]))


def command() -> str:
    return _COMMAND.get()
