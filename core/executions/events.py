"""Receiving a build agent's events.

Each event is appended to its execution's log, which is then scanned like any other transcript.
"""

import asyncio
import os
from pathlib import Path

from ..agents.sessions import find_session, starting_folder
from ..context import Context
from ..domain.errors import Conflict, UserError
from ..learn.scan import Scanned, scan
from ..projects import NoProject, locate
from ..store import transcripts
from ..transcripts.build_events import BuildEvent
from ..transcripts.event_types import EventType
from .analysis import Analysis, analyze_execution, event_log_path, find_execution_files

FREE_TEXT_FIELDS = ("error", "stack", "content", "command")


async def record_task(ctx: Context, event: BuildEvent) -> Scanned:
    """Keep a task's event, and learn from it at once."""
    return await scan(ctx, [await _log_event(ctx, event)])


async def complete(ctx: Context, event: BuildEvent) -> Analysis:
    """Analyze an execution that has ended. Its id may also be that of an agent's session."""
    assert event.type is EventType.EXECUTION_COMPLETED
    execution = event.execution_id
    is_logged = event_log_path(ctx, execution).exists()
    if is_logged or (event.cwd and not await _has_transcript(ctx, execution)):
        await _log_event(ctx, event)
    return await analyze_execution(ctx, await find_execution_files(ctx, execution))


async def _has_transcript(ctx: Context, execution: str) -> bool:
    known = await transcripts.paths(ctx.store.read, execution)
    return bool(known or await asyncio.to_thread(find_session, execution))


async def _log_event(ctx: Context, event: BuildEvent) -> Path:
    log = event_log_path(ctx, event.execution_id)
    started_in = await asyncio.to_thread(starting_folder, log)
    if event.cwd or not started_in:
        root = await _project_root(ctx, event.cwd)
        if started_in and root != await _project_root(ctx, started_in):
            raise Conflict(
                f"executionId `{event.execution_id}` belongs to {started_in}. "
                "Give each project's executions ids of their own."
            )
    scrubbed = {name: ctx.scrub(getattr(event, name)) for name in FREE_TEXT_FIELDS}
    await asyncio.to_thread(
        _append_once, log, event.model_copy(update=scrubbed).line().encode() + b"\n"
    )
    return log


async def _project_root(ctx: Context, cwd: str) -> Path:
    if not cwd:
        raise UserError("cwd is missing. Give the project's folder in an execution's first event.")
    try:
        root = locate(cwd, await transcripts.checkouts(ctx.store.read)).root
    except NoProject as reason:
        raise UserError(
            f"cwd names no project: {reason}. Give the absolute path of the project's folder."
        ) from None
    if not ctx.wants(root):
        raise UserError("cwd names a project that the config excludes. See [projects] there.")
    return root


def _append_once(log: Path, line: bytes) -> None:
    log.parent.mkdir(mode=0o700, exist_ok=True)
    with log.open("a+b") as file:
        file.seek(0)
        last = b"\n"
        for last in file:
            if last == line:
                return
        # A crash may have left half a line.
        file.write(line if last.endswith(b"\n") else b"\n" + line)
        file.flush()
        os.fsync(file.fileno())
