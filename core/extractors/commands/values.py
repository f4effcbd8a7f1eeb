"""A name that the error quotes, and what the retry put in its place.

The name may be a whole argument, or lie inside a query, a route or a script.
"""

import re
from collections.abc import Sequence

from ...text.command import Words, head_of, is_flag, is_text, name_of, parts_of, values_apart
from . import general
from .differences import difference, likeness
from .notes import Fix, Remedy

_LONGEST_VALUE = 60
_NAME = r"[\w@][\w@.:/-]*\w"
_QUOTED = re.compile(rf"""['"`‘]({_NAME})['"`’]""")


def names_in(error: str) -> list[str]:
    """The names that an error is about: those in quotes and their parts, else its last word."""
    quoted = _QUOTED.findall(error)[::-1] or re.findall(rf": ({_NAME})$", error)
    return [*quoted, *(part for name in quoted if "/" in name for part in name.split("/")[:1])]


def renamed(names: Sequence[str], failed: Words, retry: Words, root: str) -> Fix | None:
    before, after = (" ".join(values_apart(words[1:])) for words in (failed, retry))
    if likeness(failed, retry) < 0.6:
        return None
    for name in names:
        place = rf"(?<![\w@-]){re.escape(name)}(?![\w-]|\.\w)"
        if (found := re.search(place, before)) and not re.search(place, after):
            lead = before[: found.start()]
            new = (
                _in_its_place(lead, before, after)
                or _only_newcomer(failed, retry)
                or _in_its_list(name, failed, retry)
            )
            return _fix(name, new, lead, retry, root)
    return None


def swapped(failed: Words, retry: Words, root: str) -> Fix | None:
    """One value of an option for another, where the error names neither."""
    removed, added = difference(failed, retry)
    if len(removed) != 1 or len(added) != 1:
        return None
    old, new = removed[0], added[0]
    if not old or is_flag(old) or is_flag(new) or max(len(old), len(new)) > _LONGEST_VALUE:
        return None
    if (is_text(old) or is_text(new)) and likeness([old], [new]) < 0.7:
        return None
    lead = " ".join(values_apart(failed[1:])).partition(old)[0]
    is_an_option = is_flag((lead.split() or [""])[-1])
    return _fix(old, new, lead, retry, root) if is_an_option else None


def _in_its_place(lead: str, before: str, after: str) -> str:
    """The name that follows the same option or key in the retry."""
    slot = re.search(r"""(?:-[\w-]+ |\w+[:=] ?["']?|\w+/)$""", lead)
    rivals = re.findall(rf"{re.escape(slot[0])}({_NAME})", after) if slot else []
    return next((name for name in rivals if name not in before), "")


def _only_newcomer(failed: Words, retry: Words) -> str:
    before, after = (set(re.findall(_NAME, " ".join(parts_of(w)))) for w in (failed, retry))
    added = after - before
    return added.pop() if len(added) == len(before - after) == 1 else ""


def _in_its_list(name: str, failed: Words, retry: Words) -> str:
    """What has joined the list or range that the name has left, if it has not grown."""
    before = next((parts for word in failed if name in (parts := parts_of([word]))), [])
    for after in (parts_of([word]) for word in retry):
        if len(after) <= len(before) and not set(before).isdisjoint(after):
            return ",".join(part for part in after if part not in before)
    return ""


def _fix(old: str, new: str, lead: str, retry: Words, root: str) -> Fix | None:
    if re.fullmatch(r"[\d.]+|[0-9a-f]{7,}", old):
        return None  # one pull request, one commit
    old, new = (" ".join(general.text(value, root).split()) for value in (old, new))
    if new.startswith((f"{old}/", "~")) or old == new or re.search(r"[<$\\|^]", old + new):
        return None  # a part of the same thing, or nothing that lasts
    if ("/" in new and old.endswith(f"/{new}")) or ("://" in old and name_of(old) == name_of(new)):
        return None  # it is the start of the path that was wrong, which `rewrites` can say
    slot = re.search(r"""(?:^| )(-[\w-]+) $|\b(\w+:) ?["']$""", lead)
    form = " ".join([general.phrase(head_of(retry), root), slot[1] or slot[2] if slot else ""])
    return Fix(Remedy.VALUE, old, new, form.strip())
