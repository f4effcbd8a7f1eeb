"""What keeps a guard from holding, for `status` and `doctor`. The hook itself says nothing."""

import time
from contextlib import suppress

from ..context import Context
from ..domain.guard import Guard
from ..store import guards
from ..text.clip import clip
from .decide import is_in_force, write_index
from .index import MISSED, MISSED_SECONDS
from .settings import agents_here


async def guard_problems(ctx: Context) -> list[str]:
    stopped = await stopped_guards(ctx)
    problems = [_describe(guard) for guard in stopped if guard.everywhere or ctx.wants(guard.root)]
    is_any_on = any(guard not in stopped for guard in await guards.active(ctx.store.read))
    if is_any_on and all(each.problem() for each in agents_here()):
        problems.append("No agent runs the guards' hook. Run `signkeeper enforce --hook`.")
    return problems


async def stopped_guards(ctx: Context) -> list[Guard]:
    """Those that nobody switched off, but whose rule has changed."""
    gone = [guard for guard in await guards.active(ctx.store.read) if not is_in_force(guard)]
    return [*await guards.lapsed(ctx.store.read), *gone]


async def forget_stopped(ctx: Context) -> list[Guard]:
    stopped = await stopped_guards(ctx)
    async with ctx.store.transaction() as db:
        for guard in stopped:
            await guards.switch_off(db, guard)
        write_index(ctx.folder, await guards.active(db))
    return stopped


def missed_calls(ctx: Context) -> int:
    """How many calls the hook has lately let through, because it was slow or met an error."""
    with suppress(OSError):
        found = (ctx.folder / MISSED).stat()
        return found.st_size if time.time() - found.st_mtime < MISSED_SECONDS else 0
    return 0


def _describe(guard: Guard) -> str:
    if guard.proposal:
        why, which = f"#{guard.proposal} was reworded", str(guard.proposal)
    else:
        why, which = (
            f"its line in {guard.file} is gone, changed or now has a condition",
            "FILE:LINE",
        )
    return (
        f"The guard for “{clip(guard.rule, 80)}” no longer holds: {why}. "
        f"Renew it with `signkeeper enforce {which}`, or drop it with `signkeeper enforce --prune`."
    )
