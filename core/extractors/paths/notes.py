"""What one session shows about paths: each wrong guess with what was opened instead."""

import re
from collections.abc import Iterable, Iterator, Sequence
from posixpath import basename

from msgspec.structs import replace

from ...domain.finding import Note
from ...domain.session import Action, Call, Outcome, Session
from ..checkout import CheckoutPaths
from .corrections import correction, is_passing
from .likeness import Likeness
from .touches import VIEWERS, reports_missing, sought_in_vain, touches

LONGEST_QUOTE = 160

_TOO_LARGE = re.compile(r"(?i)exceeds? (?:the )?maximum|too large|size exceeds")
_MOVES = re.compile(r"\b(?:mv|rm|cp|touch|mkdir)\b[^\n|;&]*|> *\S+")
_OPENING = (Action.READ, Action.EDIT, Action.CREATE)


class PathNote(Note, frozen=True, kw_only=True):
    """A miss (`wrong`), a read too `large`, an empty search, or a session's `present` paths."""

    wrong: str = ""
    right: str = ""
    likeness: Likeness = Likeness.NONE
    large: str = ""
    sought: str = ""  # where a search found nothing
    quote: str = ""
    delegated: bool = False  # a subagent made the call
    present: tuple[str, ...] = ()


def observe(session: Session, root: str) -> Iterator[PathNote]:
    checkout = CheckoutPaths(session, root)
    worked, other = Outcome.OK, Action.OTHER  # looked up once: this loop sees every call
    calls = [call for call in session.calls if call.path or call.action is not other]
    present: dict[str, int] = {}  # with the index of the call that first showed each
    misses: list[tuple[int, PathNote]] = []
    for index, call in enumerate(calls):
        if call.outcome is worked and call.action in _OPENING:
            present.setdefault(checkout.relative(call.path, call.cwd), index)
        elif sought := checkout.relative(sought_in_vain(call), call.cwd):
            yield replace(_failure(session, call, f"No files found: {sought}"), sought=sought)
        elif call.path or _worth_parsing(call):
            for slot, (given, cwd, error) in enumerate(touches(call)):
                path = checkout.relative(given, cwd)
                if not error:
                    present.setdefault(path, index)
                elif path and not is_passing(path) and not _drifted(given, cwd, present, checkout):
                    quote = error.replace(f"{session.cwd}/", "").replace(f"{root}/", "")
                    note = replace(_failure(session, call, quote), slot=slot, wrong=path)
                    misses.append((index, note))
            if call.outcome is not worked and (path := _too_large(call, checkout)):
                yield replace(_failure(session, call, call.output.partition(". ")[0]), large=path)
    present.pop("", None)

    for index, miss in misses:
        if miss.wrong not in present and not _is_being_moved(miss.wrong, calls):
            known = {path for path, first in present.items() if first < index}
            likeness, right = correction(miss.wrong, calls[index:], known, checkout)
            # An agent that was in the right folder earlier has only lost track of where it is.
            visited = {checkout.relative(call.cwd, call.cwd) for call in calls[:index]}
            if right.removesuffix(f"/{miss.wrong}") not in visited - {"", right}:
                yield replace(miss, right=right, likeness=likeness)
    if present:
        # On the last call, since a fork shares its first calls with the original.
        last = calls[-1]
        yield PathNote(ref=last.ref, slot=-1, session=session.id, at=last.at, present=(*present,))


def _failure(session: Session, call: Call, quote: str) -> PathNote:
    return PathNote(
        ref=call.ref,
        session=session.id,
        at=call.at,
        quote=quote[:LONGEST_QUOTE],
        delegated=bool(call.thread),
    )


def _worth_parsing(call: Call) -> bool:
    """Parsing every command would cost more than all the rest."""
    return (call.command.startswith(VIEWERS) and "<<" not in call.command) or reports_missing(call)


def _drifted(given: str, cwd: str, present: Iterable[str], checkout: CheckoutPaths) -> bool:
    """Whether the path was right for the root, and the agent had been left in a subfolder."""
    if not (folder := checkout.relative(cwd, cwd)):
        return False
    top = given.removeprefix("./").partition("/")[0]
    return any(path.partition("/")[0] == top for path in (folder, *present) if path)


def _too_large(call: Call, checkout: CheckoutPaths) -> str:
    if call.action is not Action.READ or not _TOO_LARGE.search(call.output):
        return ""
    path = checkout.relative(call.path, call.cwd)
    return "" if is_passing(path) else path


def _is_being_moved(path: str, calls: Sequence[Call]) -> bool:
    """Whether the session itself made, moved or removed something of that name."""
    name = basename(path)
    naming = (call for call in calls if name in call.command or name in call.path)
    return any(
        call.action is Action.DELETE or _is_named(name, _MOVES.findall(call.command))
        for call in naming
    )


def _is_named(name: str, commands: Sequence[str]) -> bool:
    words = (word.strip("'\"/>") for command in commands for word in command.split())
    return any(basename(word) == name for word in words)
