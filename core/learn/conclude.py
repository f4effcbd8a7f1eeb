"""From one project's notes to its findings. Nothing here reads or writes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec

from ..domain.duplicates import normalised
from ..domain.finding import Finding, Note


def originals(lineages: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Map each forked session's id to its original's, given (id, lineage) pairs, oldest first."""
    first: dict[str, str] = {}
    forks = {}
    for session, lineage in lineages:
        if lineage and first.setdefault(lineage, session) != session:
            forks[session] = first[lineage]
    return forks


def unique_notes(notes: Iterable[Note], forks: Mapping[str, str]) -> list[Note]:
    """A fork counts as its original session, and a call that was copied counts once."""
    unique: dict[tuple[str, int], Note] = {}
    for note in notes:
        if note.session in forks:
            note = msgspec.structs.replace(note, session=forks[note.session])
        unique.setdefault((note.ref, note.slot), note)
    return list(unique.values())


def distinct(found: Mapping[str, Sequence[Finding]]) -> Iterator[tuple[str, Finding]]:
    """Each extractor's findings, without those whose evidence an earlier extractor explains."""
    explained: set[tuple[str, str]] = set()
    wordings: set[str] = set()
    for source, findings in found.items():
        kept = []
        for finding in sorted(findings, key=lambda f: (-f.peak, -len(f.evidence), f.key)):
            refs = {(finding.kind.value, sighting.ref) for sighting in finding.evidence}
            if finding.offered:
                wording = normalised(finding.rule)
                if wording in wordings or 2 * len(refs & explained) > len(refs):
                    continue
                wordings.add(wording)
                kept.append(refs)
            yield source, finding
        explained.update(*kept)
