"""Read one session: note each failure with its fix, and each form of command that worked."""

from collections import defaultdict
from collections.abc import Iterator

from ...transcripts.session import Action, Call, Outcome, Session
from . import general
from .anatomy import arguments_of, asks_for_help, head_of, is_flag, name_of, operands_of
from .changes import writes_data
from .failures import Attempt, Diagnosis, diagnose
from .notes import UNEXPLAINED, CommandNote, Failure, Fault, Fix
from .retries import find_fix
from .usage import forms_of

_HORIZON = 60  # calls of any tool


def observe(session: Session, root: str) -> Iterator[CommandNote]:
    threads: dict[str, list[Call]] = defaultdict(list)
    for call in session.calls:
        threads[call.thread].append(call)
    known: set[str] = set()
    for calls in threads.values():
        diagnoses = {
            call.ref: diagnose(call, root)
            for call in calls
            if call.action is Action.SHELL and call.outcome is not Outcome.UNKNOWN
        }
        for index, call in enumerate(calls):
            if diagnosis := diagnoses.get(call.ref):
                later = calls[index + 1 : index + 1 + _HORIZON]
                for slot, failure in enumerate(_failures(diagnosis, later, diagnoses, root)):
                    yield CommandNote(
                        ref=call.ref, slot=slot, session=session.id, at=call.at, failure=failure
                    )
            elif call.action is Action.SHELL and call.outcome is Outcome.OK:
                if fresh := tuple(form for form in forms_of(call, root) if form not in known):
                    known.update(fresh)
                    yield CommandNote(ref=call.ref, session=session.id, at=call.at, worked=fresh)


def _failures(
    diagnosis: Diagnosis, later: list[Call], diagnoses: dict[str, Diagnosis | None], root: str
) -> Iterator[Failure]:
    if diagnosis.fault is Fault.DENIED:
        # A refusal does not say which command it minds; the one that is always there will show.
        for suspect in diagnosis.suspects[:4]:
            alone = Diagnosis(diagnosis.fault, diagnosis.line, [suspect])
            _, fix = find_fix(alone, later, lambda call: diagnoses.get(call.ref), root)
            yield _failure(diagnosis, suspect, fix, root)
        return
    failed, fix = find_fix(diagnosis, later, lambda call: diagnoses.get(call.ref), root)
    if fix or not (diagnosis.fault is Fault.CODE or asks_for_help(failed.words)):
        yield _failure(diagnosis, failed, fix, root)


def _failure(diagnosis: Diagnosis, failed: Attempt, fix: Fix | None, root: str) -> Failure:
    fault, words = diagnosis.fault, failed.words
    error = general.error(diagnosis.line, root)
    culprit = general.word(diagnosis.culprit, root) if diagnosis.culprit else ""
    form = general.form(words, root, [diagnosis.culprit])
    target = next((general.word(word, root) for word in operands_of(words) if "/" in word), "")
    match fault:
        case Fault.QUIRK:
            culprit, target = diagnosis.quirk, culprit
        case Fault.DENIED:
            form = general.form(words, root, [word for word in words[1:4] if is_flag(word)][:1])
        case Fault.ROUTE:
            target = "write" if writes_data(words) else "read"
        case Fault.NAME:
            arguments = arguments_of(words)
            at = next((i for i, word in enumerate(arguments) if diagnosis.culprit in word), 0)
            target = arguments[at - 1] if at and is_flag(arguments[at - 1]) else ""
    return Failure(
        fault=fault,
        program=name_of(words[0]),
        head=general.phrase(head_of(words), root),
        culprit=culprit,
        form=form,
        target=target,
        error=error,
        signature=general.signature(error) if fault in UNEXPLAINED else "",
        fix=fix,
    )
