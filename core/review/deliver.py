"""Delivering verdicts on our own branch, and following them until they are merged.

`core/delivery/` does the work in git, and reports which signs are where. This module records that
for the proposals that were delivered, and `progress.py` for the rest.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path

from msgspec import structs

from ..context import Context
from ..delivery.branch import Edit
from ..delivery.errors import Refused, WordedOtherwise
from ..delivery.sync import Report, Request, synchronise
from ..domain import lifecycle
from ..domain.errors import UserError
from ..domain.finding import Kind
from ..domain.project import Project
from ..domain.proposal import PendingWork, Proposal, Stage, Status
from ..store import proposals, state, transcripts
from ..store.database import Db
from .committing import NOT_ASKED, change_of, commit_message, editing, in_own_thread, retry_pause
from .draft import sign_id
from .fate import is_plain_text
from .maintain import track_record_of
from .progress import follow_all, is_ours, key_of, pushed_stage
from .verdicts import retire

# How often the remote is asked, in scans: while a change waits to be merged, and otherwise.
SCANS_WHILE_UNMERGED, SCANS_WHILE_ACTIVE, SCANS_WHILE_IDLE = 2, 15, 1440
ACTIVE_FOR = timedelta(days=30)  # after a project's last session or verdict
LONGEST_OFFLINE_RETRY = timedelta(minutes=15)
PULL_REQUEST_TITLE = "rules for coding agents"
BOTH_WORDINGS = "A teammate approved this in other words. Both stay, unless you undo yours."


async def deliver(
    ctx: Context, chosen: Sequence[Proposal], *, commit: bool, grouped: bool
) -> list[Proposal]:
    """Try the pending work of one project's proposals once. Hold the project's lock."""
    if commit:
        return await _round(ctx, chosen[0].project, chosen, grouped=grouped)
    async with ctx.store.transaction() as db:
        block = lifecycle.Block(f"{NOT_ASKED}, and delivery needs one", None)
        return [await proposals.advance(db, proposal, block) for proposal in chosen]


async def follow_deliveries(
    ctx: Context, *, at_once: bool = False, here: Path | None = None
) -> None:
    """Ask the remotes whose turn it is what has become of the signs.

    `at_once` also asks about whatever is unmerged, and about the project at `here`.
    """
    if here and ctx.signs_for(here).delivers:
        async with ctx.store.transaction() as db:
            await transcripts.project_at(db, here)
    unmerged = {p.project.root: p.project for p in await proposals.unmerged(ctx.store.read)}
    known = {project.root: project for project in await transcripts.projects(ctx.store.read)}
    for root, project in (known | unmerged).items():
        waits = root in unmerged
        if not (waits or ctx.signs_for(root).delivers) or not _is_usable(ctx, root):
            continue
        if (at_once and (waits or root == here)) or await _is_due(ctx, project, waits=waits):
            async with editing(ctx, project):
                await _round(ctx, project, [], grouped=False)


def _is_usable(ctx: Context, root: Path) -> bool:
    return ctx.wants(root) and os.access(root / ".git", os.R_OK)


async def _is_due(ctx: Context, project: Project, *, waits: bool) -> bool:
    db, now = ctx.store.read, ctx.now()
    last = await state.get_time(db, _last_round_key(project))
    if not last or last > now:
        return True
    scans = (now - last).total_seconds() / ctx.config.schedule.scan_seconds
    if waits or not SCANS_WHILE_ACTIVE <= scans < SCANS_WHILE_IDLE:
        return scans >= (SCANS_WHILE_UNMERGED if waits else SCANS_WHILE_IDLE)
    since = now - ACTIVE_FOR
    return bool(await transcripts.sessions(db, project, since)) or any(
        sign.decided_at and sign.decided_at > since
        for sign in await proposals.having(db, Status.APPLIED, project=project)
    )


def _last_round_key(project: Project) -> str:
    return f"fetched:{project.root}"


async def _round(
    ctx: Context, project: Project, chosen: Sequence[Proposal], *, grouped: bool
) -> list[Proposal]:
    """Deliver the chosen proposals, follow the rest, and return those that were worked on."""
    known = await proposals.having(
        ctx.store.read, Status.APPROVED, Status.APPLIED, Status.RETIRED, project=project
    )
    known = [proposal for proposal in known if not proposal.removal]
    # What waits on another clone's branch is followed from there.
    known = [p for p in known if p.project.root == project.root or not p.is_unmerged]
    work = _work(ctx, known, {proposal.id for proposal in chosen})
    request = await _request(ctx, project, known, work, grouped=grouped)
    waiting = f"Waiting for git in {project.name}; the remote or a hook may be slow."
    report = await in_own_thread(partial(synchronise, request), waiting if work else "")
    async with ctx.store.transaction() as db:
        await state.put(db, _last_round_key(project), ctx.now())
        done = [await _record(ctx, db, before, report, pushes=request.pushes) for before in work]
    again = [p for p in done if p and isinstance(report.refusals.get(p.id), WordedOtherwise)]
    if report.is_current:
        again += await follow_all(ctx, project, report, known, work)
    # Pending work tells its own problem, and offline is no problem while nothing waits.
    is_untold = any(p.is_unmerged for p in known) and not any(p.pending_work for p in known)
    problem = f"The signs of {project.name} could not be followed, because {report.problem}."
    await ctx.report(f"delivery in {project.root}", problem if report.problem and is_untold else "")
    redone = await _round(ctx, project, again, grouped=grouped) if again else []
    return list({proposal.id: proposal for proposal in (*done, *redone) if proposal}.values())


def _work(ctx: Context, known: Sequence[Proposal], chosen: set[int]) -> list[Proposal]:
    """The chosen, with whatever a push would carry along. Replacements come last."""
    if not known:
        return []
    if ctx.signs_for(known[0].project.root).pushes:
        unpushed = [
            proposal
            for proposal in known
            if proposal.stage == Stage.COMMITTED and proposal.pending_work != PendingWork.WRITE
        ]
        # One with pending work has a time for its next try. The others date from `branch` mode.
        if chosen or not any(proposal.pending_work for proposal in unpushed):
            chosen = chosen | {proposal.id for proposal in unpushed}
    work = (proposal for proposal in known if proposal.id in chosen)
    return sorted(work, key=lambda proposal: bool(proposal.replaces))


async def _request(
    ctx: Context,
    project: Project,
    known: Sequence[Proposal],
    work: Sequence[Proposal],
    *,
    grouped: bool,
) -> Request:
    db, root = ctx.store.read, project.root
    settings = ctx.signs_for(root)
    batches: dict[object, list[Proposal]] = {}
    for proposal in work:
        # What has been pushed is the reviewers' to change, so it is never committed again.
        if proposal.pending_work == PendingWork.WRITE or proposal.stage == Stage.COMMITTED:
            batches.setdefault(proposal.target if grouped else proposal.id, []).append(proposal)
    edits = {
        tuple(proposal.id for proposal in batch): Edit(
            batch[0].file,
            [await change_of(db, proposal) for proposal in batch],
            commit_message(settings.commit_message, batch),
            made={proposal.commit_id for proposal in batch},
        )
        for batch in batches.values()
    }
    own = [p for p in known if p in work or (p.is_unmerged and is_ours(p))]
    keeps_up = settings.pushes and own and not any(proposal.pending_work for proposal in own)
    files = {p.file for p in known if p.target.is_relative_to(root)}
    return Request(
        root=root,
        base=settings.branch,
        pushes=settings.pushes,
        scratch=ctx.folder / f"checkout-{project.id}",
        edits=edits,
        only_looks=not (work or keeps_up),
        files=files | {settings.file} - {""},
        corrections={
            key_of(p): p.sign
            for p in known
            if p.sign.correction and (p.is_sign or p.stage or p in work)
        },
        agents=await transcripts.agents(db, project),
        title=settings.commit_message.format(
            action="update",
            title=PULL_REQUEST_TITLE,
            file=own[0].file if own else "",
            number=", ".join(str(proposal.id) for proposal in own),
        ).partition("\n")[0],
        counts={p.sign.id: await _counts(db, p) for p in own if p.is_sign},
    )


async def _counts(db: Db, proposal: Proposal) -> str:
    lesson, record = proposal.lesson, await track_record_of(db, proposal)
    if proposal.is_from_audit and proposal.sign.flagged:
        return f"Found by the audit: {proposal.sign.flagged.kind}."
    if lesson.submitted:
        return "Added by hand or imported, so no sessions were counted."
    failed, tried = record.failed_before, record.tried_before
    if lesson.finding.kind == Kind.GOTCHA:
        return f"Failed in {failed} of {tried} session{'s' * (tried != 1)}."
    verb = "Said" if lesson.finding.kind == Kind.DECISION else "Seen"
    return f"{verb} in {failed} session{'s' * (failed != 1)}."


async def _record(
    ctx: Context, db: Db, before: Proposal, report: Report, *, pushes: bool
) -> Proposal | None:
    """Store what came of a proposal's work. None if it was undone meanwhile."""
    proposal, now = await proposals.get(db, before.id), ctx.now()
    if proposal.status != before.status:
        return None
    refusal = report.refusals.get(proposal.id)
    in_base, on_branch = (key_of(proposal) in signs for signs in report.places)
    never_written = proposal.status == Status.RETIRED and not (proposal.written_at or on_branch)
    if never_written and not report.commits.get(proposal.id):
        return await proposals.advance(db, proposal, lifecycle.Write(now=now))
    if isinstance(refusal, WordedOtherwise):
        sign, warning = proposal.sign, proposal.warning
        if sign.id in refusal.sign_ids:  # With an id of its own, each is undone on its own.
            sign, warning = structs.replace(sign, id=sign_id(sign.id, sign.solution)), BOTH_WORDINGS
        return await proposals.advance(db, proposal, lifecycle.DeliverAgain(now, sign, warning))
    if refusal:
        reason, tries, pause = _setback(ctx, proposal, refusal)
        return await proposals.advance(db, proposal, lifecycle.Block(reason, now + pause, tries))
    write = lifecycle.Write(
        now=now,
        commit_id=report.commits.get(proposal.id, proposal.commit_id),
        branch=report.remote.branch,
        stage=Stage.COMMITTED,
        warning=proposal.warning,
    )
    if report.is_pushed:
        write = replace(write, stage=pushed_stage(report), link=report.link)
    elif proposal.id not in report.commits:
        write = replace(write, stage=proposal.stage, link=proposal.link)
    if pushes and report.problem:
        reason, tries, pause = _setback(ctx, proposal, report.problem)
        write = replace(write, pending_work=PendingWork.COMMIT, blocked_reason=reason)
        write = replace(write, tries=tries, retry_at=now + pause)
    elif in_base and proposal.is_sign:  # A teammate's copy was merged first.
        write = replace(write, stage=Stage.MERGED, branch=report.remote.base, link="")
    elif not (in_base or proposal.is_sign):  # It left the branch before any merge.
        write = replace(write, stage=Stage.NONE)
    old = await proposals.replaced(db, proposal)
    gone = old if proposal.is_sign else proposal
    if gone and report.tree and is_plain_text(gone, report.tree):
        is_merged = is_plain_text(gone, report.base_commit)
        where = f"{gone.file} on {report.remote.base if is_merged else report.remote.branch}"
        stays = f"#{gone.id} has lost its comments, so delete the rule from {where} by hand."
        write = replace(write, warning=stays)
    if proposal.status == Status.APPROVED and old and old.is_sign:
        in_checkout_only = not old.stage and key_of(old) not in report.in_base
        await retire(db, old, lifecycle.Supersede(proposal, now, out_of_reach=in_checkout_only))
    return await proposals.advance(db, proposal, write)


def _setback(ctx: Context, proposal: Proposal, error: UserError) -> tuple[str, int, timedelta]:
    """The reason to show, the number of tries so far, and the pause before the next."""
    pause = retry_pause(ctx, proposal.tries)
    if not isinstance(error, Refused):
        pause = min(pause, LONGEST_OFFLINE_RETRY)
    return ctx.scrub(str(error)), proposal.tries + 1, pause
