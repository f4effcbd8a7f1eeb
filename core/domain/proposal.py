"""What the store holds about lessons and proposals."""

from datetime import datetime
from enum import StrEnum
from pathlib import Path

from msgspec import Struct, structs

from .lesson import Lesson
from .project import Project
from .sign import Sign


class Status(StrEnum):
    """pending → approved → applied → retired, or pending → rejected."""

    PENDING = "pending"
    APPROVED = "approved"
    APPLIED = "applied"
    REJECTED = "rejected"
    RETIRED = "retired"


class PendingWork(StrEnum):
    """What is still to do before the file and git agree with a proposal's status."""

    NOTHING = ""
    WRITE = "write"
    COMMIT = "commit"


class Proposal(Struct, frozen=True, kw_only=True):
    id: int
    lesson: Lesson
    status: Status
    revision: int  # rises when the text or the file changes; a verdict names the one it saw
    card_version: int  # rises with any change, so that cards know when they are out of date
    sign: Sign
    target: Path
    wording_locked: (
        bool  # it has been shown or worded for good, so new evidence no longer rewrites it
    )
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
    pending_work: PendingWork
    written_at: datetime | None
    commit_id: str
    branch: str
    blocked_reason: str  # why it waits, or is not committed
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
