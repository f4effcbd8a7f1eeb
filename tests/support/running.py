"""Running signkeeper in a test: a clock to turn, a history to scan, the daemon, the command."""

import asyncio
import inspect
import json
import os
import sys
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from subprocess import PIPE, Popen

import tomlkit
from click.testing import CliRunner

from signkeeper.bot.cli.group import cli as main
from signkeeper.bot.daemon import Daemon
from signkeeper.core.config.schema import Config
from signkeeper.core.context import open_context
from signkeeper.core.domain.errors import StoreError
from signkeeper.core.reports.status import overview
from tests.support.sessions import ran
from tests.support.transcripts import write_claude

_sessions = count(1)


class Clock:
    def __init__(self):
        self._ahead = timedelta()

    def __call__(self):
        return datetime.now(UTC) + self._ahead

    def skip(self, **span):
        self._ahead += timedelta(**span)


def failed_wrapper(task="test", error="error: unrecognized subcommand 'pnpm'"):
    """A wrapper that fails, and the plain command that works."""
    return [ran(f"wrap pnpm run {task}", error, code=2), ran(f"pnpm run {task}", "all good")]


def bad_flag(program):
    """A lesson that differs for each program."""
    wrong = ran(
        f"{program} check --{program}-mode", f"error: unknown flag: --{program}-mode", code=2
    )
    return [wrong, ran(f"{program} check", "ok")]


def work(folder, steps, sessions=1, *, at=None, write=write_claude, **more):
    """Write sessions that each take the steps; by default they began an hour ago."""
    at = at or datetime.now(UTC) - timedelta(hours=1)
    return [
        write(f"session-{next(_sessions)}", folder, steps, at=at + timedelta(minutes=n), **more)
        for n in range(sessions)
    ]


def context(clock=None, **settings):
    return open_context(Config.model_validate(settings), clock=clock or Clock())


@asynccontextmanager
async def daemon(telegram=None, clock=None, **settings):
    """The daemon in this process. `telegram` is the [telegram] table."""
    settings = {"telegram": telegram, "schedule": {"scan_seconds": 0.1}} | settings
    async with context(clock, **settings) as ctx:
        serving = asyncio.create_task(Daemon(ctx).serve())
        try:
            yield ctx
        finally:
            serving.cancel()
            with suppress(asyncio.CancelledError):
                await serving


async def until(condition):
    """The condition's first true value. The limit only stops a broken test from hanging."""
    async with asyncio.timeout(30):
        while True:
            value = condition()
            if value := await value if inspect.isawaitable(value) else value:
                return value
            await asyncio.sleep(0.01)


def write_config(**settings):
    path = Path(os.environ["SIGNKEEPER_HOME"], "config.toml")
    path.write_text(tomlkit.dumps(settings))
    return path


def cli(*words, typed=None, code=0):
    result = CliRunner().invoke(main, list(map(str, words)), input=typed, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def spawn(*words):
    """The command in a process of its own."""
    command = [sys.executable, "-m", "signkeeper.bot.cli", *words]
    return Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True)


def proposal_counts():
    status = json.loads(cli("status", "--json").stdout)
    return [status[name] for name in ("pending", "approved", "applied", "rejected")]


async def has_problem(ctx, words):
    return words in str((await overview(ctx)).problems)


def fail_at_first(monkeypatch, module, name, times):
    """Make a function fail its first few calls, as if the disk were full for a while."""
    real, errors = getattr(module, name), [StoreError("The disk is full.")] * times

    async def failing(*values, **options):
        if errors:
            raise errors.pop()
        return await real(*values, **options)

    monkeypatch.setattr(module, name, failing)
