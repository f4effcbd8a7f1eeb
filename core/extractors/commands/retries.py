"""Follow a failure through the calls after it, to the one that got past it."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence

from msgspec import structs

from ...transcripts.session import Action, Call, Outcome
from ..shell import Segment, resolve
from . import general
from .anatomy import (
    asks_for_help,
    changes_sources,
    is_scratch,
    is_work,
    only_looks,
    operands_of,
    weakens_a_check,
)
from .changes import compare, filters_of, replacement
from .failures import Attempt, Diagnosis, attempts_of
from .notes import UNEXPLAINED, Fault, Fix, Remedy
from .quirks import QUIRKS

_PATIENCE = 12  # shell calls
_REPLACED_WITHIN = 4
_EDITS = (Action.CREATE, Action.EDIT, Action.DELETE)
_PREPARES = re.compile(
    r"install|sync|\bci\b|build|compile|generate|codegen|migrat|prepare|setup|bootstrap|restore"
    r"|tidy|vendor|trust|allow|\bup\b|start|clean|\buse\b|submodule|lfs|seed|fetch|\bget\b"
    r"|fmt|format|fix|write|^(\w+ i|yarn|bundle)$"
)

Diagnoser = Callable[[Call], Diagnosis | None]


def find_fix(
    diagnosis: Diagnosis, later: Sequence[Call], diagnoser: Diagnoser, root: str
) -> tuple[Attempt, Fix | None]:
    """The command to blame, and the change that got it to work with no source edit between."""
    for failed in diagnosis.suspects[:3]:
        fix = _follow(diagnosis, failed, later, diagnoser, root)
        if fix and not weakens_a_check(failed.segment.program, fix.new or fix.form):
            return failed, fix
    return diagnosis.suspects[0], None


def _until_an_edit(later: Sequence[Call], *, literal: bool) -> Iterator[tuple[int, Attempt]]:
    distance = 0
    for call in later:
        if call.action in _EDITS and call.outcome is Outcome.OK and not is_scratch(call.path):
            return
        if call.action is not Action.SHELL or call.outcome not in (Outcome.OK, Outcome.FAILED):
            continue
        if (distance := distance + 1) > _PATIENCE:
            return
        for attempt in attempts_of(call):
            yield distance, attempt
            if not literal and changes_sources(attempt.segment) and call.outcome is Outcome.OK:
                return


def _follow(
    diagnosis: Diagnosis, failed: Attempt, later: Sequence[Call], diagnoser: Diagnoser, root: str
) -> Fix | None:
    steps: list[Attempt] = []
    fallback = None
    explained = diagnosis.fault not in UNEXPLAINED
    for distance, retry in _until_an_edit(later, literal=explained):
        if asks_for_help(retry.words):
            continue
        fix = _change(diagnosis, failed, retry, root)
        if fix is None:
            if not fallback and distance <= _REPLACED_WITHIN:
                other = replacement(diagnosis, failed, retry, root)
                if other and _got_past(diagnosis, failed, retry, diagnoser, strictly=True):
                    fallback = other
            if _prepares(retry.segment) and all(retry.words != s.words for s in failed.before):
                steps.append(retry)
        elif _got_past(diagnosis, failed, retry, diagnoser):
            if fix.remedy is not Remedy.STEP:
                return fix
            # With nothing changed and nothing done between, the failure was chance.
            done = [
                step for step in steps if step.call.outcome is Outcome.OK or step.call is retry.call
            ]
            return structs.replace(fix, new=_step(done[-1], root)) if done else None
        elif fix.remedy is Remedy.STEP:
            steps.clear()
    return fallback


def _change(diagnosis: Diagnosis, failed: Attempt, retry: Attempt, root: str) -> Fix | None:
    if diagnosis.fault is Fault.QUIRK:
        quirk = QUIRKS[diagnosis.quirk]
        same = retry.segment.program == failed.segment.program
        if same and not any(
            quirk.trips(raw, "") for raw in retry.segment.raw if raw == diagnosis.culprit
        ):
            return Fix(Remedy.QUOTING)
        return None
    if diagnosis.fault is Fault.DRIFT:
        same = retry.segment.program == failed.segment.program or failed.segment.program == "cd"
        return Fix(Remedy.FOLDER, new=".") if same and not only_looks(retry.words) else None
    if diagnosis.fault is Fault.ROUTE:
        return None
    return compare(diagnosis, failed, retry, root)


def _got_past(
    diagnosis: Diagnosis,
    failed: Attempt,
    retry: Attempt,
    diagnoser: Diagnoser,
    *,
    strictly: bool = False,
) -> bool:
    if diagnosis.line in retry.call.output:
        return False
    if diagnosis.fault in UNEXPLAINED and _hides_errors(retry) and not _hides_errors(failed):
        return False
    again = diagnoser(retry.call)
    if again is None:
        return retry.call.outcome is Outcome.OK
    # A command that could not even start has got past that once the code is what fails.
    started = diagnosis.fault not in (Fault.CODE, Fault.OTHER) and again.fault is Fault.CODE
    unblocked = retry.call.unsandboxed and "not permitted" in diagnosis.line.lower()
    return not strictly and (started or unblocked)


def _hides_errors(attempt: Attempt) -> bool:
    return attempt.segment.silenced or not {"head", "tail", "tee", "cat"}.issuperset(
        filters_of(attempt.after)
    )


def _prepares(segment: Segment) -> bool:
    """Whether it readies something that a later command may need."""
    if segment.program in ("source", ".", "unset", "rm"):
        return True
    if not is_work(segment) or only_looks(segment.words) or segment.nested:
        return False
    if segment.program == "git":
        return "submodule" in segment.words or "lfs" in segment.words
    return _PREPARES.search(" ".join(segment.words[:6])) is not None


def _step(attempt: Attempt, root: str) -> str:
    words = attempt.words
    if attempt.segment.program == "rm":
        paths = [resolve(word, attempt.folder) for word in operands_of(words)] or [""]
        return f"rm {general.word(_lasting(paths[0]), root)}"
    step = general.phrase(words[:7], root)
    if attempt.folder.startswith(f"{root}/") and attempt.folder != attempt.call.cwd:
        return f"cd {general.word(attempt.folder, root)} && {step}"
    return step


def _lasting(path: str) -> str:
    """A path up to its first made-up part."""
    folder, name = posixpath.split(path)
    made_up = "*" in name or re.search(r"[-_.](?=\w*[A-Z\d])\w{5,}$", name)
    return f"{folder}/*" if made_up else path
