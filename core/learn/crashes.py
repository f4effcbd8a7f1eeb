"""Noticing that a process died in the middle of some work, so that the next one does not too.

No `except` catches a crash in native code, or the system's kill for lack of memory. So risky work
makes a small file first, and removes it at its end. One that is found later points at the cause.
"""

import hashlib
import os
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:  # The worker processes need none.
    from ..context import Context

T = TypeVar("T")

PREFIX = "unfinished-"  # of those files, in the state folder
# After this many deaths in a row in one piece of work, it rests, and the others go on.
MOST_CRASHES, REST_SECONDS = 3, 24 * 3600


@dataclass(frozen=True)
class Attempts:
    """Where the disk refuses these files, the work is done without them."""

    folder: Path | None  # None keeps no record

    @contextmanager
    def at(self, work: object) -> Iterator[None]:
        with suppress(OSError):
            if path := self._path(work):
                with path.open("ab", buffering=0) as file:
                    file.write(b".")
        try:
            yield
        finally:
            self.forget(work)

    def unfinished(self, work: object, *, within_seconds: float = float("inf")) -> int:
        """How many attempts in a row never ended, if the last one is that recent."""
        with suppress(OSError):
            if path := self._path(work):
                status = path.stat()
                return status.st_size if abs(time.time() - status.st_mtime) < within_seconds else 0
        return 0

    def forget(self, work: object) -> None:
        with suppress(OSError):
            if path := self._path(work):
                path.unlink()

    def _path(self, work: object) -> Path | None:
        name = hashlib.sha256(os.fsencode(str(work))).hexdigest()[:24]
        return self.folder and self.folder / f"{PREFIX}{name}"


def attempts_in(ctx: "Context") -> Attempts:
    return Attempts(ctx.folder if ctx.reads_checkouts else None)  # A preview writes nothing.


async def unless_it_crashes(
    ctx: "Context", name: str, work: Callable[[], Awaitable[T]]
) -> T | None:
    """For work that each start would take up again. None while it rests; `status` says so."""
    attempts = attempts_in(ctx)
    if attempts.unfinished(name, within_seconds=REST_SECONDS) >= MOST_CRASHES:
        problem = f"The {name} crashes signkeeper. It is tried once a day."
        await ctx.report(name, f"{problem} Upgrade signkeeper, or report this bug.")
        return None
    with attempts.at(name):
        result = await work()
    await ctx.report(name, "")
    return result
