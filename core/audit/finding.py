"""What the audit says about one line."""

import re
from dataclasses import dataclass
from enum import StrEnum

from ..domain.finding import Sighting
from ..text.negation import masked
from .passages import Document, Passage

# A line is "often broken" if it was in this many sessions, and in a quarter of those that had it.
OFTEN = 3
_STEP = re.compile(r"\s*\d+[.)] ")
_INSISTS = re.compile(r"(?i)\b(?:never|always|must|do not|don['’]t|avoid)\b")
_GOES_ON = re.compile(r"[.;!?] +\S|\b(?:and|or|but|nor)\b")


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
    removed_in: str | None = None  # for a stale line: a commit, or "" if that is still to come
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
    if passage.has_children or passage.form == "heading" or _leaves_a_hole(passage):
        return None
    is_last = lines.stop == len(outline.lines)
    if (
        lines.start
        and outline.is_blank(lines.start - 1)
        and (is_last or outline.is_blank(lines.stop))
    ):
        return Fix(range(lines.start - 1, lines.stop))
    return Fix(lines)


def _leaves_a_hole(passage: Passage) -> bool:
    """As a step before other steps does, or all that a heading, a lead-in or a fence holds."""
    passages, lines = passage.document.passages, passage.document.outline.lines
    at = passages.index(passage)
    before, after = passages[at - 1 : at], passages[at + 1 : at + 2]
    if passage.form == "code":
        return all(other.fence != passage.fence for other in (*before, *after))
    if all(_STEP.match(lines[each.lines.start]) for each in (passage, *after)) and after:
        return True
    if before and before[0].form == "heading":
        is_last = all(p.form == "heading" and p.headings != passage.headings for p in after)
        return is_last and lines[before[0].lines.start].startswith("##")
    is_introduced = any(p.is_prose and p.text.rstrip("*_").endswith(":") for p in before)
    return is_introduced and all(p.lead != passage.lead or p.form != passage.form for p in after)


def may_hold_another_rule(text: str) -> bool:
    """Then one thing that is wrong with it is no reason to remove it."""
    prose = masked(text)
    return bool(_INSISTS.search(prose) and _GOES_ON.search(prose))


def with_sentence(passage: Passage, sentence: str) -> Fix:
    """Add a sentence at the end of a paragraph or a list item."""
    last = passage.lines[-1]
    text = passage.document.outline.lines[last].rstrip()
    if text.endswith(":"):  # It introduces what follows, so it must still end that way.
        return Fix(range(last, last + 1), (f"{text[:-1]} ({sentence.rstrip('.')}):",))
    stop = "" if text.rstrip("*_)")[-1:] in ".!?。" else "."
    return Fix(range(last, last + 1), (f"{text}{stop} {sentence}",))
