"""From lessons to proposals: which are proposed, which are withdrawn, and which get a card."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from msgspec import structs

from ..context import Context
from ..domain import lifecycle
from ..domain.confidence import FADED, PROMOTED
from ..domain.duplicates import normalised
from ..domain.lesson import EDITOR, MERGED, Lesson
from ..domain.project import Project
from ..domain.proposal import Proposal, Status
from ..domain.session import AgentId
from ..domain.sign import Sign
from ..judges.memo import Memo
from ..store import lessons, memos, proposals
from ..store.database import Db
from ..text.snapshot import snapshot
from .corrections import in_place_of_sign, outdated_corrections, withdraw_outdated
from .draft import InstructionFiles, draft, failing_agent, origin
from .personal import join_card_elsewhere, proposals_elsewhere

ALREADY_SAID = "the instruction files say it already"


@dataclass
class _Candidate:
    lesson: Lesson
    sign: Sign
    target: Path
    is_kept: bool = False  # its words and its file have been seen, so they stay
    is_reworded: bool = False
    agent: AgentId | None = None  # the one that most needs to see the sign
    objection: str = ""  # why it must not be offered


async def propose(ctx: Context, project: Project) -> None:
    """Bring a project's pending proposals up to date with its lessons and its files."""
    db, now = ctx.store.read, ctx.now()
    existing = await proposals.having(db, project=project)
    pending = {
        proposal.lesson.id: proposal
        for proposal in existing
        if proposal.status == Status.PENDING and not proposal.replaces
        if proposal.lesson.source != MERGED and not proposal.is_from_audit
    }
    new = [
        lesson
        for lesson in await lessons.never_proposed(db, project)
        if lesson.is_offered and lesson.confidence(now) > FADED
    ]
    # The strongest gets the lowest number.
    new.sort(key=lambda lesson: (-lesson.confidence(now), -lesson.occurrences))
    evidence = await lessons.evidence_by_lesson(db, project)
    settings = ctx.signs_for(project.root)

    def drafted(lesson: Lesson) -> _Candidate:
        seen = evidence[lesson.id]
        sign = draft(lesson.finding, origin(lesson.finding, seen), settings)
        return _Candidate(lesson, sign, project.root, agent=failing_agent(seen))

    outdated = await asyncio.to_thread(outdated_corrections, existing)
    candidates = [
        _Candidate(
            proposal.lesson,
            proposal.sign,
            proposal.target,
            is_kept=True,
            is_reworded=proposal.reworded,
        )
        if proposal.wording_locked and proposal.id not in outdated
        else drafted(proposal.lesson)
        for proposal in pending.values()
    ]
    candidates += map(drafted, new)
    files = await InstructionFiles.of(ctx, project)
    memo = Memo.decode(await memos.load(db, project))
    await asyncio.to_thread(_check, ctx, files, candidates, memo)
    by_wording = await asyncio.to_thread(_lessons_by_wording, existing if new else [])
    async with ctx.store.transaction() as db:
        await withdraw_outdated(db, existing, outdated)
        for candidate in candidates:
            lesson, by_model = candidate.lesson, candidate.lesson.source == EDITOR
            if lesson.finding.personal:
                await _give_way(ctx, db, pending.get(lesson.id), candidate)
            if lesson.id in pending:
                if not _is_up_to_date(pending[lesson.id], candidate, now):
                    await _update(ctx, db, pending[lesson.id], candidate)
            elif twin := by_wording.get(normalised(candidate.sign.solution)):
                # A model's choice of words must not add sessions to another lesson.
                if not by_model:
                    await lessons.merge(db, lesson, twin, now)
            elif not (candidate.objection or await proposals.of_lesson(db, lesson.id)):
                proposal = await proposals.create(
                    db, lesson, candidate.sign, candidate.target, now, by_model=by_model
                )
                await promote(db, proposal, now)


async def promote(db: Db, proposal: Proposal, now: datetime) -> Proposal:
    """Queue a card when the lesson is strong enough. Take it back if it weakens while unsent."""
    lesson = proposal.lesson
    # Once it has been asked about in one project, it can only wait in the review of another.
    strong = _is_strong(lesson, now) and not await proposals_elsewhere(db, lesson)
    if strong and not proposal.promoted_at:
        return await proposals.advance(db, proposal, lifecycle.Promote(now))
    if not strong and proposal.due_at and proposal.due_at == proposal.promoted_at:
        return await proposals.advance(db, proposal, lifecycle.Demote())
    return proposal


def _is_strong(lesson: Lesson, now: datetime) -> bool:
    return lesson.finding.proven and lesson.confidence(now) >= PROMOTED


def _is_up_to_date(proposal: Proposal, candidate: _Candidate, now: datetime) -> bool:
    """Most are. Whether a personal lesson gets a card depends on other projects too."""
    lesson = candidate.lesson
    return (
        (proposal.sign, proposal.target) == (candidate.sign, candidate.target)
        and proposal.withdrawn == candidate.objection
        and proposal.by_model == (lesson.source == EDITOR)
        and bool(proposal.promoted_at) == _is_strong(lesson, now)
        and not lesson.finding.personal
    )


@snapshot()
def _check(
    ctx: Context, files: InstructionFiles, candidates: Sequence[_Candidate], memo: Memo
) -> None:
    """Choose each candidate's file, and note any objection to offering it."""
    # Asked once: a thread that makes system calls in quick succession starves the event loop.
    is_gone = ctx.reads_checkouts and not files.root.is_dir()
    is_wanted = ctx.wants(files.root)
    for candidate in candidates:
        if ctx.reads_checkouts and not candidate.is_kept:
            candidate.target = files.target_for(candidate.lesson.finding, candidate.agent).path
        if is_gone:
            candidate.objection = "the project's folder is gone"
        elif not is_wanted:
            candidate.objection = "the project is excluded in the config"
        elif not candidate.lesson.is_offered:
            candidate.objection = "the evidence no longer supports it"
        elif ctx.reads_checkouts and _is_said(files, candidate):
            candidate.objection = ALREADY_SAID
        elif ctx.reads_checkouts and not (candidate.is_reworded or candidate.sign.flagged):
            lesson, sign, target = candidate.lesson, candidate.sign, candidate.target
            sign, target = in_place_of_sign(ctx, files, lesson, sign, target, memo)
            # Even a card that has been seen must not add a rule that contradicts a line.
            if sign.flagged:
                candidate.sign, candidate.target, candidate.is_kept = sign, target, False


def _is_said(files: InstructionFiles, candidate: _Candidate) -> bool:
    return not candidate.sign.correction and files.has_rule(candidate.sign, candidate.target)


async def _give_way(ctx: Context, db: Db, own: Proposal | None, candidate: _Candidate) -> None:
    """Object to a personal lesson that has its card in another project."""
    is_open_card = own and own.wording_locked and not own.withdrawn
    if is_open_card or candidate.objection not in ("", ALREADY_SAID):
        return
    first = await join_card_elsewhere(db, candidate.lesson, candidate.agent, ctx.now())
    if not first:
        return
    candidate.objection = f"it is the same as #{first.id}"
    if own and (await proposals.get(db, own.id)).status == Status.PENDING:
        await proposals.advance(db, own, lifecycle.Withdraw(candidate.objection))
    if first.status == Status.PENDING:
        [lesson] = await lessons.by_ids(db, [first.lesson.id])
        source = origin(lesson.finding, await lessons.evidence(db, lesson))
        counted = _Candidate(lesson, structs.replace(first.sign, origin=source), first.target)
        await _update(ctx, db, first, counted)


def _lessons_by_wording(existing: Sequence[Proposal]) -> dict[str, Lesson]:
    found = {}
    for proposal in existing:
        lesson = proposal.lesson
        # A model's lesson that nobody has judged gives way to another with the same words.
        gives_way = lesson.source in (EDITOR, MERGED) and proposal.status == Status.PENDING
        if not (gives_way or proposal.is_from_audit):
            rule = lesson.finding.rule if proposal.by_model else proposal.sign.solution
            found[normalised(rule)] = lesson
    return found


async def _update(ctx: Context, db: Db, before: Proposal, candidate: _Candidate) -> None:
    proposal = await proposals.get(db, before.id)
    if proposal.status != Status.PENDING or proposal.revision != before.revision:
        return  # A reviewer got there while we read the files.
    is_about_a_line = not candidate.is_kept and (candidate.sign.flagged or before.sign.flagged)
    if is_about_a_line or not proposal.wording_locked:
        by_model = candidate.lesson.source == EDITOR
        step = lifecycle.Redraft(sign=candidate.sign, target=candidate.target, by_model=by_model)
        proposal = await proposals.advance(db, proposal, step)
    if candidate.objection:
        proposal = await proposals.advance(db, proposal, lifecycle.Withdraw(candidate.objection))
    elif proposal.withdrawn:
        proposal = await proposals.advance(db, proposal, lifecycle.OfferAgain())
    await promote(db, proposal, ctx.now())
