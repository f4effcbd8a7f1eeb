"""Events from a build agent. Each joins its execution's log, which is read as any transcript is."""

import asyncio
import os
from pathlib import Path

from .analysis import Analysis, analyse, log_of, transcripts_of
from .errors import Conflict, UserError
from .keeper import Keeper
from .projects import NoProject, locate
from .scan import Scanned, scan
from .store import transcripts
from .transcripts.build_events import BuildEvent, EventType
from .transcripts.folders import find_session
from .transcripts.reader import starting_folder

FREE_TEXT = ("error", "stack", "content", "command")


async def record_task(keeper: Keeper, event: BuildEvent) -> Scanned:
    """Keep a task's event, and learn from it at once."""
    return await scan(keeper, [await _log(keeper, event)])


async def complete(keeper: Keeper, event: BuildEvent) -> Analysis:
    """An execution has ended: one whose events came here, or a session."""
    assert event.type is EventType.EXECUTION_COMPLETED
    execution = event.execution_id
    is_logged = log_of(keeper, execution).exists()
    if is_logged or (event.cwd and not await _is_on_disk(keeper, execution)):
        await _log(keeper, event)
    return await analyse(keeper, await transcripts_of(keeper, execution))


async def _is_on_disk(keeper: Keeper, execution: str) -> bool:
    known = await transcripts.paths(keeper.store.read, execution)
    return bool(known or await asyncio.to_thread(find_session, execution))


async def _log(keeper: Keeper, event: BuildEvent) -> Path:
    log = log_of(keeper, event.execution_id)
    started_in = await asyncio.to_thread(starting_folder, log)
    if event.cwd or not started_in:
        root = await _project(keeper, event.cwd)
        if started_in and root != await _project(keeper, started_in):
            raise Conflict(
                f"executionId `{event.execution_id}` belongs to {started_in}. "
                "Give each project's executions ids of their own."
            )
    scrubbed = {name: keeper.scrub(getattr(event, name)) for name in FREE_TEXT}
    await asyncio.to_thread(_append, log, event.model_copy(update=scrubbed).line().encode() + b"\n")
    return log


async def _project(keeper: Keeper, cwd: str) -> Path:
    if not cwd:
        raise UserError("cwd is missing. Give the project's folder in an execution's first event.")
    try:
        root = locate(cwd, await transcripts.places(keeper.store.read)).root
    except NoProject as reason:
        raise UserError(
            f"cwd names no project: {reason}. Give the absolute path of the project's folder."
        ) from None
    if not keeper.config.projects.wants(root):
        raise UserError("cwd names a project that the config excludes. See [projects] there.")
    return root


def _append(log: Path, line: bytes) -> None:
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
