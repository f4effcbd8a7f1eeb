"""Submitting a ready-made lesson: from a person, a backlog file or an improvement loop."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from ..context import Context
from ..domain import lifecycle
from ..domain.confidence import PROMOTED
from ..domain.duplicates import normalised
from ..domain.errors import UserError
from ..domain.finding import Finding, Kind, Sighting
from ..domain.lesson import Lesson, Source
from ..domain.project import Project
from ..domain.proposal import Proposal, Status
from ..domain.sign import Layout, Sign
from ..instructions import changes, targets
from ..instructions.changes import Change
from ..repositories import follow_repositories
from ..store import lessons, proposals, transcripts
from ..store.database import Db
from .concise import title_for
from .draft import InstructionFiles, draft
from .propose import ALREADY_SAID, promote
from .wording import check_fits_a_card, clean, repeated_secret_remover

# A quote is cut after it is redacted, so that the cut cannot hide a secret's shape.
LONGEST_SCRUBBED, LONGEST_QUOTE = 10_000, 300


@dataclass(frozen=True, kw_only=True)
class Entry:
    title: str = ""  # by default it is made from the solution
    problem: str = ""
    solution: str
    target: str = ""  # relative to the project; empty for its own file
    source: Source = Source.HAND
    origin: str = ""  # for the sign; by default the source and the date
    key: str = ""  # by default the solution's words
    kind: Kind = Kind.DECISION
    start: int = PROMOTED  # its confidence
    quote: str = ""
    verbatim: bool = False  # it will be approved unseen, so it overwrites a pending duplicate
    sign: dict[str, Any] = field(default_factory=dict)  # fields to set on the drafted sign


@dataclass(frozen=True)
class _Drafted:
    finding: Finding
    sign: Sign
    target: Path
    said: bool  # the instruction files say it already


async def submit(
    ctx: Context,
    root: Path,
    entry: Entry,
    *,
    again: bool = False,
    announce: bool = True,
    files: InstructionFiles | None = None,
) -> tuple[Proposal, bool]:
    """The entry's proposal, and whether it is new.

    Submitting the same lesson twice adds nothing. With `again`, one that was rejected or removed
    is proposed anew, as when a person types it in. Without `announce`, the caller shows the card.
    For a batch, pass the result of `files_of`, so that the files are read only once.
    """
    now = ctx.now()
    [drafted] = await _draft(ctx, files or await files_of(ctx, root), [entry])
    async with ctx.store.transaction() as db:
        project = await transcripts.project_at(db, root)
        lesson, existing = await _find_existing(db, project, drafted, again)
        if existing and _overwrites(entry, existing):
            redraft = lifecycle.Redraft(sign=drafted.sign, target=drafted.target, by_model=False)
            await proposals.advance(db, existing, redraft)
            return await proposals.advance(db, existing, lifecycle.LockWording()), False
        if existing:
            return await _follow_backlog(db, existing, entry, drafted, now), False
        if drafted.said and again:
            where = project.label(drafted.target)
            raise UserError(f"{where} says that already, so nothing was added.")
        if not lesson or not lesson.is_offered:
            lesson = await _save(db, project, entry, drafted, None, now)
        proposal = await proposals.create(
            db,
            lesson,
            drafted.sign,
            drafted.target,
            now,
            wording_locked=True,
            promoted_at=None if announce else now,
        )
        if drafted.said:
            proposal = await proposals.advance(db, proposal, lifecycle.Withdraw(ALREADY_SAID))
        return await promote(db, proposal, now) if announce else proposal, True


async def diff_of(
    ctx: Context, root: Path, entries: Sequence[Entry], *, again: bool = False
) -> str:
    """What submitting these and approving them would change. It stores nothing."""
    db = ctx.store.read
    project, files = await transcripts.find_project(db, root), await files_of(ctx, root)
    edits: dict[Path, list[Change]] = {}
    for entry, drafted in zip(entries, await _draft(ctx, files, entries), strict=True):
        _, existing = await _find_existing(db, project, drafted, again)
        if existing and _overwrites(entry, existing):
            existing = None
        if existing and not _is_closed(existing) and existing.status != Status.APPLIED:
            edits.setdefault(existing.target, []).append(Change(add=existing.sign))
        elif not existing and not drafted.said:
            edits.setdefault(drafted.target, []).append(Change(add=drafted.sign))
    diffs = [
        await asyncio.to_thread(changes.diff, root, target, file_edits, agents=files.agents)
        for target, file_edits in edits.items()
    ]
    return "".join(diffs)


async def target_of(ctx: Context, root: Path, named: str) -> Path:
    """The file that an entry with this `target` would go to."""
    return await asyncio.to_thread(_target, await files_of(ctx, root), named)


async def proposals_in(ctx: Context, root: Path) -> list[Proposal]:
    db = ctx.store.read
    found = await proposals.having(db, project=await transcripts.find_project(db, root))
    return [proposal for proposal in found if not proposal.sign.correction]


async def files_of(ctx: Context, root: Path) -> InstructionFiles:
    await follow_repositories(ctx, root)
    return await InstructionFiles.of(ctx, await transcripts.find_project(ctx.store.read, root))


def _target(files: InstructionFiles, named: str) -> Path:
    if named:
        return targets.resolve_for_adding(files.root, named, files.agents)
    return files.target("").path


async def _draft(ctx: Context, files: InstructionFiles, entries: Sequence[Entry]) -> list[_Drafted]:
    return await asyncio.to_thread(lambda: [_draft_one(ctx, files, entry) for entry in entries])


def _draft_one(ctx: Context, files: InstructionFiles, entry: Entry) -> _Drafted:
    now = ctx.now()
    remove = repeated_secret_remover(
        entry.title, entry.problem, entry.solution, entry.quote[:LONGEST_SCRUBBED]
    )
    solution = _relative(clean(ctx, remove(entry.solution), "solution"), files.root)
    key = ctx.scrub(remove(entry.key) or f"{entry.source}:{normalised(solution) or solution}")
    target = _target(files, entry.target)
    folder = targets.folder_served(files.root, target)
    quote = ctx.scrub(remove(entry.quote[:LONGEST_SCRUBBED]))[:LONGEST_QUOTE]
    problem = entry.problem and clean(ctx, remove(entry.problem), "problem")
    finding = Finding(
        key=key,
        kind=entry.kind,
        rule=solution,
        title=clean(ctx, remove(entry.title), "title") if entry.title else title_for(solution),
        problem=_relative(problem, files.root),
        evidence=(Sighting(entry.source, key, now, quote),),
        folder=folder,
        file_patterns=(f"{folder}/**",) if folder else (),
    )
    source = ctx.scrub(entry.origin) or f"{entry.source}, {now:%Y-%m-%d}"
    sign = draft(finding, source, ctx.signs_for(files.root))
    sign = msgspec.structs.replace(sign, **entry.sign)
    check_fits_a_card(sign)
    return _Drafted(finding, sign, target, files.has_rule(sign, target))


def _relative(text: str, root: Path) -> str:
    """Make paths relative: teammates keep the checkout somewhere else."""
    return text.replace(f"{root}/", "./")


async def _find_existing(
    db: Db, project: Project, drafted: _Drafted, again: bool
) -> tuple[Lesson | None, Proposal | None]:
    """The stored lesson that says the same, and its latest proposal."""
    lesson = await lessons.twin(db, project, drafted.finding)
    # Learnings are a log: two experiments may well end in the same words.
    is_learning = drafted.sign.layout == Layout.LEARNING
    if not lesson or (is_learning and lesson.finding.key != drafted.finding.key):
        return None, None
    existing = [
        other for other in await proposals.of_lesson(db, lesson.id) if not _is_amendment(other)
    ]
    if again:
        # A sign in one folder's file does not stand in for the same in another's.
        existing = [
            other for other in existing if not _is_closed(other) and _covers(other, drafted.target)
        ]
    return lesson, existing[-1] if existing else None


def _covers(proposal: Proposal, target: Path) -> bool:
    return proposal.status == Status.PENDING or proposal.target == target


def _is_amendment(proposal: Proposal) -> bool:
    """True if it asks to remove or edit a sign. Submitting that sign must not approve it."""
    return proposal.removal or (bool(proposal.replaces) and proposal.status == Status.PENDING)


def _overwrites(entry: Entry, twin: Proposal) -> bool:
    return entry.verbatim and twin.status == Status.PENDING


async def _save(
    db: Db, project: Project, entry: Entry, drafted: _Drafted, known: Lesson | None, now: datetime
) -> Lesson:
    saved = await lessons.save(
        db, project, drafted.finding, known=known, source=entry.source, start=entry.start, now=now
    )
    [lesson] = await lessons.by_ids(db, [saved])
    return lesson


async def _follow_backlog(
    db: Db, proposal: Proposal, entry: Entry, drafted: _Drafted, now: datetime
) -> Proposal:
    """Follow a correction in a backlog file, unless a reviewer has edited or decided it."""
    lesson, before = proposal.lesson, proposal.lesson.finding
    finding = msgspec.structs.replace(drafted.finding, evidence=())
    is_own = entry.source == Source.BACKLOG and before.key == finding.key
    as_filed = proposal.sign == proposal.as_found
    is_open = proposal.status == Status.PENDING
    if not (is_own and as_filed and is_open) or (before, lesson.peak) == (finding, entry.start):
        return proposal
    await _save(db, proposal.project, entry, drafted, lesson, now)
    moved = drafted.target if before.folder != finding.folder else proposal.target
    redraft = lifecycle.Redraft(sign=drafted.sign, target=moved, by_model=proposal.by_model)
    return await promote(db, await proposals.advance(db, proposal, redraft), now)


def _is_closed(proposal: Proposal) -> bool:
    return proposal.status in (Status.REJECTED, Status.RETIRED) or bool(proposal.withdrawn)
