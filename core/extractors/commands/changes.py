"""Whether a command is another go at one that failed, and the small change between the two."""

import re

from msgspec import structs

from ...text.command import head_of, is_same_command, is_text, name_of, operands_of
from . import general
from .attempts import Attempt
from .corrections import corrected
from .differences import Difference, difference, likeness
from .failures import Diagnosis
from .intent import sends_data
from .launchers import relaunched, split_at_common
from .notes import Fault, Fix, Remedy
from .values import names_in, renamed, swapped

UNCHANGED = Fix(Remedy.STEP)  # if it then works, a step between the two may be the reason

_ABOUT_A_WORD = (Fault.OPTION, Fault.ARITY, Fault.NAME)
_FOR_DEBUGGING = re.compile(r"\w*(DEBUG|VERBOSE|TRACE|COLOR|_LOG|LOG_)")
_ASKS_WHICH = re.compile(r"(?i)specify|more than one|ambiguous|required")


def change(diagnosis: Diagnosis, failed: Attempt, retry: Attempt, root: str) -> Fix | None:
    fault = diagnosis.fault
    if fault in _ABOUT_A_WORD:
        return _of_a_word(diagnosis, failed, retry, root)
    if fault is Fault.ROUTE and diagnosis.culprit not in retry.words:
        return None
    if not is_same_command(failed.words, retry.words):
        return _of_the_head(fault, failed, retry, root)
    head = general.form(retry.words, root)
    changed = difference(failed.words, retry.words)
    if retry.call.unsandboxed and not failed.call.unsandboxed:
        return None if changed and fault is Fault.CODE else Fix(Remedy.SANDBOX, form=head)
    # Tests that pass in another folder are other tests, unless they are named.
    is_same_work = changed.is_of_folders and (fault is not Fault.CODE or operands_of(failed.words))
    if is_same_work and (folder := retry.moved_from(failed, root)):
        return Fix(Remedy.FOLDER, new=folder, form=head)
    if "commit" in head_of(failed.words):
        changed = changed.without_texts  # a hook that checks the code does not read the message
    if fault is Fault.CODE and not changed.runs_as_much:
        return None
    if variables := _new_variables(failed, retry, root):
        options = changed.options if changed.is_of_options and not changed.removed else []
        return Fix(Remedy.VARIABLE, new=variables, form=general.form(retry.words, root, options))
    if changed:
        return _of_arguments(diagnosis, changed, failed, retry, root)
    requoted = set(retry.segment.raw) - set(failed.segment.raw)
    if failed.words == retry.words and requoted and not any(map(is_text, requoted)):
        return Fix(Remedy.QUOTING, form=head)
    return UNCHANGED


def _of_a_word(diagnosis: Diagnosis, failed: Attempt, retry: Attempt, root: str) -> Fix | None:
    fault, culprit, before, after = diagnosis.fault, diagnosis.culprit, failed.words, retry.words
    if before[0] != after[0]:
        if fault is Fault.OPTION and culprit in map(name_of, after):
            # Another copy of the program takes it: the plain name is an alias or an old version.
            return relaunched(fault, before, after, root)
        # A wrapper may have come or gone besides.
        i, j = split_at_common(before, after) or (1, 1)
        if i and j:
            return None
        before, after = before[i:], after[j:]
    if not is_same_command(before, after):
        return None
    if before != after:
        fix = corrected(fault, culprit, before, after, root)
        if fix and fix.remedy is Remedy.OMISSION and (names := _new_variables(failed, retry, root)):
            return Fix(Remedy.ARGUMENTS, culprit, names, f"{names} {fix.form}")
        return fix
    if folder := retry.moved_from(failed, root):
        return Fix(Remedy.FOLDER, new=folder, form=general.form(after, root))
    return UNCHANGED


def _of_the_head(fault: Fault, failed: Attempt, retry: Attempt, root: str) -> Fix | None:
    if fix := relaunched(fault, failed.words, retry.words, root):
        return structs.replace(fix, folder=retry.moved_from(failed, root))
    # A tool that watched for changes, until it was told to `run` once.
    if head_of(retry.words) == [*head_of(failed.words), "run"]:
        return Fix(Remedy.ARGUMENTS, new="run", form=general.form(retry.words, root))
    return None


def _of_arguments(
    diagnosis: Diagnosis, changed: Difference, failed: Attempt, retry: Attempt, root: str
) -> Fix | None:
    before, after, options = failed.words, retry.words, changed.without_texts
    names = names_in(diagnosis.line) if diagnosis.fault is not Fault.CODE else []
    if fix := renamed(names, before, after, root):
        return fix
    if options.removed and sends_data(before) != sends_data(after):
        return None  # a read and a write are two jobs
    if options and options.is_of_options and likeness(before, after) >= 0.5:
        removed = [word for word in options.removed if word.startswith("-")]
        form = general.form(after, root, [*options.options, *head_of(before)])
        old, new = general.phrase(removed, root), general.phrase(options.options, root)
        # If a text changed too, that is the likelier cure than an option that nothing objected to.
        is_chance = options != changed and not any(w in failed.call.output for w in removed)
        return Fix(Remedy.ARGUMENTS, old, new, form) if new or (old and not is_chance) else None
    if not changed.removed and len(changed.added) == 1 and _ASKS_WHICH.search(diagnosis.line):
        form = general.form(after, root, changed.added)
        return Fix(Remedy.ARGUMENTS, new=general.word(changed.added[0], root), form=form)
    return swapped(before, after, root)


def _new_variables(failed: Attempt, retry: Attempt, root: str) -> str:
    had = failed.variables
    added = [one for one in retry.variables if one not in had and not _FOR_DEBUGGING.match(one)]
    return " ".join(general.word(variable, root) for variable in added[:3] if "=" in variable)
