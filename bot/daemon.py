"""`signkeeper run`: one asyncio process for the scans, the commits, Telegram and the API."""

import asyncio
import logging
import signal
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger
from filelock import FileLock, Timeout

from ..core import daemon_requests, jobs
from ..core.config.file import load_config
from ..core.config.schema import Config, ModelSettings, TelegramSettings
from ..core.context import Context
from ..core.daemon_requests import Kind, Request
from ..core.domain.errors import OUR_BUG, StoreError, UserError
from ..core.domain.project import Project
from ..core.learn.auditing import Auditor, read_prose_due
from ..core.review.apply import apply_due
from ..core.review.committing import retry_pause
from . import logs
from .wakeup import Wakeup

log = logging.getLogger(__name__)

DECAY_SECONDS = 3600
TELEGRAM_PAUSE_SECONDS = 60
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


class _Every(BaseTrigger):  # type: ignore[misc]
    """APScheduler's own trigger lists each run that was missed: millions, if the clock jumps."""

    def __init__(self, seconds: float) -> None:
        self.interval = timedelta(seconds=seconds)

    def get_next_fire_time(self, previous: datetime | None, now: datetime) -> datetime:
        return now + self.interval


class _Reload(Exception):
    """Ends the daemon's tasks, so that they start again with this config."""

    def __init__(self, config: Config) -> None:
        self.config = config


class Daemon:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self._wakeup = Wakeup()
        self._scanned = asyncio.Event()
        self._scan_lock = asyncio.Lock()
        self._problems: dict[str, str] = {}

    async def serve(self) -> None:
        """Runs until it is cancelled."""
        while True:
            try:
                await self._serve_with_config()
            # Not `except*`: early Python 3.11 wraps what is raised there in a group again.
            except ExceptionGroup as errors:
                first = errors.exceptions[0]
                if errors.split((UserError, _Reload))[1]:
                    raise
                if not isinstance(first, _Reload):
                    raise first from None
                self._ctx = replace(self._ctx, config=first.config)
                self._scanned.clear()
                logs.set_up(self._ctx.scrub)
                log.info("Starting again with the new config.")

    async def _serve_with_config(self) -> None:
        ctx, config = self._ctx, self._ctx.config
        await jobs.clear_problems(ctx)
        scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        intervals = {self._scan: config.schedule.scan_seconds, self._decay: DECAY_SECONDS}
        for job, seconds in intervals.items():
            scheduler.add_job(job, _Every(seconds), next_run_time=datetime.now(UTC))
        scheduler.start()
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._watch_clock(scheduler))
                tasks.create_task(self._apply())
                tasks.create_task(self._follow())
                tasks.create_task(self._audit())
                if config.model:
                    tasks.create_task(self._run_model(config.model))
                if port := config.api.port:
                    from .api.server import serve_api

                    tasks.create_task(serve_api(ctx, port, self._wakeup, self._scan_lock))
                if config.telegram:
                    tasks.create_task(self._serve_telegram(config.telegram))
                else:
                    log.info("Telegram is not set up (`signkeeper init`), so no cards are sent.")
                await self._answer_requests(tasks)
        finally:
            scheduler.shutdown()
            # `shutdown` only schedules the jobs' cancellation. Wait for them to end, because
            # the store is closed next.
            await asyncio.sleep(0)
            async with self._scan_lock:
                pass

    async def _serve_telegram(self, settings: TelegramSettings) -> None:
        """Its loops outlast an outage. Whatever else goes wrong must not stop the scans either."""

        async def serve() -> None:
            from .telegram.loops import serve_telegram

            await serve_telegram(self._ctx, settings, self._wakeup, self._scanned)

        while True:
            await self._run_and_report("start of Telegram", serve)
            await asyncio.sleep(TELEGRAM_PAUSE_SECONDS)
            await self._ctx.report("start of Telegram", "")

    async def _watch_clock(self, scheduler: AsyncIOScheduler) -> None:
        """The scheduler goes by the clock. Were that set back a year, it would wait a year."""
        async for _ in self._wakeup.listen():
            for job in scheduler.get_jobs():
                now = datetime.now(UTC)
                if job.next_run_time > now + job.trigger.interval:
                    job.modify(next_run_time=now)

    async def _answer_requests(self, tasks: asyncio.TaskGroup) -> None:
        """Each request gets its own task, since the checks of `doctor` may take minutes."""
        taken: set[str] = set()
        async for _ in self._wakeup.listen():
            with suppress(StoreError):
                for request in await daemon_requests.unanswered(self._ctx):
                    # The answer to a pairing comes with an update from Telegram.
                    if request.key not in taken and request.kind != Kind.PAIR:
                        taken.add(request.key)
                        tasks.create_task(self._answer(request))

    async def _answer(self, request: Request) -> None:
        config, text = None, ""
        try:
            if request.kind == Kind.RELOAD:
                config = load_config()
            elif request.kind != Kind.PING:
                from .answers import answer_to

                text = await answer_to(self._ctx, request)
        except UserError as error:
            text = self._ctx.scrub(str(error))
        except Exception:
            log.exception("A command's request could not be answered")
            text = OUR_BUG
        with suppress(StoreError):
            await daemon_requests.answer(self._ctx, request, text)
        if config:
            raise _Reload(config)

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

    async def _audit(self) -> None:
        """It may read transcripts again, which must delay no scan."""
        auditor = Auditor(self._ctx)
        await self._scanned.wait()
        while True:
            await self._run_and_report("audit", auditor.audit_due)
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
            await self._run_and_report(
                "reading of prose rules", lambda: read_prose_due(self._ctx, settings, editor.asker)
            )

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
