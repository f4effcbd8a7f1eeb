"""Giving a new session the signs that were approved here, but that its checkout lacks so far."""

import asyncio
from pathlib import Path

from ..agents.loading import read_or_empty
from ..context import Context
from ..domain.proposal import Proposal, Status
from ..instructions import editor, git
from ..projects import NoProject, locate
from ..store import lessons, proposals, transcripts
from .destination import is_for_our_branch

HEADING = (
    "The user approved these rules for this project. They are on their way into its instruction "
    "files, so follow them as if they were there already:"
)


async def unmerged_rules(ctx: Context, folder: str, session: str = "") -> str:
    """The text for a session that starts in `folder`, or "".

    `session` is then counted in the track records, as one that had the signs.
    """
    try:
        checkout = locate(folder, {})
    except NoProject:
        return ""
    if not ctx.wants(checkout.root):
        return ""
    db = ctx.store.read
    project = await transcripts.find_project(db, checkout.root)
    signs = await proposals.having(db, Status.APPROVED, Status.APPLIED, project=project)
    missing = await asyncio.to_thread(
        lambda: [sign for sign in signs if _is_missing(ctx, sign, Path(checkout.top))]
    )
    if not missing:
        return ""
    if session:
        async with ctx.store.transaction() as writer:
            for sign in missing:
                await lessons.mark_sign_loaded(writer, sign.lesson, session)
    rules = [_rule(sign, await proposals.replaced(db, sign)) for sign in missing]
    return "\n".join([HEADING, *rules])


def _is_missing(ctx: Context, sign: Proposal, top: Path) -> bool:
    # Nobody here has approved a teammate's words, and anyone who can push could have written them.
    # A correction is no rule that could be given on its own.
    if sign.adopted or sign.sign.correction:
        return False
    if not (sign.stage or (sign.status == Status.APPROVED and is_for_our_branch(ctx, sign))):
        return False
    if editor.has_sign(read_or_empty(top / sign.file), sign.sign.id):
        return False
    # A merged sign is given until it is pulled, but not after someone has deleted it here.
    return sign.is_unmerged or not sign.stage or not git.last_commit(top, sign.file, [sign.sign.id])


def _rule(sign: Proposal, replaced: Proposal | None) -> str:
    folder = sign.lesson.finding.folder
    scope = f"In {folder}/: " if folder else ""
    instead = f" (This replaces: {replaced.sign.solution})" if replaced else ""
    return "- " + " ".join(f"{scope}{sign.sign.solution}{instead}".split())
