"""The life of a proposal: every step that can change one, and when each is allowed.

    pending ──Approve──> approved ──Write──> applied ──Retire──> retired
       └──Reject──> rejected

`TRANSITIONS`, at the end, is the whole table. `store.proposals.advance` takes a step and saves it.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from .errors import Conflict
from .proposal import PendingWork, Proposal, Stage, Status
from .sign import Sign


@dataclass(frozen=True)
class Verdict:
    by: str
    at: datetime
    notes: str = ""


class Step(ABC):
    @abstractmethod
    def change(self, proposal: Proposal) -> Proposal:
        """The proposal with this step's fields set. `after` sets the status."""


def _decided(proposal: Proposal, verdict: Verdict) -> Proposal:
    return replace(
        proposal, decided_by=verdict.by, decided_at=verdict.at, notes=verdict.notes, due_at=None
    )


def _with_work(proposal: Proposal, work: PendingWork, now: datetime) -> Proposal:
    """New work starts clean, apart from the stage, which says where that work is to be done."""
    return replace(
        proposal,
        pending_work=work,
        retry_at=now,
        blocked_reason="",
        warning="",
        commit_id="",
        branch="",
        tries=0,
        stage=proposal.stage if work else Stage.NONE,
        link="",
    )


# Steps that a reviewer takes.


@dataclass(frozen=True)
class Approve(Step):
    """Its commit goes to `branch`, which the reviewer was shown, and to no other."""

    verdict: Verdict
    replaces: int | None = None
    branch: str = ""

    def change(self, proposal: Proposal) -> Proposal:
        approved = _with_work(_decided(proposal, self.verdict), PendingWork.WRITE, self.verdict.at)
        return replace(approved, replaces=self.replaces, branch=self.branch, wording_locked=True)


@dataclass(frozen=True)
class ApproveRemoval(Step):
    """A proposal to remove a sign has nothing to write. The sign itself takes `Retire`."""

    verdict: Verdict

    def change(self, proposal: Proposal) -> Proposal:
        return _decided(proposal, self.verdict)


@dataclass(frozen=True)
class Reject(Step):
    verdict: Verdict

    def change(self, proposal: Proposal) -> Proposal:
        return _decided(proposal, self.verdict)


@dataclass(frozen=True)
class GiveReason(Step):
    """The reason for a rejection often comes as a reply, after the tap."""

    notes: str

    def change(self, proposal: Proposal) -> Proposal:
        return replace(proposal, notes=self.notes or proposal.notes)


class Reopen(Step):
    def change(self, proposal: Proposal) -> Proposal:
        return replace(proposal, notes="")


@dataclass(frozen=True)
class Postpone(Step):
    until: datetime

    def change(self, proposal: Proposal) -> Proposal:
        return replace(proposal, due_at=self.until)


class Keep(Step):
    """The sign stays as it is, although its mistake has recurred."""

    def change(self, proposal: Proposal) -> Proposal:
        return replace(proposal, kept=True, due_at=None)


@dataclass(frozen=True, kw_only=True)
class Edit(Step):
    sign: Sign
    target: Path
    reworded: bool
    by_model: bool

    def change(self, proposal: Proposal) -> Proposal:
        return replace(
            proposal,
            sign=self.sign,
            target=self.target,
            reworded=self.reworded,
            by_model=self.by_model,
            wording_locked=True,
            withdrawn="",
        )


class DiscardEdits(Step):
    def change(self, proposal: Proposal) -> Proposal:
        return replace(proposal, sign=proposal.as_found, reworded=False)


@dataclass(frozen=True)
class Retire(Step):
    verdict: Verdict

    def change(self, proposal: Proposal) -> Proposal:
        return _with_work(_decided(proposal, self.verdict), PendingWork.WRITE, self.verdict.at)


@dataclass(frozen=True)
class Restore(Step):
    """Put back a sign whose replacement was undone."""

    now: datetime

    def change(self, proposal: Proposal) -> Proposal:
        restored = _with_work(proposal, PendingWork.WRITE, self.now)
        return replace(restored, replaces=None, replaced_by=None, notes="")


# Steps that signkeeper takes before the verdict.


@dataclass(frozen=True, kw_only=True)
class Redraft(Step):
    """New wording from new evidence, from a model, or from a corrected backlog entry."""

    sign: Sign
    target: Path
    by_model: bool

    def change(self, proposal: Proposal) -> Proposal:
        return replace(proposal, sign=self.sign, target=self.target, by_model=self.by_model)


@dataclass(frozen=True)
class Withdraw(Step):
    reason: str

    def change(self, proposal: Proposal) -> Proposal:
        return replace(proposal, withdrawn=self.reason)


class OfferAgain(Step):
    def change(self, proposal: Proposal) -> Proposal:
        return replace(proposal, withdrawn="")


@dataclass(frozen=True)
class Promote(Step):
    """Queue its card. One that was postponed keeps its time."""

    now: datetime

    def change(self, proposal: Proposal) -> Proposal:
        return replace(proposal, promoted_at=self.now, due_at=proposal.due_at or self.now)


class Demote(Step):
    """Take its card out of the queue."""

    def change(self, proposal: Proposal) -> Proposal:
        return replace(proposal, promoted_at=None, due_at=None)


class LockWording(Step):
    def change(self, proposal: Proposal) -> Proposal:
        return replace(proposal, wording_locked=True)


@dataclass(frozen=True)
class SendCard(Step):
    """Its card went out. A reminder that is still to come stays queued."""

    now: datetime

    def change(self, proposal: Proposal) -> Proposal:
        reminder = proposal.due_at if proposal.due_at and proposal.due_at > self.now else None
        return replace(proposal, wording_locked=True, due_at=reminder)


@dataclass(frozen=True)
class FollowBranch(Step):
    """The checkout has switched branch. That makes a new revision, which its card must show."""

    branch: str

    def change(self, proposal: Proposal) -> Proposal:
        return replace(proposal, branch=self.branch)


# Steps that signkeeper takes after the verdict.


@dataclass(frozen=True)
class Block(Step):
    """The file could not be changed."""

    reason: str
    retry_at: datetime | None  # None: only `signkeeper apply` tries again
    tries: int = 0

    def change(self, proposal: Proposal) -> Proposal:
        return replace(
            proposal, blocked_reason=self.reason, retry_at=self.retry_at, tries=self.tries
        )


@dataclass(frozen=True, kw_only=True)
class Write(Step):
    """The file was changed. The commit may still be to do."""

    now: datetime
    commit_id: str = ""
    branch: str = ""
    warning: str = ""
    pending_work: PendingWork = PendingWork.NOTHING
    blocked_reason: str = ""
    tries: int = 0
    retry_at: datetime | None = None
    stage: Stage = Stage.NONE
    link: str = ""

    def change(self, proposal: Proposal) -> Proposal:
        added_at = self.now if proposal.status == Status.APPROVED else None
        return replace(
            proposal,
            written_at=proposal.written_at or added_at,
            commit_id=self.commit_id,
            branch=self.branch,
            warning=self.warning,
            pending_work=self.pending_work,
            blocked_reason=self.blocked_reason,
            tries=self.tries,
            retry_at=self.retry_at,
            stage=self.stage,
            link=self.link,
        )


@dataclass(frozen=True)
class NoticeProgress(Step):
    """Its pull request was opened, or merged."""

    stage: Stage
    branch: str
    commit_id: str
    link: str

    def change(self, proposal: Proposal) -> Proposal:
        return replace(
            proposal, stage=self.stage, branch=self.branch, commit_id=self.commit_id, link=self.link
        )


@dataclass(frozen=True)
class DeliverAgain(Step):
    """Its change did not get into the pull request, and nobody decided so."""

    now: datetime
    sign: Sign
    warning: str

    def change(self, proposal: Proposal) -> Proposal:
        again = _with_work(proposal, PendingWork.WRITE, self.now)
        return replace(again, sign=self.sign, warning=self.warning)


@dataclass(frozen=True)
class Warn(Step):
    warning: str  # empty once it no longer holds
    tell_at: datetime | None = None  # when to send a card

    def change(self, proposal: Proposal) -> Proposal:
        return replace(proposal, warning=self.warning, due_at=self.tell_at or proposal.due_at)


@dataclass(frozen=True)
class Adopt(Step):
    """Its sign was found in a file, so it needs no verdict here."""

    sign: Sign
    target: Path
    written_at: datetime
    by_teammate: bool  # if not, it is one of ours that had been lost

    def change(self, proposal: Proposal) -> Proposal:
        verdict = Verdict("a teammate" if self.by_teammate else "", self.written_at)
        return replace(
            _decided(proposal, verdict),
            sign=self.sign,
            target=self.target,
            written_at=self.written_at,
            adopted=self.by_teammate,
            wording_locked=True,
            withdrawn="",
            warning="",
        )


@dataclass(frozen=True)
class Supersede(Step):
    """Its replacement is in place. In the same file, that write has taken this sign out too."""

    successor: Proposal
    now: datetime
    out_of_reach: bool = False  # one is in the checkout, and the other on our own branch

    def change(self, proposal: Proposal) -> Proposal:
        moved = self.out_of_reach or proposal.target != self.successor.target
        return replace(
            _with_work(proposal, PendingWork.WRITE if moved else PendingWork.NOTHING, self.now),
            replaced_by=self.successor.id,
            notes=f"replaced by #{self.successor.id}",
            decided_by="",
            due_at=None,
        )


@dataclass(frozen=True)
class NoticeDeletion(Step):
    now: datetime
    how: str = "deleted by hand"  # completes "This sign was"
    tell: bool = False  # send a card, since nobody here knows

    def change(self, proposal: Proposal) -> Proposal:
        gone = _with_work(proposal, PendingWork.NOTHING, self.now)
        return replace(gone, notes=self.how, decided_by="", due_at=self.now if self.tell else None)


@dataclass(frozen=True)
class Reinstate(Step):
    """Its removal came to nothing, so the sign is still in its file."""

    now: datetime
    warning: str = ""  # if there is one, a card is sent

    def change(self, proposal: Proposal) -> Proposal:
        return replace(
            _with_work(proposal, PendingWork.NOTHING, self.now),
            warning=self.warning,
            due_at=self.now if self.warning else None,
            notes="",
            decided_by="",
            replaced_by=None,
        )


@dataclass(frozen=True)
class NoticeRewording(Step):
    """Someone changed the sign in its file, and the file wins."""

    sign: Sign
    warning: str = ""

    def change(self, proposal: Proposal) -> Proposal:
        warning = self.warning or proposal.warning
        return replace(proposal, sign=self.sign, by_model=False, warning=warning)


@dataclass(frozen=True)
class NoticeMove(Step):
    target: Path

    def change(self, proposal: Proposal) -> Proposal:
        return replace(proposal, target=self.target)


@dataclass(frozen=True)
class NoticeRecurrence(Step):
    now: datetime

    def change(self, proposal: Proposal) -> Proposal:
        return replace(proposal, recurred_at=self.now, due_at=self.now)


PENDING, APPROVED, APPLIED = Status.PENDING, Status.APPROVED, Status.APPLIED
REJECTED, RETIRED = Status.REJECTED, Status.RETIRED

# For each step: the statuses in which it may be taken, and the status that it leads to.
TRANSITIONS: dict[type[Step], dict[Status, Status]] = {
    Approve: {PENDING: APPROVED},
    ApproveRemoval: {PENDING: RETIRED},
    Reject: {PENDING: REJECTED},
    GiveReason: {REJECTED: REJECTED},
    Reopen: {REJECTED: PENDING},
    Postpone: {PENDING: PENDING, APPLIED: APPLIED},
    Keep: {APPLIED: APPLIED},
    Edit: {PENDING: PENDING},
    DiscardEdits: {PENDING: PENDING},
    Retire: {APPROVED: RETIRED, APPLIED: RETIRED},
    Restore: {APPLIED: APPROVED, RETIRED: APPROVED},
    Redraft: {PENDING: PENDING},
    Withdraw: {PENDING: PENDING},
    OfferAgain: {PENDING: PENDING},
    Promote: {PENDING: PENDING},
    Demote: {PENDING: PENDING},
    LockWording: {status: status for status in Status},
    SendCard: {status: status for status in Status},
    FollowBranch: {PENDING: PENDING},
    Block: {APPROVED: APPROVED, APPLIED: APPLIED, RETIRED: RETIRED},
    Write: {APPROVED: APPLIED, APPLIED: APPLIED, RETIRED: RETIRED},
    NoticeProgress: {APPLIED: APPLIED, RETIRED: RETIRED},
    DeliverAgain: {APPROVED: APPROVED, APPLIED: APPROVED, RETIRED: RETIRED},
    Warn: {APPROVED: APPROVED, APPLIED: APPLIED, RETIRED: RETIRED},
    Adopt: {PENDING: APPLIED},
    Supersede: {APPROVED: RETIRED, APPLIED: RETIRED},
    NoticeDeletion: {APPROVED: RETIRED, APPLIED: RETIRED},
    Reinstate: {RETIRED: APPLIED},
    NoticeRewording: {APPLIED: APPLIED},
    NoticeMove: {APPLIED: APPLIED},
    NoticeRecurrence: {APPLIED: APPLIED},
}


def allows(proposal: Proposal, step: type[Step]) -> bool:
    return proposal.status in TRANSITIONS[step]


def check_allowed(proposal: Proposal, step: type[Step]) -> None:
    if allows(proposal, step):
        return
    if proposal.status == PENDING:
        raise Conflict(f"#{proposal.id} has no verdict yet. Approve or reject it first.")
    cure = "Propose it again" if proposal.status == RETIRED else "Undo that"
    raise Conflict(f"#{proposal.id} is {proposal.status} already. {cure} first.")


def after(proposal: Proposal, step: Step) -> Proposal:
    """The proposal once the step is taken. Raises `Conflict` if its status forbids the step."""
    check_allowed(proposal, type(step))
    changed = replace(step.change(proposal), status=TRANSITIONS[type(step)][proposal.status])
    is_revised = (changed.sign, changed.target) != (proposal.sign, proposal.target)
    is_revised |= proposal.branch not in ("", changed.branch) and bool(changed.branch)
    # The card that has just been sent is up to date.
    outdates_cards = not isinstance(step, SendCard) and _shows_on_a_card(proposal, changed)
    return replace(
        changed,
        revision=proposal.revision + (is_revised and proposal.status == PENDING),
        card_version=proposal.card_version + outdates_cards,
    )


def _shows_on_a_card(old: Proposal, new: Proposal) -> bool:
    return old != replace(
        new,
        tries=old.tries,
        retry_at=old.retry_at,
        wording_locked=old.wording_locked,
        promoted_at=old.promoted_at,
        # A card says that it was postponed, but not that it has left the queue.
        due_at=new.due_at or old.due_at,
    )
