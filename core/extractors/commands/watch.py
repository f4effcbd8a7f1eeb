"""Read one session: note each failure with its fix, and each form of command that worked."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ...transcripts.session import Action, Call, Outcome, Session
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
        shell = [
            (index + 1, call, _checkout(call.cwd, session.cwd, root))
            for index, call in enumerate(calls)
            if call.action is Action.SHELL
        ]
        diagnoses = {
            call.ref: diagnose(call, top, edited_next=any(map(is_edit, calls[then : then + 1])))
            for then, call, top in shell
        }
        for then, call, top in shell:
            diagnosis = diagnoses[call.ref]
            if diagnosis is None:
                if not known.issuperset(forms := forms_of(call, top)):
                    worked = "\n".join(form for form in dict.fromkeys(forms) if form not in known)
                    known.update(forms)
                    yield CommandNote(ref=call.ref, session=session.id, at=call.at, worked=worked)
            elif diagnosis.suspects:
                after = Aftermath(calls[then : then + _HORIZON], diagnoses, top)
                for slot, failure in enumerate(_failures(diagnosis, after)):
                    yield CommandNote(
                        ref=call.ref,
                        slot=slot,
                        session=session.id,
                        at=call.at,
                        failure=failure,
                        delegated=bool(call.thread),
                    )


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
