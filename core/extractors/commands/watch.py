"""Read one session: note each failure with its fix, and each form of command that worked."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ...transcripts.session import Action, Call, Outcome, Session
from . import general
from .anatomy import arguments_of, head_of, is_flag, name_of, operands_of
from .attempts import Attempt
from .failures import Diagnosis, diagnose
from .intent import asks_for_help, sends_data
from .notes import UNEXPLAINED, CommandNote, Failure, Fault, Fix, Remedy
from .retries import Aftermath, find_fix
from .usage import forms_of

_HORIZON = 60  # calls of any tool
_MOST_SUSPECTS = 4
_WORKTREE = re.compile(r".*worktrees?/[^/]+")


def observe(session: Session, root: str) -> Iterator[CommandNote]:
    threads: dict[str, list[Call]] = defaultdict(list)
    for call in session.calls:
        threads[call.thread].append(call)
    known: set[str] = set()
    for calls in threads.values():
        shell = [
            (index, call, _checkout(call.cwd, session.cwd, root))
            for index, call in enumerate(calls)
            if call.action is Action.SHELL and call.outcome is not Outcome.UNKNOWN
        ]
        diagnoses = {call.ref: diagnose(call, top) for _, call, top in shell}
        for index, call, top in shell:
            if diagnosis := diagnoses[call.ref]:
                after = Aftermath(calls[index + 1 : index + 1 + _HORIZON], diagnoses, top)
                for slot, failure in enumerate(_failures(diagnosis, after)):
                    yield CommandNote(
                        ref=call.ref,
                        slot=slot,
                        session=session.id,
                        at=call.at,
                        failure=failure,
                        delegated=bool(call.thread),
                    )
            elif call.outcome is Outcome.OK and (fresh := set(forms_of(call, top)) - known):
                known |= fresh
                worked = "\n".join(sorted(fresh))
                yield CommandNote(ref=call.ref, session=session.id, at=call.at, worked=worked)


def _checkout(cwd: str, start: str, root: str) -> str:
    """The top of the worktree that a call ran in."""
    if "worktree" not in cwd or "worktree" in root:
        return root
    # A worktree's name may hold slashes, so only the session knows where it ends.
    if "worktree" in start and cwd.startswith(start):
        return start
    return found[0] if (found := _WORKTREE.match(cwd)) else root


def _failures(diagnosis: Diagnosis, after: Aftermath) -> Iterator[Failure]:
    suspects = diagnosis.suspects[:_MOST_SUSPECTS]
    if diagnosis.fault is Fault.DENIED:
        # A refusal seldom says which command it minds; the one that is always there will show.
        for one in suspects:
            yield _failure(diagnosis, one, find_fix(diagnosis, one, after), after.root)
        return
    if asks_for_help(suspects[0].words) and diagnosis.fault is not Fault.SETUP:
        return
    for one in suspects:
        if fix := find_fix(diagnosis, one, after):
            yield _failure(diagnosis, one, fix, after.root)
            return
    if diagnosis.fault is not Fault.CODE:
        yield _failure(diagnosis, suspects[0], None, after.root)


def _failure(diagnosis: Diagnosis, failed: Attempt, fix: Fix | None, root: str) -> Failure:
    fault, words, culprit = diagnosis.fault, failed.words, diagnosis.culprit
    shown = [culprit, *(fix.old.split() if fix and fix.remedy is Remedy.ARGUMENTS else ())]
    if fault in (Fault.DENIED, Fault.BLOCKED):
        shown = [word for word in words[1:4] if is_flag(word)][:1]
    error = general.error(diagnosis.line, root)
    paths = [word for word in operands_of(words) if "/" in word]
    return Failure(
        fault=fault,
        program=name_of(words[0]),
        head=general.phrase(head_of(words), root),
        culprit=general.word(culprit, root) if culprit else "",
        form=general.form(
            words, root, list(filter(None, shown)) if fault is not Fault.ARITY else ()
        ),
        target=general.word(paths[0], root) if paths else "",
        detail=_detail(diagnosis, failed, root),
        error=error,
        signature=general.signature(error, places=fault is not Fault.OTHER)
        if fault in UNEXPLAINED
        else "",
        fix=fix,
    )


def _detail(diagnosis: Diagnosis, failed: Attempt, root: str) -> str:
    output = failed.call.output
    match diagnosis.fault:
        case Fault.QUIRK:
            return diagnosis.quirk
        case Fault.ROUTE:
            return "send" if sends_data(failed.words) else "fetch"
        case Fault.NAME:  # the option that the name was given to
            arguments = arguments_of(failed.words)
            at = next((i for i, word in enumerate(arguments) if diagnosis.culprit in word), 0)
            return arguments[at - 1] if at and is_flag(arguments[at - 1]) else ""
        case Fault.OPTION:  # the program that answered, if an alias or a hook put it there
            speaker = re.search(r"[Uu]sage: +([\w.-]+)(?: [a-z]+\b)?", output)
            if speaker and not any(speaker[1] in word for word in failed.words):
                return speaker[0].split(None, 1)[1]
        case Fault.BLOCKED:  # the hook's reason, without its name or an echo of the command
            reason = re.sub(
                r"^Blocked: .*?\. |^.*?(?:\]: |hook[\w ]*: )(?:BLOCKED: )?", "", diagnosis.line
            )
            return general.clipped(general.text(reason.partition(" — ")[0], root), 140)
    return ""
