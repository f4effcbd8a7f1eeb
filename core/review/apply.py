"""Paying what is owed: writing approved signs, removing retired ones, and committing."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from datetime import datetime, timedelta
from threading import Event

from filelock import AsyncFileLock, Timeout

from ..context import Context
from ..domain.errors import UserError
from ..domain.project import Project
from ..domain.proposal import PendingWork, Proposal, Status
from ..instructions import changes, git
from ..instructions.changes import Change
from ..instructions.commits import WriteResult
from ..store import proposals, transcripts
from ..store.database import Db
from .verdicts import approve, replaced_by, retire

log = logging.getLogger(__name__)

SILENT_SECONDS = 3  # a longer wait is explained
FIRST_RETRY = timedelta(seconds=30)
LONGEST_RETRY = timedelta(hours=6)
NOT_ASKED = "no commit was asked for"


async def apply(
    ctx: Context,
    wanted: Callable[[Proposal], bool] = lambda proposal: True,
    *,
    commit: bool = True,
    grouped: bool = False,
) -> list[Proposal]:
    """Try each wanted proposal once, and give them as they then stand.

    Each gets a commit of its own; `grouped` makes that one commit for each file.
    """

    async def in_turn(project: Project) -> list[Proposal]:
        async with _editing(ctx, project):
            return await _pay(ctx, project, wanted, commit=commit, grouped=grouped)

    owing = await proposals.owing(ctx.store.read)
    projects = dict.fromkeys(one.project for one in owing if wanted(one))
    return [one for project in projects for one in await in_turn(project)]


async def apply_verdict(ctx: Context, decided: Proposal) -> None:
    """What one verdict owes: for itself, and for the sign that it replaces or removes."""
    await apply(ctx, lambda one: one.id in (decided.id, decided.replaces))


async def approve_together(ctx: Context, numbers: Sequence[int], *, by: str) -> None:
    """Approve and apply in one turn, or the daemon could commit them one by one.

    All are of one project.
    """
    if not numbers:
        return
    project = (await proposals.get(ctx.store.read, numbers[0])).project
    async with _editing(ctx, project):
        for number in numbers:
            await approve(ctx, number, by=by)
        await _pay(ctx, project, lambda one: one.id in numbers, commit=True, grouped=True)


async def apply_due(ctx: Context, project: Project) -> list[Proposal]:
    """The daemon's part: fresh verdicts, and whatever is worth another try."""
    now = ctx.now()

    def is_due(one: Proposal) -> bool:
        return one.project == project and one.retry_at is not None and one.retry_at <= now

    return await apply(ctx, is_due)


def retry_pause(ctx: Context) -> timedelta:
    return min(FIRST_RETRY, timedelta(seconds=ctx.config.schedule.scan_seconds))


@asynccontextmanager
async def _editing(ctx: Context, project: Project) -> AsyncIterator[None]:
    """The daemon and a command in a terminal must not both be editing one project."""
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


async def _pay(
    ctx: Context,
    project: Project,
    wanted: Callable[[Proposal], bool],
    *,
    commit: bool,
    grouped: bool,
) -> list[Proposal]:
    tried: dict[int, Status] = {}
    while True:
        owing = [one for one in await proposals.owing(ctx.store.read) if one.project == project]
        untried = [one for one in owing if wanted(one) and tried.get(one.id) != one.status]
        if not untried:
            break
        target = untried[0].target
        own = [one for one in untried if one.target == target] if grouped else untried[:1]
        # A commit takes the whole file, so our uncommitted changes to it always go along.
        along = [
            one for one in owing if one.target == target and one.pending_work == PendingWork.COMMIT
        ]
        if along:  # Not those that someone has committed since, or that are on another branch.
            signs = await asyncio.to_thread(changes.uncommitted_signs, project.root, target)
            along = [one for one in along if one.sign.id in signs]
        batch = [one for one in owing if one in own or one in along]
        receipt = await _apply_to_file(ctx, batch, commit)
        # One sign that the file refuses must not hold back the others.
        if not receipt.written and len(own) > 1:
            grouped = False
            continue
        concerned = batch if receipt.written else own
        tried |= {one.id: one.status for one in concerned}
        async with ctx.store.transaction() as db:
            for before in concerned:
                proposal = await proposals.get(db, before.id)
                # Undone meanwhile: the next pass takes out whatever this one wrote.
                if proposal.status == before.status:
                    recorded = await _record(ctx, db, proposal, receipt, commit=commit)
                    tried[recorded.id] = recorded.status
    return [await proposals.get(ctx.store.read, number) for number in tried]


async def dry_run(ctx: Context, planned: Sequence[Proposal]) -> str:
    """What carrying these out would change, as a diff."""
    diffs = []
    for target in dict.fromkeys(one.target for one in planned):
        own = [one for one in planned if one.target == target]
        edits = [await _change(ctx.store.read, one) for one in own]
        agents = await transcripts.agents(ctx.store.read, own[0].project)
        root = own[0].project.root
        diffs.append(await asyncio.to_thread(changes.diff, root, target, edits, agents=agents))
    return "".join(diffs)


async def _apply_to_file(ctx: Context, batch: list[Proposal], commit: bool) -> WriteResult:
    root, target = batch[0].project.root, batch[0].target
    settings = ctx.config.signs_for(root)
    # Replacements come last, so that nothing puts back what they take out.
    in_order = sorted(batch, key=lambda one: bool(one.replaces))
    edits = [await _change(ctx.store.read, one) for one in in_order]
    agents = await transcripts.agents(ctx.store.read, batch[0].project)

    def write_and_commit(stop: Event) -> WriteResult:
        try:
            if away := next(filter(None, map(_out_of_reach, batch)), ""):
                return WriteResult(written=False, reason=away, retry=True)
            return changes.write_and_commit(
                root,
                target,
                edits,
                commit=commit and settings.commit,
                message=_message(settings.commit_message, batch),
                branch=settings.branch,
                agents=agents,
                stop=stop,
            )
        except (UserError, OSError) as error:
            if all(map(_never_arrived, batch)):
                return WriteResult(written=True)
            return WriteResult(written=False, reason=str(error), retry=True)

    return await _in_own_thread(write_and_commit, batch[0].project)


async def _in_own_thread(work: Callable[[Event], WriteResult], project: Project) -> WriteResult:
    """Hooks that hang must not use up the shared threads. Cancelling stops git, and awaits it."""
    stop = Event()
    with ThreadPoolExecutor(1) as thread:
        working = asyncio.wrap_future(thread.submit(work, stop))
        try:
            await asyncio.wait([working], timeout=SILENT_SECONDS)
            if not working.done():
                log.warning("Waiting for git in %s; a hook or a prompt may be slow.", project.name)
            return await asyncio.shield(working)
        finally:
            stop.set()
            await asyncio.wait([working])


def _never_arrived(proposal: Proposal) -> bool:
    """Undone, and its file refused the sign just as it refuses the removal."""
    if proposal.status != Status.RETIRED or proposal.written_at:
        return False
    return not changes.presence(proposal.project.root, proposal.target, proposal.sign.id, "").sign


def _out_of_reach(proposal: Proposal) -> str:
    """Why a sign cannot be taken out from here, where its absence would pass for success."""
    if proposal.status != Status.RETIRED or proposal.pending_work != PendingWork.WRITE:
        return ""
    found = changes.presence(proposal.project.root, proposal.target, proposal.sign.id, "")
    if found.branches and git.current_branch(proposal.project.root) not in found.branches:
        return f"the sign is on {', '.join(found.branches)}, which is not checked out"
    return ""


async def _change(db: Db, proposal: Proposal) -> Change:
    written = proposal.pending_work == PendingWork.COMMIT
    if proposal.status == Status.RETIRED:
        return Change(remove=proposal.sign.id, written=written)
    old = await proposals.replaced(db, proposal)
    remove = old.sign.id if old and old.target == proposal.target else ""
    return Change(add=proposal.sign, remove=remove, written=written)


def _message(template: str, batch: list[Proposal]) -> str:
    actions = {_action(one) for one in batch}
    title = " ".join(batch[0].sign.title.split())[:60]
    return template.format(
        action=actions.pop() if len(actions) == 1 else "update",
        title=title if len(batch) == 1 else f"{title} and {len(batch) - 1} more",
        file=batch[0].file,
        number=", ".join(str(one.id) for one in batch),
    )


def _action(proposal: Proposal) -> str:
    if proposal.status == Status.RETIRED:
        return "remove"
    return "replace" if proposal.replaces else "add"


async def _record(
    ctx: Context, db: Db, proposal: Proposal, receipt: WriteResult, *, commit: bool
) -> Proposal:
    now, pause = ctx.now(), retry_pause(ctx)
    facts: dict[str, object] = {"blocked_reason": ctx.scrub(receipt.reason)}
    if not receipt.written:
        return await proposals.change(db, proposal, **facts, retry_at=now + pause)
    facts |= {"commit_id": receipt.commit, "branch": receipt.branch}
    facts |= {
        "warning": ctx.scrub(receipt.warning),
        "pending_work": PendingWork.NOTHING,
        "retry_at": None,
    }
    held = ctx.config.signs_for(proposal.project.root).commit and not commit
    if held and not receipt.commit:
        facts |= {"pending_work": PendingWork.COMMIT, "blocked_reason": NOT_ASKED}
    elif receipt.retry and not receipt.commit:
        # An attempt runs their hooks, or opens a signing prompt, so attempts grow rarer.
        tries = proposal.tries + 1 if receipt.attempted else 0
        pause = min(LONGEST_RETRY, pause * 2 ** min(tries, 20))
        facts |= {"pending_work": PendingWork.COMMIT, "retry_at": now + pause, "tries": tries}
    if proposal.status == Status.APPROVED:
        facts |= {"status": Status.APPLIED, "written_at": proposal.written_at or now}
        await _retire_replaced(db, proposal, now)
    return await proposals.change(db, proposal, **facts)


async def _retire_replaced(db: Db, proposal: Proposal, now: datetime) -> None:
    """Only once its replacement is in place, so that a failed move loses nothing."""
    old = await proposals.replaced(db, proposal)
    if old and old.status != Status.RETIRED:
        pending_work = PendingWork.WRITE if old.target != proposal.target else PendingWork.NOTHING
        await retire(
            db, old, now, pending_work=pending_work, notes=replaced_by(proposal), decided_by=""
        )
