"""The signs that stand in the files, with the record of those that are ours."""

import asyncio
import os
from dataclasses import dataclass
from pathlib import Path

from .instructions import changes, targets
from .instructions.signs import Sign, read_signs
from .keeper import Keeper
from .lessons.proof import Proof
from .records import Project, Proposal, Status
from .store import proposals, transcripts
from .upkeep import proof_of, watch_signs


@dataclass(frozen=True)
class Listed:
    project: Project
    path: Path
    sign: Sign
    proposal: Proposal | None = None  # None: written by hand, or by a teammate
    proof: Proof | None = None
    elsewhere: tuple[str, ...] | None = None  # not in the checkout, but on these branches


async def list_signs(keeper: Keeper, root: Path | None = None) -> list[Listed]:
    """Those of one project, or of all that are known."""
    await watch_signs(keeper)
    db = keeper.store.read
    projects = await transcripts.projects(db)
    if root:
        projects = [one for one in projects if one.root == root] or [Project(0, root)]
    listed = []
    for project in projects:
        if os.access(project.root, os.X_OK):
            applied = await proposals.having(db, Status.APPLIED)
            ours = [(one, await proof_of(db, one)) for one in applied if one.project == project]
            listed += await asyncio.to_thread(_in_files, project, ours)
    return listed


def _in_files(project: Project, ours: list[tuple[Proposal, Proof]]) -> list[Listed]:
    listed = []
    for proposal, proof in ours:
        found = changes.presence(
            project.root, proposal.target, proposal.sign.id, proposal.commit_id
        )
        elsewhere = None if found.state == "present" else tuple(found.branches)
        listed.append(Listed(project, proposal.target, proposal.sign, proposal, proof, elsewhere))
    known = {(one.path, one.sign.id) for one in listed}
    for path in dict.fromkeys(file.resolve() for file in targets.instruction_files(project.root)):
        try:
            signs = read_signs(path.read_text(encoding="utf-8", errors="replace"))
        except OSError:
            continue
        listed += [Listed(project, path, sign) for sign in signs if (path, sign.id) not in known]
    return listed
