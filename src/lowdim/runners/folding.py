"""Combine many results in an order that does not depend on who computed them."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Result = TypeVar("Result")


def fold(combine: Callable[[Result, Result], Result], results: Iterable[Result]) -> Result:
    """``combine(earlier, later)`` over neighbours, then over neighbouring pairs, and so on.

    Folding runs of 2ᵏ results first changes no bit of the answer, so a worker can send back one
    result for a whole run.
    """
    stack: list[Result] = []
    for count, result in enumerate(results, 1):
        while count % 2 == 0:
            result, count = combine(stack.pop(), result), count // 2
        stack.append(result)
    result = stack.pop()
    while stack:
        result = combine(stack.pop(), result)
    return result
