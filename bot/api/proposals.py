"""The routes that list proposals and take verdicts."""

import re
from typing import Annotated

from fastapi import APIRouter, Depends, Path
from pydantic import Field

from ...core.domain.errors import NotFound
from ...core.domain.proposal import PendingWork, Proposal, Status
from ...core.instructions.signs import render
from ...core.reports.proposals import affected_sign, get_proposal, list_proposals
from ...core.review import verdicts
from ...core.review.apply import apply_verdict
from ..views.json import ClaudeMdProposal, JsonModel, Verdict, verdict_on
from .errors import documented_errors
from .state import Api

REVIEWER = "the API"

router = APIRouter(prefix="/proposals")


class Proposals(JsonModel):
    proposals: list[ClaudeMdProposal]


class Approval(JsonModel):
    notes: str | None = Field(default=None, max_length=verdicts.LONGEST_NOTE)
    revision: int | None = Field(
        default=None, strict=True, description="Refuse if the text has changed since this one."
    )


class Rejection(JsonModel):
    notes: str = Field(max_length=verdicts.LONGEST_NOTE)


class Rejected(JsonModel):
    success: bool


class Approved(JsonModel):
    success: bool = Field(description="The verdict is stored.")
    applied_content: str = Field(description="What was added to the file; empty until it is.")
    written: bool
    committed: bool
    commit: str | None
    file: str
    trouble: str | None = Field(description="Why it is not written, or not committed.")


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


@router.post("/{id}/approve", responses=documented_errors(404, 409))
async def approve(proposal: ProposalInPath, api: Api, approval: Approval | None = None) -> Approved:
    """Approve a proposal, and write and commit its sign at once."""
    ctx, approval = api.ctx, approval or Approval()
    proposal = await verdicts.approve(
        ctx, proposal.id, by=REVIEWER, revision=approval.revision, notes=approval.notes or ""
    )
    try:
        await apply_verdict(ctx, proposal)
    finally:
        api.wakeup.notify()
    sign = await affected_sign(ctx, proposal)
    return Approved(
        success=True,
        applied_content=render(sign.sign) if sign.status == Status.APPLIED else "",
        written=sign.pending_work != PendingWork.WRITE,
        committed=bool(sign.commit_id),
        commit=sign.commit_id or None,
        file=sign.file,
        trouble=sign.blocked_reason or None,
    )


@router.post("/{id}/reject", responses=documented_errors(404, 409))
async def reject(proposal: ProposalInPath, rejection: Rejection, api: Api) -> Rejected:
    """Reject a proposal. It is not asked again."""
    await verdicts.reject(api.ctx, proposal.id, by=REVIEWER, notes=rejection.notes)
    api.wakeup.notify()
    return Rejected(success=True)
