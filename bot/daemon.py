"""`signkeeper run`: one asyncio process for the scans, the commits, Telegram and the API."""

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
from ..core.config.schema import ModelSettings
from ..core.context import Context
from ..core.domain.errors import UserError
from ..core.domain.project import Project
from ..core.review.apply import apply_due
from ..core.review.committing import retry_pause
from .wakeup import Wakeup

log = logging.getLogger(__name__)

DECAY_SECONDS = 3600
# A scan runs in a thread. At Python's default switch interval, it would delay each of the many
# small steps of a reply by 5 ms.
THREAD_SWITCH_SECONDS = 0.0002


@contextmanager
def _daemon_lock(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / "daemon.lock")
    try:
        # `is_running` holds the lock for a moment, so wait briefly.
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
    """Runs until SIGINT or SIGTERM."""
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
    with _daemon_lock(ctx.folder):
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
        self._scan_lock = asyncio.Lock()
        self._problems: dict[str, str] = {}

    async def serve(self) -> None:
        """Runs until it is cancelled."""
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
                tasks.create_task(self._follow())
                if config.model:
                    tasks.create_task(self._run_model(config.model))
                if port := config.api.port:
                    from .api.server import serve_api

                    tasks.create_task(serve_api(ctx, port, self._wakeup, self._scan_lock))
                if config.telegram:
                    from .telegram.loops import serve_telegram

                    chat = serve_telegram(ctx, config.telegram, self._wakeup, self._scanned)
                    tasks.create_task(chat)
                else:
                    log.info("Telegram is not set up (`signkeeper init`), so no cards are sent.")
        except* UserError as errors:
            raise errors.exceptions[0] from None
        finally:
            scheduler.shutdown()
            # `shutdown` only schedules the jobs' cancellation. Wait for them to end, because
            # the store is closed next.
            await asyncio.sleep(0)
            async with self._scan_lock:
                pass

    async def _scan(self) -> None:
        await self._scheduled_job("scan", self._scan_once)
        self._scanned.set()

    async def _scan_once(self) -> None:
        scanned = await jobs.scan_and_watch(self._ctx)
        if scanned.new or not self._scanned.is_set():
            log.info("Transcripts read: %d.", scanned.read)

    async def _decay(self) -> None:
        await self._scheduled_job("decay", lambda: jobs.age(self._ctx))

    async def _scheduled_job(self, name: str, work: Callable[[], Awaitable[object]]) -> None:
        # The scheduler would log a cancelled job as one that failed.
        with suppress(asyncio.CancelledError):
            async with self._scan_lock:
                await self._run_and_report(name, work)
            self._wakeup.notify()

    async def _apply(self) -> None:
        """Each project gets its own task, so that a hanging git hook delays no other project."""
        started: dict[Project, asyncio.Task[None]] = {}

        async def start_tasks() -> None:
            for project in await jobs.projects_with_pending_work(self._ctx):
                if project not in started:
                    started[project] = tasks.create_task(self._apply_in(project))

        async with asyncio.TaskGroup() as tasks:
            async for _ in self._wakeup.listen():
                await self._run_and_report("apply", start_tasks)

    async def _apply_in(self, project: Project) -> None:
        async def once() -> None:
            if await apply_due(self._ctx, project):
                self._wakeup.notify()

        name = f"edit in {project.root}"
        async for _ in self._wakeup.listen():
            await self._run_and_report(name, once)
            if self._problems[name]:
                # No retry time could be stored, so wait here: each attempt may run git hooks.
                await asyncio.sleep(retry_pause(self._ctx).total_seconds())

    async def _follow(self) -> None:
        """It has its own task, so that a slow remote delays no scan."""
        await self._scanned.wait()
        while True:
            await self._run_and_report("look at the remotes", lambda: jobs.follow(self._ctx))
            self._wakeup.notify()
            await asyncio.sleep(self._ctx.config.schedule.scan_seconds)

    async def _run_model(self, settings: ModelSettings) -> None:
        """The editor has its own task, so that a slow call delays nothing else."""
        from ..core.learn.editing import Editor

        async def save_answer() -> None:
            async with self._scan_lock:
                await self._scan_once()
            self._wakeup.notify()

        editor = Editor(self._ctx, settings, save_answer)
        await editor.asker.wake()
        # It looks for what recurs, so it needs the whole history.
        await self._scanned.wait()
        async for _ in self._wakeup.listen():
            await self._run_and_report("editor", editor.read_due)

    async def _run_and_report(self, name: str, work: Callable[[], Awaitable[object]]) -> None:
        """A failure is logged once and shown by `status`, and the daemon goes on."""
        problem = ""
        try:
            await work()
        except Exception as error:
            problem = f"The last {name} failed: {error}"
            if problem != self._problems.get(name):
                log.error("%s", problem, exc_info=not isinstance(error, UserError))
        self._problems[name] = problem
        await self._ctx.report(name, problem)
