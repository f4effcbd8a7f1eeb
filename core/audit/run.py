"""One project's audit: gather the files and the history, and run every check."""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import msgspec

from ..context import Context
from ..domain.duplicates import normalised
from ..domain.finding import Sighting
from ..domain.project import Project
from ..guards.matcher import Matcher
from ..guards.trial import try_on_history
from ..judges.history import History
from ..store import guards, lessons, state, transcripts
from ..text.files import real_path
from . import harmful, ignored, prose
from .advice import matcher_of
from .documents import read_documents
from .finding import Flaw, LineFinding
from .pairs import pairs
from .passages import Document, Passage
from .stale import stale_lines
from .tree import Tree


@dataclass(frozen=True)
class Audit:
    project: Project
    documents: list[Document]
    findings: list[LineFinding]  # the worst kind first; at most one of a kind for a line
    sessions: int
    problems: list[str]  # files that could not be read
    is_prose_read: bool  # the editor has read the lines as they are now


async def audit(ctx: Context, project: Project, history: History) -> Audit:
    """It asks no model, and uses what the editor last said."""
    db = ctx.store.read
    documents, problems = await documents_of(ctx, project)
    tree, reading = Tree(real_path(project.root)), await last_reading(ctx, project)
    found = await _against_lessons(ctx, project, documents)
    found += await _from_sessions(ctx, project, documents, history, tree, reading.claims)
    found += await asyncio.to_thread(lambda: [*stale_lines(documents, tree), *pairs(documents)])
    enforced = {(guard.file, guard.rule) for guard in await guards.active(db)}
    found = [
        each
        for each in found
        if each.kind != Flaw.IGNORED or (each.document.path, each.passage.text) not in enforced
    ]
    return Audit(
        project=project,
        documents=documents,
        findings=await asyncio.to_thread(_worth_telling, found, documents),
        sessions=await transcripts.sessions(db, project),
        problems=problems,
        is_prose_read=reading.files == prose.files_hash(documents),
    )


async def documents_of(ctx: Context, project: Project) -> tuple[list[Document], list[str]]:
    agents = await transcripts.agents(ctx.store.read, project)
    return await asyncio.to_thread(read_documents, project, agents)


async def last_reading(ctx: Context, project: Project) -> prose.Reading:
    stored = await state.get(ctx.store.read, f"audit_reading:{project.id}")
    return msgspec.json.decode(stored or "{}", type=prose.Reading)


async def save_reading(ctx: Context, project: Project, reading: prose.Reading) -> None:
    async with ctx.store.transaction() as db:
        await state.put(db, f"audit_reading:{project.id}", msgspec.json.encode(reading).decode())


async def _against_lessons(
    ctx: Context, project: Project, documents: list[Document]
) -> list[LineFinding]:
    db = ctx.store.read
    found: list[LineFinding] = []
    for lesson in await lessons.of_project(db, project):
        if lines := await asyncio.to_thread(harmful.against_lesson, documents, lesson):
            failures = (e for e in await lessons.evidence(db, lesson) if e.failed)
            seen = tuple(Sighting(e.session, e.ref, e.at, e.quote) for e in failures)
            found += (replace(line, evidence=seen) for line in lines)
    return found


async def _from_sessions(
    ctx: Context,
    project: Project,
    documents: list[Document],
    history: History,
    tree: Tree,
    claims: Sequence[prose.Claim],
) -> list[LineFinding]:
    rules = await asyncio.to_thread(_matchers, documents)
    suspects = await asyncio.to_thread(harmful.never_working, documents, history)
    matchers = [*rules.values(), *(matcher for _, matcher in suspects)]
    if not (matchers or claims):
        return []
    # The empty matcher matches nothing, and makes sure that the sessions are listed.
    *trials, last = await try_on_history(ctx, project, [*matchers, Matcher()])

    def judged() -> list[LineFinding]:
        readers = ignored.Readers(tree, last.past)
        tried = zip(rules.items(), trials, strict=False)
        found = [ignored.by_trial(passage, m, trial, readers) for (passage, m), trial in tried]
        for (finding, _), trial in zip(suspects, trials[len(rules) :], strict=True):
            since = finding.evidence[0].at
            found += [finding] * all(hit.failed for hit in trial.hits if hit.at > since)
        return [*filter(None, found), *prose.checked(claims, documents, history, readers)]

    return await asyncio.to_thread(judged)


def _matchers(documents: list[Document]) -> dict[Passage, Matcher]:
    passages = (passage for document in documents for passage in document.passages)
    return {passage: matcher for passage in passages if (matcher := matcher_of(passage))}


def _worth_telling(found: Iterable[LineFinding], documents: list[Document]) -> list[LineFinding]:
    """Each thing once. Where the editor agrees with a check of ours, the check's words are kept."""
    said, kinds = f" {' '.join(normalised(each.text) for each in documents)} ", list(Flaw)
    told: set[object] = set()
    kept = []
    for finding in sorted(found, key=lambda each: (each.by_model, kinds.index(each.kind))):
        # A line that is harmful because of a missing path is not listed again as stale.
        kind = Flaw.HARMFUL if finding.kind == Flaw.STALE else finding.kind
        pair = frozenset([finding.passage, finding.other])
        names = {(kind, finding.document, finding.line), *[(kind, pair)] * bool(finding.other)}
        if told.isdisjoint(names) and not _is_settled(finding, said):
            kept.append(finding)
        told |= names
    return sorted(kept, key=lambda f: (kinds.index(f.kind), documents.index(f.document), f.line))


def _is_settled(finding: LineFinding, said: str) -> bool:
    """Another tool's line is, once it has its exception. What a tool repeats is its own affair."""
    if not finding.tool or finding.kind == Flaw.DUPLICATE:
        return bool(finding.tool)
    # In a conflict, the exception repeats the other line, which was there all along.
    rule = finding.overriding_rule if finding.kind == Flaw.CONFLICT else finding.exception
    return bool(finding.exception) and f" {normalised(rule)} " in said
