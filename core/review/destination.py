"""Which branch an approval commits to. A card names it, and the commit goes to no other."""

from ..context import Context
from ..domain import lifecycle
from ..domain.proposal import Proposal, Status
from ..instructions import changes, git
from ..store import proposals


def destination(ctx: Context, proposal: Proposal) -> str:
    """The branch for a tap at this moment, or "" if nothing would be committed."""
    root = proposal.project.root
    settings = ctx.config.signs_for(root)
    if changes.reason_never_to_commit(root, proposal.target):
        return ""
    if settings.branch or not settings.commit:
        return settings.branch
    # During a rebase no branch is checked out, and the one that was named still holds.
    return git.current_branch(root) or proposal.branch


async def follow_branch(ctx: Context, number: int) -> Proposal:
    """The proposal, with its branch brought up to date if it is pending."""
    proposal = await proposals.get(ctx.store.read, number)
    if proposal.status != Status.PENDING or destination(ctx, proposal) == proposal.branch:
        return proposal
    async with ctx.store.transaction() as db:
        proposal = await proposals.get(db, number)
        if proposal.status != Status.PENDING:
            return proposal
        step = lifecycle.FollowBranch(destination(ctx, proposal))
        return await proposals.advance(db, proposal, step)
