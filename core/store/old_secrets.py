"""Removing the secrets that an earlier release stored because it did not recognise them."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING, Any

from ..domain.duplicates import normalised
from ..text.credentials import added_values, is_auth_error
from ..text.redact import ID_FIELDS, redact, remover, secrets_in

if TYPE_CHECKING:
    from .database import Db


async def redact_stored(db: "Db", known: Collection[str]) -> None:
    """Redact notes, lessons and proposals as they would be today. Call it in a transaction."""
    await db.all("DELETE FROM memos")
    by_ref = await _redact_notes(db, known)
    for lesson, key, stored in await db.all("SELECT id, key, finding FROM lessons"):
        evidence = await db.all("SELECT ref, quote FROM evidence WHERE lesson = ?", lesson)
        signs = await db.all("SELECT id, sign FROM proposals WHERE lesson = ?", lesson)
        finding = json.loads(stored)
        texts = [finding, *(row[1] for row in evidence), *(json.loads(row[1]) for row in signs)]
        values = {*known, *_found(texts)}.union(*(by_ref.get(row[0], ()) for row in evidence))
        clean = _cleaner(values)
        if (redacted := _mapped(finding, clean)) != finding:
            row = {"finding": redacted, "wording": normalised(redacted["rule"]), "key": clean(key)}
            await db.update("lessons", lesson, row)
        for ref, quote in evidence:
            # A submitted lesson's ref is its key.
            new = (clean(key) if ref == key else ref, clean(quote))
            if new != (ref, quote):
                sql = "UPDATE evidence SET ref = ?, quote = ? WHERE lesson = ? AND ref = ?"
                await db.all(sql, *new, lesson, ref)
        for number, sign in signs:
            if (redacted := _mapped(json.loads(sign), clean)) != json.loads(sign):
                await db.all(
                    "UPDATE proposals SET sign = ?, revision = revision + 1,"
                    " card_version = card_version + 1 WHERE id = ?",
                    redacted,
                    number,
                )


async def _redact_notes(db: "Db", known: Collection[str]) -> dict[str, set[str]]:
    """Returns the secrets that were found, by the ref of the note that held them."""
    by_ref: dict[str, set[str]] = defaultdict(set)
    async for row, body in db.paged("SELECT rowid, body FROM notes WHERE true", "rowid"):
        try:
            notes = json.loads(body)
            found = [(note["ref"], {*_found(note), *_cure(note)}) for note in notes]
        except (ValueError, LookupError, TypeError, AttributeError):
            continue  # Damaged notes are never read either.
        for ref, values in found:
            if values:
                by_ref[ref] |= values
        redacted = _mapped(notes, _cleaner(set(known).union(*(values for _, values in found))))
        if redacted != notes:
            sql = "UPDATE notes SET body = ? WHERE rowid = ?"
            await db.all(sql, json.dumps(redacted).encode(), row)
    return by_ref


def _cure(note: dict[str, Any]) -> set[str]:
    """The credential in a first-release note on a failed command and its fix."""
    failure = note.get("failure")
    if not (isinstance(failure, dict) and "fix" in failure and is_auth_error(failure["error"])):
        return set()
    head, new = failure["head"], failure["fix"].get("new", "")
    return added_values(head, new if failure["fix"]["remedy"] == "step" else f"{head} {new}")


def _found(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield from secrets_in(value)
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _found(item)


def _cleaner(values: Collection[str]) -> Callable[[str], str]:
    remove = remover(values)
    return lambda text: redact(remove(text))


def _mapped(value: Any, clean: Callable[[str], str]) -> Any:
    """The JSON value with each text in it cleaned."""
    if isinstance(value, dict):
        kept = (*ID_FIELDS, "id", "at", "type", "kind", "layout")
        return {
            name: item if name in kept else _mapped(item, clean) for name, item in value.items()
        }
    if isinstance(value, list):
        return [_mapped(item, clean) for item in value]
    return clean(value) if isinstance(value, str) else value
