"""What the audit says about one line."""

from dataclasses import dataclass
from enum import StrEnum

from ..domain.finding import Sighting
from .passages import Document, Passage

# A line is "often broken" if it was in this many sessions, and in a quarter of those that had it.
OFTEN = 3


class Flaw(StrEnum):
    """The worst first."""

    HARMFUL = "harmful"
    IGNORED = "ignored"
    STALE = "stale"
    CONFLICT = "conflict"
    DUPLICATE = "duplicate"


@dataclass(frozen=True)
class Fix:
    lines: range  # counted from 0
    new: tuple[str, ...] = ()  # what takes their place, without line ends


@dataclass(frozen=True, kw_only=True)
class LineFinding:
    kind: Flaw
    passage: Passage
    line: int  # counted from 0
    why: str
    fix: Fix | None = None
    # A rule that overrides the line, for where the line itself cannot be edited.
    exception: str = ""
    other: Passage | None = None  # the line that it repeats or contradicts
    evidence: tuple[Sighting, ...] = ()
    sessions: int = 0  # for an ignored line: how many had it
    lesson: int | None = None  # for a harmful line: the lesson whose card corrects it
    can_enforce: bool = False
    by_model: bool = False

    @property
    def document(self) -> Document:
        return self.passage.document

    @property
    def text(self) -> str:
        return self.document.outline.lines[self.line]

    @property
    def tool(self) -> str:
        """The tool that writes the line, if it is not the user's to edit."""
        return self.document.tool_at(self.line)

    @property
    def tools_text(self) -> str:
        """What an exception calls the text that has the line."""
        return self.document.name if self.document.generator else f"the {self.tool} block"

    @property
    def overriding_rule(self) -> str:
        return f"{self.exception} This overrides {self.tools_text}."

    @property
    def failures(self) -> str:
        """What shows that a line is harmful, since the repository itself may not."""
        if self.kind != Flaw.HARMFUL or not self.evidence:
            return ""
        sessions = len({sighting.session for sighting in self.evidence})
        latest = " ".join(max(self.evidence, key=lambda sighting: sighting.at).quote.split())
        noun = "session" if sessions == 1 else "sessions"
        return f"Failed in {sessions} {noun}, last with “{latest}”."

    @property
    def is_urgent(self) -> bool:
        """Whether its card is sent unasked."""
        seen = len({sighting.session for sighting in self.evidence})
        return seen >= OFTEN and 4 * seen >= self.sessions


def removal(passage: Passage) -> Fix | None:
    """Take a passage out, with a blank line if it stood between two. None if others need it."""
    outline, lines = passage.document.outline, passage.lines
    if passage.has_children or passage.form == "heading":
        return None
    is_last = lines.stop == len(outline.lines)
    if (
        lines.start
        and outline.is_blank(lines.start - 1)
        and (is_last or outline.is_blank(lines.stop))
    ):
        return Fix(range(lines.start - 1, lines.stop))
    return Fix(lines)


def with_sentence(passage: Passage, sentence: str) -> Fix:
    """Add a sentence at the end of a paragraph or a list item."""
    last = passage.lines[-1]
    text = passage.document.outline.lines[last].rstrip()
    if text.endswith(":"):  # It introduces what follows, so it must still end that way.
        return Fix(range(last, last + 1), (f"{text[:-1]} ({sentence.rstrip('.')}):",))
    stop = "" if text.rstrip("*_)")[-1:] in ".!?。" else "."
    return Fix(range(last, last + 1), (f"{text}{stop} {sentence}",))
