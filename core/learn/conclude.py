"""From one project's notes to its findings. Nothing here reads or writes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec

from ..domain.duplicates import normalised
from ..domain.finding import Finding, Note


def originals(lineages: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Map each forked session's id to its original's, given (id, lineage) pairs, oldest first."""
    pairs = [(session, lineage) for session, lineage in lineages if lineage]
    lineage_of = dict(pairs)
    first: dict[str, str] = {}
    forks = {}
    for session, lineage in pairs:
        # An import or a fork may have its original's id for its lineage, and so may that one.
        seen = set()
        while lineage in lineage_of and lineage not in seen:
            seen.add(lineage)
            lineage = lineage_of[lineage]
        if first.setdefault(lineage, session) != session:
            forks[session] = first[lineage]
    return forks


def unique_notes(notes: Iterable[Note], forks: Mapping[str, str]) -> list[Note]:
    """A fork counts as its original session, and a call that was copied counts once."""
    unique: dict[tuple[str, int], Note] = {}
    copies: dict[str, str] = {}
    for note in notes:
        note = _in_original(note, forks)
        first = unique.setdefault((note.ref, note.slot), note)
        # A copy that starts midway, as after a compaction, is known only by what it shares.
        if first.session != note.session and first.at == note.at:
            copies.setdefault(note.session, copies.get(first.session, first.session))
    return [_in_original(note, copies) for note in unique.values()]


def _in_original(note: Note, originals: Mapping[str, str]) -> Note:
    original = originals.get(note.session)
    return msgspec.structs.replace(note, session=original) if original else note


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
