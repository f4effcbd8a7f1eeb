"""Which sessions had which signs loaded. A session without the sign says nothing about it."""

import asyncio
from collections.abc import Sequence

from ..context import Context
from ..domain.project import Checkout, CloneState
from ..domain.proposal import Proposal, Status
from ..domain.session import OTHER_AGENT, Session
from ..domain.track_record import was_loaded
from ..instructions import git, targets
from ..store import clones, lessons, proposals
from ..store.transcripts import IngestedFile


async def record_signs_loaded(ctx: Context, files: Sequence[IngestedFile]) -> None:
    signs = await proposals.having(ctx.store.read, Status.APPLIED)
    if not signs:
        return

    known = await clones.all_clones(ctx.store.read)
    project_at = {each.path: each.project for each in known if each.state != CloneState.REPLACED}

    def pairs() -> list[tuple[Proposal, str]]:
        return [
            (sign, file.session.id)
            for file in files
            for sign in signs
            for part in file.parts
            # A file outside the project is the person's own, which is loaded in every project.
            if project_at.get(part.checkout.root) == sign.project.id
            or not sign.target.is_relative_to(sign.project.root)
            if file.session and _had_sign(file.session, part.checkout, sign)
        ]

    found = await asyncio.to_thread(pairs)
    async with ctx.store.transaction() as db:
        for sign, session in found:
            await lessons.mark_sign_loaded(db, sign.lesson, session)


def _had_sign(session: Session, checkout: Checkout, sign: Proposal) -> bool:
    root = sign.project.root
    if not sign.written_at:
        return False
    # A subagent's file starts late, but it has what its parent had at the start.
    if not session.lineage or session.started < sign.written_at.replace(microsecond=0):
        return False
    if session.instructions:
        return was_loaded(sign.sign.solution, session.instructions)
    if session.agent == OTHER_AGENT:
        return False
    started_in = f"{session.cwd}/".partition(f"{checkout.top}/")[2]
    if not targets.is_loaded(root, sign.target, session.agent, started_in):
        return False
    if not sign.target.is_relative_to(root):
        return True
    if session.cwd and not f"{session.cwd}/".startswith(f"{checkout.top}/"):
        return False  # It came here later, and nothing shows that it loaded this project's files.
    if sign.stage or checkout.root != root:  # This checkout may not have pulled it.
        branch = session.branch or ("" if checkout.is_worktree else "HEAD")
        return git.branch_has(checkout.root, branch, checkout.root / sign.file, sign.sign.id)
    if not checkout.is_worktree and (not sign.commit_id or session.branch in ("", sign.branch)):
        return True
    return bool(session.branch) and git.branch_has(root, session.branch, sign.target, sign.sign.id)
