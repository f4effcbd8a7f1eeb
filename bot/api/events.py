"""The routes that take a build agent's events, and stream ours as server-sent events."""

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
    learned_fields,
)
from ..views.json_model import JsonModel
from .errors import documented_errors
from .state import Api, ApiState

KEEP_ALIVE_SECONDS = 15.0
STREAM = "text/event-stream"

router = APIRouter(prefix="/events")


class Received(JsonModel):
    success: bool = True
    analysis: ExecutionAnalysis | None = Field(description="After `execution.completed`.")
    new_gotchas: list[KnowledgeEntry]
    new_patterns: list[KnowledgeEntry]
    updated_entries: list[str]


@router.post("", responses=documented_errors(404, 409))
async def receive(event: BuildEvent, api: Api) -> Received:
    """Take one event, and learn from it at once. The same event twice adds nothing."""
    async with api.scanning() as ctx:
        if event.type is EventType.EXECUTION_COMPLETED:
            return Received(**vars(Analyzed.of(await events.complete(ctx, event), ctx.now())))
        scanned = await events.record_task(ctx, event)
    new = await look_up_ids(ctx, scanned.new)
    return Received(analysis=None, **learned_fields(new, scanned.strengthened, ctx.now()))


@router.get("", response_class=StreamingResponse, responses={200: {"content": {STREAM: {}}}})
async def stream(
    api: Api, last: Annotated[int | None, Header(alias="Last-Event-ID", ge=0)] = None
) -> StreamingResponse:
    """The events from now on, or those after `Last-Event-ID`; 0 gives them all."""
    frames = _frames(api, await event_log.starting_id(api.ctx, last))
    return StreamingResponse(frames, media_type=STREAM, headers={"Cache-Control": "no-store"})


async def _frames(api: ApiState, last: int) -> AsyncIterator[str]:
    ctx, next_keep_alive = api.ctx, 0.0
    async for _ in api.wakeup.listen():
        if time.monotonic() >= next_keep_alive:
            next_keep_alive = time.monotonic() + KEEP_ALIVE_SECONDS
            yield ": keep-alive\n\n"
        while not api.closing.is_set():
            batch = await event_log.after(ctx, last)
            if not batch:
                break
            for event in batch:
                data = {"type": event.name, "timestamp": event.at, **await _payload(ctx, event)}
                yield f"id: {event.id}\nevent: {event.name}\ndata: {json.dumps(data)}\n\n"
            last = batch[-1].id
        if api.closing.is_set():
            return


async def _payload(ctx: Context, event: LoggedEvent) -> dict[str, object]:
    """The log holds only ids. The lesson or proposal is sent as it is now."""
    now = ctx.now()
    if event.name == Event.GOTCHA:
        known = await event_log.lesson_of(ctx, event)
        entry = KnowledgeEntry.of(known, now).as_dict() if known else None
        return {"knowledgeEntryId": str(event.body["lesson"]), "entry": entry}
    if event.name == Event.PROPOSAL:
        proposal = ClaudeMdProposal.of(await event_log.proposal_of(ctx, event), now)
        return {"proposalId": proposal.id, "proposal": proposal.as_dict()}
    return event.body
