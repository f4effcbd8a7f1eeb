"""The same command without the option or argument that was refused, and what took its place."""

from ...text.command import Words, arguments_of, head_of, is_flag, name_of, operands_of
from . import general
from .notes import Fault, Fix, Remedy
from .values import renamed, swapped


def corrected(fault: Fault, culprit: str, failed: Words, retry: Words, root: str) -> Fix | None:
    if fault is Fault.NAME:
        return renamed([culprit], failed, retry, root) or swapped(failed, retry, root)
    if "--" in retry and "--" not in failed and culprit in arguments_of(retry):
        keep = ["--", culprit] if is_flag(culprit) else ["--"]
        return Fix(Remedy.ARGUMENTS, new="--", form=general.form(retry, root, keep))
    if fault is Fault.OPTION:
        return _other_option(culprit, failed, retry, root)
    if named := sorted(_flags(retry) - _flags(failed)) if culprit in arguments_of(retry) else []:
        return Fix(Remedy.ARGUMENTS, new=named[0], form=general.form(retry, root, named[:1]))
    if len(operands_of(retry)) < len(operands_of(failed)):
        return Fix(Remedy.OMISSION, form=general.form(retry, root))
    return None


def _flags(words: Words) -> set[str]:
    """With short clusters taken apart: `-oP` is `-o` and `-P`."""
    flags = set()
    for flag in map(name_of, filter(is_flag, words)):
        is_cluster = flag[1] != "-" and (len(flag) <= 4 or not flag.islower())
        flags.update([f"-{letter}" for letter in flag[1:]] if is_cluster else [flag])
    return flags


def _other_option(culprit: str, failed: Words, retry: Words, root: str) -> Fix | None:
    before, after, refused = _flags(failed), _flags(retry), _flags([culprit])
    if refused <= after:
        # It belongs to the program, and comes before the subcommand.
        moved = general.form(retry, root, [culprit, *head_of(failed)])
        is_moved = before == after and moved != general.form(failed, root, [culprit])
        return Fix(Remedy.ARGUMENTS, new=culprit, form=moved) if is_moved else None
    added = after - before
    # With more than that changed, there is no telling which flag stands in for the refused one.
    stands_in = before - after == refused and (len(added) == 1 or all(len(f) == 2 for f in added))
    typed = [word for word in retry if is_flag(word) and _flags([word]) & added]
    if not stands_in or not typed or typed[0].endswith("="):
        return Fix(Remedy.OMISSION, old=culprit, form=general.form(retry, root))
    names = [name_of(word) for word in typed]
    bare = [name_of(word) if word in typed else word for word in retry]
    return Fix(Remedy.ARGUMENTS, culprit, " ".join(names), general.form(bare, root, names))
