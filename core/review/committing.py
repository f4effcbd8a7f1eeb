"""What committing in a checkout and delivering on a branch have in common."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from datetime import timedelta
from threading import Event
from typing import TypeVar

from msgspec import structs

from ..context import Context
from ..domain.project import Project
from ..domain.proposal import Proposal, Status
from ..instructions.changes import Change
from ..store import proposals
from ..store.database import Db

log = logging.getLogger(__name__)

SILENT_SECONDS = 3  # after this, the log says what we are waiting for
FIRST_RETRY = timedelta(seconds=30)
LONGEST_RETRY = timedelta(hours=6)
NOT_ASKED = "no commit was asked for"

T = TypeVar("T")


def retry_pause(ctx: Context, tries: int = 0) -> timedelta:
    """Each try may run the user's hooks or open a signing prompt, so the pauses double."""
    first = min(FIRST_RETRY, timedelta(seconds=ctx.config.schedule.scan_seconds))
    return min(LONGEST_RETRY, first * (1 << min(tries, 20)))


@asynccontextmanager
async def editing(ctx: Context, project: Project) -> AsyncIterator[None]:
    """Hold the project's lock, so that the daemon and a command never edit it together."""
    from filelock import AsyncFileLock, Timeout  # slow to import

    lock = AsyncFileLock(ctx.folder / f"apply-{project.id}.lock")
    try:
        await lock.acquire(timeout=SILENT_SECONDS)
    except Timeout:
        log.warning(
            "Waiting for signkeeper's other commit in %s; a hook may be slow.", project.name
        )
        await lock.acquire()
    try:
        yield
    finally:
        await lock.release()


async def in_own_thread(work: Callable[[Event], T], waiting: str = "") -> T:
    """Run git in a new thread, so that hooks which hang cannot use up the shared ones.

    `waiting` is logged if it takes long. If the task is cancelled, git is stopped, and we wait
    for it to end.
    """
    stop = Event()
    with ThreadPoolExecutor(1) as thread:
        working = asyncio.wrap_future(thread.submit(work, stop))
        try:
            await asyncio.wait([working], timeout=SILENT_SECONDS)
            if waiting and not working.done():
                log.warning("%s", waiting)
            return await asyncio.shield(working)
        finally:
            stop.set()
            await asyncio.wait([working])


async def change_of(db: Db, proposal: Proposal, *, written: bool = False) -> Change:
    if proposal.status == Status.RETIRED and (edit := proposal.sign.edit):
        reverse = structs.replace(proposal.sign, correction=edit.reversed())
        return Change(add=reverse, written=written)
    if proposal.status == Status.RETIRED:
        return Change(remove=proposal.sign.id, written=written)
    old = await proposals.replaced(db, proposal)
    remove = old.sign.id if old and old.target == proposal.target else ""
    return Change(add=proposal.sign, remove=remove, written=written)


def commit_message(template: str, batch: Sequence[Proposal]) -> str:
    actions = {_action(proposal) for proposal in batch}
    title = " ".join(batch[0].sign.title.split())[:60]
    return template.format(
        action=actions.pop() if len(actions) == 1 else "update",
        title=title if len(batch) == 1 else f"{title} and {len(batch) - 1} more",
        file=batch[0].file,
        number=", ".join(str(proposal.id) for proposal in batch),
    )


def _action(proposal: Proposal) -> str:
    if proposal.sign.correction:
        return "restore" if proposal.status == Status.RETIRED else "fix"
    if proposal.status == Status.RETIRED:
        return "remove"
    return "replace" if proposal.replaces else "add"
