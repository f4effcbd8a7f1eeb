"""A sign: one rule, as it is written into an instruction file."""

import re
from enum import StrEnum
from typing import Self

import msgspec

LIST_MARKER = re.compile(r"[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?")


class Layout(StrEnum):
    SECTION = "section"
    BULLET = "bullet"
    LEARNING = "learning"


class Correction(msgspec.Struct, frozen=True):
    """A change to lines that the user wrote. They are kept with their line ends."""

    old: tuple[str, ...]
    new: tuple[str, ...]
    line: int  # where they were, counted from 0
    above: tuple[int, ...]  # hashes of the lines around them
    below: tuple[int, ...]
    wording: str  # the sign's solution, until a reviewer edits that
    copies: int = 1  # how many times the old lines stood in the file
    mixed_ends: bool = False  # the file had several kinds of line end, so these are never converted

    def reversed(self) -> Self:
        return msgspec.structs.replace(self, old=self.new, new=self.old)

    def reworded(self, wording: str) -> Self:
        """With one line of these words in place of the old ones, under the same list marker."""
        first = next(index for index, line in enumerate(self.old) if line.strip())
        marker, last = LIST_MARKER.findall(self.old[first])[0], self.old[-1]
        words = " ".join(wording.splitlines()).removeprefix(marker.lstrip())
        line = marker + words + last[len(last.rstrip("\r\n")) :]
        return msgspec.structs.replace(self, new=(*self.old[:first], line), wording=wording)


class FlaggedLine(msgspec.Struct, frozen=True, kw_only=True):
    """What the audit found wrong with a line."""

    kind: str
    file: str
    line: int  # counted from 1
    text: str
    why: str
    tool: str = ""  # that writes the line
    # For a duplicate or a conflict: a hash of the line that is to stay, and its file.
    kept: str = ""
    kept_in: str = ""


class Sign(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    title: str
    problem: str
    solution: str
    origin: str
    layout: Layout = Layout.SECTION
    heading: str = ""  # Where a bullet goes, such as "## Database Conventions".
    learning: str = ""  # success, failure or insight.
    date: str = ""
    iteration: str = ""
    tags: tuple[str, ...] = ()
    flagged: FlaggedLine | None = None  # The line that it corrects or overrides.
    correction: Correction | None = None  # If there is one, it is written in place of a new rule.

    @property
    def edit(self) -> Correction | None:
        """The correction, in the reviewer's words if they have given any."""
        found = self.correction
        return found.reworded(self.solution) if found and found.wording != self.solution else found
