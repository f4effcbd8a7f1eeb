"""The analysis of one execution: an agent's session, or a build agent's log."""

import asyncio
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ..agents.sessions import find_session, read, transcript_stamps
from ..config.locations import execution_logs
from ..context import Context
from ..domain.errors import NotFound, UserError
from ..domain.knowledge import Known
from ..domain.session import AgentId, Outcome, Session
from ..learn.scan import scan
from ..store import events, knowledge, state, transcripts
from .tasks import Task, tasks_of

PUBLISHED_PREFIX = "analysed:"  # of keys in existing databases, so the spelling stays


@dataclass(frozen=True, kw_only=True)
class Analysis:
    execution: str
    agent: AgentId
    tasks: list[Task]
    malformed: int  # lines that could not be read
    lessons: list[Known]  # every lesson that this execution is evidence for
    skipped: str  # why nothing could be learned from it
    at: datetime  # when it was first analyzed with these tasks
    # What this analysis added to the store. Both are empty when it is repeated.
    new: list[Known]
    strengthened: list[int]


def event_log_path(ctx: Context, execution: str) -> Path:
    """Where an execution's events are kept. The id is hashed, since it may hold anything."""
    name = hashlib.sha256(execution.encode(errors="replace")).hexdigest()[:32]
    return execution_logs(ctx.folder) / f"{name}.jsonl"


async def find_execution_files(ctx: Context, execution: str) -> list[Path]:
    """The transcripts and event log with this id. The id is untrusted, so never used as a path."""
    files = await asyncio.to_thread(find_session, execution, ctx.config.transcripts.more_folders)
    files += [event_log_path(ctx, execution), *await transcripts.paths(ctx.store.read, execution)]
    if files := list(await asyncio.to_thread(transcript_stamps, files)):
        return files
    raise NotFound(
        f"There is no execution or session `{execution}` on this machine. "
        "Check the id, or send its events first."
    )


async def analyze_execution(
    ctx: Context, files: Sequence[Path], project: Path | None = None
) -> Analysis:
    """Report on the execution in these files, and store what it teaches."""
    sessions = await asyncio.to_thread(_read_execution, files)
    main, db = sessions[0], ctx.store.read
    calls = {call.ref: call for session in sessions for call in session.calls}
    tasks = await asyncio.to_thread(tasks_of, list(calls.values()), main.cwd)
    scanned = await scan(ctx, files, project=project)
    lessons = await knowledge.seen_in(db, main.id)
    lesson_ids = {known.lesson.id for known in lessons}
    return Analysis(
        execution=main.id,
        agent=main.agent,
        tasks=tasks,
        malformed=sum(session.malformed for session in sessions),
        lessons=lessons,
        skipped=next(iter(scanned.skipped), "") if scanned.skipped.total() == len(files) else "",
        at=await _publish_once(ctx, main.id, tasks),
        new=await knowledge.with_source(
            db, [lesson for lesson in scanned.new if lesson in lesson_ids]
        ),
        strengthened=[lesson for lesson in scanned.strengthened if lesson in lesson_ids],
    )


def totals(tasks: Sequence[Task]) -> dict[str, int]:
    return {
        "totalTasks": len(tasks),
        "successfulTasks": sum(task.outcome is Outcome.OK for task in tasks),
        "failedTasks": sum(task.outcome is Outcome.FAILED for task in tasks),
        "retriedTasks": sum(task.retried for task in tasks),
    }


def _read_execution(files: Sequence[Path]) -> list[Session]:
    sessions = [session for session in map(read, files) if session]
    if not sessions:
        raise UserError("That holds no session and no build log. Name a transcript, or a log.")
    if (count := len({session.id for session in sessions})) > 1:
        raise UserError(
            f"That holds {count} sessions. Name one, or read them all with `signkeeper extract`."
        )
    return sessions


async def _publish_once(ctx: Context, execution: str, tasks: Sequence[Task]) -> datetime:
    """Publish the event unless these tasks were analyzed before. Return when it was published."""
    # The hash covers the class and field names of Task, Failure and Outcome. Renaming one would
    # make every execution that users have analyzed look new.
    key = PUBLISHED_PREFIX + hashlib.sha256(ascii((execution, tasks)).encode()).hexdigest()
    async with ctx.store.transaction() as db:
        if earlier := await state.get_time(db, key):
            return earlier
        now = ctx.now()
        await state.put(db, key, now)
        await events.publish(
            db, events.Event.ANALYZED, {"executionId": execution, **totals(tasks)}, now
        )
    return now
