"""The signs in a project's instruction files. Those that signkeeper wrote have a track record."""

import asyncio
import os
from dataclasses import dataclass
from pathlib import Path

from msgspec import structs

from ..agents.loading import read_or_empty
from ..context import Context
from ..delivery.remote import Remote
from ..domain.project import Project
from ..domain.proposal import Proposal, Stage, Status
from ..domain.sign import Sign
from ..domain.track_record import TrackRecord
from ..instructions import changes, targets
from ..instructions.signs import read_signs
from ..instructions.unmark import without_marks
from ..review.maintain import track_record_of, watch_signs
from ..store import clones, proposals, transcripts
from ..text.files import real_path


@dataclass(frozen=True)
class ListedSign:
    project: Project
    path: Path
    sign: Sign
    proposal: Proposal | None = None  # None: written by hand, or by a teammate
    track_record: TrackRecord | None = None
    elsewhere: tuple[str, ...] | None = None  # if the checkout lacks it: the branches that have it


async def list_signs(ctx: Context, root: Path | None = None) -> list[ListedSign]:
    """The signs of the project at `root`, or of every known project."""
    await watch_signs(ctx)
    db = ctx.store.read
    projects = (
        [await transcripts.find_project(db, root)] if root else await transcripts.projects(db)
    )
    listed = []
    for project in projects:
        if os.access(project.root, os.X_OK):
            applied = await proposals.having(db, Status.APPLIED, project=project)
            applied = [proposal for proposal in applied if not proposal.sign.correction]
            ours = [(proposal, await track_record_of(db, proposal)) for proposal in applied]
            listed += await asyncio.to_thread(_signs_in_project, ctx, project, ours)
    return listed


async def files_with_marks(ctx: Context) -> list[Path]:
    """The known projects' instruction files, and the user's own, that have marks in them."""
    db = ctx.store.read
    paths = {proposal.target for proposal in await proposals.having(db) if proposal.written_at}
    for root in await clones.live_roots(db):
        if os.access(root, os.X_OK):
            paths.update(targets.instruction_files(root))
    texts = {path: read_or_empty(path) for path in map(real_path, paths)}
    return sorted(path for path, text in texts.items() if without_marks(text) != text)


def _signs_in_project(
    ctx: Context, project: Project, ours: list[tuple[Proposal, TrackRecord]]
) -> list[ListedSign]:
    listed = []
    for proposal, track_record in ours:
        found = changes.presence(
            proposal.project.root, proposal.target, proposal.sign.id, proposal.commit_id
        )
        elsewhere = None if found.state == "present" else found.branches
        if elsewhere is not None and proposal.stage == Stage.MERGED:
            # Our own branch may still have it, but that is not where it is to be had.
            remote = Remote.of(proposal.project.root, proposal.branch)
            elsewhere = (f"{remote.name}/{remote.base}".removeprefix("/"),)
        listed.append(
            ListedSign(
                proposal.project, proposal.target, proposal.sign, proposal, track_record, elsewhere
            )
        )
    known = {(proposal.file, proposal.sign.id) for proposal, _ in ours}
    for path in targets.instruction_files(project.root):
        # People keep keys in their instruction files, and the list may leave the machine.
        signs = [_scrub_sign(ctx, sign) for sign in read_signs(read_or_empty(path))]
        listed += [
            ListedSign(project, path, sign)
            for sign in signs
            if (project.label(path), sign.id) not in known
        ]
    return listed


def _scrub_sign(ctx: Context, sign: Sign) -> Sign:
    fields = ("title", "problem", "solution", "origin")
    return structs.replace(sign, **{name: ctx.scrub(getattr(sign, name)) for name in fields})
