"""What a set of transcripts would teach: a scan into a database that exists only in memory."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from ..agents.sessions import find_transcripts
from ..config.schema import Config, ModelSettings
from ..context import Context
from ..domain.confidence import PROMOTED
from ..domain.editor_state import Dropped
from ..domain.errors import UserError
from ..domain.lesson import Evidence
from ..domain.proposal import Proposal
from ..projects import NoProject, locate
from ..review.verdicts import waiting
from ..store import editor, lessons, spending
from ..store.database import open_memory_store
from ..store.transcripts import IngestedFile
from .scan import Progress, scan

MOST_SKIPPED_SHOWN = 10


@dataclass(frozen=True)
class PreviewedLesson:
    proposal: Proposal
    evidence: list[Evidence]
    confidence: int
    promoted: bool  # a daemon that had run all along would have sent its card


@dataclass(frozen=True)
class Preview:
    lessons: list[PreviewedLesson]
    warnings: list[str]
    dropped: list[Dropped]
    unexplained: int  # failures that recur, and that no lesson covers
    spent: spending.Spending
    unanswered: int  # calls to the model


@dataclass
class _Seen:
    last_session_end: datetime = datetime(1970, 1, 1, tzinfo=UTC)
    skipped: list[IngestedFile] = field(default_factory=list)
    folders: set[str] = field(default_factory=set)  # in which the sessions ran

    def add(self, file: IngestedFile) -> None:
        if file.session:
            self.last_session_end = max(self.last_session_end, file.session.ended)
            self.folders.add(file.session.cwd)
        else:
            self.skipped.append(file)


async def preview(
    path: Path, config: Config | None = None, *, progress: Progress = lambda done, total: None
) -> Preview:
    """Scan a file or a folder as one project. The clock stands at the end of its last session."""
    files, seen = find_transcripts(path), _Seen()
    async with open_memory_store() as store:
        ctx = Context(
            store, config or Config(), lambda: seen.last_session_end, path, reads_checkouts=False
        )
        scanned = await scan(ctx, files, project=path, progress=progress, on_file=seen.add)
        if path.is_file() and seen.skipped:
            raise UserError(_why_skipped(seen.skipped[0]))
        unanswered, over_budget = 0, ""
        if ctx.config.model:
            from .editing import Editor

            _check_may_send(ctx, ctx.config.model, seen.folders)
            reading = await Editor(ctx, ctx.config.model, partial(scan, ctx, [])).read_all()
            unanswered, over_budget = reading.unanswered, reading.over_budget
        found = [await _previewed(ctx, proposal) for proposal in await waiting(ctx)]
        found.sort(key=_strongest_first)
        warnings = list(_skipped(seen.skipped))
        if over_budget:
            warnings.append(over_budget)
        if scanned.malformed:
            lines = "line" if scanned.malformed == 1 else "lines"
            warnings.append(f"Skipped {scanned.malformed:,} malformed {lines}.")
        if not files:
            warnings.append(f"No transcripts are in {path}.")
        return Preview(
            lessons=found,
            warnings=warnings,
            dropped=await editor.dropped(store.read),
            unexplained=await editor.count_unexplained(store.read),
            spent=await spending.get(store.read, ctx.now()),
            unanswered=unanswered,
        )


def _check_may_send(ctx: Context, settings: ModelSettings, folders: set[str]) -> None:
    """A preview mixes its sessions, so one from a project that is left out stops them all."""
    ctx.named.look_at(ctx.config)
    for folder in sorted(folders - {""}):
        root = Path(folder)
        with suppress(NoProject):
            root = locate(folder, {}).root
        if not all(map(settings.wants, (root, *ctx.named.of(root)))):
            raise UserError(
                f"A session ran in {root}, which the config leaves out, so nothing was sent. "
                "Name other transcripts, or drop --model."
            )


def _is_promoted(proposal: Proposal) -> bool:
    return proposal.lesson.finding.proven and proposal.lesson.peak >= PROMOTED


async def _previewed(ctx: Context, proposal: Proposal) -> PreviewedLesson:
    lesson = proposal.lesson
    evidence = [seen for seen in await lessons.evidence(ctx.store.read, lesson) if seen.failed]
    return PreviewedLesson(proposal, evidence, lesson.confidence(ctx.now()), _is_promoted(proposal))


def _strongest_first(previewed: PreviewedLesson) -> tuple[int, int, str]:
    lesson = previewed.proposal.lesson
    return -lesson.peak, -lesson.occurrences, lesson.finding.key


def _why_skipped(file: IngestedFile) -> str:
    return f"Skipped {file.path.name}: {file.skipped.rstrip('.')}."


def _skipped(files: list[IngestedFile]) -> Iterator[str]:
    yield from map(_why_skipped, files[:MOST_SKIPPED_SHOWN])
    if len(files) > MOST_SKIPPED_SHOWN:
        yield f"And {len(files) - MOST_SKIPPED_SHOWN:,} more like these."
