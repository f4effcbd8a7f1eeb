"""Looking at each file once, however many agents and lessons ask about it.

Nothing is kept after the outermost `snapshot` ends, so a daemon sees every change at its next look.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar, TypeVarTuple

Arguments = TypeVarTuple("Arguments")
R = TypeVar("R")

_results: ContextVar[dict[Hashable, Any] | None] = ContextVar("snapshot", default=None)


@contextmanager
def snapshot() -> Iterator[None]:
    """For a block or, as a decorator, a function. It must neither write files nor await."""
    outer = _results.get()
    token = _results.set({} if outer is None else outer)
    try:
        yield
    finally:
        _results.reset(token)


def once_per_snapshot(function: Callable[[*Arguments], R]) -> Callable[[*Arguments], R]:
    """Outside a snapshot the function runs at every call. Callers must not change its result."""

    @wraps(function)
    def remembering(*arguments: *Arguments) -> R:
        if (results := _results.get()) is None:
            return function(*arguments)
        if (key := (function, arguments)) not in results:
            results[key] = function(*arguments)
        result: R = results[key]
        return result

    return remembering
