"""What the sessions of one sprint taught. Asking twice gives the same answer."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..context import Context
from ..domain.errors import UserError
from ..domain.lesson import Source
from ..domain.project import Project
from ..domain.proposal import Proposal, Status
from ..domain.session import Outcome
from ..exchange.backlog_import import pick_up
from ..review.verdicts import rank, waiting
from ..store import lessons, proposals, transcripts
from ..transcripts.reader import read


@dataclass(frozen=True)
class Met:
    """A lesson that came up in the sprint, in counts of the sprint's sessions."""

    proposal: Proposal
    seen: int  # it went wrong, or was said
    held: int  # its sign was loaded, and it went right
    recurred: int  # its sign was loaded, and it went wrong


@dataclass(frozen=True)
class Summary:
    sessions: int
    calls: int
    failed_calls: int
    lessons: list[Met]
    backlog: list[Proposal]  # entries of the projects' backlogs that wait for review
    faults: list[str]
    pending: int  # all that waits for review in the sprint's projects


async def summarise(ctx: Context, files: Sequence[Path]) -> Summary:
    """The files must have been scanned. It picks up the backlogs, which a step may have filled."""
    counted = await transcripts.sessions_in(ctx.store.read, files)
    projects = {project for project, _ in counted.values()}
    met, faults = [], []
    for project in sorted(projects, key=lambda one: one.id):
        faults += (await pick_up(ctx, project.root, afresh=True)).faults
        sessions = {session for own, session in counted.values() if own == project}
        met += await _met(ctx, project, sessions)
    offered = [one for one in await waiting(ctx) if one.project in projects]
    outcomes = await asyncio.to_thread(_outcomes, list(counted))
    return Summary(
        sessions=len(set(counted.values())),
        calls=len(outcomes),
        failed_calls=outcomes.count(Outcome.FAILED),
        lessons=sorted(met, key=lambda one: rank(one.proposal, ctx.now())),
        backlog=[one for one in offered if one.lesson.source == Source.BACKLOG],
        faults=faults,
        pending=len(offered),
    )


async def _met(ctx: Context, project: Project, sessions: set[str]) -> list[Met]:
    db = ctx.store.read
    made = await proposals.having(db, project=project)
    # A sign speaks for its lesson before any proposal to reword or remove it.
    made.sort(key=lambda one: (one.status == Status.APPLIED, not one.replaces, one.id))
    met = []
    for proposal in {one.lesson.id: one for one in made if not one.withdrawn}.values():
        evidence = await lessons.evidence(db, proposal.lesson)
        tried = {one.session for one in evidence} & sessions
        failed = {one.session for one in evidence if one.failed} & sessions
        exposed = await lessons.exposed(db, proposal.lesson)
        held = (tried - failed) & exposed
        if failed or held:
            met.append(Met(proposal, len(failed), len(held), len(failed & exposed)))
    return met


def _outcomes(files: Sequence[Path]) -> list[Outcome]:
    """By call, so that one which is in two captures counts once."""
    outcomes: dict[str, Outcome] = {}
    for file in files:
        with suppress(UserError):  # deleted or damaged since the scan
            if session := read(file):
                outcomes |= {call.ref: call.outcome for call in session.calls}
    return list(outcomes.values())
