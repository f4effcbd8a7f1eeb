"""From transcripts to findings, with no store: the one path of `preview` and of a scan."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import msgspec

from ..domain.confidence import FIRST, PROMOTED, earned
from ..domain.duplicates import normalised
from ..domain.finding import Finding, Note
from ..domain.session import Session
from ..extractors.contract import Extractor
from ..text.redact import redact_record


def observe(session: Session, root: str, extractor: Extractor[Any]) -> list[Note]:
    return [redact_record(note) for note in extractor.observe(session, root)]


def encoded_notes(
    session: Session,
    root: str,
    extractors: Iterable[Extractor[Any]],
    on_fault: Callable[[str, Exception], None],
) -> dict[str, bytes]:
    """The notes as they are kept. One extractor's bug costs only its own."""
    bodies = {}
    for extractor in extractors:
        try:
            bodies[extractor.name] = msgspec.json.encode(observe(session, root, extractor))
        except Exception as fault:
            on_fault(extractor.name, fault)
    return bodies


def decoded(extractor: Extractor[Any], bodies: Iterable[bytes]) -> Iterator[Note]:
    decoder = msgspec.json.Decoder(list[extractor.note])  # type: ignore[name-defined]
    for body in bodies:
        yield from decoder.decode(body)


def originals(lineages: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Map each fork's id to that of its original, given (id, lineage) pairs, oldest first."""
    first: dict[str, str] = {}
    forks = {}
    for session, lineage in lineages:
        if lineage and first.setdefault(lineage, session) != session:
            forks[session] = first[lineage]
    return forks


def conclude(
    extractor: Extractor[Any], notes: Iterable[Note], forks: Mapping[str, str]
) -> list[Finding]:
    return list(extractor.conclude(_each_once(notes, forks)))


def _each_once(notes: Iterable[Note], forks: Mapping[str, str]) -> list[Note]:
    once: dict[tuple[str, int], Note] = {}
    for note in notes:
        if note.session in forks:
            note = msgspec.structs.replace(note, session=forks[note.session])
        once.setdefault((note.ref, note.slot), note)
    return list(once.values())


def distinct(found: Mapping[str, Sequence[Finding]]) -> Iterator[tuple[str, Finding]]:
    """Each extractor's findings, less those that an earlier extractor has explained."""
    explained: set[tuple[str, str]] = set()
    wordings: set[str] = set()
    for source, findings in found.items():
        kept = []
        for finding in best_first(findings):
            refs = {(finding.kind.value, sighting.ref) for sighting in finding.evidence}
            if finding.offered:
                wording = normalised(finding.rule)
                if wording in wordings or 2 * len(refs & explained) > len(refs):
                    continue
                wordings.add(wording)
                kept.append(refs)
            yield source, finding
        explained.update(*kept)


def starting_confidence(finding: Finding) -> int:
    return PROMOTED if finding.explicit else FIRST


def peak(finding: Finding) -> int:
    sessions = {sighting.session for sighting in finding.evidence}
    return earned(len(sessions), start=starting_confidence(finding))


def best_first(findings: Sequence[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda found: (-peak(found), -len(found.evidence), found.key))
