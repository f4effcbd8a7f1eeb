"""A proposal: a lesson worded as a sign, for a reviewer to approve.

Only the steps in `lifecycle.py` change one.
"""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from msgspec import structs

from .lesson import Lesson, Source
from .project import Project
from .sign import Sign


class Status(StrEnum):
    PENDING = "pending"  # waiting for a verdict
    APPROVED = "approved"  # not in the file yet
    APPLIED = "applied"  # in the file
    REJECTED = "rejected"
    RETIRED = "retired"  # taken out of the file


class PendingWork(StrEnum):
    """What is still to do before the file and git agree with a proposal's status."""

    NOTHING = ""
    WRITE = "write"
    COMMIT = "commit"  # for a pull request: also the push, and opening it


class Stage(StrEnum):
    """How far a change has come on signkeeper's own branch."""

    NONE = ""  # it is not on that branch, as when signs are committed in the checkout
    COMMITTED = "committed"
    PUSHED = "pushed"  # and no pull request is known
    IN_REVIEW = "in review"
    MERGED = "merged"


UNMERGED = (Stage.COMMITTED, Stage.PUSHED, Stage.IN_REVIEW)


@dataclass(frozen=True, kw_only=True, slots=True)
class Proposal:
    id: int
    lesson: Lesson
    status: Status
    created_at: datetime

    # What is proposed.
    sign: Sign
    target: Path  # the instruction file
    revision: int  # rises when those or the branch change; a verdict names the one that it saw
    wording_locked: bool  # someone has seen or written it, so new evidence does not reword it
    by_model: bool  # a model worded it
    reworded: bool  # a reviewer edited it
    replaces: int | None  # the proposal whose sign goes out when this one is approved
    removal: bool  # it only takes that sign out, and adds none
    withdrawn: str  # why it is no longer offered, for people to read; empty while it is

    # Its card.
    card_version: int  # rises with every change that a card would show
    promoted_at: datetime | None  # when it became strong enough for a card
    due_at: datetime | None  # when its card should next be sent
    recurred_at: datetime | None  # when the mistake was first seen despite the sign
    kept: bool  # a reviewer has seen that, and keeps the sign as it is

    # The verdict.
    decided_at: datetime | None
    decided_by: str
    notes: str  # the reason, for people to read
    replaced_by: int | None  # the proposal that took its place in the file

    # Writing and committing.
    pending_work: PendingWork
    written_at: datetime | None
    commit_id: str
    branch: str
    blocked_reason: str  # why the pending work is not done, for people to read
    warning: str
    tries: int  # commits or pushes that failed in a row
    retry_at: datetime | None

    # Delivering on our own branch.
    stage: Stage
    link: str  # to the pull request, or to the page that opens one
    adopted: bool  # a teammate approved it, and we found it in its file

    @property
    def project(self) -> Project:
        return self.lesson.project

    @property
    def file(self) -> str:
        return self.project.label(self.target)

    @property
    def is_sign(self) -> bool:
        """It is in its file, or on its way there."""
        return self.status in (Status.APPROVED, Status.APPLIED)

    @property
    def has_recurred(self) -> bool:
        """It is in its file, its mistake was made again, and nobody has said what to do."""
        return self.status == Status.APPLIED and bool(self.recurred_at) and not self.kept

    @property
    def is_from_audit(self) -> bool:
        return self.lesson.source == Source.AUDIT

    @property
    def is_unmerged(self) -> bool:
        """Its sign, or its sign's removal, is on our branch and waits to be merged."""
        return self.stage in UNMERGED

    @property
    def as_found(self) -> Sign:
        """The sign in its lesson's own words, without any edits."""
        found, sign = self.lesson.finding, self.sign
        if sign.correction:
            return structs.replace(sign, solution=sign.correction.wording)
        return structs.replace(
            self.sign, title=found.title, problem=found.problem, solution=found.rule
        )
