"""From a project's stored notes to its stored lessons."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..context import Context
from ..domain.errors import OUR_BUG
from ..domain.finding import Finding, Note
from ..domain.lesson import Lesson
from ..domain.project import Project
from ..judges.gate import objection
from ..judges.history import History
from ..judges.plain import PLAIN_JUDGES
from ..store import lessons, model, transcripts
from .conclude import distinct, originals, unique_notes
from .ingest import configured_extractors
from .notes import decode_notes

log = logging.getLogger(__name__)


@dataclass
class Saved:
    new: list[int] = field(default_factory=list)
    strengthened: list[int] = field(default_factory=list)


async def save_lessons(ctx: Context, project: Project) -> Saved:
    found = await _conclude(ctx, project)
    saved, now = Saved(), ctx.now()
    async with ctx.store.transaction() as db:
        known = [old for old in await lessons.of_project(db, project) if old.source in found]
        findings = list(distinct(found))
        earlier = _continued(findings, known, await lessons.failing_refs(db, project))
        for (source, finding), before in zip(findings, earlier, strict=True):
            number = await lessons.save(
                db, project, finding, known=before, source=source, start=finding.start, now=now
            )
            if not before:
                saved.new.append(number)
        peaks = {old.id: old.peak for old in earlier if old}
        saved.strengthened = [
            new.id for new in await lessons.by_ids(db, peaks) if new.peak > peaks[new.id]
        ]
        for lesson in known:
            if lesson.current and lesson.id not in peaks:
                await db.update("lessons", lesson.id, {"current": False})
    return saved


async def _conclude(ctx: Context, project: Project) -> dict[str, list[Finding]]:
    forks = originals(await transcripts.lineages(ctx.store.read, project))
    found, problem, unreadable = {}, "", 0
    episodes: list[Note] = []
    for extractor in configured_extractors(ctx.config):
        names = [extractor.name, *extractor.predecessors]
        stored = await transcripts.notes(ctx.store.read, project, names)
        try:
            decoded = await asyncio.to_thread(decode_notes, extractor, stored)
            unreadable += decoded.unreadable
            notes = unique_notes(decoded.notes, forks)
            if extractor.conclude:
                found[extractor.name] = await asyncio.to_thread(list, extractor.conclude(notes))
            else:
                episodes += notes
        except Exception:
            # Its earlier lessons stand, and the other extractors go on.
            log.exception("The %s extractor failed on %s", extractor.name, project.root)
            problem = f"Some lessons of {project.name} could not be worked out. {OUR_BUG}"
    history = History.of(episodes)
    for name, judge in PLAIN_JUDGES.items():
        found[name] = [finding for finding in judge(history) if not objection(finding, history)]
    await ctx.report(f"lessons of {project.root}", problem)
    skipped = f"{unreadable:,} stored notes of {project.name} could not be read, and were skipped."
    await ctx.report(f"notes of {project.root}", f"{skipped} The rest count." if unreadable else "")
    if ctx.config.model:
        from ..model.findings import findings

        # Last, so that an extractor's lesson wins over the model's from the same words.
        stated = await model.statements(ctx.store.read, project)
        found[model.SOURCE] = await asyncio.to_thread(findings, stated, forks, found)
    return found


def _continued(
    findings: Sequence[tuple[str, Finding]], known: Sequence[Lesson], refs: Mapping[int, set[str]]
) -> list[Lesson | None]:
    """The stored lesson that each finding continues, so that a verdict on it still holds.

    That is the lesson with the same key. New evidence can change a key, so failing that, it is
    an unclaimed lesson with most of its evidence in this finding.
    """
    unclaimed = {lesson.finding.key: lesson for lesson in known}
    earlier = [unclaimed.pop(finding.key, None) for _, finding in findings]
    for index, (_, finding) in enumerate(findings):
        if earlier[index]:
            continue
        own = {sighting.ref for sighting in finding.evidence}
        for key, lesson in unclaimed.items():
            theirs = refs.get(lesson.id, set())
            if lesson.finding.kind == finding.kind and 2 * len(own & theirs) > len(theirs):
                earlier[index] = unclaimed.pop(key)
                break
    return earlier
