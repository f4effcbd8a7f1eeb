"""From a project's stored notes to its stored lessons."""

import asyncio
import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from msgspec.structs import replace

from ..audit.harmful import cues_of
from ..context import Context
from ..domain.editor_state import EditorState
from ..domain.errors import OUR_BUG
from ..domain.finding import Finding, Kind, Sighting
from ..domain.lesson import EDITOR, FIRST_RELEASE, Lesson, Source
from ..domain.project import Project
from ..domain.proposal import Proposal, Status
from ..extractors.containment import each_that_works
from ..extractors.registry import EPISODE_EXTRACTORS
from ..judges.by_rule import counted
from ..judges.editor.question import unread_items
from ..judges.examples import examples_of
from ..judges.history import History
from ..judges.judge import Judgement, judge
from ..judges.memo import Memo
from ..judges.plain import PLAIN_JUDGES
from ..judges.same import same_fact
from ..review.concise import concise
from ..store import editor, lessons, memos, proposals
from ..store.database import Db
from ..store.lessons import StoredSighting
from .conclude import distinct
from .history import load_notes
from .ingest import configured_extractors

log = logging.getLogger(__name__)


@dataclass
class Saved:
    new: list[int] = field(default_factory=list)
    strengthened: list[int] = field(default_factory=list)


async def save_lessons(
    ctx: Context, project: Project, judged: Mapping[bytes, bytes] | None = None
) -> Saved:
    """`judged` holds results for the memo, from the files that were just ingested."""
    state = await editor.load(ctx.store.read, project)
    memo = Memo.decode(await memos.load(ctx.store.read, project))
    memo.earlier.update(judged or {})
    found, judgement = await _find(ctx, project, state, memo)
    findings = await asyncio.to_thread(_ready_to_save, found, memo)
    items = unread_items(judgement.items, state)
    unread = [e for item in items for e in item.episodes if e.ref not in state.read]
    typed = [e for item in items if item.is_typed for e in item.episodes if e.ref not in state.read]
    saved, now, history = Saved(), ctx.now(), judgement.recurrences.history
    async with ctx.store.transaction() as db:
        # The lessons of a judge or an extractor that failed are left as they are.
        sources = found.keys() | {FIRST_RELEASE}
        known = [old for old in await lessons.of_project(db, project) if old.source in sources]
        existing = await proposals.seen_or_decided(db, project)
        decided = {p.lesson.id for p in existing if p.wording_locked or p.status != Status.PENDING}
        known.sort(key=lambda lesson: lesson.id not in decided)
        stored = await lessons.sightings(db, project)
        earlier = _continued(findings, known, stored)
        peaks = {old.id: old.peak for old in earlier if old}
        for lesson in _still_needed(known, existing, state):
            if lesson.id not in peaks:
                findings.append((lesson.source, await _carried(db, lesson, judgement, state)))
                earlier.append(lesson)
                peaks[lesson.id] = lesson.peak
        # A sign's confidence also counts the sessions that had it loaded.
        written = {proposal.lesson.id for proposal in existing if proposal.written_at}
        for (source, finding), before in zip(findings, earlier, strict=True):
            is_settled = before and before.source == source and before.id not in written
            if before and is_settled and _is_as_stored(finding, before, stored[before.id], history):
                continue
            finding = replace(finding, examples=examples_of(finding, history))
            number = await lessons.save(
                db, project, finding, known=before, source=source, start=finding.start, now=now
            )
            if not before:
                saved.new.append(number)
        await _count_for_teammates(db, existing, history, now)
        now_at = await lessons.peaks(db, project)
        saved.strengthened = [number for number, peak in peaks.items() if now_at[number] > peak]
        for lesson in known:
            if lesson.current and lesson.id not in peaks:
                await db.update("lessons", lesson.id, {"current": False})
        await memos.save(db, project, memo.encode())
        await editor.save_summary(
            db,
            project,
            unread=len(unread),
            unread_typed=len(typed),
            unread_sessions=len({episode.session for episode in unread}),
            unread_typed_sessions=len({episode.session for episode in typed}),
            unexplained=judgement.unexplained,
            dropped=[replace(item, rule=ctx.scrub(item.rule)) for item in judgement.dropped],
        )
    return saved


def _ready_to_save(found: Mapping[str, Sequence[Finding]], memo: Memo) -> list[tuple[str, Finding]]:
    findings = [(source, concise(finding, memo)) for source, finding in distinct(found)]
    rules = (each.rule for _, each in findings if each.offered and each.kind == Kind.GOTCHA)
    # For `propose`, which reads the memo and does not save it.
    list(each_that_works(lambda rule: memo.call(cues_of, rule), rules))
    return findings


def _is_as_stored(
    finding: Finding, lesson: Lesson, stored: set[StoredSighting], history: History
) -> bool:
    examples = lesson.finding.examples
    # A session that is still running may yet show the command that works.
    is_complete = all(example.worked for example in examples)
    if not (lesson.current and (is_complete or examples == examples_of(finding, history))):
        return False
    if replace(finding, evidence=(), clean=(), examples=examples) != lesson.finding:
        return False
    found = {(s.ref, s.session, s.quote, True) for s in finding.evidence}
    found |= {(s.ref, s.session, s.quote, False) for s in finding.clean}
    return found == stored


async def _count_for_teammates(
    db: Db, existing: Sequence[Proposal], history: History, now: datetime
) -> None:
    """A teammate's sign has no judge here, so its sessions are counted from its words."""
    for sign in existing:
        lesson = sign.lesson
        if sign.is_sign and lesson.source == Source.TEAMMATE:
            worded = replace(lesson.finding, rule=sign.sign.solution)
            if found := counted(worded, history):
                await lessons.save(
                    db,
                    sign.project,
                    found,
                    known=lesson,
                    source=lesson.source,
                    start=found.start,
                    now=now,
                )


async def _find(
    ctx: Context, project: Project, state: EditorState, memo: Memo
) -> tuple[dict[str, list[Finding]], Judgement]:
    """The findings by source. Where two sources explain the same evidence, the first wins."""
    found: dict[str, list[Finding]] = {}
    episodes = await load_notes(ctx, project, *EPISODE_EXTRACTORS)
    unreadable, failed = episodes.unreadable, False
    for extractor in configured_extractors(ctx.config):
        if not (conclude := extractor.conclude):
            continue
        loaded = await load_notes(ctx, project, extractor)
        unreadable += loaded.unreadable
        try:
            found[extractor.name] = await asyncio.to_thread(list, conclude(loaded.notes))
        except Exception:
            log.exception("The %s extractor failed on %s", extractor.name, project.root)
            failed = True
    judgement = await asyncio.to_thread(judge, History.of(episodes.notes, memo), state)
    failed = failed or not judgement.found.keys() >= PLAIN_JUDGES.keys()
    problem = f"Some lessons of {project.name} could not be worked out. {OUR_BUG}"
    await ctx.report(f"lessons of {project.root}", problem if failed else "")
    skipped = f"{unreadable:,} stored notes of {project.name} could not be read, and were skipped."
    await ctx.report(f"notes of {project.root}", f"{skipped} The rest count." if unreadable else "")
    return found | judgement.found, judgement


def _continued(
    findings: Sequence[tuple[str, Finding]],
    known: Sequence[Lesson],
    stored: Mapping[int, set[StoredSighting]],
) -> list[Lesson | None]:
    """The stored lesson that each finding continues, so that a verdict on it still holds.

    That is the lesson with the same key. New evidence can change a key, and so can a new judge,
    so failing that, it is the first unclaimed lesson about the same fact.
    """
    unclaimed = {lesson.finding.key: lesson for lesson in known}
    earlier = [unclaimed.pop(finding.key, None) for _, finding in findings]
    refs = {
        key: {ref for ref, *_, failed in stored[lesson.id] if failed}
        for key, lesson in unclaimed.items()
    }
    for index, (source, finding) in enumerate(findings):
        if earlier[index]:
            continue
        own, stated = {seen.ref for seen in finding.evidence}, finding.kind == Kind.DECISION
        for key, lesson in unclaimed.items():
            old, theirs = lesson.finding, refs[key]
            # Knowledge that is never proposed must not take over a lesson, or be taken over.
            is_alike = old.kind == finding.kind and (
                source == lesson.source or (old.offered and finding.offered)
            )
            if is_alike and same_fact(finding.rule, own, old.rule, theirs, stated=stated):
                earlier[index] = unclaimed.pop(key)
                break
    return earlier


def _still_needed(
    known: Collection[Lesson], existing: Sequence[Proposal], state: EditorState
) -> list[Lesson]:
    """Lessons that must go on even if no judge finds them now.

    A sign needs its track record, and a card of the first release must still be approvable.
    """
    signs = {proposal.lesson.id for proposal in existing if proposal.is_sign}
    shown = {p.lesson.id for p in existing if p.wording_locked and not p.withdrawn}
    return [
        lesson
        for lesson in known
        if lesson.source in (EDITOR, *PLAIN_JUDGES, FIRST_RELEASE)
        if lesson.id in signs
        or (lesson.id in shown and lesson.source == FIRST_RELEASE and lesson.current)
        if lesson.id in signs or lesson.finding.key not in state.vetoes
    ]


async def _carried(db: Db, lesson: Lesson, judgement: Judgement, state: EditorState) -> Finding:
    """A stored lesson with the evidence that it has, and whatever has repeated it since."""
    stored = await lessons.evidence(db, lesson)
    failed, held = (
        tuple(Sighting(e.session, e.ref, e.at, e.quote) for e in stored if e.failed == wanted)
        for wanted in (True, False)
    )
    cited = (ref for each in state.lessons if each.key == lesson.finding.key for ref in each.refs)
    finding = replace(lesson.finding, evidence=failed)
    finding = judgement.recurrences.extended(finding, [*(seen.ref for seen in failed), *cited])
    by_session = {seen.session: seen for seen in (*finding.clean, *held)}
    return replace(finding, clean=tuple(by_session.values()))
