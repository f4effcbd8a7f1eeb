"""Read one session: note each failure with its fix, and each form of command that worked."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from ...domain.session import Action, Call, Outcome, Session
from ..containment import each_that_works
from .failures import Diagnosis, diagnose
from .intent import asks_for_help
from .notes import CommandNote, Failure, Fault
from .records import record
from .retries import Aftermath, find_fix, is_edit
from .usage import forms_of

_HORIZON = 20  # calls
_MOST_SUSPECTS = 4
_WORKTREE = re.compile(r".*worktrees?/[^/]+")


def observe(session: Session, root: str) -> Iterator[CommandNote]:
    threads: dict[str, list[Call]] = defaultdict(list)
    for call in session.calls:
        if (call.action is Action.SHELL and call.outcome is not Outcome.UNKNOWN) or is_edit(call):
            threads[call.thread].append(call)
    known: set[str] = set()
    for calls in threads.values():
        yield from _notes(calls, session, root, known)


def _notes(
    calls: list[Call], session: Session, root: str, known: set[str]
) -> Iterator[CommandNote]:
    """Of one agent's calls. `known` gathers the forms that have been noted as working."""

    def diagnosed(index: int) -> tuple[int, str, Diagnosis | None]:
        top = _checkout(calls[index].cwd, session.cwd, root)
        edited_next = any(map(is_edit, calls[index + 1 : index + 2]))
        return index, top, diagnose(calls[index], top, edited_next=edited_next)

    def noted(found: tuple[int, str, Diagnosis | None]) -> list[CommandNote]:
        index, top, diagnosis = found
        call = calls[index]
        if diagnosis is None:
            if known.issuperset(forms := forms_of(call, top)):
                return []
            worked = "\n".join(form for form in dict.fromkeys(forms) if form not in known)
            known.update(forms)
            return [CommandNote(ref=call.ref, session=session.id, at=call.at, worked=worked)]
        if not diagnosis.suspects:
            return []
        later = calls[index + 1 : index + 1 + _HORIZON]
        readable = [one for one in later if one.ref in diagnoses or is_edit(one)]
        return [
            CommandNote(
                ref=call.ref,
                slot=slot,
                session=session.id,
                at=call.at,
                failure=failure,
                delegated=bool(call.thread),
            )
            for slot, failure in enumerate(
                _failures(diagnosis, Aftermath(readable, diagnoses, top))
            )
        ]

    in_the_shell = (index for index, call in enumerate(calls) if call.action is Action.SHELL)
    shell = list(each_that_works(diagnosed, in_the_shell))
    diagnoses = {calls[index].ref: diagnosis for index, _, diagnosis in shell}
    return chain.from_iterable(each_that_works(noted, shell))


def _checkout(cwd: str, start: str, root: str) -> str:
    """The top of the worktree that a call ran in."""
    if "worktree" not in cwd or "worktree" in root:
        return root
    # A worktree's name may hold slashes, so only the session knows where it ends.
    if "worktree" in start and cwd.startswith(start):
        return start
    return found[0] if (found := _WORKTREE.match(cwd)) else root


def _failures(diagnosis: Diagnosis, after: Aftermath) -> list[Failure]:
    suspects = diagnosis.suspects[:_MOST_SUSPECTS]
    if diagnosis.fault is Fault.DENIED:
        # A refusal seldom says which command it minds; the one that is always there will show.
        return [record(diagnosis, s, find_fix(diagnosis, s, after), after.root) for s in suspects]
    if asks_for_help(suspects[0].words) and diagnosis.fault is not Fault.SETUP:
        return []
    for suspect in suspects:
        if fix := find_fix(diagnosis, suspect, after):
            return [record(diagnosis, suspect, fix, after.root)]
    # Any other fault may yet be explained by what another session did.
    if diagnosis.fault is Fault.CODE:
        return []
    return [record(diagnosis, suspects[0], None, after.root)]
