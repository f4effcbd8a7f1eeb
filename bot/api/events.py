"""The message bus: a build agent's events in, and ours out as server-sent events."""

import json
import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header
from fastapi.responses import StreamingResponse
from pydantic import Field

from ...core.context import Context
from ...core.domain.finding import Kind
from ...core.executions import events
from ...core.store import events as stored
from ...core.store import knowledge, proposals
from ...core.store.state import Event
from ...core.transcripts.build_events import BuildEvent
from ...core.transcripts.event_types import EventType
from ..views.json import Analyzed, ClaudeMdProposal, ExecutionAnalysis, KnowledgeEntry, Shape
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
    found = await knowledge.with_source(ctx.store.read, scanned.new)
    new = [KnowledgeEntry.of(one, ctx.now()) for one in found]
    return Received(
        analysis=None,
        new_gotchas=[entry for entry in new if entry.type == Kind.GOTCHA],
        new_patterns=[entry for entry in new if entry.type == Kind.PATTERN],
        updated_entries=list(map(str, scanned.strengthened)),
    )


@router.get("", response_class=StreamingResponse, responses={200: {"content": {STREAM: {}}}})
async def stream(
    context: Shared, last: Annotated[int | None, Header(alias="Last-Event-ID", ge=0)] = None
) -> StreamingResponse:
    """The events from now on, or those after `Last-Event-ID`; 0 gives them all."""
    latest = await stored.latest(context.ctx.store.read)
    # An id from the future is one of a database that has since been replaced.
    frames = _frames(context, latest if last is None else min(last, latest))
    return StreamingResponse(frames, media_type=STREAM, headers={"Cache-Control": "no-store"})


async def _frames(context: ApiState, last: int) -> AsyncIterator[str]:
    ctx, speak_at = context.ctx, 0.0
    async for _ in context.bell.rings():
        if time.monotonic() >= speak_at:
            speak_at = time.monotonic() + KEEP_ALIVE_SECONDS
            yield ": keep-alive\n\n"
        while not context.closing.is_set():
            batch = await stored.after(ctx.store.read, last)
            if not batch:
                break
            for event in batch:
                data = {"type": event.name, "timestamp": event.at, **await _payload(ctx, event)}
                yield f"id: {event.id}\nevent: {event.name}\ndata: {json.dumps(data)}\n\n"
            last = batch[-1].id
        if context.closing.is_set():
            return


async def _payload(ctx: Context, event: stored.Published) -> dict[str, object]:
    """The log holds ids; what they name is sent as it stands today."""
    db, now = ctx.store.read, ctx.now()
    if event.name == Event.GOTCHA:
        found = await knowledge.with_source(db, [event.body["lesson"]])
        entry = KnowledgeEntry.of(found[0], now).plain() if found else None
        return {"knowledgeEntryId": str(event.body["lesson"]), "entry": entry}
    if event.name == Event.PROPOSAL:
        proposal = ClaudeMdProposal.of(await proposals.get(db, event.body["proposal"]), now)
        return {"proposalId": proposal.id, "proposal": proposal.plain()}
    return event.body
