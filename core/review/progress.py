"""Bringing delivered proposals up to date with what a round found on the remote."""

import asyncio

from ..context import Context
from ..delivery.sync import Report
from ..domain import lifecycle
from ..domain.project import Project
from ..domain.proposal import Proposal, Stage, Status
from ..instructions.commits import commit_of
from ..store import proposals
from . import teammates
from .fate import fate_of, missed_the_merge
from .maintain import follow_wording, offer_again
from .verdicts import retire

IN_CONFLICT = (
    "Its branch cannot be merged: people changed the same lines there and on the base. "
    "Resolve that conflict on the branch."
)
TOO_LATE = "It came too late for the last pull request, so it was delivered again."


async def follow_all(
    ctx: Context, project: Project, report: Report, known: list[Proposal], work: list[Proposal]
) -> list[Proposal]:
    """Follow those that were not just worked on. Returns those to be delivered again."""
    again = []
    latest = {key_of(proposal): proposal for proposal in sorted(known, key=lambda p: p.id)}
    for proposal in (p for p in known if not p.pending_work and p not in work):
        if latest[key_of(proposal)] is proposal and await _is_late(proposal, report):
            again += await _deliver_again(ctx, proposal)
        elif proposal.stage:
            await _follow(ctx, proposal, report, known)
    await teammates.adopt_delivered(ctx, project, report)
    await _warn_of_conflict(ctx, project, report)
    return again


def key_of(proposal: Proposal) -> tuple[str, str]:
    return proposal.file, proposal.sign.id


def is_ours(proposal: Proposal) -> bool:
    """Whether its change was decided here, as the removal of a teammate's sign is."""
    return not (proposal.adopted and proposal.is_sign)


def pushed_stage(report: Report) -> Stage:
    return Stage.IN_REVIEW if report.is_open else Stage.PUSHED


async def _is_late(proposal: Proposal, report: Report) -> bool:
    """A teammate's sign is theirs to deliver."""
    places = report.places if proposal.stage else [report.in_base]
    if any((key_of(proposal) in signs) == proposal.is_sign for signs in places):
        return False
    return is_ours(proposal) and await asyncio.to_thread(missed_the_merge, proposal, report)


async def _deliver_again(ctx: Context, proposal: Proposal) -> list[Proposal]:
    """Empty if a verdict came meanwhile."""
    async with ctx.store.transaction() as db:
        if not await proposals.is_unchanged(db, proposal):
            return []
        step = lifecycle.DeliverAgain(ctx.now(), proposal.sign, TOO_LATE)
        return [await proposals.advance(db, proposal, step)]


async def _warn_of_conflict(ctx: Context, project: Project, report: Report) -> None:
    """Each waiting card says it for as long as it lasts, and one of them is sent again."""
    async with ctx.store.transaction() as db:
        known = await proposals.having(db, Status.APPLIED, Status.RETIRED, project=project)
        known = [proposal for proposal in known if proposal.project.root == project.root]
        waiting = [p for p in known if report.is_in_conflict and p.is_unmerged and is_ours(p)]
        warned = [proposal for proposal in known if proposal.warning == IN_CONFLICT]
        for proposal in (p for p in known if (p in waiting) != (p in warned)):
            tell_at = ctx.now() if not warned and proposal == waiting[0] else None
            warning = IN_CONFLICT if proposal in waiting else ""
            await proposals.advance(db, proposal, lifecycle.Warn(warning, tell_at))
    remote = report.remote
    problem = f"In {project.name}, {remote.branch} conflicts with {remote.base}. Resolve it there."
    await ctx.report(f"conflict in {project.root}", problem if waiting else "")


async def _follow(ctx: Context, proposal: Proposal, report: Report, known: list[Proposal]) -> None:
    """Bring a delivered proposal up to date with the base and the branch."""
    key, root = key_of(proposal), proposal.project.root
    if proposal.is_sign and not any(key in signs for signs in report.places):
        # Its file may have been renamed, or be a link.
        others = {*report.in_base, *report.on_branch} - {key_of(p) for p in known if p.is_sign}
        key = next((other for other in sorted(others) if other[1] == key[1]), key)
    found = report.in_base.get(key) or report.on_branch.get(key)
    if proposal.is_sign and not found:
        await _notice_absence(ctx, proposal, report)
        return
    progress = await asyncio.to_thread(_progress, proposal, report, key)
    async with ctx.store.transaction() as db:
        if not await proposals.is_unchanged(db, proposal):
            return
        if key != key_of(proposal):
            await proposals.advance(db, proposal, lifecycle.NoticeMove(root / key[0]))
        if progress:
            await proposals.advance(db, proposal, progress)
        if proposal.is_sign and found:
            where = report.remote.base if key in report.in_base else report.remote.branch
            await follow_wording(ctx, db, proposal, found, f"Someone reworded it on {where}.")
        elif proposal.is_unmerged and all(key in signs for signs in report.places):
            stays = "Its removal was not merged, so the sign stays."
            await proposals.advance(db, proposal, lifecycle.Reinstate(ctx.now(), stays))
            merged = lifecycle.NoticeProgress(Stage.MERGED, report.remote.base, "", "")
            await proposals.advance(db, proposal, merged)


def _progress(
    proposal: Proposal, report: Report, key: tuple[str, str]
) -> lifecycle.NoticeProgress | None:
    """The step to its next stage, if it has reached one."""
    if not proposal.is_unmerged:
        return None
    if (key in report.in_base) == proposal.is_sign:
        commit = commit_of(
            proposal.project.root, key[0], {key[1]: proposal.sign}, report.base_commit
        )
        link = proposal.link if proposal.stage == Stage.IN_REVIEW else ""
        return lifecycle.NoticeProgress(Stage.MERGED, report.remote.base, commit, link)
    # A link to a pull request is better than one that opens it, which is better than none.
    if report.is_open or (report.is_pushed and not proposal.link):
        stage = pushed_stage(report)
        return lifecycle.NoticeProgress(stage, proposal.branch, proposal.commit_id, report.link)
    return None


async def _notice_absence(ctx: Context, sign: Proposal, report: Report) -> None:
    """Neither the base nor the branch has the sign."""
    pushes = ctx.signs_for(sign.project.root).pushes
    how, why_lost = await asyncio.to_thread(fate_of, sign, report, pushes=pushes)
    # What happened in review is news to whoever approved the sign.
    tell = sign.stage in (Stage.PUSHED, Stage.IN_REVIEW) and not sign.adopted
    async with ctx.store.transaction() as db:
        if not await proposals.is_unchanged(db, sign):
            return
        if why_lost:
            await offer_again(ctx, db, sign, why_lost)
        elif how:
            await retire(db, sign, lifecycle.NoticeDeletion(ctx.now(), ctx.scrub(how), tell))
