"""Rules without our marks, as `uninstall` leaves them, or a person who dislikes the comments."""

import re
from pathlib import Path

from ..domain.duplicates import normalised
from ..domain.sign import Sign
from . import editor, files
from .outline import Outline, is_our_mark, outline
from .signs import marked_signs, read_signs

# Keeps indented text from becoming part of the bullet above it, as the mark did.
SEPARATOR = "<!-- -->"
_BULLET = re.compile(r"[-*+] +\S")


def without_marks(text: str) -> str:
    """No other text changes, and each paragraph, heading and bullet stays what it was."""
    document = outline(text)
    marks = {n for n, line in enumerate(document.lines) if is_our_mark(line)} - document.fenced
    kept: list[str] = []
    gap: list[int] = []  # the marks and the blank lines since the last text
    above = None
    for line in range(len(document.lines) + 1):
        is_end = line == len(document.lines)
        if not is_end and (line in marks or document.is_blank(line)):
            gap.append(line)
            continue
        if marks.isdisjoint(gap):
            kept += (document.raw[blank] for blank in gap)
        elif above is not None and not is_end:
            ending = document.raw[gap[0]].removeprefix(document.lines[gap[0]])
            kept += (new + ending for new in _in_place_of(document, above, line))
        kept += document.raw[line : line + 1]
        above, gap = line, []
    return document.bom + "".join(kept)


def remove_marks(path: Path) -> None:
    """Raises `Refusal`, and leaves the file as it is, if the edit could do harm."""
    old = files.read(path)
    if old is not None and (new := without_marks(old)) != old:
        files.refuse_if_in_conflict(path, old)
        files.refuse_if_unwritable(path)
        files.replace(path, old, new)


def has_as_plain_text(text: str | None, sign: Sign) -> bool:
    """Whether the sign's rule is there as lines of its own, under no mark of ours."""
    words = normalised(sign.solution).split()
    if not (text and words) or sign.correction:
        return False
    text = editor.remove(text, *marked_signs(text))
    lines = [*text.splitlines(), *(found.solution for found in read_signs(text))]
    rule = r"\s+".join(map(re.escape, words))
    return bool(re.search(f"(?m)^(?:solution )?{rule}$", "\n".join(map(normalised, lines))))


def _in_place_of(document: Outline, above: int, below: int) -> list[str]:
    """What to put between two lines of text that had marks between them."""
    if document.lines[below][0] in " \t":
        return ["", SEPARATOR, ""]
    follows_a_bullet = any(above in item for item in document.items)
    # Bullets that only marks kept apart become one list.
    return [] if follows_a_bullet and _BULLET.match(document.lines[below]) else [""]
