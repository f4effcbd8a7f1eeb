"""A lesson: a stored finding, with the evidence for it."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from .confidence import confidence
from .finding import Finding, Kind
from .project import Project

EDITOR = "editor"  # the source of the lessons that a model worded
FIRST_RELEASE = "first release"  # the source of those that no judge has taken over since
MERGED = "merged"  # the source of those that another clone of the project had learned too
PREDEFINED = "rules"  # the source of those whose fix is given word for word


class Source(StrEnum):
    """Where a submitted lesson came from. The values are stored, and shown in signs."""

    HAND = "added by hand"
    BACKLOG = "backlog"
    LOOP = "improvement loop"
    AUDIT = "audit"  # it stands for a finding about one line, and is never current
    TEAMMATE = "team"  # a sign that was found in the repository


_SUBMITTED = frozenset(Source)


class Lesson(Struct, frozen=True, kw_only=True):
    id: int
    project: Project
    source: str  # the name of a judge or an extractor, or a `Source`
    finding: Finding  # without its sightings, which are stored as `Evidence`
    current: bool  # false once the evidence no longer bears it out
    peak: int  # its confidence on the day of the last evidence
    occurrences: int
    last_evidence: datetime
    created_at: datetime
    updated_at: datetime

    @property
    def submitted(self) -> bool:
        """True if it came ready-made, and no transcripts are counted for it."""
        if self.source == Source.TEAMMATE:
            return self.finding.kind != Kind.GOTCHA
        return self.source in _SUBMITTED

    @property
    def is_offered(self) -> bool:
        return self.current and self.finding.offered

    def confidence(self, now: datetime) -> int:
        return confidence(self.peak, last_evidence=self.last_evidence, now=now)


class Evidence(Struct, frozen=True, kw_only=True):
    """A stored sighting."""

    session: str
    ref: str
    at: datetime
    agent: str
    project: int = 0  # a lesson about the person has evidence from several
    quote: str
    failed: bool  # false: the session got it right first time
