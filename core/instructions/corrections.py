"""Make a correction in a text, and find out whether a text has it.

A correction leaves no mark in the file, so its place is found by the lines around it, as `patch`
does. Making the reversed correction restores every byte.
"""

import zlib
from collections.abc import Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from ..domain.errors import Conflict
from ..domain.sign import Correction
from . import git
from .outline import outline

CONTEXT = 6  # lines on each side
_BLANK, _EDGE = 0, 1
_MOST_COMMITS = 30


class _Place(NamedTuple):
    """Of two places, the greater fits better."""

    shared: int  # lines of the context that are on the right side of it, blank ones apart
    in_order: int  # those in the right order, blank ones too
    exact: int  # those at exactly the right distance
    nearness: int
    start: int


def correction_for(text: str, lines: range, new: Sequence[str], wording: str) -> Correction:
    document = outline(text)
    old, hashes = document.raw[lines.start : lines.stop], _hashes(document.lines)
    above, below = _around(hashes, lines.start, len(old))
    is_mixed = len({*map(_end, document.raw)} - {""}) > 1
    ended, copies = _with_ends(new, old, text), len(_starts(document.lines, old))
    return Correction(old, ended, lines.start, above, below, wording, copies, is_mixed)


def is_made(text: str | None, correction: Correction) -> bool:
    return can_make(text, correction.reversed())


def can_make(text: str | None, correction: Correction) -> bool:
    return text is not None and _start(text, correction) is not None


def make(text: str, correction: Correction) -> str:
    """The corrected text. If the correction is made already, the same text."""
    start = _start(text, correction)
    if start is None:
        if is_made(text, correction):
            return text
        raise Conflict(
            f"line {correction.line + 1} has been changed or moved since; edit it by hand"
        )
    document, stop = outline(text), start + len(correction.old)
    before, old, after = [*document.raw[:start]], document.raw[start:stop], document.raw[stop:]
    new = [*correction.new]
    # git may have converted the line ends, or the file may have grown or shrunk at its end.
    is_foreign = not {*map(_end, new)} <= {"", *map(_end, document.raw)}
    if old != correction.old or (is_foreign and not correction.mixed_ends):
        new = [*_with_ends(_bare(new), old, text)]
    if new and after and not _end(new[-1]):
        new[-1] += _usual_end(text)
    if new and before and not _end(before[-1]):
        before[-1] += _usual_end(text)
    return "".join([document.bom, *before, *new, *after])


def commit_that_made(root: Path, name: str, correction: Correction, among: str = "HEAD") -> str:
    """The latest commit that made the correction, or ""."""
    log = ("log", f"-{_MOST_COMMITS}", "--format=%H", "--no-show-signature", "--no-follow", among)
    for commit in git.run(root, *log, "--", git.literal(name)).text.split():
        if not is_made(git.stored_text(root, commit, name), correction):
            break
        if can_make(git.stored_text(root, f"{commit}^", name), correction):
            return commit
    return ""


def _start(text: str, correction: Correction) -> int | None:
    """Where the old lines are, if they fit their context better than the new lines do."""
    lines = outline(text).lines
    old, new = (_best(lines, side, correction) for side in (correction.old, correction.new))
    if not (old and new):
        return old.start if old else None
    if 2 * CONTEXT in (old.exact, new.exact) or (correction.old and correction.new):
        return old.start if (old.in_order, old.exact) > (new.in_order, new.exact) else None
    # One side is empty, and so fits next to the other too. Lines that are there win, unless they
    # are a copy that was there all along.
    there, gap = (old, new) if correction.old else (new, old)
    copies = len(_starts(lines, correction.old or correction.new))
    is_there = there.shared >= gap.shared - 1 and copies >= correction.copies
    if copies < correction.copies and there.shared >= gap.shared:  # Another copy may have gone.
        own = {*map(_hash, correction.old or correction.new)} - {_BLANK}
        is_there = own.isdisjoint(correction.above + correction.below)
    return old.start if is_there == bool(correction.old) else None


def _starts(lines: Sequence[str], side: Sequence[str]) -> list[int]:
    wanted = _bare(side)
    starts = range(len(lines) - len(wanted) + 1)
    return [start for start in starts if tuple(lines[start : start + len(wanted)]) == wanted]


def _best(lines: Sequence[str], side: Sequence[str], correction: Correction) -> _Place | None:
    hashes, known, places = _hashes(lines), (correction.above, correction.below), []
    for start in _starts(lines, side):
        sides = [*zip(_around(hashes, start, len(side)), known, strict=True)]
        if shared := sum(len((set(found) & set(own)) - {_BLANK}) for found, own in sides):
            in_order = sum(_in_common(found, own) for found, own in sides)
            exact = sum(a == b for found, own in sides for a, b in zip(found, own, strict=True))
            places.append(_Place(shared, in_order, exact, -abs(start - correction.line), start))
    best = max(places, default=None)
    if best and not side and _was_reworded(lines, best.start, correction):
        return None
    return best


def _in_common(one: Sequence[int], other: Sequence[int]) -> int:
    return sum(block.size for block in SequenceMatcher(None, one, other).get_matching_blocks())


def _was_reworded(lines: Sequence[str], gap: int, correction: Correction) -> bool:
    """Whether a new line much like the missing one stands in its place."""
    missing = "".join(correction.old or correction.new).strip()
    near = lines[max(0, gap - 2) : gap + 2]
    return any(
        _hash(line) not in correction.above + correction.below
        and line.strip() not in missing
        and SequenceMatcher(None, line, missing).ratio() > 0.75
        for line in near
    )


def _hash(line: str) -> int:
    """The context is stored as hashes, since a neighbouring line may hold a secret."""
    return zlib.crc32(line.strip().encode(errors="replace"))


def _hashes(lines: Sequence[str]) -> list[int]:
    edge = [_EDGE] * CONTEXT
    return [*edge, *map(_hash, lines), *edge]


def _around(hashes: list[int], start: int, length: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    stop = start + CONTEXT + length
    return (*hashes[start : start + CONTEXT],), (*hashes[stop : stop + CONTEXT],)


def _bare(lines: Sequence[str]) -> tuple[str, ...]:
    return tuple(line.rstrip("\r\n") for line in lines)


def _end(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


def _usual_end(text: str) -> str:
    return next(filter(None, map(_end, outline(text).raw)), "\n")


def _with_ends(new: Sequence[str], old: Sequence[str], text: str) -> tuple[str, ...]:
    """The last new line ends as the last old one did."""
    ends = [_usual_end(text)] * len(new)
    if new and old:
        ends[-1] = _end(old[-1])
    return tuple(line + end for line, end in zip(new, ends, strict=True))
