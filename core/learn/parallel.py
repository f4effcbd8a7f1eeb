"""Ingesting many files at once: a long history is shared between processes, one for each core."""

import asyncio
import gc
import logging
import os
import signal
import threading
from collections import deque
from collections.abc import AsyncGenerator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from ..domain.errors import OUR_BUG
from ..store.transcripts import IngestedFile
from .crashes import Attempts
from .ingest import Ingester

log = logging.getLogger(__name__)

# A process takes a third of a second to start, so it must have this much to read.
BYTES_PER_PROCESS = 48 << 20
MOST_PROCESSES = 4
START_METHOD = "spawn"  # Not fork: another thread of the daemon may be holding a lock.
# Each batch is stored in one transaction, which bounds both memory and what a crash can cost.
BATCH_BYTES, BATCH_FILES = 8 << 20, 200
BATCHES_PER_WORKER = 3  # handed over in advance, so that it never waits for the main process
# What a file that once killed a process may take, in a process of its own.
SUSPECT_SECONDS, SUSPECT_BYTES_PER_SECOND = 60, 5 << 20

Batch = list[IngestedFile]
Results = list[IngestedFile | None]

# In a worker process:
_ingester: Ingester
_attempts: Attempts


async def ingest_all(
    ingester: Ingester, files: Sequence[IngestedFile], attempts: Attempts
) -> AsyncGenerator[Batch, None]:
    """The ingested files in batches, in the order given."""
    batches, complete = deque(_batches(files)), partial(_completed, ingester, attempts)
    size = sum(file.size for file in files)
    processes = min(usable_cores(), size // BYTES_PER_PROCESS, len(batches), MOST_PROCESSES)
    if (workers := processes - 1) > 0:
        # If a worker cannot start, or is killed, this process does what is left.
        with suppress(BrokenExecutor, OSError), _pool(ingester, attempts, workers) as pool:
            waiting = batches.copy()
            begun: deque[Future[Results]] = deque()
            while batches:
                handed_over = sum(not future.done() for future in begun)
                # Fewer towards the end, so that all the processes finish together.
                if handed_over < min(workers * BATCHES_PER_WORKER, workers * len(waiting)):
                    begun.append(pool.submit(_work, waiting.popleft()))
                elif waiting and not begun[0].done():  # Take a batch, instead of waiting.
                    own = await asyncio.to_thread(_results, ingester, attempts, waiting.popleft())
                    begun.append(Future())
                    begun[-1].set_result(own)
                else:
                    results = await asyncio.wrap_future(begun.popleft())
                    yield await asyncio.to_thread(complete, batches.popleft(), results)
    for batch in batches:
        yield await asyncio.to_thread(complete, batch, [None] * len(batch))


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
def _pool(ingester: Ingester, attempts: Attempts, processes: int) -> Iterator[Executor]:
    from concurrent.futures import ProcessPoolExecutor  # slow to import, and rarely needed
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(
        processes, get_context(START_METHOD), _start_worker, (ingester, attempts)
    )
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def _completed(ingester: Ingester, attempts: Attempts, batch: Batch, results: Results) -> Batch:
    """Ingest, in this process, each file that has no result yet."""
    done = []
    for file, result in zip(batch, results, strict=True):
        done.append(result or _ingest(ingester, attempts, file) or _alone(ingester, attempts, file))
        ingester.remember(done[-1])
    return done


def _results(ingester: Ingester, attempts: Attempts, batch: Batch) -> Results:
    """A skipped or failed file is left to `_completed`, which logs, and knows more checkouts."""
    results = (_ingest(ingester, attempts, file) for file in batch)
    return [file if file and file.session and not file.failed_in else None for file in results]


def _ingest(ingester: Ingester, attempts: Attempts, file: IngestedFile) -> IngestedFile | None:
    """None for a suspect: a file that some process was reading when it died."""
    if attempts.unfinished(file.path):
        return None
    with attempts.at(file.path):
        return ingester.ingest(file)


def _alone(ingester: Ingester, attempts: Attempts, file: IngestedFile) -> IngestedFile:
    """Ingest a suspect in a process of its own. It stays one for as long as that dies too."""
    seconds = SUSPECT_SECONDS + file.size // SUSPECT_BYTES_PER_SECOND
    try:
        with _pool(ingester, attempts, 1) as pool:
            result = pool.submit(_work_within, seconds, file).result()
    except (BrokenExecutor, OSError):
        log.error("Reading %s crashes or hangs, so it is skipped. %s", file.path, OUR_BUG)
        return replace(file, skipped="reading it crashes signkeeper", failed_in=os.getpid())
    attempts.forget(file.path)
    return replace(result, failed_in=result.failed_in and os.getpid())


def _start_worker(ingester: Ingester, attempts: Attempts) -> None:
    global _ingester, _attempts
    _ingester, _attempts = ingester, attempts
    gc.set_threshold(50_000)  # Transcripts make many objects, and no cycles.
    logging.disable()  # Only the parent's log removes secrets.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _work(batch: Batch) -> Results:
    return _results(_ingester, _attempts, batch)


def _work_within(seconds: int, file: IngestedFile) -> IngestedFile:
    signal.alarm(seconds)  # With no handler it ends the process, even inside native code.
    return _ingester.ingest(file)
