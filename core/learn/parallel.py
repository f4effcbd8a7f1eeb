"""Ingesting many files at once: a long history is shared between processes, one for each core."""

import asyncio
import gc
import logging
import os
import signal
import threading
from collections import deque
from collections.abc import AsyncGenerator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager, suppress

from ..store.transcripts import IngestedFile
from .ingest import Ingester

# A process takes a third of a second to start, so it must have this much to read.
BYTES_PER_PROCESS = 48 << 20
MOST_PROCESSES = 4
# Each batch is stored in one transaction, which bounds both memory and what a crash can cost.
BATCH_BYTES, BATCH_FILES = 8 << 20, 200

Batch = list[IngestedFile]

_ingester: Ingester  # in a worker process


async def ingest_all(
    ingester: Ingester, files: Sequence[IngestedFile]
) -> AsyncGenerator[Batch, None]:
    """The ingested files in batches, in the order given."""
    batches = deque(_batches(files))
    size = sum(file.size for file in files)
    processes = min(usable_cores(), size // BYTES_PER_PROCESS, len(batches), MOST_PROCESSES)
    if processes > 1:
        # If a process cannot start, or is killed, this one does what is left.
        with suppress(BrokenExecutor, OSError), _pool(ingester, processes) as pool:
            futures = deque(pool.submit(_work, batch) for batch in batches)
            while futures:
                results = await asyncio.wrap_future(futures.popleft())
                yield await asyncio.to_thread(_completed, ingester, batches.popleft(), results)
    for batch in batches:
        yield await asyncio.to_thread(_completed, ingester, batch, [None] * len(batch))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _batches(files: Sequence[IngestedFile]) -> Iterator[Batch]:
    batch: Batch = []
    size = 0
    for file in files:
        batch.append(file)
        size += file.size
        if size >= BATCH_BYTES or len(batch) == BATCH_FILES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


@contextmanager
def _pool(ingester: Ingester, processes: int) -> Iterator[Executor]:
    from concurrent.futures import ProcessPoolExecutor  # slow to import, and rarely needed
    from multiprocessing import get_context

    # Not fork: another thread of the daemon may be holding a lock.
    pool = ProcessPoolExecutor(processes, get_context("spawn"), _start_worker, (ingester,))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _completed(ingester: Ingester, batch: Batch, results: Sequence[IngestedFile | None]) -> Batch:
    """Ingest, in this process, each file that has no result yet."""
    done = []
    for file, result in zip(batch, results, strict=True):
        done.append(result or ingester.ingest(file))
        ingester.remember(done[-1])
    return done


def _start_worker(ingester: Ingester) -> None:
    global _ingester
    _ingester = ingester
    gc.set_threshold(50_000)  # Transcripts make many objects, and no cycles.
    logging.disable()  # Only the parent's log removes secrets.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _work(batch: Batch) -> list[IngestedFile | None]:
    """A skipped or failed file is left to the parent, which logs, and knows more checkouts."""
    results = map(_ingester.ingest, batch)
    return [file if file.session and not file.failed_in else None for file in results]
