"""Noticing that a process died in the middle of some work, so that the next one does not too.

No `except` catches a crash in native code, or the system's kill for lack of memory. So risky work
makes a small file first, and removes it at its end. One that is found later points at the cause.
"""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

PREFIX = "unfinished-"  # of those files, in the state folder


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
