"""Which lessons are proposed, which are withdrawn, and which have earned a card."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec

from ..context import Context
from ..domain.confidence import FADED, PROMOTED
from ..domain.duplicates import normalised
from ..domain.lesson import Lesson
from ..domain.project import Project
from ..domain.proposal import Proposal, Status
from ..domain.session import AgentId
from ..domain.sign import Sign
from ..store import lessons, model, proposals, transcripts
from ..store.database import Db
from .draft import InstructionFiles, draft, erring_agent, origin

PREDEFINED = "rules"  # the source of the lessons whose fix is given word for word
ALREADY_SAID = "the instruction files say it already"

# The third is the file that was chosen for it, or else the agent that most needs the sign.
_Candidate = tuple[Lesson, Sign, Path | AgentId | None]


@dataclass(frozen=True)
class _Offer:
    lesson: Lesson
    sign: Sign
    target: Path
    withdrawn: str


async def offer(ctx: Context, project: Project) -> None:
    db, now = ctx.store.read, ctx.now()
    settings = ctx.config.signs_for(project.root)
    made = await proposals.having(db, project=project)
    proposed = {proposal.lesson.id for proposal in made}
    waiting = [one for one in made if one.status == Status.PENDING and not one.replaces]
    candidates: list[_Candidate] = [
        (one.lesson, one.sign, one.target) for one in waiting if one.wording_locked
    ]
    fresh = [
        lesson
        for lesson in await lessons.of_project(db, project)
        if lesson.id not in proposed and _stands(lesson) and lesson.confidence(now) > FADED
    ]
    # The strongest gets the lowest number.
    fresh.sort(key=lambda lesson: (-lesson.confidence(now), -lesson.occurrences))
    for lesson in (*(one.lesson for one in waiting if not one.wording_locked), *fresh):
        evidence = await lessons.evidence(db, lesson)
        sign = draft(lesson.finding, origin(lesson.finding, evidence), settings)
        candidates.append((lesson, sign, erring_agent(evidence)))
    files = InstructionFiles(project.root, await transcripts.agents(db, project))
    offers = await asyncio.to_thread(_judge, ctx, files, candidates)
    worded = await asyncio.to_thread(_by_wording, made)
    current = {one.lesson.id: one for one in waiting}
    async with ctx.store.transaction() as db:
        for one in offers:
            if before := current.get(one.lesson.id):
                await _update(db, before, one, now, rewording=bool(ctx.config.model))
            elif twin := worded.get(normalised(one.sign.solution)):
                # A model's choice of words must not add sessions to another lesson.
                if one.lesson.source != model.SOURCE:
                    await lessons.merge(db, one.lesson, twin, now)
            elif not (one.withdrawn or await proposals.of_lesson(db, one.lesson.id)):
                by_model = one.lesson.source == model.SOURCE
                proposal = await proposals.create(
                    db, one.lesson, one.sign, one.target, now, by_model=by_model
                )
                await promote(db, proposal, now)


async def promote(db: Db, proposal: Proposal, now: datetime) -> Proposal:
    """Queue a card when the lesson crosses the line, and unqueue it if it falls back unsent."""
    lesson = proposal.lesson
    strong = lesson.finding.proven and lesson.confidence(now) >= PROMOTED
    if strong and not proposal.promoted_at:
        return await proposals.change(db, proposal, promoted_at=now, due_at=proposal.due_at or now)
    if not strong and proposal.due_at and proposal.due_at == proposal.promoted_at:
        return await proposals.change(db, proposal, promoted_at=None, due_at=None)
    return proposal


def may_be_reworded(proposal: Proposal) -> bool:
    """Not once it has been shown, and not if a person or a model wrote it."""
    unseen = proposal.status == Status.PENDING and not (
        proposal.wording_locked or proposal.replaces
    )
    return unseen and proposal.lesson.source not in (model.SOURCE, PREDEFINED)


async def with_rewording(db: Db, plain: Sign) -> dict[str, object]:
    """The changes that give a proposal the model's wording of a sign, if there is one."""
    text = await model.rewording(db, plain.solution) or plain.solution
    sign = msgspec.structs.replace(plain, solution=text)
    return {"sign": sign, "by_model": sign != plain}


def _by_wording(made: Sequence[Proposal]) -> dict[str, Lesson]:
    return {normalised(_own_words(one)): one.lesson for one in made if not _is_models(one)}


def _own_words(proposal: Proposal) -> str:
    return proposal.lesson.finding.rule if proposal.by_model else proposal.sign.solution


def _is_models(proposal: Proposal) -> bool:
    """True for a model's lesson that nobody has judged, which gives way to an extractor's."""
    return proposal.lesson.source == model.SOURCE and proposal.status == Status.PENDING


def _stands(lesson: Lesson) -> bool:
    return lesson.current and lesson.finding.offered


def _judge(ctx: Context, files: InstructionFiles, candidates: Sequence[_Candidate]) -> list[_Offer]:
    # Asked once: a thread that makes system calls in quick succession starves the event loop.
    is_gone, is_wanted = not files.root.is_dir(), ctx.config.projects.wants(files.root)
    offers = []
    for lesson, sign, where in candidates:
        folder = lesson.finding.folder
        target = where if isinstance(where, Path) else files.target(folder, where).path
        if is_gone:
            withdrawn = "the project's folder is gone"
        elif not is_wanted:
            withdrawn = "the project is excluded in the config"
        elif not _stands(lesson):
            withdrawn = "later sessions no longer bear it out"
        else:
            withdrawn = ALREADY_SAID if files.say(sign, target) else ""
        offers.append(_Offer(lesson, sign, target, withdrawn))
    return offers


async def _update(
    db: Db, before: Proposal, offered: _Offer, now: datetime, *, rewording: bool
) -> None:
    proposal = await proposals.get(db, before.id)
    if proposal.status != Status.PENDING or proposal.revision != before.revision:
        return
    if not proposal.wording_locked:
        text = {"sign": offered.sign, "by_model": offered.lesson.source == model.SOURCE}
        if rewording and may_be_reworded(proposal):
            text = await with_rewording(db, offered.sign)
        proposal = await proposals.change(db, proposal, **text, target=offered.target)
    await promote(db, await proposals.change(db, proposal, withdrawn=offered.withdrawn), now)
