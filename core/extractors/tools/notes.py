"""What one session shows about tools: each failure with its cure, and what worked."""

import re
from collections.abc import Iterator, Sequence
from posixpath import splitext

from ...domain.finding import Note
from ...domain.session import Action, Call, Outcome, Session
from .cures import Cure, How, cures, lasting_name, stated_error

WINDOW = 15  # the calls after a failure in which its cure is looked for
LONGEST_QUOTE = 160
TABBED_EDIT = "edit of tab-indented text"

_WATCHED = (Action.OTHER, Action.EDIT)
# The harness checking its own schema, or a moment's bad luck: nothing about the project.
_NOISE = re.compile(
    r"(?i)InputValidationError|interrupted|time[d ]*out|rate.?limit|overloaded|\b(?:429|50\d)\b"
    r"|connection.(?:refused|reset|closed)|ECONN"
)
_MISMATCH = re.compile(
    r"(?i)to replace not found|find expected lines|find the string|0 occurrences"
)


class ToolNote(Note, frozen=True, kw_only=True):
    """A failure of `tool`, or all that `worked` in a session (see `usage`)."""

    tool: str = ""
    quote: str = ""
    cures: tuple[Cure, ...] = ()
    worked: tuple[str, ...] = ()


def usage(tool: str, name: str = "") -> str:
    """A tool, or a tool with one of the names that it was given."""
    return f"{tool} {name}" if name else tool


def observe(session: Session, _root: str) -> Iterator[ToolNote]:
    calls = session.calls
    worked: dict[str, None] = {}
    for index, call in enumerate(calls):
        if call.action not in _WATCHED:
            continue
        if call.outcome is not Outcome.OK:
            if call.outcome is Outcome.FAILED and (note := _failure(session, calls, index)):
                yield note
        elif call.action is Action.OTHER:
            worked.update(dict.fromkeys(_usages(call)))
        elif "\n\t" in call.before:
            worked[TABBED_EDIT] = None
    if worked:
        # On the last call, since a fork shares its first calls with the original.
        last = calls[-1]
        yield ToolNote(ref=last.ref, slot=-1, session=session.id, at=last.at, worked=(*worked,))


def _usages(call: Call) -> list[str]:
    names = {lasting_name(value) for value in call.arguments.values()}
    return [call.tool, *(usage(call.tool, name) for name in sorted(names) if " " not in name)]


def _failure(session: Session, calls: Sequence[Call], index: int) -> ToolNote | None:
    call = calls[index]
    quote = stated_error(call)[:LONGEST_QUOTE]
    later = [one for one in calls[index + 1 : index + 1 + WINDOW] if one.thread == call.thread]
    if call.action is Action.EDIT:
        found = _reindented(call, later)
        if not found:
            return None
    elif not quote or _NOISE.search(quote):
        return None
    else:
        found = cures(call, later)
    return ToolNote(
        ref=call.ref, session=session.id, at=call.at, tool=call.tool, quote=quote, cures=found
    )


def _reindented(failed: Call, later: Sequence[Call]) -> tuple[Cure, ...]:
    """A cure if the next edit of the file matched the same lines with other tabs before them."""
    edits = (one for one in later if one.action is Action.EDIT and one.outcome is Outcome.OK)
    retry = next((edit for edit in edits if edit.path == failed.path), None)
    if retry is None or not _MISMATCH.search(failed.output[:200]):
        return ()
    tried, matched = _indents(failed.before), _indents(retry.before)
    for text in tried.keys() & matched.keys():
        if tried[text].isdisjoint(matched[text]) and "\t" in "".join(matched[text]):
            return (Cure(How.INDENT, new=splitext(failed.path)[1]),)
    return ()


def _indents(code: str) -> dict[str, set[str]]:
    indents: dict[str, set[str]] = {}
    for line in code.splitlines():
        # A lone bracket stands at every depth.
        if any(letter.isalpha() for letter in line):
            text = line.lstrip()
            indents.setdefault(text, set()).add(line.removesuffix(text))
    return indents
