"""Follow a failure through the calls after it, to the one that got past it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...domain.session import Action, Call, Outcome
from ...text.command import VIEWERS, head_of, is_same_command
from .attempts import Attempt, attempts_of
from .changes import UNCHANGED, change
from .failures import Diagnosis
from .intent import asks_for_help, changes_sources, is_scratch, purpose_of, weakens_a_check
from .notes import UNEXPLAINED, Fault, Fix, Remedy
from .replacements import replacement
from .rewrites import advised
from .sequels import SELF_EVIDENT, sequel
from .steps import SETTING, is_known_step, is_step, step_fix

_PATIENCE = 12  # shell calls, within which the same command may come again
_SOON = 4  # shell calls, within which another command may be taken for a substitute
_SOME_PASSED = re.compile(r"\b[1-9]\d* pass")
_BEYOND_EDITS = (Fault.OPTION, Fault.ARITY, Fault.QUIRK)  # the line itself is what is wrong
_EDITS = (Action.CREATE, Action.EDIT, Action.DELETE)


class Aftermath(NamedTuple):
    calls: Sequence[Call]  # the shell calls and edits after the failure, in its thread
    diagnoses: Mapping[str, Diagnosis | None]  # by `ref`
    root: str


def find_fix(diagnosis: Diagnosis, failed: Attempt, after: Aftermath) -> Fix | None:
    """The change that got the command to work, with no source edit between."""
    if diagnosis.fault in SELF_EVIDENT:
        return _carried_on(diagnosis, failed, after)
    return _retried(diagnosis, failed, after)


def is_edit(call: Call) -> bool:
    return call.action in _EDITS and call.outcome is Outcome.OK and not is_scratch(call.path)


def _until_an_edit(
    diagnosis: Diagnosis, failed: Attempt, calls: Sequence[Call]
) -> Iterator[tuple[int, Attempt]]:
    distance, repeated = 0, {one.words for one in failed.before}
    for call in calls:
        if is_edit(call) and diagnosis.fault not in _BEYOND_EDITS:
            return
        if call.outcome is Outcome.REFUSED or is_edit(call):
            continue
        if (distance := distance + 1) > _PATIENCE:
            return
        for attempt in attempts_of(call):
            yield distance, attempt
            # No edit can cure a refused word, and the command to retry may itself be an edit.
            may_cure = diagnosis.fault in UNEXPLAINED and attempt.words not in repeated
            if may_cure and changes_sources(attempt.segment):
                return


def _carried_on(diagnosis: Diagnosis, failed: Attempt, after: Aftermath) -> Fix | None:
    reach = _PATIENCE if diagnosis.fault is Fault.PROTECTED else _SOON
    for distance, later in _until_an_edit(diagnosis, failed, after.calls):
        if distance > reach:
            break
        if not _got_past(diagnosis, failed, later, after):
            continue
        if fix := sequel(diagnosis, failed, later, after.root):
            return fix
        if diagnosis.fault is Fault.IGNORED and is_same_command(failed.words, later.words):
            break  # it was forced in, so it may be meant to be tracked
    return None


def _retried(diagnosis: Diagnosis, failed: Attempt, after: Aftermath) -> Fix | None:
    steps: list[Attempt] = []
    substitute = advice = None
    done_before = {segment.words for segment in failed.before}
    siblings = done_before | {segment.words for segment in failed.after}
    may_be_a_viewer = failed.segment.program in VIEWERS or diagnosis.fault is Fault.PROGRAM
    for distance, retry in _until_an_edit(diagnosis, failed, after.calls):
        if retry.words in done_before or asks_for_help(retry.words):
            continue
        if retry.segment.program in VIEWERS and not may_be_a_viewer:
            continue
        is_sibling = retry.words in siblings
        fix = None if is_sibling else change(diagnosis, failed, retry, after.root)
        is_again = is_same_command(failed.words, retry.words)
        if not (fix or is_again) and is_step(retry, failed, diagnosis):
            steps.append(retry)
        if is_sibling or not _got_past(diagnosis, failed, retry, after):
            if fix is UNCHANGED and _failed_alike(diagnosis, retry, after):
                steps.clear()
        elif _is_weaker(failed, retry):
            if fix:
                break
        elif (is_again or fix) and _is_due_to_a_step(diagnosis, fix, steps, retry):
            if any(map(is_edit, after.calls[: after.calls.index(retry.call)])):
                return None  # the project's own program has been given the option
            # What went before a call that then worked as it was has replaced nothing.
            return step_fix(steps, retry, after.root) or (None if fix is UNCHANGED else substitute)
        elif fix and fix.remedy is Remedy.VALUE and not fix.new:
            substitute = substitute or fix  # a later retry may bring the right name
        elif fix:
            return fix
        elif not substitute and distance <= _SOON and after.diagnoses[retry.call.ref] is None:
            substitute = replacement(diagnosis, failed, retry, after.root)
            if substitute and substitute.new and is_again:
                break  # the very command has worked, so what follows is other work
            advice = advice or (advised(diagnosis, failed, retry) if is_again else None)
    return substitute or advice


def _failed_alike(diagnosis: Diagnosis, retry: Attempt, after: Aftermath) -> bool:
    again = after.diagnoses[retry.call.ref]
    return again is None or again.fault is diagnosis.fault or diagnosis.line in retry.call.output


def _is_weaker(failed: Attempt, retry: Attempt) -> bool:
    added = {*retry.words, *retry.variables} - {*failed.words, *failed.variables}
    if "-u" in added and purpose_of(" ".join(head_of(retry.words))) == "test":
        return True  # it rewrites the snapshots that failed
    return weakens_a_check(retry.segment.program, added)


def _is_due_to_a_step(
    diagnosis: Diagnosis, fix: Fix | None, steps: list[Attempt], retry: Attempt
) -> bool:
    """A step is the likelier cause than an argument that changed along with it."""
    if fix is UNCHANGED:
        return True
    if diagnosis.fault not in (Fault.SETUP, Fault.PROGRAM):
        return False
    if fix and fix.remedy is Remedy.LAUNCHER:
        return any(step.call is retry.call and step.segment.program in SETTING for step in steps)
    is_incidental = fix is None or fix.remedy in (Remedy.ARGUMENTS, Remedy.VALUE)
    return is_incidental and any(is_known_step(" ".join(step.words)) for step in steps)


def _got_past(diagnosis: Diagnosis, failed: Attempt, retry: Attempt, after: Aftermath) -> bool:
    fault = diagnosis.fault
    if diagnosis.line in retry.call.output or retry.segment.silenced > failed.segment.silenced:
        return False
    if fault in UNEXPLAINED and retry.hides_errors > failed.hides_errors:
        return False
    if (again := after.diagnoses[retry.call.ref]) is None:
        return retry.call.outcome is Outcome.OK
    if fault is Fault.QUIRK:
        return again.fault is not Fault.QUIRK
    if fault is Fault.CODE:
        return False
    if not again.line and retry.call.output:
        return True  # all that stops it is the state of the moment, such as a conflict
    if fault is Fault.OTHER:
        return False
    if retry.call.unsandboxed or fault is Fault.PROGRAM:
        return again.fault in (Fault.CODE, Fault.OTHER)
    # A command that could not even start has got past that once the code is what fails.
    return again.fault is Fault.CODE and not _SOME_PASSED.search(failed.call.output)
