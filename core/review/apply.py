"""Carrying out verdicts: writing approved signs, removing retired ones, and committing.

The work is recorded in the database first (`Proposal.pending_work`), so if signkeeper crashes
half-way, it finishes at its next start.
"""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from threading import Event

from ..context import Context
from ..domain import lifecycle
from ..domain.errors import UserError
from ..domain.project import Project
from ..domain.proposal import PendingWork, Proposal, Stage, Status
from ..instructions import changes, git
from ..instructions.changes import Change
from ..instructions.commits import WriteResult, commit_of
from ..store import proposals, transcripts
from ..store.database import Db
from .committing import NOT_ASKED, change_of, commit_message, editing, in_own_thread, retry_pause
from .deliver import deliver
from .destination import goes_by_branch
from .verdicts import approve, retire


async def apply(
    ctx: Context,
    wanted: Callable[[Proposal], bool] = lambda proposal: True,
    *,
    commit: bool = True,
    grouped: bool = False,
) -> list[Proposal]:
    """Try the pending work of each wanted proposal once, and return those proposals.

    Each gets a commit of its own; `grouped` makes that one commit for each file.
    """

    unfinished = filter(wanted, await proposals.with_pending_work(ctx.store.read))
    tried = []
    for project in dict.fromkeys(proposal.project for proposal in unfinished):
        async with editing(ctx, project):
            tried += await _apply_pending(ctx, project, wanted, commit=commit, grouped=grouped)
    return tried


async def apply_verdict(ctx: Context, decided: Proposal) -> None:
    """Apply one proposal, and the sign that it replaces or removes."""
    await apply(ctx, lambda proposal: proposal.id in (decided.id, decided.replaces))


async def approve_together(ctx: Context, numbers: Sequence[int], *, by: str) -> None:
    """Approve several proposals of one project, and apply them in one commit.

    The lock is held throughout, or the daemon could commit them one by one.
    """
    if not numbers:
        return
    project = (await proposals.get(ctx.store.read, numbers[0])).project
    async with editing(ctx, project):
        for number in numbers:
            await approve(ctx, number, by=by)
        await _apply_pending(
            ctx, project, lambda proposal: proposal.id in numbers, commit=True, grouped=True
        )


async def apply_due(ctx: Context, project: Project) -> list[Proposal]:
    """Apply new verdicts, and retry the work whose pause is over."""
    now = ctx.now()

    def is_due(proposal: Proposal) -> bool:
        retry_at = proposal.retry_at
        return proposal.project == project and retry_at is not None and retry_at <= now

    return await apply(ctx, is_due)


async def _apply_pending(
    ctx: Context,
    project: Project,
    wanted: Callable[[Proposal], bool],
    *,
    commit: bool,
    grouped: bool,
) -> list[Proposal]:
    tried: dict[int, Status] = {}
    while True:
        unfinished = [
            proposal
            for proposal in await proposals.with_pending_work(ctx.store.read)
            if proposal.project == project
        ]
        untried = [
            proposal
            for proposal in unfinished
            if wanted(proposal) and tried.get(proposal.id) != proposal.status
        ]
        if not untried:
            break
        if delivered := await asyncio.to_thread(_going_by_branch, ctx, untried):
            done = await deliver(ctx, delivered, commit=commit, grouped=grouped)
            tried |= {proposal.id: proposal.status for proposal in (*delivered, *done)}
            continue
        root, target, branch = untried[0].project.root, untried[0].target, untried[0].branch
        chosen = (
            [other for other in untried if (other.target, other.branch) == (target, branch)]
            if grouped
            else untried[:1]
        )
        # A commit takes the whole file, so it includes our earlier, uncommitted changes to it.
        uncommitted = [
            proposal
            for proposal in unfinished
            if proposal.target == target and proposal.pending_work == PendingWork.COMMIT
            if not proposal.stage
        ]
        if uncommitted:
            # Leave out those that someone has committed, or that are on another branch.
            ours = [proposal.sign for proposal in uncommitted]
            signs = await asyncio.to_thread(changes.uncommitted_signs, root, target, ours)
            uncommitted = [proposal for proposal in uncommitted if proposal.sign.id in signs]
        batch = [
            proposal for proposal in unfinished if proposal in chosen or proposal in uncommitted
        ]
        result = await _apply_to_file(ctx, batch, branch, commit)
        # One sign that the file refuses must not hold back the others.
        if not result.written and len(chosen) > 1:
            grouped = False
            continue
        attempted = batch if result.written else chosen
        tried |= {proposal.id: proposal.status for proposal in attempted}
        async with ctx.store.transaction() as db:
            for before in attempted:
                proposal = await proposals.get(db, before.id)
                # If it was undone meanwhile, the next pass takes out what this one wrote.
                if proposal.status == before.status:
                    recorded = await _record(ctx, db, proposal, result, commit=commit)
                    tried[recorded.id] = recorded.status
    return [await proposals.get(ctx.store.read, number) for number in tried]


def _going_by_branch(ctx: Context, untried: list[Proposal]) -> list[Proposal]:
    """Those of one clone, since each clone has a branch of its own."""
    going = [proposal for proposal in untried if goes_by_branch(ctx, proposal)]
    return [proposal for proposal in going if proposal.project.root == going[0].project.root]


async def dry_run(ctx: Context, planned: Sequence[Proposal]) -> str:
    """What applying these proposals would change, as a diff."""
    diffs = []
    for target in dict.fromkeys(proposal.target for proposal in planned):
        chosen = [proposal for proposal in planned if proposal.target == target]
        edits = [await _change(ctx.store.read, proposal) for proposal in chosen]
        agents = await transcripts.agents(ctx.store.read, chosen[0].project)
        root = chosen[0].project.root
        diffs.append(await asyncio.to_thread(changes.diff, root, target, edits, agents=agents))
    return "".join(diffs)


async def _apply_to_file(
    ctx: Context, batch: list[Proposal], branch: str, commit: bool
) -> WriteResult:
    root, target = batch[0].project.root, batch[0].target
    settings = ctx.signs_for(root)
    # Replacements come last, so that nothing puts back what they take out.
    in_order = sorted(batch, key=lambda proposal: bool(proposal.replaces))
    edits = [await _change(ctx.store.read, proposal) for proposal in in_order]
    agents = await transcripts.agents(ctx.store.read, batch[0].project)

    def write_and_commit(stop: Event) -> WriteResult:
        try:
            if reason := next(filter(None, map(_why_not_removable, batch)), ""):
                return WriteResult(written=False, reason=reason, retry=True)
            return changes.write_and_commit(
                root,
                target,
                edits,
                commit=commit and settings.commit,
                message=commit_message(settings.commit_message, batch),
                branch="" if settings.delivers else settings.branch or branch,
                agents=agents,
                stop=stop,
            )
        except (UserError, OSError) as error:
            if all(map(_was_never_written, batch)):
                return WriteResult(written=True)
            return WriteResult(written=False, reason=str(error), retry=True)

    waiting = f"Waiting for git in {batch[0].project.name}; a hook or a prompt may be slow."
    return await in_own_thread(write_and_commit, waiting)


def _was_never_written(proposal: Proposal) -> bool:
    """True if the sign was undone before it ever reached its file: nothing is left to remove."""
    if proposal.status != Status.RETIRED or proposal.written_at:
        return False
    return not changes.presence(proposal.project.root, proposal.target, proposal.sign.id, "").sign


def _why_not_removable(proposal: Proposal) -> str:
    """Why a sign cannot be removed on this branch, or "" if it can.

    On a branch that never had the sign, removing it would seem to succeed.
    """
    if proposal.status != Status.RETIRED or proposal.pending_work != PendingWork.WRITE:
        return ""
    root, sign_id = proposal.project.root, proposal.sign.id
    if proposal.sign.correction:
        commit = commit_of(root, proposal.file, {sign_id: proposal.sign}, "--branches")
        found = changes.presence_of(root, proposal.target, proposal.sign, commit)
        where = ", ".join(found.branches)
        return f"the correction is on {where}, which is not checked out" if where else ""
    if changes.presence(root, proposal.target, sign_id, "").state != "elsewhere":
        return ""
    branches = git.branches_with(root, git.name_in(root, proposal.target), sign_id)
    if proposal.stage == Stage.MERGED and not git.last_commit(root, proposal.file, [sign_id]):
        return "the sign was merged, but your checkout does not have it yet; pull first"
    if branches and git.current_branch(root) not in branches:
        return f"the sign is on {', '.join(branches)}, which is not checked out"
    return ""


async def _change(db: Db, proposal: Proposal) -> Change:
    return await change_of(db, proposal, written=proposal.pending_work == PendingWork.COMMIT)


async def _record(
    ctx: Context, db: Db, proposal: Proposal, result: WriteResult, *, commit: bool
) -> Proposal:
    """Store what came of an attempt, and when to try again."""
    now, pause, reason = ctx.now(), retry_pause(ctx), ctx.scrub(result.reason)
    if not result.written:
        block = lifecycle.Block(reason, now + pause if result.retry else None)
        return await proposals.advance(db, proposal, block)
    write = lifecycle.Write(
        now=now,
        commit_id=result.commit,
        branch=result.branch,
        warning=ctx.scrub(result.warning),
        blocked_reason=reason,
        tries=proposal.tries,
    )
    held_back = ctx.signs_for(proposal.project.root).commit and not commit
    if held_back and not result.commit:
        write = replace(write, pending_work=PendingWork.COMMIT, blocked_reason=NOT_ASKED)
    elif result.retry and not result.commit:
        tries = proposal.tries + 1 if result.attempted else 0
        pause = retry_pause(ctx, tries)
        write = replace(write, pending_work=PendingWork.COMMIT, retry_at=now + pause, tries=tries)
    # The old sign is retired only now, so that a move to another file that fails loses nothing.
    old = await proposals.replaced(db, proposal)
    if proposal.status == Status.APPROVED and old and old.is_sign:
        await retire(db, old, lifecycle.Supersede(proposal, now, out_of_reach=old.is_unmerged))
    return await proposals.advance(db, proposal, write)
