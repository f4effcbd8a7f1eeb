"""A lesson: a stored finding, with the evidence for it."""

from datetime import datetime
from enum import StrEnum

from msgspec import Struct

from .confidence import confidence
from .finding import Finding
from .project import Project


class Source(StrEnum):
    """The ways by which a ready-made lesson comes."""

    HAND = "added by hand"
    BACKLOG = "backlog"
    LOOP = "improvement loop"


class Lesson(Struct, frozen=True, kw_only=True):
    id: int
    project: Project
    source: str  # the extractor's name, or a `Source`
    finding: Finding  # less its sightings, which are evidence rows
    current: bool  # false once the evidence no longer bears it out
    peak: int
    occurrences: int
    last_evidence: datetime
    created_at: datetime
    updated_at: datetime

    @property
    def submitted(self) -> bool:
        """It came ready-made, so no session is evidence for it."""
        return self.source in set(Source)

    def confidence(self, now: datetime) -> int:
        return confidence(self.peak, last_evidence=self.last_evidence, now=now)


class Evidence(Struct, frozen=True, kw_only=True):
    session: str
    ref: str
    at: datetime
    agent: str
    quote: str
    failed: bool  # false: the session got it right first time
