"""Which sessions had which signs loaded. A session without the sign says nothing about it."""

import asyncio
from collections.abc import Sequence

from ..context import Context
from ..domain.proposal import Proposal, Status
from ..domain.session import OTHER_AGENT
from ..domain.track_record import was_loaded
from ..instructions import git, targets
from ..store import lessons, proposals
from ..store.transcripts import IngestedFile


async def record_signs_loaded(ctx: Context, files: Sequence[IngestedFile]) -> None:
    signs = await proposals.having(ctx.store.read, Status.APPLIED)
    if not signs:
        return

    def pairs() -> list[tuple[Proposal, str]]:
        return [
            (sign, file.session.id)
            for file in files
            for sign in signs
            if file.session and _had_sign(file, sign)
        ]

    found = await asyncio.to_thread(pairs)
    async with ctx.store.transaction() as db:
        for sign, session in found:
            await lessons.mark_sign_loaded(db, sign.lesson, session)


def _had_sign(file: IngestedFile, sign: Proposal) -> bool:
    session, checkout, root = file.session, file.checkout, sign.project.root
    if not (session and checkout and sign.written_at):
        return False
    # A file outside the project is the person's own, which is loaded in every project.
    if checkout.root != root and sign.target.is_relative_to(root):
        return False
    # A subagent's file starts late, but it has what its parent had at the start.
    if not session.lineage or session.started < sign.written_at.replace(microsecond=0):
        return False
    if session.instructions:
        return was_loaded(sign.sign.solution, session.instructions)
    if session.agent == OTHER_AGENT:
        return False
    if targets.describe(root, sign.target, [session.agent]).unseen_by:
        return False
    if not sign.target.is_relative_to(root):
        return True
    if sign.stage:  # It was never written in the checkout, which may not have pulled it.
        branch = session.branch or ("" if checkout.is_worktree else "HEAD")
        return git.branch_has(root, branch, sign.target, sign.sign.id)
    if not checkout.is_worktree and (not sign.commit_id or session.branch in ("", sign.branch)):
        return True
    return bool(session.branch) and git.branch_has(root, session.branch, sign.target, sign.sign.id)
