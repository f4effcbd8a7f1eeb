"""The signs that stand in the files, with the record of those that are ours."""

import asyncio
import os
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from .instructions import changes, targets
from .instructions.loading import text_of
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
    projects = (
        [await transcripts.find_project(db, root)] if root else await transcripts.projects(db)
    )
    listed = []
    for project in projects:
        if os.access(project.root, os.X_OK):
            applied = await proposals.having(db, Status.APPLIED, project=project)
            ours = [(one, await proof_of(db, one)) for one in applied]
            listed += await asyncio.to_thread(_in_files, keeper, project, ours)
    return listed


def _in_files(keeper: Keeper, project: Project, ours: list[tuple[Proposal, Proof]]) -> list[Listed]:
    listed = []
    for proposal, proof in ours:
        found = changes.presence(
            project.root, proposal.target, proposal.sign.id, proposal.commit_id
        )
        elsewhere = None if found.state == "present" else found.branches
        listed.append(Listed(project, proposal.target, proposal.sign, proposal, proof, elsewhere))
    known = {(one.path, one.sign.id) for one in listed}
    for path in targets.instruction_files(project.root):
        # People keep keys in their instruction files, and the list may leave the machine.
        signs = [_scrubbed(keeper, sign) for sign in read_signs(text_of(path))]
        listed += [Listed(project, path, sign) for sign in signs if (path, sign.id) not in known]
    return listed


def _scrubbed(keeper: Keeper, sign: Sign) -> Sign:
    fields = ("title", "problem", "solution", "origin")
    return structs.replace(sign, **{name: keeper.scrub(getattr(sign, name)) for name in fields})
