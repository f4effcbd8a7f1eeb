"""Looking up proposals, for the front ends."""

from ..context import Context
from ..domain.proposal import Proposal, Status
from ..review.verdicts import waiting
from ..store import editor, proposals
from .knowledge import find_projects

SETTLED = [status for status in Status if status != Status.PENDING]


async def get_proposal(ctx: Context, number: int) -> Proposal:
    return await proposals.get(ctx.store.read, number)


async def list_proposals(
    ctx: Context, project: str, *, pending: bool, settled: bool
) -> list[Proposal]:
    """The pending ones, best first, then the settled ones, oldest first.

    `project` is a name or a folder's absolute path. An empty one means every project.
    """
    found = await waiting(ctx) if pending else []
    if settled:
        found += await proposals.having(ctx.store.read, *SETTLED)
    projects = set(await find_projects(ctx, project))
    return [proposal for proposal in found if proposal.project in projects]


async def with_pending_work(ctx: Context) -> list[Proposal]:
    """The proposals whose change is not yet written, or not yet committed."""
    return await proposals.with_pending_work(ctx.store.read)


async def affected_sign(ctx: Context, approved: Proposal) -> Proposal:
    """The proposal that records the edit to the file: for a removal, the sign that it removes."""
    number = approved.replaces if approved.removal and approved.replaces else approved.id
    return await get_proposal(ctx, number)


async def unexplained_failures(ctx: Context) -> int:
    """How many failures recur, and have no lesson."""
    return await editor.count_unexplained(ctx.store.read)
