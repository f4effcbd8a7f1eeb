"""The message bus: a build agent's events in, and ours out as server-sent events."""

import json
import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header
from fastapi.responses import StreamingResponse
from pydantic import Field

from ...core.context import Context
from ...core.executions import events
from ...core.reports import events as event_log
from ...core.reports.events import Event, LoggedEvent
from ...core.reports.knowledge import look_up_ids
from ...core.transcripts.build_events import BuildEvent
from ...core.transcripts.event_types import EventType
from ..views.json import (
    Analyzed,
    ClaudeMdProposal,
    ExecutionAnalysis,
    KnowledgeEntry,
    Shape,
    learned_fields,
)
from .problems import documented
from .state import ApiState, Shared

KEEP_ALIVE_SECONDS = 15.0
STREAM = "text/event-stream"

router = APIRouter(prefix="/events")


class Received(Shape):
    success: bool = True
    analysis: ExecutionAnalysis | None = Field(description="After `execution.completed`.")
    new_gotchas: list[KnowledgeEntry]
    new_patterns: list[KnowledgeEntry]
    updated_entries: list[str]


@router.post("", responses=documented(404, 409))
async def receive(event: BuildEvent, context: Shared) -> Received:
    """Take one event, and learn from it at once. The same event twice adds nothing."""
    async with context.scanning() as ctx:
        if event.type is EventType.EXECUTION_COMPLETED:
            return Received(**vars(Analyzed.of(await events.complete(ctx, event), ctx.now())))
        scanned = await events.record_task(ctx, event)
    new = await look_up_ids(ctx, scanned.new)
    return Received(analysis=None, **learned_fields(new, scanned.strengthened, ctx.now()))


@router.get("", response_class=StreamingResponse, responses={200: {"content": {STREAM: {}}}})
async def stream(
    context: Shared, last: Annotated[int | None, Header(alias="Last-Event-ID", ge=0)] = None
) -> StreamingResponse:
    """The events from now on, or those after `Last-Event-ID`; 0 gives them all."""
    frames = _frames(context, await event_log.starting_id(context.ctx, last))
    return StreamingResponse(frames, media_type=STREAM, headers={"Cache-Control": "no-store"})


async def _frames(context: ApiState, last: int) -> AsyncIterator[str]:
    ctx, speak_at = context.ctx, 0.0
    async for _ in context.wakeup.listen():
        if time.monotonic() >= speak_at:
            speak_at = time.monotonic() + KEEP_ALIVE_SECONDS
            yield ": keep-alive\n\n"
        while not context.closing.is_set():
            batch = await event_log.after(ctx, last)
            if not batch:
                break
            for event in batch:
                data = {"type": event.name, "timestamp": event.at, **await _payload(ctx, event)}
                yield f"id: {event.id}\nevent: {event.name}\ndata: {json.dumps(data)}\n\n"
            last = batch[-1].id
        if context.closing.is_set():
            return


async def _payload(ctx: Context, event: LoggedEvent) -> dict[str, object]:
    """The log holds ids; what they name is sent as it stands today."""
    now = ctx.now()
    if event.name == Event.GOTCHA:
        known = await event_log.lesson_of(ctx, event)
        entry = KnowledgeEntry.of(known, now).plain() if known else None
        return {"knowledgeEntryId": str(event.body["lesson"]), "entry": entry}
    if event.name == Event.PROPOSAL:
        proposal = ClaudeMdProposal.of(await event_log.proposal_of(ctx, event), now)
        return {"proposalId": proposal.id, "proposal": proposal.plain()}
    return event.body
