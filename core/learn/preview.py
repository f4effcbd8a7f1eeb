"""What a set of transcripts would teach, with nothing stored."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs

from ..agents.sessions import find_transcripts, read, starting_folder
from ..domain.confidence import FADED, PROMOTED, confidence
from ..domain.errors import UserError
from ..domain.finding import Finding, Note
from ..domain.session import Session
from ..extractors.contract import Extractor
from ..extractors.registry import EXTRACTORS
from ..text.redact import redact
from ..transcripts.own_calls import is_own_call
from . import pipeline
from .parallel import map_forked, usable_cores

if TYPE_CHECKING:
    from .previewing import Sitting

# Each process compiles its own patterns and holds its own session, so it must earn its place.
BYTES_PER_PROCESS = 8 << 20
MOST_PROCESSES = 4
MOST_TROUBLES = 10


@dataclass(frozen=True)
class Previewed:
    finding: Finding
    confidence: int
    promoted: bool
    by_model: bool = False


class _Seen(Struct):
    """What came of one file."""

    troubles: list[str] = []
    session: Session | None = None  # less its steps and instructions
    notes: dict[str, bytes] = {}  # compressed: they are all that grows with the history


def preview(
    path: Path,
    *,
    progress: Callable[[int, int], None] = lambda done, total: None,
    warn: Callable[[str], None] = lambda trouble: None,
    model: "Sitting | None" = None,
) -> list[Previewed]:
    """Read a file or a folder as one project, as of the end of its last session."""
    extractors = [extractor for extractor in EXTRACTORS if extractor.offers]
    seen = _read_all(path, [*extractors, model.extractor] if model else extractors, progress)
    if path.is_file() and not seen[0].session:
        raise UserError(seen[0].troubles[0])
    for trouble in _troubles(seen, path):
        warn(trouble)
    in_order = sorted(
        ((one.session, one.notes) for one in seen if one.session),
        key=lambda pair: (pair[0].started, pair[0].ended, pair[0].id),
    )
    if not in_order:
        return []
    forks = pipeline.originals((session.id, session.lineage) for session, _ in in_order)

    def notes_of(extractor: Extractor[Any]) -> Iterator[Note]:
        bodies = (notes[extractor.name] for _, notes in in_order if extractor.name in notes)
        return pipeline.decoded(extractor, map(zlib.decompress, bodies))

    found = {}
    for extractor in extractors:
        try:
            found[extractor.name] = pipeline.conclude(extractor, notes_of(extractor), forks)
        except Exception as fault:
            warn(_our_fault(f"Left out what the {extractor.name} extractor finds", fault))
    if model:
        found |= model.conclude(notes_of(model.extractor), forks, found)
    now = max(session.ended for session, _ in in_order)
    return list(_lessons(found, now, model))


def _lessons(
    found: dict[str, list[Finding]], now: datetime, model: "Sitting | None"
) -> Iterator[Previewed]:
    findings = [finding for _, finding in pipeline.distinct(found) if finding.offered]
    for finding in pipeline.best_first(findings):
        peak = pipeline.peak(finding)
        today = confidence(peak, last_evidence=max(s.at for s in finding.evidence), now=now)
        if today > FADED:
            promoted = finding.proven and peak >= PROMOTED
            shown, by_model = finding, False
            if model:
                shown, by_model = model.worded(finding, for_card=promoted)
            yield Previewed(shown, today, promoted, by_model)


def _read_all(
    path: Path, extractors: Sequence[Extractor[Any]], progress: Callable[[int, int], None]
) -> list[_Seen]:
    files = find_transcripts(path)
    roots = sorted({starting_folder(file) for file in files} - {""}, key=len)
    worthwhile = sum(map(_size, files)) // BYTES_PER_PROCESS
    return map_forked(
        partial(_read, roots=roots, extractors=extractors),
        files,
        processes=min(usable_cores(), worthwhile, len(files), MOST_PROCESSES),
        progress=progress,
    )


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:  # reading it will tell why
        return 0


def _read(file: Path, roots: Sequence[str], extractors: Sequence[Extractor[Any]]) -> _Seen:
    try:
        session = read(file)
    except UserError as error:
        return _Seen([str(error)])
    except Exception as fault:
        return _Seen([_our_fault(f"Could not read {file}", fault)])
    if session is None:
        return _Seen([f"{file.name} holds no session of an agent that I can read. File: {file}"])
    if is_own_call(session):
        return _Seen([f"{file.name} is signkeeper's own call to a model. File: {file}"])
    root = next((top for top in roots if f"{session.cwd}/".startswith(f"{top}/")), session.cwd)
    troubles = []

    def note_fault(extractor: str, fault: Exception) -> None:
        troubles.append(_our_fault(f"The {extractor} extractor left out {file}", fault))

    bodies = pipeline.encoded_notes(session, root, extractors, note_fault)
    notes = {name: zlib.compress(body, level=1) for name, body in bodies.items()}
    return _Seen(troubles, structs.replace(session, steps=(), instructions=()), notes)


def _our_fault(loss: str, fault: Exception) -> str:
    return f"{loss}, because of a fault in signkeeper. Please report it: {redact(repr(fault))}"


def _troubles(seen: Sequence[_Seen], path: Path) -> Iterator[str]:
    troubles = [
        trouble if one.session else f"Skipped: {trouble}"
        for one in seen
        for trouble in one.troubles
    ]
    yield from troubles[:MOST_TROUBLES]
    if len(troubles) > MOST_TROUBLES:
        yield f"And {len(troubles) - MOST_TROUBLES:,} more like these."
    if malformed := sum(one.session.malformed for one in seen if one.session):
        yield f"Skipped {malformed:,} malformed line{'s' * (malformed > 1)}."
    if not seen:
        yield f"No transcripts are in {path}."
