"""What a set of transcripts would teach, with nothing stored."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from . import pipeline
from .extractors.contract import Finding
from .extractors.registry import EXTRACTORS
from .lessons.confidence import FADED, PROMOTED, confidence
from .own_calls import is_own_call
from .transcripts.reader import find_transcripts, read, starting_folder

if TYPE_CHECKING:
    from .model.previewing import Sitting


@dataclass(frozen=True)
class Previewed:
    finding: Finding
    confidence: int
    promoted: bool
    by_model: bool = False


def preview(
    path: Path,
    *,
    progress: Callable[[int, int], None] = lambda done, total: None,
    model: "Sitting | None" = None,
) -> list[Previewed]:
    """Read a file or a folder as one project, as of the end of its last session."""
    files = find_transcripts(path)
    folders = sorted({starting_folder(file) for file in files} - {""}, key=len)
    observers = (*EXTRACTORS, model.extractor) if model else EXTRACTORS
    seen = []
    for done, file in enumerate(files):
        progress(done, len(files))
        if (session := read(file)) is None or is_own_call(session):
            continue
        root = next((top for top in folders if f"{session.cwd}/".startswith(f"{top}/")), "")
        notes = pipeline.observe(session, root or session.cwd, observers)
        seen.append((session.started, session.ended, session.id, session.lineage, notes))
    if not seen:
        return []
    seen.sort(key=lambda item: item[:3])
    now = max(item[1] for item in seen)
    forks = pipeline.originals(item[2:4] for item in seen)
    found = {
        extractor.name: pipeline.conclude(
            extractor, (note for item in seen for note in item[4][extractor.name]), forks
        )
        for extractor in EXTRACTORS
    }
    if model:
        excerpts = (note for item in seen for note in item[4][model.extractor.name])
        found |= model.conclude(excerpts, forks, found)
    findings = [finding for _, finding in pipeline.distinct(found) if finding.offered]
    lessons = []
    for finding in pipeline.best_first(findings):
        peak = pipeline.peak(finding)
        today = confidence(peak, last_evidence=max(s.at for s in finding.evidence), now=now)
        if today > FADED:
            promoted = finding.proven and peak >= PROMOTED
            shown, by_model = (
                model.worded(finding, for_card=promoted) if model else (finding, False)
            )
            lessons.append(Previewed(shown, today, promoted, by_model))
    return lessons
