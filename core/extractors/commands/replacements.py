"""Another command, or the same one made over, that is aimed at the same thing and does as much."""

import re
from itertools import pairwise

from ...text.command import (
    INTERPRETER,
    LOOKING,
    VIEWERS,
    Words,
    head_of,
    is_flag,
    is_route,
    is_same_command,
    is_text,
    name_of,
    operands_of,
)
from . import general
from .attempts import Attempt
from .differences import NARROWING, likeness
from .failures import Diagnosis
from .intent import is_work, only_looks, purpose_of, sends_data
from .notes import Fault, Fix, Remedy
from .rewrites import rewritten

_MOST_WORDS = 6
_SHAPING = ("--jq", "-q", "--template")
_OF_NO_KNOWN_CAUSE = (Fault.SETUP, Fault.USAGE, Fault.OTHER)
_CHECKS = ("test", "lint", "types")


def replacement(diagnosis: Diagnosis, failed: Attempt, retry: Attempt, root: str) -> Fix | None:
    fault, before, after = diagnosis.fault, failed.words, retry.words
    if fault is Fault.ROUTE:
        return _rerouted(diagnosis.culprit, before, after, root)
    if only_looks(after) and not only_looks(before):
        return None
    if not is_work(retry.segment) and failed.segment.program not in VIEWERS:
        return None
    if sends_data(before) != sends_data(after) and is_same_command(before, after):
        return None
    if not _has_same_goal(diagnosis, before, after):
        is_open = fault in _OF_NO_KNOWN_CAUSE and is_work(retry.segment)
        return (
            rewritten(before, after, root) if is_open and is_same_command(before, after) else None
        )
    if retry.segment.program in VIEWERS:
        # Its flags are those of one search, unless flags are what the lesson is about.
        flags = list(filter(is_flag, after))[:1] if fault is Fault.OPTION else []
        return Fix(Remedy.REPLACEMENT, form=general.form(after, root, flags))
    old, form = (general.form(words, root, _shape(words, before)) for words in (before, after))
    return Fix(Remedy.REPLACEMENT, old=old, form=form, folder=retry.moved_from(failed, root))


def _has_same_goal(diagnosis: Diagnosis, failed: Words, retry: Words) -> bool:
    fault = diagnosis.fault
    if not NARROWING.isdisjoint(set(retry) - set(failed) - set(head_of(retry))):
        return False
    if is_same_command(failed, retry):
        flags, others = (set(filter(is_flag, words)) for words in (failed, retry))
        # With a text changed too, an option that was only left out is no likely cure.
        is_retold = any(map(is_text, set(failed) - set(retry)))
        is_made_over = bool(others - flags) or (flags != others and not is_retold)
        is_unexplained = fault in _OF_NO_KNOWN_CAUSE
        return (
            is_unexplained
            and is_made_over
            and name_of(failed[0]) not in VIEWERS
            and likeness(failed, retry) >= 0.5
        )
    wanted, done = (purpose_of(" ".join(head_of(words))) for words in (failed, retry))
    if wanted in _CHECKS and done not in (wanted, ""):
        return False  # a different check is no substitute
    if fault is Fault.SUBCOMMAND and _is_named_alike(diagnosis.culprit, failed, retry):
        return True
    if wanted and wanted == done and fault not in (Fault.CODE, Fault.OPTION):
        # Two subcommands of one test script are two jobs.
        return failed[0] != retry[0] or not purpose_of(failed[0]) or fault is Fault.SUBCOMMAND
    group = head_of(failed)[:-1]
    if fault is Fault.OTHER and not wanted and len(group) > 2 and group == head_of(retry)[:-1]:
        return True  # another verb for the same job, as in `migrate dev` and `migrate deploy`
    is_another_tool = (
        fault in (*_OF_NO_KNOWN_CAUSE, Fault.OPTION)
        and failed[0] != retry[0]
        and not only_looks(failed)
    )
    if is_another_tool and (named := operands_of(failed)) and set(named) <= set(retry):
        return True  # it was handed all the same things
    if fault in (Fault.CODE, Fault.OTHER) and wanted != done and failed[0] != retry[0]:
        return False
    if fault is Fault.CODE and wanted in _CHECKS and not done:
        return False
    specific = r"\w{3}" if fault in (Fault.PROGRAM, Fault.SUBCOMMAND) else r"\w[./]\w|\d\d"
    aims = [word for word in operands_of(failed) if re.search(specific, word)]
    if fault is Fault.SETUP and all(INTERPRETER.match(name_of(w[0])) for w in (failed, retry)):
        # A throwaway script that lacks a library, written again in another language.
        files = re.findall(r"[\w.-]+/[\w./-]+", " ".join(failed[1:]))
        return failed[0] != retry[0] and any(file in " ".join(retry) for file in files)
    ids = re.findall(r"(?:/|[a-z]: ?)(\d+)\b(?![.-])", " ".join(retry))  # in a route or a query
    return any(aim in retry or aim in ids for aim in aims)


def _is_named_alike(culprit: str, failed: Words, retry: Words) -> bool:
    before, after, operands = head_of(failed), head_of(retry), operands_of(failed)
    if failed[0] != retry[0]:
        return False
    is_sibling = before[:-1] == after[:-1] and operands == operands_of(retry)
    if is_sibling and (operands or {before[-1], after[-1]} <= LOOKING):
        return True
    if culprit in after or any(culprit in name_of(word) for word in filter(is_route, retry)):
        return True  # it belongs under another subcommand, or only the API has it
    stem = re.split(r"[:_-]", culprit.strip(":"))[0][:4]
    return any(stem in name or name in culprit for name in after[1:] if name not in before)


def _shape(words: Words, failed: Words) -> list[str]:
    """A command's options and its route, without the operands that belong to the task."""
    aims = [word for word in operands_of(failed) if "/" in word and word[0] != "@"]
    kept = []
    for before, word in pairwise(words):
        if word in _SHAPING:
            break
        if "-C" in (before, word):
            continue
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
    old, new = (path.strip("/").split("/") for path in (before, after))
    if len(old) == len(new) > 3 and old[0] == new[0] and old[3:] == new[3:] and old[1] != new[1]:
        # The route was right, and the owner of the thing was a guess.
        form = f"{general.form(retry, root)} {new[0]}/"
        return Fix(Remedy.VALUE, "/".join(old[1:3]), "/".join(new[1:3]), form)
    shown = general.form(retry, root, [other, *_shape(retry, failed)])
    quoted = shown.replace(after, f"'{after}'") if "?" in after else shown
    return Fix(Remedy.REPLACEMENT, new=after, form=quoted)
