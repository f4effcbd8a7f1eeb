"""The same command without the word that was refused, and whatever took its place."""

import re

from . import general
from .anatomy import Words, arguments_of, is_flag, is_text, name_of, operands_of, parts_of
from .differences import Difference, difference, likeness
from .notes import Fault, Fix, Remedy

_LONGEST_VALUE = 60
_TOKEN = re.compile(r"\w[\w./@-]*")


def corrected(fault: Fault, culprit: str, failed: Words, retry: Words, root: str) -> Fix | None:
    changed = difference(failed, retry, exact=True)
    if "--" in changed.added and culprit in arguments_of(retry):
        keep = ["--", culprit] if is_flag(culprit) else ["--"]
        return Fix(Remedy.ARGUMENTS, new="--", form=general.form(retry, root, keep))
    if fault is Fault.OPTION:
        return _other_option(culprit, failed, retry, root)
    if fault is Fault.NAME:
        return _other_name(culprit, changed, retry, root)
    if len(operands_of(retry)) >= len(operands_of(failed)):
        return None
    return Fix(Remedy.OMISSION, form=general.form(retry, root))


def _flags(words: Words) -> set[str]:
    """With short clusters taken apart: `-oP` is `-o` and `-P`."""
    flags = set()
    for flag in map(name_of, filter(is_flag, words)):
        is_cluster = flag[1] != "-" and (len(flag) <= 4 or not flag.islower())
        flags.update([f"-{letter}" for letter in flag[1:]] if is_cluster else [flag])
    return flags


def _other_option(culprit: str, failed: Words, retry: Words, root: str) -> Fix | None:
    before, after = _flags(failed), _flags(retry)
    refused = _flags([culprit])
    if refused <= after:
        return None
    added = after - before
    # With more than that changed, there is no telling which flag stands in for the refused one.
    stands_in = before - after == refused and (len(added) == 1 or all(len(f) == 2 for f in added))
    typed = [word for word in retry if is_flag(word) and _flags([word]) & added]
    if not stands_in or not typed or typed[0].endswith("="):
        return Fix(Remedy.OMISSION, old=culprit, form=general.form(retry, root))
    new = " ".join(map(name_of, typed))
    bare = [name_of(word) if word in typed else word for word in retry]
    return Fix(Remedy.ARGUMENTS, culprit, new, general.form(bare, root, new.split()))


def _other_name(culprit: str, changed: Difference, retry: Words, root: str) -> Fix | None:
    before, after = parts_of(changed.removed), parts_of(changed.added)
    if culprit not in before or culprit in after:
        return None
    others = [part for part in after if part not in before]
    if len(others) != 1 or is_flag(others[0]) or others[0].isdigit() or is_text(others[0]):
        return Fix(Remedy.OMISSION, old=culprit, form=general.form(retry, root))
    return Fix(Remedy.ARGUMENTS, culprit, general.word(others[0], root), general.form(retry, root))


def swapped(changed: Difference, error: str, root: str) -> tuple[str, str] | None:
    """One value that was put for another, as a whole argument or inside a query or script."""
    if len(changed.removed) != 1 or len(changed.added) != 1:
        return None
    old, new = changed.removed[0], changed.added[0]
    if is_text(old) and is_text(new):
        if likeness([old], [new]) < 0.6:
            return None
        before, after = set(_TOKEN.findall(old)), set(_TOKEN.findall(new))
        named = (before - after) & set(_TOKEN.findall(error))
        if len(named) == 1 and len(after - before) == 1:
            old, new = named.pop(), (after - before).pop()
        elif len(before - after) > 2:
            return None
    elif is_text(old) or is_text(new):
        return None
    if max(len(old), len(new)) > _LONGEST_VALUE or is_flag(old) or old.isdigit():
        return None
    return general.text(old, root), general.text(new, root)
