"""The routes that give proposals and take verdicts."""

import re
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path
from pydantic import ConfigDict, Field

from ...core.domain.errors import NotFound
from ...core.domain.proposal import PendingWork, Proposal, Status
from ...core.instructions.signs import render
from ...core.reports.proposals import affected_sign, get_proposal, list_proposals
from ...core.review import verdicts
from ...core.review.apply import apply_verdict
from ...core.review.card import card_for
from ...core.review.wording import warnings_of
from ..views.json import ClaudeMdProposal, Occurrence, Verdict, verdict_on
from ..views.json_model import JsonModel
from ..views.report_json import Record
from .errors import documented_errors
from .state import Api, ApiState

REVIEWER = "the API"

router = APIRouter(prefix="/proposals")


class Proposals(JsonModel):
    proposals: list[ClaudeMdProposal]


class ProposalInFull(ClaudeMdProposal):
    title: str
    problem: str
    solution: str
    record: Record
    evidence: list[Occurrence] = Field(description="Oldest first.")


class Approval(JsonModel):
    # An ignored field could be the text that the caller meant to have written.
    model_config = ConfigDict(extra="forbid")

    title: str | None = None
    problem: str | None = None
    solution: str | None = Field(default=None, description="Approve it with this rule instead.")
    notes: str | None = Field(default=None, max_length=verdicts.LONGEST_NOTE)
    revision: int | None = Field(
        default=None, strict=True, description="Refuse if the text has changed since this one."
    )


class Rejection(JsonModel):
    notes: str = Field(max_length=verdicts.LONGEST_NOTE)


class Rejected(JsonModel):
    success: bool


class FileChange(JsonModel):
    success: bool = Field(description="The verdict is stored.")
    id: str = Field(description="The proposal that was decided. Rewording a sign makes a new one.")
    written: bool
    committed: bool
    commit: str | None
    file: str
    trouble: str | None = Field(description="Why it is not written, or not committed.")


class Approved(FileChange):
    applied_content: str = Field(description="What was added to the file; empty until it is.")
    warnings: list[str] = Field(description="What to weigh in its wording.")


class Undone(FileChange):
    stage: Status = Field(description="`retired` for a sign; `pending` if it was reopened.")


async def _proposal_in_path(number: Annotated[str, Path(alias="id")], api: Api) -> Proposal:
    if not re.fullmatch(r"[0-9]{1,19}", number):
        raise NotFound("There is no such proposal. Take its id from /api/sia/proposals.")
    return await get_proposal(api.ctx, int(number))


ProposalInPath = Annotated[Proposal, Depends(_proposal_in_path)]


@router.get("")
async def proposals(api: Api, status: Verdict | None = None, project: str = "") -> Proposals:
    """Those that wait, best first; then those that are settled, oldest first."""
    ctx = api.ctx
    pending, settled = status in (None, "pending"), status != "pending"
    found = await list_proposals(ctx, project, pending=pending, settled=settled)
    wanted = [proposal for proposal in found if status in (None, verdict_on(proposal))]
    now = ctx.now()
    return Proposals(proposals=[ClaudeMdProposal.of(proposal, now) for proposal in wanted])


@router.get("/{id}", responses=documented_errors(404))
async def proposal(proposal: ProposalInPath, api: Api) -> ProposalInFull:
    """One proposal, with its evidence and its track record."""
    card = await card_for(api.ctx, proposal.id)
    sign = card.proposal.sign
    return ProposalInFull(
        **vars(ClaudeMdProposal.of(card.proposal, card.now)),
        title=sign.title,
        problem=sign.problem,
        solution=sign.solution,
        record=Record.of(card.track_record),
        evidence=[Occurrence.of(seen) for seen in card.failures],
    )


@router.post("/{id}/approve", responses=documented_errors(404, 409))
async def approve(proposal: ProposalInPath, api: Api, approval: Approval | None = None) -> Approved:
    """Approve a proposal, and write and commit its sign at once."""
    ctx, approval = api.ctx, approval or Approval()
    wording = approval.model_dump(include={"title", "problem", "solution"}, exclude_none=True)
    proposal = await verdicts.approve_reworded(
        ctx,
        proposal.id,
        wording,
        by=REVIEWER,
        revision=approval.revision,
        notes=approval.notes or "",
    )
    sign = await _apply(api, proposal)
    return Approved(
        **_file_change(proposal, sign),
        applied_content=render(sign.sign) if sign.status == Status.APPLIED else "",
        warnings=warnings_of(proposal),
    )


@router.post("/{id}/reject", responses=documented_errors(404, 409))
async def reject(proposal: ProposalInPath, rejection: Rejection, api: Api) -> Rejected:
    """Reject a proposal. It is not asked again."""
    await verdicts.reject(api.ctx, proposal.id, by=REVIEWER, notes=rejection.notes)
    api.wakeup.notify()
    return Rejected(success=True)


@router.post("/{id}/undo", responses=documented_errors(404, 409))
async def undo(proposal: ProposalInPath, api: Api) -> Undone:
    """Take a sign out again, in a new commit; or reopen a rejected proposal."""
    proposal = await verdicts.undo(api.ctx, proposal.id, by=REVIEWER)
    if proposal.status == Status.PENDING:
        api.wakeup.notify()
        unchanged = _file_change(proposal, proposal)
        unchanged["written"] = False
        return Undone(**unchanged, stage=proposal.status)
    return Undone(**_file_change(proposal, await _apply(api, proposal)), stage=proposal.status)


async def _apply(api: ApiState, decided: Proposal) -> Proposal:
    """Carry out a verdict, and return the proposal that records the edit to the file."""
    try:
        await apply_verdict(api.ctx, decided)
    finally:
        api.wakeup.notify()
    return await affected_sign(api.ctx, decided)


def _file_change(decided: Proposal, sign: Proposal) -> dict[str, Any]:
    return {
        "success": True,
        "id": str(decided.id),
        "written": sign.pending_work != PendingWork.WRITE,
        "committed": bool(sign.commit_id),
        "commit": sign.commit_id or None,
        "file": sign.file,
        "trouble": sign.blocked_reason or None,
    }
