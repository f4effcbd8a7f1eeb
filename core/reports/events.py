"""Reading the event log, for a client that follows it."""

from ..context import Context
from ..domain.knowledge import Known
from ..domain.proposal import Proposal
from ..store import events, knowledge, proposals
from ..store.events import Event, LoggedEvent

__all__ = ["Event", "LoggedEvent", "after", "lesson_of", "proposal_of", "starting_id"]


async def starting_id(ctx: Context, last_seen: int | None) -> int:
    """The id after which a client's stream starts. A new client gets only future events."""
    latest = await events.latest_id(ctx.store.read)
    # An id above the latest comes from a database that has since been replaced.
    return latest if last_seen is None else min(last_seen, latest)


async def after(ctx: Context, last_id: int) -> list[LoggedEvent]:
    """The next batch of events, oldest first."""
    return await events.after(ctx.store.read, last_id)


async def lesson_of(ctx: Context, event: LoggedEvent) -> Known | None:
    """The lesson that a GOTCHA event names, as it is now."""
    found = await knowledge.with_source(ctx.store.read, [event.body["lesson"]])
    return found[0] if found else None


async def proposal_of(ctx: Context, event: LoggedEvent) -> Proposal:
    """The proposal that a PROPOSAL event names, as it is now."""
    return await proposals.get(ctx.store.read, event.body["proposal"])
