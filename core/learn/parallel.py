"""Sharing a list of jobs between this process and forked copies of it, one for each core.

A process pool would cost a tenth of a preview in imports and hand-overs, and keep this process
idle. A fork starts with everything imported, and reports once, when no job is left.
"""

import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import IO, NoReturn, TypeVar

J = TypeVar("J")
R = TypeVar("R")

# Jobs are dealt out as one-byte tickets in a pipe, from which whoever is free takes the next.
TICKETS = 256


def usable_cores() -> int:
    """One where there is no fork, or where another thread could hold a lock across it."""
    if not hasattr(os, "fork") or threading.active_count() > 1:
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_forked(
    work: Callable[[J], R],
    jobs: Sequence[J],
    *,
    processes: int,
    progress: Callable[[int, int], None],
) -> list[R]:
    """The results in the jobs' order. What a fork fails to deliver is done again here."""
    done: dict[int, R] = {}
    with ExitStack() as stack:
        tickets, dealer = _pipe(stack)
        dealer.write(bytes(range(TICKETS)))
        dealer.close()

        def share() -> Iterator[tuple[int, R]]:
            while ticket := tickets.read(1):
                first, last = (len(jobs) * n // TICKETS for n in (ticket[0], ticket[0] + 1))
                yield from ((index, work(jobs[index])) for index in range(first, last))

        reports = []
        with suppress(OSError):  # no room for another process
            for _ in range(processes - 1):
                reports.append(_fork(share, stack))
        for index, outcome in share():
            done[index] = outcome
            progress(index + 1, len(jobs))
        for report in reports:
            with suppress(EOFError, pickle.UnpicklingError):
                done |= pickle.loads(report.read())
    return [done[index] if index in done else work(job) for index, job in enumerate(jobs)]


def _pipe(stack: ExitStack) -> tuple[IO[bytes], IO[bytes]]:
    reading, writing = os.pipe()
    # Unbuffered, or the first to read would take every ticket.
    reader = stack.enter_context(os.fdopen(reading, "rb", buffering=0))
    return reader, stack.enter_context(os.fdopen(writing, "wb"))


def _fork(share: Callable[[], Iterator[tuple[int, R]]], stack: ExitStack) -> IO[bytes]:
    report, reporter = _pipe(stack)
    if not (child := os.fork()):
        report.close()
        _serve(share, reporter)
    stack.callback(_end, child)
    reporter.close()
    return report


def _serve(share: Callable[[], Iterator[tuple[int, R]]], reporter: IO[bytes]) -> NoReturn:
    try:
        with reporter:
            pickle.dump(dict(share()), reporter)
    finally:
        os._exit(0)  # a copy must never return into its parent's code


def _end(child: int) -> None:
    with suppress(ProcessLookupError, ChildProcessError):  # reaped already, if SIGCHLD is ignored
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
