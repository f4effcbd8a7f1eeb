"""Follow a failure through the calls after it, to the one that got past it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...transcripts.session import Action, Call, Outcome
from .anatomy import head_of
from .attempts import Attempt, attempts_of
from .changes import UNCHANGED, change
from .differences import likeness
from .failures import Diagnosis
from .intent import asks_for_help, changes_sources, is_scratch, only_looks, weakens_a_check
from .launchers import relaunched
from .notes import UNEXPLAINED, Fault, Fix, Remedy
from .replacements import replacement
from .steps import is_step, step_fix

_PATIENCE = 12  # shell calls
_REPLACED_WITHIN = 4
_SOME_PASSED = re.compile(r"\b[1-9]\d* pass")
_EDITS = (Action.CREATE, Action.EDIT, Action.DELETE)
# Their cure is known from the fault; what is left to see is that the work then went on.
_SELF_EVIDENT = (
    Fault.QUIRK,
    Fault.DRIFT,
    Fault.DENIED,
    Fault.BLOCKED,
    Fault.IGNORED,
    Fault.PROTECTED,
    Fault.MESSAGE,
)


class Aftermath(NamedTuple):
    calls: Sequence[Call]  # those after the failure, in its thread
    diagnoses: Mapping[str, Diagnosis | None]  # by `ref`
    root: str


def find_fix(diagnosis: Diagnosis, failed: Attempt, after: Aftermath) -> Fix | None:
    """The change that got the command to work, with no source edit between."""
    follow = _carried_on if diagnosis.fault in _SELF_EVIDENT else _retried
    fix = follow(diagnosis, failed, after)
    if fix and weakens_a_check(failed.segment.program, fix.new or fix.form):
        return None
    return fix


def _until_an_edit(diagnosis: Diagnosis, calls: Sequence[Call]) -> Iterator[tuple[int, Attempt]]:
    distance, repeated = 0, {one.words for one in diagnosis.suspects[0].before}
    for call in calls:
        worked = call.outcome is Outcome.OK
        if call.action in _EDITS and worked and not is_scratch(call.path):
            return
        if call.action is not Action.SHELL or not (worked or call.outcome is Outcome.FAILED):
            continue
        if (distance := distance + 1) > _PATIENCE:
            return
        for attempt in attempts_of(call):
            yield distance, attempt
            # No edit can cure a refused word, and the command to retry may itself be an edit.
            may_cure = diagnosis.fault in UNEXPLAINED and attempt.words not in repeated
            if may_cure and changes_sources(attempt.segment):
                return


def _retried(diagnosis: Diagnosis, failed: Attempt, after: Aftermath) -> Fix | None:
    steps: list[Attempt] = []
    substitute = None
    own = {segment.words for segment in (*failed.before, *failed.after)}
    for distance, retry in _until_an_edit(diagnosis, after.calls):
        if retry.words in own or asks_for_help(retry.words):
            continue
        fix = change(diagnosis, failed, retry, after.root)
        if fix is None:
            if is_step(retry, diagnosis.line):
                steps.append(retry)
            if not substitute and distance <= _REPLACED_WITHIN and _worked(retry, after):
                substitute = replacement(diagnosis, failed, retry, after.root)
        elif _got_past(diagnosis, failed, retry, after):
            # A step is the likelier cause than a flag that changed along with it.
            if fix is UNCHANGED or (
                steps
                and fix.remedy in (Remedy.ARGUMENTS, Remedy.VALUE)
                and diagnosis.fault in UNEXPLAINED
            ):
                return step_fix(steps, retry, after.root)
            return fix
        elif fix is UNCHANGED:
            steps.clear()
    return substitute


def _carried_on(diagnosis: Diagnosis, failed: Attempt, after: Aftermath) -> Fix | None:
    for distance, retry in _until_an_edit(diagnosis, after.calls):
        if distance > _REPLACED_WITHIN and diagnosis.fault is not Fault.PROTECTED:
            break
        if _got_past(diagnosis, failed, retry, after) and (
            fix := _cure(diagnosis, failed, retry, after.root)
        ):
            return fix
    return None


def _cure(diagnosis: Diagnosis, failed: Attempt, retry: Attempt, root: str) -> Fix | None:
    head, again = head_of(failed.words), head_of(retry.words)
    rest = {segment.program for segment in failed.after}
    match diagnosis.fault:
        case Fault.QUIRK:
            is_same = head[0] == again[0] or likeness(failed.words, retry.words) > 0.7
            return (
                Fix(Remedy.QUOTING)
                if is_same and likeness(failed.words, retry.words) >= 0.4
                else None
            )
        case Fault.DRIFT:
            is_same = again[0] == head[0] or again[0] in rest
            return Fix(Remedy.FOLDER, new=".") if is_same else None
        case Fault.IGNORED if again[-1] in ("add", "commit"):
            return Fix(
                Remedy.OMISSION, form=" ".join(w for w in retry.words if w in ("-f", "--force"))
            )
        case Fault.PROTECTED if again == head and diagnosis.culprit not in retry.words:
            return Fix(Remedy.OMISSION)
        case Fault.MESSAGE if again == head:
            prefix = re.search(r"(?:-m |\n\s*)(\w+(?:\([\w-]+\))?: )", " ".join(retry.words))
            is_new = prefix and prefix[1] not in " ".join(failed.words)
            return Fix(Remedy.MESSAGE, new=prefix[1] if prefix and is_new else "")
        case Fault.BLOCKED if fix := relaunched(Fault.BLOCKED, failed.words, retry.words, root):
            # Only what the hook itself asks for: a refusal is never to be got round.
            return fix if fix.new and fix.new.split()[0] in diagnosis.line else None
        case Fault.BLOCKED | Fault.DENIED if again[0] in rest or not only_looks(retry.words):
            return (
                Fix(Remedy.OMISSION) if again != head or diagnosis.fault is Fault.BLOCKED else None
            )
    return None


def _worked(retry: Attempt, after: Aftermath) -> bool:
    return retry.call.outcome is Outcome.OK and after.diagnoses.get(retry.call.ref) is None


def _got_past(diagnosis: Diagnosis, failed: Attempt, retry: Attempt, after: Aftermath) -> bool:
    fault = diagnosis.fault
    if diagnosis.line in retry.call.output:
        return False
    if fault in UNEXPLAINED and retry.hides_errors and not failed.hides_errors:
        return False
    if (again := after.diagnoses.get(retry.call.ref)) is None:
        return retry.call.outcome is Outcome.OK
    had_started = _SOME_PASSED.search(failed.call.output) and not retry.call.unsandboxed
    if fault in (Fault.CODE, Fault.OTHER) or (fault is Fault.SETUP and had_started):
        return False
    # A command that could not even start has got past that once the code is what fails.
    unblocked = fault is Fault.PROGRAM or retry.call.unsandboxed
    return again.fault is Fault.CODE or (again.fault is Fault.OTHER and unblocked)
