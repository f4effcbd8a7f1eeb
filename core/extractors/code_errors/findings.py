"""From a project's cured errors to knowledge: only where the sessions made a like edit."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ...domain.finding import Finding, Kind
from ...text.error_kinds import UNKNOWN, categorize
from ..evidence import HABIT, RECURS, file_patterns, grouped, sessions, sightings
from .notes import CuredError

# Words of the language itself come and go in any edit.
_KEYWORD = re.compile(
    r"(?i)and|bool|case|class|const|def|default|else|err(?:or)?|export|false|for|from|func(?:tion)?"
    r"|import|int|let|new|nil|none|not|null|return|self|string|the|this|true|type|var"
)
_SUPPRESSION = re.compile(r"nolint|noqa|nosec|-ignore|-disable|type:|Suppress")


def conclude(notes: Sequence[CuredError]) -> Iterator[Finding]:
    for signature, group in grouped(notes, lambda note: note.signature).items():
        cured = list({note.session: note for note in group}.values())
        added = _usual([note.added for note in cured])
        alike = [note for note in cured if not added or added in note.added]
        removed = _usual([note.removed for note in alike])
        alike = [note for note in alike if added or removed in note.removed]
        if alike and _is_worth_knowing(alike, added, removed):
            yield _finding(signature, group, alike, added, removed)


def _usual(terms_by_session: Sequence[tuple[str, ...]]) -> str:
    """The term that at least half of the sessions share; of equals, the more particular."""
    counts = Counter(
        term for terms in terms_by_session for term in terms if not _KEYWORD.fullmatch(term)
    )
    term = max(counts, key=lambda term: (counts[term], len(term)), default="")
    return term if counts[term] >= max(RECURS, len(terms_by_session) / 2) else ""


def _is_worth_knowing(alike: Sequence[CuredError], added: str, removed: str) -> bool:
    if _SUPPRESSION.search(added):  # silencing a check is no cure
        return False
    if added and alike[0].is_lint:
        return True
    # Importing what is undefined, or deleting what is unused, needs no lesson.
    spelled_out = any((added or removed) in note.quote for note in alike)
    return not spelled_out and sessions(alike) >= HABIT


def _finding(
    signature: str,
    group: Sequence[CuredError],
    alike: Sequence[CuredError],
    added: str,
    removed: str,
) -> Finding:
    first = alike[0]
    examples = [line for note in alike for line in note.lines if added and added in line]
    category = "lint" if first.is_lint else categorize(f"{first.check} {first.quote}")
    return Finding(
        key=f"code:{signature}",
        kind=Kind.GOTCHA,
        rule=_rule(first, added, removed),
        title=f"Recurring {first.check or 'code'} error",
        problem=first.quote,
        evidence=sightings(group),
        offered=False,
        category="build" if category == UNKNOWN else category,
        file_patterns=file_patterns(note.file for note in alike),
        actions=tuple(sorted({note.action for note in alike})),
        tags=tuple(first.check.split()),
        template=min(examples, key=len, default=""),
    )


def _rule(error: CuredError, added: str, removed: str) -> str:
    aim = f"to satisfy `{error.check}`" if error.is_lint else f"to avoid “{error.quote}”"
    if added and removed:
        return f"Use `{added}`, not `{removed}`, {aim}."
    return f"Use `{added}` {aim}." if added else f"Leave out `{removed}` {aim}."
