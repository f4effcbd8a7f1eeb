"""What a card says of a change that travels on signkeeper's own branch."""

from ...core.domain.proposal import Proposal, Stage, Status
from ...core.text.clip import clip


def stage_text(proposal: Proposal) -> str:
    """A link comes last, with no full stop that could be taken for part of it."""
    branch, link = clip(proposal.branch, 60), proposal.link
    why = clip(proposal.blocked_reason, 400).rstrip(".")
    again = f"because {why}. It will be tried again."
    if proposal.stage == Stage.COMMITTED and why:
        text = f"committed on {branch}; not pushed yet, {again}"
    elif proposal.stage == Stage.COMMITTED:
        text = f"committed on {branch} as {proposal.commit_id[:7]}, for you to merge."
    elif proposal.stage == Stage.MERGED:
        text = f"merged into {branch}: {link}" if link else f"merged into {branch}."
    elif why:
        text = f"pushed to {branch}; the pull request is not up to date, {again} {link}".strip()
    elif proposal.stage == Stage.IN_REVIEW:
        text = f"in review: {link}"
    else:
        then = f"Open its pull request: {link}" if link else "Open a pull request for it."
        text = f"in review on {branch}, which is pushed. {then}"
    if proposal.status == Status.RETIRED:
        return f"Its removal is {text}"
    return text[0].upper() + text[1:]
