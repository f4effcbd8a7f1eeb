"""Another command altogether, which is aimed at the same thing and does as much."""

import re
from itertools import pairwise

from . import general
from .anatomy import (
    LOOKING,
    VIEWERS,
    Words,
    head_of,
    is_flag,
    is_route,
    is_same_command,
    name_of,
    operands_of,
)
from .attempts import Attempt
from .failures import Diagnosis
from .intent import is_work, only_looks, purpose_of, sends_data
from .notes import Fault, Fix, Remedy

_MOST_WORDS = 6
_SHAPING = ("--jq", "-q", "--template")


def replacement(diagnosis: Diagnosis, failed: Attempt, retry: Attempt, root: str) -> Fix | None:
    fault, before, after = diagnosis.fault, failed.words, retry.words
    if fault is Fault.ROUTE:
        return _rerouted(diagnosis.culprit, before, after, root)
    if is_same_command(before, after) or (only_looks(after) and not only_looks(before)):
        return None
    if not is_work(retry.segment) and failed.segment.program not in VIEWERS:
        return None
    if not _has_same_goal(diagnosis, before, after):
        return None
    if retry.segment.program in VIEWERS:
        # Its flags are those of one search, unless flags are what the lesson is about.
        flags = list(filter(is_flag, after))[:1] if fault is Fault.OPTION else []
        return Fix(Remedy.REPLACEMENT, form=general.form(after, root, flags))
    return Fix(Remedy.REPLACEMENT, form=general.form(after, root, _shape(after, before)))


def _has_same_goal(diagnosis: Diagnosis, failed: Words, retry: Words) -> bool:
    fault = diagnosis.fault
    wanted, done = (purpose_of(" ".join(head_of(words))) for words in (failed, retry))
    if wanted in ("test", "lint", "types") and done not in (wanted, ""):
        return False  # a different check is no substitute
    if fault is Fault.SUBCOMMAND and _is_named_alike(diagnosis.culprit, failed, retry):
        return True
    if wanted and wanted == done and fault not in (Fault.CODE, Fault.OPTION):
        return True
    if fault in (Fault.CODE, Fault.OTHER) and wanted != done and failed[0] != retry[0]:
        return False
    if fault is Fault.CODE and wanted == "test" and not done:
        return False
    specific = r"\w{3}" if fault in (Fault.PROGRAM, Fault.SUBCOMMAND) else r"\w[./]\w|\d\d"
    aims = [word for word in operands_of(failed) if re.search(specific, word)]
    return any(aim in retry or (aim.isdigit() and _is_in_route(aim, retry)) for aim in aims)


def _is_named_alike(culprit: str, failed: Words, retry: Words) -> bool:
    before, after = head_of(failed), head_of(retry)
    if failed[0] != retry[0]:
        return False
    if before[:-1] == after[:-1] and operands_of(failed) == operands_of(retry):
        if operands_of(failed) or {before[-1], after[-1]} <= LOOKING:
            return True
    stem = re.split(r"[:_-]", culprit.strip(":"))[0][:4]
    return any(stem in name or name in culprit for name in after[1:] if name not in before)


def _is_in_route(number: str, words: Words) -> bool:
    return any(number in word.split("/") for word in words)


def _shape(retry: Words, failed: Words) -> list[str]:
    """Its options and its route, without the operands that belong to the task."""
    aims = [word for word in operands_of(failed) if "/" in word]
    kept = []
    for before, word in pairwise(retry):
        if word in _SHAPING:
            break
        is_value = is_flag(before) and "=" not in before and word not in aims
        if is_flag(word) or is_value or before == "api":
            kept.append(word)
    return kept[:_MOST_WORDS]


def _rerouted(route: str, failed: Words, retry: Words, root: str) -> Fix | None:
    other = next(filter(is_route, retry[1:]), "")
    if not other or failed[0] != retry[0] or sends_data(failed) != sends_data(retry):
        return None
    before, after = general.word(route, root), general.word(other, root)
    ids = re.findall(r"/(\d+)(?=/|$)", route)
    same_thing = ids[-1] in " ".join(retry) if ids else name_of(route) == name_of(other)
    if before == after or not same_thing:
        return None
    shown = general.form(retry, root, [other, *_shape(retry, failed)])
    return Fix(
        Remedy.REPLACEMENT,
        new=after,
        form=shown.replace(after, f"'{after}'") if "?" in after else shown,
    )
