"""The last resort: the same command with a few words changed, whatever the error was about.

Nothing here knows why the change worked, so it counts only once sessions agree on it.
"""

import re
from itertools import pairwise, takewhile

from ...text.command import Words, head_of, is_flag, is_text, values_apart
from . import general
from .attempts import Attempt
from .differences import NARROWING, difference, likeness
from .failures import Diagnosis
from .intent import asks_for_help, purpose_of, weakens_a_check
from .notes import Fault, Fix, Remedy

_MOST_CHANGES = 4  # words
_MOST_ADVICE = 200  # characters after the error
_ADVICE = re.compile(r"(?i)\b(?:consider|use|pass|try)\b[a-z ]* (?:the )?[`']?(--[\w-]+)")
_PLAIN = re.compile(r"[a-z]+|-[\w-]+")  # a name or an option


def rewritten(failed: Words, retry: Words, root: str) -> Fix | None:
    removed, added = difference(failed, retry)
    changed = [*removed, *added]
    if not 0 < len(changed) <= _MOST_CHANGES or not all(changed) or any(map(is_text, changed)):
        return None
    if likeness(failed, retry) < 0.6 or not NARROWING.isdisjoint(added):
        return None
    before, after = (_names(words, root) for words in (removed, added))
    lost, gained = sorted(before - after), sorted(after - before)
    if not lost and (
        not gained or purpose_of(" ".join(head_of(failed))) in ("test", "lint", "types")
    ):
        return None  # another number, or a part of the same check
    if not (added and removed) and not any(map(is_flag, changed)):
        return None  # it was only aimed at more, or at less
    start = _alike(values_apart(failed), values_apart(retry))
    old = _shown(failed, start, removed, added, root)
    form = _shown(retry, start, added, removed, root)
    if old == form or re.search(r"<\w+>|\$|~/", old + form):
        return None  # one pull request, one run, one machine
    edit = " ".join([*(f"-{name}" for name in lost), *(f"+{name}" for name in gained)])
    return Fix(Remedy.REPLACEMENT, old=old, new=edit, form=form)


def advised(diagnosis: Diagnosis, failed: Attempt, retry: Attempt) -> Fix | None:
    """The option that the error recommends, where the agent got by with rewording its text."""
    if diagnosis.fault is not Fault.OTHER or likeness(failed.words, retry.words) < 0.6:
        return None
    found = _ADVICE.search(failed.call.output.partition(diagnosis.line)[2][:_MOST_ADVICE])
    if not found or not difference(failed.words, (*failed.words, found[1])):
        return None  # it was given already, or only changes what is shown
    if asks_for_help([found[1]]) or weakens_a_check(failed.segment.program, [found[1]]):
        return None
    return Fix(Remedy.ADVICE, new=found[1])


def _names(words: Words, root: str) -> set[str]:
    return set(re.findall(r"[A-Za-z][\w-]*|:\d+", general.phrase(words, root)))


def _shown(words: Words, start: int, own: list[str], others: list[str], root: str) -> str:
    """The plain words before `start`, where the two part, and those that changed."""
    head, kept = head_of(words), [words[0]]
    for index, (before, word) in enumerate(pairwise(values_apart(words)), 1):
        if (bare := word.removeprefix("./").rstrip("/") or word) in own:
            if is_flag(before) and kept[-1] != before and not is_flag(word):
                kept.append(before)
            tail = _shared_tail(bare, others)
            kept.append(f"{bare.removesuffix(tail)}/..." if tail else word)
        elif word in head or (index < start and _PLAIN.fullmatch(word)):
            kept.append(word)
        elif index < start and is_flag(before) and kept[-1] == before:
            kept.append("...")
    return general.phrase(kept, root)


def _shared_tail(path: str, others: list[str]) -> str:
    """Where two paths differ only in how they start, the part that belongs to the task."""
    parts = path.split("/")
    for other in (other.split("/") for other in others):
        # What is left of each must still be something to show.
        shared = min(_alike(parts[::-1], other[::-1]), len(parts) - 1, len(other) - 1)
        if shared:
            return "/" + "/".join(parts[-shared:])
    return ""


def _alike(one: Words, other: Words) -> int:
    """How many words they start with in common."""
    pairs = zip(one, other, strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
