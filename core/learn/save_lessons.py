"""From a project's stored notes to its lessons and their evidence."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..context import Context
from ..domain.errors import OUR_FAULT
from ..domain.finding import Finding
from ..domain.lesson import Lesson
from ..domain.project import Project
from ..review.propose import offer
from ..store import lessons, model, transcripts
from . import pipeline
from .ingest import configured_extractors

log = logging.getLogger(__name__)


@dataclass
class Learned:
    new: list[int] = field(default_factory=list)
    strengthened: list[int] = field(default_factory=list)


async def draw_lessons(ctx: Context, project: Project, noted: int) -> Learned:
    found = await _conclude(ctx, project)
    learned, now = Learned(), ctx.now()
    async with ctx.store.transaction() as db:
        known = [one for one in await lessons.of_project(db, project) if one.source in found]
        findings = list(pipeline.distinct(found))
        earlier = _continued(findings, known, await lessons.failing_refs(db, project))
        for (source, finding), before in zip(findings, earlier, strict=True):
            start = pipeline.starting_confidence(finding)
            saved = await lessons.save(
                db, project, finding, known=before, source=source, start=start, now=now
            )
            if not before:
                learned.new.append(saved)
        peaks = {one.id: one.peak for one in earlier if one}
        learned.strengthened = [
            one.id for one in await lessons.by_ids(db, peaks) if one.peak > peaks[one.id]
        ]
        for lesson in known:
            if lesson.current and lesson.id not in peaks:
                await db.update("lessons", lesson.id, {"current": False})
    await offer(ctx, project)
    async with ctx.store.transaction() as db:
        await transcripts.mark_concluded(db, project, noted)
    return learned


async def _conclude(ctx: Context, project: Project) -> dict[str, list[Finding]]:
    forks = pipeline.originals(await transcripts.lineages(ctx.store.read, project))
    found, trouble = {}, ""
    for extractor in configured_extractors(ctx.config):
        bodies = await transcripts.notes(ctx.store.read, project, extractor.name)
        try:
            found[extractor.name] = await asyncio.to_thread(
                pipeline.conclude, extractor, pipeline.decoded(extractor, bodies), forks
            )
        except Exception:
            # Its earlier lessons stand, and the other extractors go on.
            log.exception("The %s extractor failed on %s", extractor.name, project.root)
            trouble = f"Some lessons of {project.name} could not be drawn. {OUR_FAULT}"
    await ctx.report(f"lessons of {project.root}", trouble)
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

    That is the one with its signature. Where more evidence has changed the signature, it is the
    one that has no successor and whose evidence the finding has taken over.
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
