"""Which branch an approval commits to. A card names it, and the commit goes to no other."""

from ..context import Context
from ..delivery.remote import SIGNS_BRANCH, Remote
from ..domain import lifecycle
from ..domain.proposal import PendingWork, Proposal, Stage, Status
from ..instructions import changes, git
from ..instructions.commits import holds
from ..store import proposals


def is_for_our_branch(ctx: Context, proposal: Proposal) -> bool:
    """Whether its project delivers signs, and its file is one that git shares."""
    root, target = proposal.project.root, proposal.target
    if not ctx.signs_for(root).delivers or changes.reason_never_to_commit(root, target):
        return False
    return not git.is_ignored(root, git.name_in(root, target))


def goes_by_branch(ctx: Context, proposal: Proposal) -> bool:
    """Whether its pending work is done on our own branch, and not in the checkout.

    Work that was begun in one place is finished there, even if the setting has changed since.
    """
    if not (proposal.is_unmerged or is_for_our_branch(ctx, proposal)):
        return False
    if proposal.pending_work == PendingWork.COMMIT:
        return bool(proposal.stage)
    if proposal.status != Status.RETIRED or proposal.stage not in (Stage.NONE, Stage.COMMITTED):
        return True
    root, target, sign_id = proposal.project.root, proposal.target, proposal.sign.id
    remote = Remote.of(root, ctx.signs_for(root).branch)
    places = (remote.base_commit(), f"refs/heads/{remote.branch}")
    texts = (git.stored_text(root, place, git.name_in(root, target)) for place in places if place)
    if any(holds(text, {sign_id: proposal.sign}) for text in texts):
        return True
    # It was committed in the checkout, or the user has merged our branch there.
    found = changes.presence_of(root, target, proposal.sign, "")
    return found.state not in ("present", "elsewhere")


def destination(ctx: Context, proposal: Proposal) -> str:
    """The branch for a tap at this moment, or "" if nothing would be committed."""
    root = proposal.project.root
    settings = ctx.signs_for(root)
    if changes.reason_never_to_commit(root, proposal.target):
        return ""
    if is_for_our_branch(ctx, proposal):
        return Remote.of(root, settings.branch).branch if settings.branch else SIGNS_BRANCH
    if settings.delivers:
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
