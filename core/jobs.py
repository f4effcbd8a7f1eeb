"""The work that the daemon repeats. `bot/daemon.py` decides only when it runs."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from .context import Context
from .domain.project import Project
from .learn.history import forget_episodes
from .learn.scan import LAST_SCAN, Scanned, scan
from .reports.digest import LAST_DIGEST
from .review.deliver import follow_deliveries
from .review.maintain import decay, watch_branches, watch_signs
from .review.outbox import PAUSED_UNTIL
from .review.teammates import adopt_from_checkout
from .store import clock, proposals, state, transcripts


async def clear_problems(ctx: Context) -> None:
    """Forget what an earlier run reported. A problem that persists is soon reported again."""
    async with ctx.store.transaction() as db:
        await state.clear_problems(db)


async def follow_clock(ctx: Context) -> None:
    """If the clock was set back, nothing must wait for it to show the old time again."""
    from .learn.budget import OVERRUN_AT, RESTS_UNTIL  # slow to import

    past, deadlines = (LAST_SCAN, LAST_DIGEST, OVERRUN_AT), (PAUSED_UNTIL, RESTS_UNTIL)
    was = await clock.latest(ctx.store.read, past)
    if was and was > (now := ctx.now()):
        async with ctx.store.transaction() as db:
            await clock.set_back(db, was, now, past, deadlines)


async def scan_and_watch(ctx: Context) -> Scanned:
    """Read new transcripts, then look for edited or deleted signs and for switched branches."""
    await follow_clock(ctx)
    scanned = await scan(ctx)
    await watch_signs(ctx)
    await watch_branches(ctx)
    return scanned


async def age(ctx: Context, up_to_date: Collection[Project] = ()) -> None:
    """Do what the passing of time calls for. `up_to_date` are projects that were just scanned."""
    for project in await transcripts.projects(ctx.store.read):
        with suppress(OSError):  # One folder that we may not enter must not stop the others.
            if project not in up_to_date:
                await adopt_from_checkout(ctx, project)
    await decay(ctx, up_to_date)
    await forget_episodes(ctx)


async def follow(ctx: Context) -> None:
    """Ask the remotes about signs that were delivered. It may wait long for the network."""
    await follow_deliveries(ctx)


async def catch_up(ctx: Context, here: Path | None, project: Path | None = None) -> None:
    """For a command, which has no next scan: ask the remotes now, and count what they bring."""
    await follow_deliveries(ctx, at_once=True, here=here)
    # These sessions may have had a teammate's sign, which was unknown when they were read.
    if files := await transcripts.to_read_again(ctx.store.read):
        await scan(ctx, files, project=project)


async def projects_with_pending_work(ctx: Context) -> list[Project]:
    unfinished = await proposals.with_pending_work(ctx.store.read)
    return list(dict.fromkeys(proposal.project for proposal in unfinished))
