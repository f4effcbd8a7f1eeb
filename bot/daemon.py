"""`signkeeper run`: one asyncio process that scans, decays, applies and talks."""

import asyncio
import logging
import signal
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from filelock import FileLock, Timeout

from ..core import jobs
from ..core.config.schema import Model
from ..core.context import Context
from ..core.domain.errors import UserError
from ..core.domain.project import Project
from ..core.review.apply import apply_due, retry_pause
from ..core.review.maintain import decay
from .wakeup import Wakeup

log = logging.getLogger(__name__)

DECAY_SECONDS = 3600
# A scan reads in a thread. At Python's usual 5 ms, each of a reply's many small waits would
# queue behind it for that long.
THREAD_TURN_SECONDS = 0.0002


@contextmanager
def _only_daemon(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / "daemon.lock")
    try:
        # Long enough to outlast a `doctor` that is only looking.
        lock.acquire(timeout=0.3)
    except Timeout:
        raise UserError(
            f"Another signkeeper is already running on {folder}. Stop it first; "
            "if it is the service, `signkeeper service uninstall` does that."
        ) from None
    try:
        yield
    finally:
        lock.release()


def is_running(folder: Path) -> bool:
    try:
        with FileLock(folder / "daemon.lock", timeout=0):
            return False
    except Timeout:
        return True


async def run(ctx: Context) -> None:
    """Until SIGINT or SIGTERM."""
    sys.setswitchinterval(THREAD_TURN_SECONDS)
    with _only_daemon(ctx.folder):
        serving = asyncio.create_task(Daemon(ctx).serve())
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, serving.cancel)
        with suppress(asyncio.CancelledError):
            await serving
    log.info("Stopped.")


class Daemon:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._wakeup = Wakeup()
        self._scanned = asyncio.Event()
        self._upkeep = asyncio.Lock()
        self._failing: dict[str, str] = {}

    async def serve(self) -> None:
        """Until it is cancelled."""
        ctx, config = self._ctx, self._ctx.config
        await jobs.clear_problems(ctx)
        scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        intervals = {self._scan: config.schedule.scan_seconds, self._decay: DECAY_SECONDS}
        for job, seconds in intervals.items():
            scheduler.add_job(job, "interval", seconds=seconds, next_run_time=datetime.now(UTC))
        scheduler.start()
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._apply())
                if config.model:
                    tasks.create_task(self._consult(config.model))
                if port := config.api.port:
                    from .api.server import serve_api

                    tasks.create_task(serve_api(ctx, port, self._wakeup, self._upkeep))
                if config.telegram:
                    from .telegram.loops import serve_telegram

                    chat = serve_telegram(ctx, config.telegram, self._wakeup, self._scanned)
                    tasks.create_task(chat)
                else:
                    log.info("Telegram is not set up (`signkeeper init`), so no cards are sent.")
        except* UserError as faults:
            raise faults.exceptions[0] from None
        finally:
            scheduler.shutdown()
            # That returns at once and cancels the jobs later; they must end before the store does.
            await asyncio.sleep(0)
            async with self._upkeep:
                pass

    async def _scan(self) -> None:
        await self._job("scan", self._scan_once)
        self._scanned.set()

    async def _scan_once(self) -> None:
        scanned = await jobs.scan_and_watch(self._ctx)
        if scanned.new or not self._scanned.is_set():
            log.info("Transcripts read: %d.", scanned.read)

    async def _decay(self) -> None:
        await self._job("decay", lambda: decay(self._ctx))

    async def _job(self, name: str, work: Callable[[], Awaitable[object]]) -> None:
        # The scheduler would log a cancelled job as one that failed.
        with suppress(asyncio.CancelledError):
            async with self._upkeep:
                await self._guarded(name, work)
            self._wakeup.notify()

    async def _apply(self) -> None:
        """Each project has a task of its own, so that one's hanging hook holds up no other."""
        served: dict[Project, asyncio.Task[None]] = {}

        async def look() -> None:
            for project in await jobs.projects_with_pending_work(self._ctx):
                if project not in served:
                    served[project] = tasks.create_task(self._apply_in(project))

        async with asyncio.TaskGroup() as tasks:
            async for _ in self._wakeup.listen():
                await self._guarded("apply", look)

    async def _apply_in(self, project: Project) -> None:
        async def once() -> None:
            if await apply_due(self._ctx, project):
                self._wakeup.notify()

        name = f"edit in {project.root}"
        async for _ in self._wakeup.listen():
            await self._guarded(name, once)
            if self._failing[name]:  # No later time could be stored, and each try may run hooks.
                await asyncio.sleep(retry_pause(self._ctx).total_seconds())

    async def _consult(self, settings: Model) -> None:
        """Apart from the scans, and each job apart from the other, so that none waits."""
        from ..core.learn.judging import Worker

        worker = Worker(self._ctx, settings)

        async def read() -> None:
            # Which messages are the newest is known only once everything has been scanned.
            await self._scanned.wait()
            await worker.read()

        async def reword() -> None:
            while await worker.reword():
                self._wakeup.notify()

        async def repeat(name: str, work: Callable[[], Awaitable[None]]) -> None:
            async for _ in self._wakeup.listen():
                await self._guarded(name, work)

        await worker.wake()
        await asyncio.gather(repeat("model reading", read), repeat("rewording", reword))

    async def _guarded(self, name: str, work: Callable[[], Awaitable[object]]) -> None:
        """A failure is logged once and shown by `status`, and the daemon goes on."""
        trouble = ""
        try:
            await work()
        except Exception as error:
            trouble = f"The last {name} failed: {error}"
            if trouble != self._failing.get(name):
                log.error("%s", trouble, exc_info=not isinstance(error, UserError))
        self._failing[name] = trouble
        await self._ctx.report(name, trouble)
