"""From the audit's findings to proposals. A correction then lives as a sign does.

Each finding gets a lesson of its own, whose key stays the same while its line does, so that a
verdict on it is remembered. A harmful line is corrected by the card of the lesson that exposed it.
"""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from msgspec import structs

from ..agents.loading import read_or_empty
from ..agents.registry import is_global_file
from ..audit import harmful
from ..audit.finding import Fix, Flaw, LineFinding
from ..audit.pairs import conflict
from ..audit.passages import Document
from ..audit.run import Audit, documents_of
from ..audit.stale import stale_lines
from ..audit.tree import Tree
from ..context import Context
from ..delivery.remote import Remote
from ..domain import lifecycle
from ..domain.confidence import FIRST, PROMOTED
from ..domain.duplicates import normalised
from ..domain.finding import Finding, Kind, Sighting
from ..domain.lesson import Lesson, Source
from ..domain.proposal import Proposal, Status
from ..domain.sign import LIST_MARKER, FlaggedLine, Layout, Sign
from ..instructions import changes, corrections, git
from ..judges.memo import Memo
from ..store import lessons, proposals, transcripts
from ..store.database import Db
from ..text.clip import clip
from ..text.files import real_path
from .destination import is_for_our_branch
from .draft import InstructionFiles, sign_id
from .wording import LONGEST

LONGEST_DIFF = 1800  # UTF-16 units; the whole of it must fit on a card, even once reworded
NOT_FOUND_ANY_MORE = "the audit no longer finds it"
ADJECTIVES = {Flaw.CONFLICT: "conflicting"}
LINE_CHANGED = "its line has changed"


@dataclass(frozen=True)
class Offer:
    """A finding, with the proposals that would settle it. A conflict has one for each side."""

    finding: LineFinding
    proposals: tuple[Proposal, ...] = ()
    sign: Proposal | None = None  # if the line is one of our signs


def in_place_of_sign(
    ctx: Context, files: InstructionFiles, lesson: Lesson, sign: Sign, target: Path, memo: Memo
) -> tuple[Sign, Path]:
    """A lesson's sign, unless a line says the opposite: then its correction, or an exception."""
    if not harmful.may_expose_a_line(lesson):
        return sign, target
    loaded = [document for document in files.documents if document.agents]
    for finding in harmful.against_lesson(loaded, lesson, memo):
        if finding.tool:
            flagged = _flagged(ctx, finding)
            sign = structs.replace(sign, solution=finding.overriding_rule, flagged=flagged)
            return sign, _writable(files, sign, target)
        if corrected := _correction(ctx, finding, sign.id):
            return structs.replace(corrected, origin=sign.origin), finding.document.path
    return sign, target


def reason_not_to_correct(proposal: Proposal) -> str:
    """Why a pending correction is out of date, or "". It follows "because"."""
    sign = proposal.sign
    if sign.edit and not corrections.can_make(read_or_empty(proposal.target), sign.edit):
        return LINE_CHANGED
    if sign.flagged and sign.flagged.kept:
        lines = read_or_empty(Path(sign.flagged.kept_in)).splitlines()
        copies = sum(sign_id(line.strip()) == sign.flagged.kept for line in lines)
        is_a_copy = sign.flagged.kept == sign_id(sign.flagged.text)
        if copies <= (is_a_copy and sign.flagged.kept_in == str(proposal.target)):
            return "the line that it would keep is gone"
    return ""


async def reason_not_stale(ctx: Context, proposal: Proposal) -> str:
    """A line is stale only on a branch that has the change which it missed. This is slow."""
    root, flagged, fix = proposal.project.root, proposal.sign.flagged, proposal.sign.correction
    if not (fix and flagged and flagged.kind == Flaw.STALE and proposal.status == Status.PENDING):
        return ""
    documents, _ = await documents_of(ctx, proposal.project)
    tree, new = Tree(real_path(root)), tuple(line.rstrip("\r\n") for line in fix.new)
    found = stale_lines([each for each in documents if each.path == proposal.target], tree)
    for finding in await asyncio.to_thread(list, found):
        has_this_fix = proposal.reworded or (finding.fix and finding.fix.new == new)
        if has_this_fix and finding.text.strip() == flagged.text:
            if finding.removed_in is None or not is_for_our_branch(ctx, proposal):
                return ""
            remote = Remote.of(root, ctx.signs_for(root).branch)
            is_merged = git.is_ancestor(root, finding.removed_in, remote.base_commit())
            return "" if is_merged else f"the line is still right on {remote.base}"
    return "what the line names has changed since the audit"


def outdated_corrections(existing: Sequence[Proposal]) -> dict[int, str]:
    """The reason for each, by its number."""
    pending = (p for p in existing if p.status == Status.PENDING and p.sign.flagged)
    return {p.id: reason for p in pending if (reason := reason_not_to_correct(p))}


async def withdraw_outdated(db: Db, existing: Sequence[Proposal], reasons: dict[int, str]) -> None:
    for before in existing:
        if before.is_from_audit and before.id in reasons and not before.withdrawn:
            await _withdraw(db, before, reasons[before.id])


async def _withdraw(db: Db, before: Proposal, reason: str) -> None:
    if (await proposals.get(db, before.id)).status == Status.PENDING:
        await proposals.advance(db, before, lifecycle.Withdraw(reason))


async def offer(ctx: Context, audit: Audit, *, only_urgent: bool = False) -> list[Offer]:
    """Bring the project's corrections up to date. Urgent ones are queued for a card."""
    files = await InstructionFiles.of(ctx, audit.project)
    # However many lines a rule conflicts with, its own removal is offered once.
    last = {each.other: each for each in audit.findings if each.kind == Flaw.CONFLICT}
    drafts = await asyncio.to_thread(
        lambda: [_drafts(ctx, files, f, both_sides=last.get(f.other) is f) for f in audit.findings]
    )
    async with ctx.store.transaction() as db:
        project = await transcripts.project_at(db, audit.project.root)
        existing = await proposals.having(db, project=project)
        known = {lesson.finding.key: lesson for lesson in await lessons.of_project(db, project)}
        offers: list[Offer] = []
        # The same words may stand in several places, one of which has been corrected.
        taken = {p.lesson.finding.key for p in existing if p.is_from_audit and _is_done(p)}
        for finding, signs in zip(audit.findings, drafts, strict=True):
            key = next(key for key in _keys(finding) if key not in taken)
            taken.add(key)
            if own := _card_of_its_lesson(finding, existing):
                offers.append(Offer(finding, (own,)))
            elif signs and (key in known or finding.is_urgent or not only_urgent):
                lesson = await _lesson(ctx, db, audit, finding, signs[0][0], key, known.get(key))
                pushes = finding.is_urgent and not _is_asked_elsewhere(finding, existing)
                made = await _proposals(ctx, db, lesson, finding, signs, pushes=pushes)
                offers.append(Offer(finding, made))
            else:
                offers.append(Offer(finding, sign=_our_sign(finding, existing)))
        offered = {proposal.id for each in offers for proposal in each.proposals}
        for proposal in existing:
            is_open = proposal.status == Status.PENDING and not proposal.withdrawn
            is_ours = proposal.is_from_audit and not proposal.replaces
            if is_open and is_ours and proposal.id not in offered:
                await _withdraw(db, proposal, NOT_FOUND_ANY_MORE)
    return offers


def _is_done(proposal: Proposal) -> bool:
    edit = proposal.sign.edit if proposal.status == Status.APPLIED else None
    return edit is not None and corrections.is_made(read_or_empty(proposal.target), edit)


def _keys(finding: LineFinding) -> Iterator[str]:
    words = sign_id(normalised(finding.text))
    return (f"{Source.AUDIT}:{finding.kind}:{finding.document.name}:{words}:{n}" for n in count())


def _card_of_its_lesson(finding: LineFinding, existing: Sequence[Proposal]) -> Proposal | None:
    for proposal in reversed(existing):
        flagged = proposal.sign.flagged
        if proposal.lesson.id == finding.lesson and not proposal.withdrawn:
            is_about_it = flagged and flagged.text == finding.text.strip()
            if proposal.sign.edit:  # The same words may stand in another file, or twice in one.
                is_here = proposal.target == finding.document.path and not _is_done(proposal)
                is_about_it = is_about_it and is_here
            if is_about_it or finding.tool or not finding.fix:
                return proposal
    return None


def _is_asked_elsewhere(finding: LineFinding, existing: Sequence[Proposal]) -> bool:
    """One mistake gets one card at a time, however many lines lead to it."""
    return any(p.lesson.id == finding.lesson and not p.is_sign for p in existing)


def _our_sign(finding: LineFinding, existing: Sequence[Proposal]) -> Proposal | None:
    own = finding.document.signs.get(finding.line)
    return next((p for p in existing if p.is_sign and p.sign.id == own), None)


async def _lesson(
    ctx: Context,
    db: Db,
    audit: Audit,
    finding: LineFinding,
    sign: Sign,
    key: str,
    known: Lesson | None,
) -> Lesson:
    now, project = ctx.now(), await transcripts.find_project(db, audit.project.root)
    seen = (structs.replace(each, quote=ctx.scrub(each.quote)) for each in finding.evidence)
    found = Finding(
        key=key,
        kind=Kind.DECISION,
        rule=sign.solution,
        title=sign.title,
        problem=sign.problem,
        evidence=(*seen,) or (Sighting(Source.AUDIT, key, now),),
        offered=False,
    )
    start = PROMOTED if finding.is_urgent else FIRST
    number = await lessons.save(
        db, project, found, known=known, source=Source.AUDIT, start=start, now=now
    )
    await db.update("lessons", number, {"current": False})  # It is no knowledge to look up.
    [lesson] = await lessons.by_ids(db, [number])
    return lesson


async def _proposals(
    ctx: Context,
    db: Db,
    lesson: Lesson,
    finding: LineFinding,
    signs: list[tuple[Sign, Path]],
    *,
    pushes: bool,
) -> tuple[Proposal, ...]:
    now, made = ctx.now(), []
    earlier = {p.sign.id: p for p in await proposals.of_lesson(db, lesson.id) if not p.replaces}
    for side, (sign, target) in enumerate(signs):
        sign = structs.replace(sign, id=sign_id(lesson.finding.key + "+" * side))
        proposal = earlier.get(sign.id)
        # One that was taken back by hand, and not by a verdict, may be asked about again.
        if not proposal or (proposal.status == Status.RETIRED and not proposal.decided_by):
            proposal = await proposals.create(
                db, lesson, sign, target, now, wording_locked=True, by_model=finding.by_model
            )
        elif proposal.status == Status.PENDING:
            proposal = await _refreshed(db, proposal, sign, target)
        if pushes and proposal.status == Status.PENDING and not proposal.promoted_at:
            proposal = await proposals.advance(db, proposal, lifecycle.Promote(now))
        made.append(proposal)
    return (*made,)


async def _refreshed(db: Db, proposal: Proposal, sign: Sign, target: Path) -> Proposal:
    """A reviewer's own words and choice of file stay. So does a card that is still exact."""
    old = proposal.sign
    if proposal.reworded:
        sign = structs.replace(sign, solution=old.solution)
    is_the_same = (old.solution, bool(old.edit)) == (sign.solution, bool(sign.edit))
    if not is_the_same or reason_not_to_correct(proposal):
        target = target if sign.edit or old.edit else proposal.target
        step = lifecycle.Redraft(sign=sign, target=target, by_model=proposal.by_model)
        proposal = await proposals.advance(db, proposal, step)
    return await proposals.advance(db, proposal, lifecycle.OfferAgain())


def _drafts(
    ctx: Context, files: InstructionFiles, finding: LineFinding, *, both_sides: bool
) -> list[tuple[Sign, Path]]:
    sides = [finding]
    if both_sides and finding.other:
        sides.append(replace(conflict(finding.other, finding.passage), by_model=finding.by_model))
    drafts = []
    for side in sides:
        if side.line in side.document.signs:  # A sign is edited or undone on its own card.
            continue
        if not side.tool and (sign := _correction(ctx, side)):
            drafts.append((sign, side.document.path))
        elif side.tool and (sign := _exception(ctx, side)):
            drafts.append((sign, _writable(files, sign, _beside(side.document, files))))
    return drafts


def _correction(ctx: Context, finding: LineFinding, own_id: str = "") -> Sign | None:
    """None if the diff could not be shown exactly: it is too long, or it holds a secret."""
    fix, document = finding.fix, finding.document
    if not fix or any(map(document.tool_at, fix.lines)):
        return None
    if document.scope == "global" and not is_global_file(document.path):
        return None  # Outside the project, only the agents' own files are ever written.
    diff = "\n".join([*document.outline.lines[fix.lines.start : fix.lines.stop], *fix.new])
    if len(diff.encode("utf-16-le")) > 2 * LONGEST_DIFF or ctx.scrub(diff) != diff:
        return None
    wording = _wording(finding, fix)
    flagged = _flagged(ctx, finding)
    title = f"{ADJECTIVES.get(finding.kind, finding.kind)} line {flagged.line} of {document.name}"
    return Sign(
        id=own_id,
        title=clip(title, 100),
        problem=flagged.why,
        solution=wording,
        origin="",
        layout=Layout.BULLET,
        flagged=flagged,
        correction=corrections.correction_for(document.text, fix.lines, fix.new, wording),
    )


def _wording(finding: LineFinding, fix: Fix) -> str:
    if not fix.new:
        return f"Remove: {finding.passage.text.strip()}"
    return LIST_MARKER.sub("", fix.new[0], count=1).strip()


def _exception(ctx: Context, finding: LineFinding) -> Sign | None:
    rule = finding.exception if finding.kind == Flaw.IGNORED else finding.overriding_rule
    if not finding.exception or len(rule) > LONGEST["solution"] or ctx.scrub(rule) != rule:
        return None
    return Sign(
        id="sign",
        title=clip(f"An exception to {finding.tools_text}", LONGEST["title"]),
        problem="",
        solution=rule,
        origin="",
        layout=Layout.BULLET,
        flagged=_flagged(ctx, finding),
    )


def _flagged(ctx: Context, finding: LineFinding) -> FlaggedLine:
    kept = finding.other
    return FlaggedLine(
        kind=finding.kind,
        file=str(finding.document.path),
        line=finding.line + 1,
        text=ctx.scrub(finding.text.strip()),
        why=ctx.scrub(finding.why),
        tool=finding.tool,
        kept=sign_id(kept.document.outline.lines[kept.lines.start].strip()) if kept else "",
        kept_in=str(kept.document.path) if kept else "",
    )


def _beside(document: Document, files: InstructionFiles) -> Path:
    return files.target(document.folder).path if document.generator else document.path


def _writable(files: InstructionFiles, sign: Sign, usual: Path) -> Path:
    """The usual file, or else the first of the project's that no tool generates."""
    others = (choice.path for choice in files.choices("") if choice.scope != "global")
    for path in (usual, *others):
        if not changes.reason_to_refuse(files.root, path, sign, agents=files.agents):
            return path
    return usual
