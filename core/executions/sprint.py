"""The end-of-sprint summary: the lessons that came up in a folder of captured sessions."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..agents.sessions import read
from ..context import Context
from ..domain.errors import UserError
from ..domain.lesson import Source
from ..domain.project import Project
from ..domain.proposal import Proposal, Status
from ..domain.session import Outcome
from ..exchange.backlog_import import import_if_changed
from ..review.verdicts import rank, waiting
from ..store import lessons, proposals, transcripts


@dataclass(frozen=True)
class SprintLesson:
    """A lesson that came up in the sprint. Each number counts sessions of the sprint."""

    proposal: Proposal
    seen: int  # the mistake was made, or the rule was stated
    held: int  # the sign was loaded, and the agent got it right
    recurred: int  # the sign was loaded, and the mistake was made anyway


@dataclass(frozen=True)
class SprintSummary:
    sessions: int
    calls: int
    failed_calls: int
    lessons: list[SprintLesson]
    backlog: list[Proposal]  # entries of the projects' backlogs that wait for review
    problems: list[str]
    pending: int  # how many proposals wait for review in the sprint's projects


async def summarize(ctx: Context, files: Sequence[Path]) -> SprintSummary:
    """Summarize files that were already scanned. Also imports the projects' backlogs."""
    sessions_by_file = await transcripts.sessions_in(ctx.store.read, files)
    projects = {project for project, _ in sessions_by_file.values()}
    sprint_lessons, problems = [], []
    for project in sorted(projects, key=lambda project: project.id):
        problems += (await import_if_changed(ctx, project.root, force=True)).problems
        sessions = {session for owner, session in sessions_by_file.values() if owner == project}
        sprint_lessons += await _sprint_lessons(ctx, project, sessions)
    pending = [proposal for proposal in await waiting(ctx) if proposal.project in projects]
    outcomes = await asyncio.to_thread(_call_outcomes, list(sessions_by_file))
    return SprintSummary(
        sessions=len(set(sessions_by_file.values())),
        calls=len(outcomes),
        failed_calls=outcomes.count(Outcome.FAILED),
        lessons=sorted(sprint_lessons, key=lambda lesson: rank(lesson.proposal, ctx.now())),
        backlog=[proposal for proposal in pending if proposal.lesson.source == Source.BACKLOG],
        problems=problems,
        pending=len(pending),
    )


async def _sprint_lessons(ctx: Context, project: Project, sessions: set[str]) -> list[SprintLesson]:
    db = ctx.store.read
    all_proposals = await proposals.having(db, project=project)
    # Show one proposal a lesson: its applied sign, rather than a proposal to reword or remove it.
    all_proposals.sort(
        key=lambda proposal: (proposal.status == Status.APPLIED, not proposal.replaces, proposal.id)
    )
    sprint_lessons = []
    by_lesson = {
        proposal.lesson.id: proposal for proposal in all_proposals if not proposal.withdrawn
    }
    for proposal in by_lesson.values():
        evidence = await lessons.evidence(db, proposal.lesson)
        tried = {sighting.session for sighting in evidence} & sessions
        failed = {sighting.session for sighting in evidence if sighting.failed} & sessions
        exposed = await lessons.sessions_with_sign(db, proposal.lesson)
        held = (tried - failed) & exposed
        if failed or held:
            sprint_lessons.append(
                SprintLesson(proposal, len(failed), len(held), len(failed & exposed))
            )
    return sprint_lessons


def _call_outcomes(files: Sequence[Path]) -> list[Outcome]:
    """The outcome of each call. A call that appears in two captures counts once."""
    outcomes: dict[str, Outcome] = {}
    for file in files:
        with suppress(UserError):  # deleted or damaged since the scan
            if session := read(file):
                outcomes |= {call.ref: call.outcome for call in session.calls}
    return list(outcomes.values())
