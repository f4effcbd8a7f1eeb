"""What the store holds about lessons and proposals."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path

from msgspec import Struct, structs

from .extractors.contract import Finding
from .instructions.signs import Sign
from .lessons.confidence import confidence


class Status(StrEnum):
    """pending → approved → applied → retired, or pending → rejected."""

    PENDING = "pending"
    APPROVED = "approved"
    APPLIED = "applied"
    REJECTED = "rejected"
    RETIRED = "retired"


class Owed(StrEnum):
    """What is still to do before the file and git agree with a proposal's status."""

    NOTHING = ""
    WRITE = "write"
    COMMIT = "commit"


class Source(StrEnum):
    """The ways by which a ready-made lesson comes."""

    HAND = "added by hand"
    BACKLOG = "backlog"
    LOOP = "improvement loop"


class Project(Struct, frozen=True):
    id: int
    root: Path

    @property
    def name(self) -> str:
        return self.root.name

    def label(self, file: Path) -> str:
        """A file's name as a card shows it."""
        for top, prefix in ((self.root, ""), (Path.home().resolve(), "~/")):
            if file.is_relative_to(top):
                return prefix + file.relative_to(top).as_posix()
        return str(file)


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
    def handed_in(self) -> bool:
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


class Proposal(Struct, frozen=True, kw_only=True):
    id: int
    lesson: Lesson
    status: Status
    revision: int  # rises when the text or the file changes; a verdict names the one it saw
    version: int  # rises with any change, so that cards know when they are out of date
    sign: Sign
    target: Path
    fixed: bool  # it has been shown or worded for good, so new evidence no longer rewrites it
    by_model: bool
    reworded: bool  # by a reviewer
    removal: bool  # it proposes only to take out the sign of `replaces`
    replaces: int | None
    withdrawn: str  # why a pending proposal is no longer offered
    promoted_at: datetime | None
    due_at: datetime | None  # when its card should next be sent
    recurred_at: datetime | None
    created_at: datetime
    decided_at: datetime | None
    decided_by: str
    notes: str
    owed: Owed
    written_at: datetime | None
    commit_id: str
    branch: str
    trouble: str  # why it waits, or is not committed
    warning: str
    tries: int
    retry_at: datetime | None

    @property
    def project(self) -> Project:
        return self.lesson.project

    @property
    def file(self) -> str:
        return self.project.label(self.target)

    @property
    def as_found(self) -> Sign:
        """The sign in its lesson's own words."""
        found = self.lesson.finding
        return structs.replace(
            self.sign, title=found.title, problem=found.problem, solution=found.rule
        )
