"""Whether a command is another go at one that failed, and the small change between the two."""

import re

from . import general
from .anatomy import head_of, is_same_command, is_text, name_of, operands_of
from .attempts import Attempt
from .corrections import corrected, swapped
from .differences import Difference, difference, likeness
from .failures import Diagnosis
from .launchers import relaunched, split_at_common
from .notes import Fault, Fix, Remedy

UNCHANGED = Fix(Remedy.STEP)

_ABOUT_A_WORD = (Fault.OPTION, Fault.ARITY, Fault.NAME)
_FOR_DEBUGGING = re.compile(r"\w*(DEBUG|VERBOSE|TRACE|COLOR|_LOG|LOG_)")
_ASKS_WHICH = re.compile(r"(?i)specify|more than one|ambiguous|required")


def change(diagnosis: Diagnosis, failed: Attempt, retry: Attempt, root: str) -> Fix | None:
    fault = diagnosis.fault
    if fault in _ABOUT_A_WORD:
        return _of_a_word(diagnosis, failed, retry, root)
    if fault is Fault.ROUTE and failed.words != retry.words:
        return _of_options(failed, retry, root) if diagnosis.culprit in retry.words else None
    if not is_same_command(failed.words, retry.words):
        return relaunched(fault, failed.words, retry.words, root) or _of_mode(failed, retry, root)
    head = general.form(retry.words, root)
    changed = difference(failed.words, retry.words)
    if retry.call.unsandboxed and not failed.call.unsandboxed:
        return None if changed and fault is Fault.CODE else Fix(Remedy.SANDBOX, form=head)
    if changed.is_of_folders and (folder := _new_folder(fault, failed, retry, root)):
        return Fix(Remedy.FOLDER, new=folder, form=head)
    if fault is Fault.CODE and not changed.runs_as_much:
        return None
    if variables := _new_variables(failed, retry, root):
        return Fix(Remedy.VARIABLE, new=variables, form=head)
    if changed:
        return _of_arguments(diagnosis, changed, failed, retry, root)
    if failed.words == retry.words and (quoted := set(retry.segment.raw) - set(failed.segment.raw)):
        return Fix(Remedy.QUOTING, form=head) if not is_text(min(quoted)) else UNCHANGED
    return UNCHANGED


def _of_a_word(diagnosis: Diagnosis, failed: Attempt, retry: Attempt, root: str) -> Fix | None:
    fault, culprit, before, after = diagnosis.fault, diagnosis.culprit, failed.words, retry.words
    if before[0] != after[0]:
        if fault is Fault.OPTION and culprit in map(name_of, after):
            # Another copy of the program takes it: the plain name is an alias or an old version.
            return relaunched(fault, before, after, root)
        i, j = split_at_common(before, after) or (1, 1)
        if (i and j) or not before[i:] or not after[j:]:
            return None
        before, after = before[i:], after[j:]
    if not is_same_command(before, after):
        return None
    if before != after:
        return corrected(fault, culprit, before, after, root)
    if folder := _new_folder(fault, failed, retry, root):
        return Fix(Remedy.FOLDER, new=folder, form=general.form(after, root))
    return UNCHANGED


def _of_mode(failed: Attempt, retry: Attempt, root: str) -> Fix | None:
    """A tool that waited for input, until it was told to `run` once."""
    if head_of(retry.words) != [*head_of(failed.words), "run"]:
        return None
    return Fix(Remedy.ARGUMENTS, new="run", form=general.form(retry.words, root))


def _of_arguments(
    diagnosis: Diagnosis, changed: Difference, failed: Attempt, retry: Attempt, root: str
) -> Fix | None:
    if fix := _of_options(failed, retry, root):
        return fix
    if not changed.removed and len(changed.added) == 1 and _ASKS_WHICH.search(diagnosis.line):
        shown = general.form(retry.words, root, changed.added)
        return Fix(Remedy.ARGUMENTS, new=general.word(changed.added[0], root), form=shown)
    if swap := swapped(changed, diagnosis.line, root):
        return Fix(Remedy.VALUE, *swap, form=general.form(retry.words, root))
    # Something that could not start may be retried on other files, once a step has readied it.
    return UNCHANGED if diagnosis.fault in (Fault.SETUP, Fault.PROGRAM) else None


def _of_options(failed: Attempt, retry: Attempt, root: str) -> Fix | None:
    changed = difference(failed.words, retry.words).without_texts
    if not changed or not changed.is_of_options or likeness(failed.words, retry.words) < 0.5:
        return None
    removed = [word for word in changed.removed if word.startswith("-")]
    return Fix(
        Remedy.ARGUMENTS,
        old=general.phrase(removed, root),
        new=general.phrase(changed.options, root),
        form=general.form(retry.words, root, [*changed.options, *head_of(failed.words)]),
    )


def _new_folder(fault: Fault, failed: Attempt, retry: Attempt, root: str) -> str:
    """The folder that the retry went to, relative to the root."""
    # The recorded folder can lag behind the shell's, so a `cd` that was added counts by itself.
    if retry.place == failed.place and (failed.follows_cd or not retry.follows_cd):
        return ""
    # Tests that pass in another folder are other tests, unless they are named.
    if fault is Fault.CODE and not operands_of(failed.words):
        return ""
    if retry.place == root:
        return "."
    return retry.place.removeprefix(f"{root}/") if retry.place.startswith(f"{root}/") else ""


def _new_variables(failed: Attempt, retry: Attempt, root: str) -> str:
    had = failed.variables
    added = [one for one in retry.variables if one not in had and not _FOR_DEBUGGING.match(one)]
    return " ".join(general.word(variable, root) for variable in added[:3] if "=" in variable)
