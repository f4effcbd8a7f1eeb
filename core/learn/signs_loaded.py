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


async def record_exposure(ctx: Context, readings: Sequence[IngestedFile]) -> None:
    signs = await proposals.having(ctx.store.read, Status.APPLIED)
    if not signs:
        return

    def exposed() -> list[tuple[Proposal, str]]:
        return [
            (sign, reading.session.id)
            for reading in readings
            for sign in signs
            if reading.session and _had(reading, sign)
        ]

    found = await asyncio.to_thread(exposed)
    async with ctx.store.transaction() as db:
        for sign, session in found:
            await lessons.expose(db, sign.lesson, session)


def _had(reading: IngestedFile, sign: Proposal) -> bool:
    session, place, root = reading.session, reading.place, sign.project.root
    if not (session and place and sign.written_at) or place.root != root:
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
    if not place.is_worktree and (not sign.commit_id or session.branch in ("", sign.branch)):
        return True
    return bool(session.branch) and git.branch_has(root, session.branch, sign.target, sign.sign.id)
