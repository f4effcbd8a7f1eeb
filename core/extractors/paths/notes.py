"""What one session shows about paths: each wrong guess with what was opened instead."""

import re
from collections.abc import Iterator, Sequence
from posixpath import basename, dirname, join

from ...transcripts.session import Action, Call, Outcome, Session
from ..checkout import Checkout
from ..contract import Note
from .likeness import Likeness, likeness
from .touches import VIEWERS, is_search, reports_missing, touches

WINDOW = 8  # the calls after a miss in which the right path is looked for
LONGEST_QUOTE = 160

_HINT = re.compile(r"Did you mean (\S+)\?")
_TOO_LARGE = re.compile(r"(?i)exceeds? (?:the )?maximum|too large|size exceeds")
_MOVES = re.compile(r"\b(?:mv|rm|cp|touch|mkdir)\b[^\n|;&]*|> *\S+")
# Files of one machine or one run, which nobody can count on.
_PASSING = re.compile(r"[.-]local\b|(?:^|/)\.env|\.(?:log|pid)$|\d{4}-\d\d|(?:^|/)\d\d|\d{5}")


class PathNote(Note, frozen=True, kw_only=True):
    """A miss (`wrong`), a read that was too large (`large`), or a session's `present` paths."""

    wrong: str = ""
    right: str = ""
    likeness: Likeness = Likeness.NONE
    large: str = ""
    quote: str = ""
    delegated: bool = False  # a subagent made the call
    present: tuple[str, ...] = ()


def observe(session: Session, root: str) -> Iterator[PathNote]:
    checkout = Checkout(session, root)
    calls = [call for call in session.calls if call.path or call.action in _LOOKING]
    present: dict[str, int] = {}  # with the index of the call that first showed each
    misses = []
    for index, call in enumerate(calls):
        if call.action is Action.SHELL and not _worth_parsing(call):
            continue
        if _too_large(call) and (path := checkout.relative(call.path, call.cwd)):
            present.setdefault(path, index)
            if not _PASSING.search(path):
                yield _note(session, call, large=path, quote=call.output.partition(". ")[0])
        for slot, touch in enumerate(touches(call), 1):
            if not touch.path or not (path := checkout.relative(touch.path, touch.cwd)):
                continue
            if not touch.error:
                present.setdefault(path, index)
            elif not _PASSING.search(path):
                misses.append((index, slot, path, touch.error))

    changed = _changed(calls, checkout) if misses else ""
    for index, slot, wrong, error in misses:
        if wrong in present or basename(wrong) in changed:
            continue
        known = {path for path, first in present.items() if first < index}
        like, right = _correction(wrong, calls[index:], known, checkout)
        quote = error.replace(f"{session.cwd}/", "").replace(f"{root}/", "")
        yield _note(session, calls[index], slot, quote, wrong=wrong, right=right, likeness=like)
    if present:
        # On the last call, since a fork shares its first calls with the original.
        last = calls[-1]
        yield PathNote(ref=last.ref, slot=-1, session=session.id, at=last.at, present=(*present,))


_LOOKING = (Action.SHELL, Action.SEARCH)


def _note(
    session: Session,
    call: Call,
    slot: int = 0,
    quote: str = "",
    *,
    wrong: str = "",
    right: str = "",
    likeness: Likeness = Likeness.NONE,
    large: str = "",
) -> PathNote:
    return PathNote(
        ref=call.ref,
        slot=slot,
        session=session.id,
        at=call.at,
        wrong=wrong,
        right=right,
        likeness=likeness,
        large=large,
        delegated=bool(call.thread),
        quote=quote[:LONGEST_QUOTE],
    )


def _worth_parsing(call: Call) -> bool:
    """Parsing every command would cost more than all the rest."""
    return (call.command.startswith(VIEWERS) and "<<" not in call.command) or reports_missing(call)


def _too_large(call: Call) -> bool:
    failed_read = call.outcome is Outcome.FAILED and call.action is Action.READ
    return failed_read and _TOO_LARGE.search(call.output) is not None


def _changed(calls: Sequence[Call], checkout: Checkout) -> str:
    """The text of everything that made, moved or removed a file."""
    return "\n".join(
        " ".join(_MOVES.findall(call.command)) if call.command else call.path
        for call in calls
        if call.action in (Action.SHELL, Action.DELETE)
    )


def _is_moved(wrong: str, path: str, like: Likeness) -> bool:
    return like is Likeness.SAME and basename(wrong) in path.split("/")


def _correction(
    wrong: str, calls: Sequence[Call], known: set[str], checkout: Checkout
) -> tuple[Likeness, str]:
    """The path most like `wrong` among those opened next; of equals, the first."""
    miss, *later = calls
    best = Likeness.NONE, ""
    if hint := _HINT.search(miss.output):
        hinted = checkout.relative(hint[1], miss.cwd) if "/" in hint[1] else ""
        hinted = hinted or join(dirname(wrong), basename(hint[1]))
        if likeness(wrong, hinted) is Likeness.SAME and hinted != wrong:
            best = Likeness.SAME, hinted
    searched = False
    for call in [call for call in later if call.thread == miss.thread][:WINDOW]:
        searched = searched or is_search(call)
        for touch in touches(call):
            path = checkout.relative(touch.path, touch.cwd) if touch.path else ""
            if not path or touch.error or call.action is Action.CREATE or _PASSING.search(path):
                continue
            like = likeness(wrong, path)
            # What was open already, or came without a search, is just the work going on.
            incidental = (path in known and not _is_moved(wrong, path, like)) or (
                like is Likeness.NEIGHBOUR and not searched
            )
            if like > best[0] and not incidental:
                best = like, path
    return best
