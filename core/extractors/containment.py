"""Keep a fault of ours, met on one odd call or group of calls, from costing the other lessons."""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")
R = TypeVar("R")


def each_that_works(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    for item in items:
        try:
            result = work(item)
        except Exception as fault:
            # Its message may quote a transcript, so only its type is logged.
            log.warning(
                "Left out a call or a lesson, because of a fault in signkeeper. "
                "Please report it: %s in %s",
                type(fault).__name__,
                getattr(work, "__qualname__", work.__class__.__name__),
            )
        else:
            yield result
