"""Everything that a reviewer is shown about one proposal, whichever front end shows it."""

import asyncio
import math
from dataclasses import dataclass, replace
from datetime import datetime

from ..agents.loading import read_or_empty
from ..config.schema import Signs
from ..context import Context
from ..domain.duplicates import nearest, normalised
from ..domain.lesson import Evidence
from ..domain.proposal import Proposal, Status
from ..domain.track_record import TrackRecord
from ..instructions import changes, git, targets
from ..instructions.signs import render
from ..instructions.targets import Target
from ..store import lessons, proposals, transcripts
from .draft import InstructionFiles
from .maintain import track_record_of

BYTES_PER_TOKEN = 4


@dataclass(frozen=True)
class Neighbour:
    """The nearest line in the files, or the nearest rule that was rejected."""

    text: str
    contradicts: bool
    proposal: Proposal | None  # ours, if it is

    @property
    def replaceable(self) -> bool:
        return self.proposal is not None and self.proposal.status == Status.APPLIED


@dataclass(frozen=True)
class Overrun:
    tokens: int
    lines: int
    budget: Signs
    weakest: Proposal | None


@dataclass(frozen=True)
class Card:
    proposal: Proposal
    now: datetime
    text: str  # exactly what is written
    failures: list[Evidence]  # oldest first
    track_record: TrackRecord
    other_projects: int
    replaced: Proposal | None
    branch: str = ""
    # The rest is worked out only while there is something to decide.
    target: Target | None = None
    choices: tuple[Target, ...] = ()
    neighbour: Neighbour | None = None
    overrun: Overrun | None = None
    obstacle: str = ""

    @property
    def confidence(self) -> int:
        return self.proposal.lesson.confidence(self.now)

    @property
    def tokens(self) -> int:
        return tokens(self.text)

    @property
    def suggested(self) -> Target | None:
        """A file of the user's own, for a lesson that is not about this project."""
        if self.target and self.target.scope in ("global", "personal"):
            return None
        scopes = ["global"] if self.other_projects else []
        if self.proposal.lesson.finding.personal:
            scopes += ["personal", "global"]
        return next((one for scope in scopes for one in self.choices if one.scope == scope), None)


def tokens(text: str) -> int:
    """An estimate, since each model counts in its own way."""
    return math.ceil(len(text.encode()) / BYTES_PER_TOKEN)


async def card_for(ctx: Context, number: int) -> Card:
    db = ctx.store.read
    proposal = await proposals.get(db, number)
    project, lesson = proposal.project, proposal.lesson
    card = Card(
        proposal=proposal,
        now=ctx.now(),
        text=render(proposal.sign).strip(),
        failures=[seen for seen in await lessons.evidence(db, lesson) if seen.failed],
        track_record=await track_record_of(db, proposal),
        other_projects=await lessons.other_projects(db, lesson),
        replaced=await proposals.replaced(db, proposal),
        branch="" if proposal.status == Status.PENDING else proposal.branch,
    )
    if proposal.status in (Status.REJECTED, Status.RETIRED):
        return card
    others = await proposals.having(db, Status.APPLIED, Status.REJECTED, project=project)
    others = [one for one in others if one.lesson.id != lesson.id and not one.removal]
    files = InstructionFiles(project.root, await transcripts.agents(db, project))
    return await asyncio.to_thread(_with_files, ctx, card, files, others)


def _with_files(ctx: Context, card: Card, files: InstructionFiles, others: list[Proposal]) -> Card:
    proposal, root = card.proposal, files.root
    settings = ctx.config.signs_for(root)
    target = targets.describe(root, proposal.target, files.agents)
    choices = targets.alternatives(root, proposal.lesson.finding.folder, files.agents)
    card = replace(card, target=target, choices=tuple(choices))
    if proposal.status != Status.PENDING:
        return card
    if target.scope in ("project", "folder"):
        card = replace(card, branch=settings.branch or git.current_branch(root))
    if proposal.removal:
        return card
    return replace(
        card,
        neighbour=None if card.replaced else _neighbour(ctx, proposal, files, others),
        overrun=_overrun(card, others, settings),
        obstacle=changes.reason_to_refuse(
            root, proposal.target, proposal.sign, agents=files.agents
        ),
    )


def _neighbour(
    ctx: Context, proposal: Proposal, files: InstructionFiles, others: list[Proposal]
) -> Neighbour | None:
    ours = {normalised(text) for one in others for text in _texts(one)}
    theirs = [line for line in files.said(proposal.target).lines if normalised(line) not in ours]
    lines = [one.sign.solution for one in others] + theirs
    if not (near := nearest(proposal.sign.solution, lines)):
        return None
    own = others[near.index] if near.index < len(others) else None
    # People keep keys in their instruction files, and a card leaves the machine.
    return Neighbour(ctx.scrub(lines[near.index]), near.contradicts, own)


def _texts(proposal: Proposal) -> tuple[str, ...]:
    return proposal.sign.title, proposal.sign.problem, proposal.sign.solution


def _overrun(card: Card, others: list[Proposal], budget: Signs) -> Overrun | None:
    target = card.proposal.target
    if card.replaced and card.replaced.target == target:
        return None
    text = f"{read_or_empty(target)}\n{card.text}"
    size, lines = tokens(text), len(text.splitlines())
    if size <= budget.max_tokens and lines <= budget.max_lines:
        return None
    signs = [one for one in others if one.status == Status.APPLIED and one.target == target]
    weakest = min(signs, key=lambda one: one.lesson.confidence(card.now), default=None)
    return Overrun(size, lines, budget, weakest)
