"""Notes as they are stored: one JSON list for each transcript and extractor, with a version."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from types import GenericAlias
from typing import Any

import msgspec

from ..domain.finding import Note, StoredNotes
from ..domain.session import Session
from ..extractors.contract import Extractor
from ..extractors.registry import EPISODE_EXTRACTORS
from ..judges.history import History
from ..judges.plain import fill_memo
from ..text.redact import redact_record


@dataclass
class DecodedNotes:
    notes: list[Note] = field(default_factory=list)
    unreadable: int = 0


def take_notes(extractor: Extractor[Any], session: Session, root: str) -> StoredNotes:
    """What an extractor sees in a session, with secrets removed."""
    notes = [redact_record(note) for note in extractor.observe(session, root)]
    return StoredNotes(extractor.name, extractor.version, msgspec.json.encode(notes))


def memo_of(stored: Sequence[StoredNotes]) -> dict[bytes, bytes]:
    """What the judges will ask about these episodes. Here, a first scan's processes share that."""
    episodes = []
    for extractor in EPISODE_EXTRACTORS:
        own = (notes for notes in stored if notes.extractor == extractor.name)
        episodes += decode_notes(extractor, own).notes
    history = History.of(episodes)
    with suppress(Exception):  # The judge will meet the same fault, and report it.
        fill_memo(history)
    return history.memo.used


def decode_notes(extractor: Extractor[Any], stored: Iterable[StoredNotes]) -> DecodedNotes:
    """Notes of an earlier version are migrated. One that cannot be read is counted and skipped."""
    decoded = DecodedNotes()
    decode_all = msgspec.json.Decoder(GenericAlias(list, extractor.note)).decode
    for name, version, body in stored:
        if (name, version) == (extractor.name, extractor.version):
            with suppress(msgspec.DecodeError):  # If one is bad, they are taken one by one.
                decoded.notes += decode_all(body)
                continue
        try:
            items = msgspec.json.decode(body, type=list[Any])
        except msgspec.DecodeError:
            decoded.unreadable += 1
            continue
        for item in items:
            try:
                decoded.notes += _migrated(extractor, name, version, item)
            except (msgspec.ValidationError, LookupError, TypeError, ValueError, AttributeError):
                decoded.unreadable += 1
    return decoded


def _migrated(extractor: Extractor[Any], name: str, version: int, item: Any) -> list[Note]:
    items = [item]
    if name != extractor.name:
        items, version = list(extractor.predecessors[name](item)), 1
    for start, migrate in sorted(extractor.migrations.items()):
        if start >= version:
            items = [new for old in items for new in migrate(old)]
    notes = [msgspec.convert(item, extractor.note) for item in items]
    # Words that were stored apart may show a secret once they are joined.
    return notes if name == extractor.name else [redact_record(note) for note in notes]
