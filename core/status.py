"""The counts, the last scan, and anything that is wrong."""

import shutil
from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from .errors import OUR_FAULT
from .keeper import Keeper
from .outbox import PAUSED
from .records import Owed, Proposal, Status
from .scan import LAST_SCAN
from .store import model, proposals, state, transcripts

LEAST_SPACE = 2**20


@dataclass(frozen=True)
class ModelUse:
    tokens_today: int
    calls_today: int
    tokens_per_day: int
    unread_messages: int


@dataclass(frozen=True)
class Overview:
    now: datetime
    counts: Counter[Status]
    projects: int
    sessions: int
    last_scan: datetime | None
    paused: bool
    problems: list[str]
    model: ModelUse | None = None


async def overview(keeper: Keeper) -> Overview:
    db, now = keeper.store.read, keeper.now()
    owing = [one for one in await proposals.owing(db) if one.trouble]
    # Excluding a project is how to be rid of one that is gone for good.
    stuck = [_stuck(one) for one in owing if keeper.config.projects.wants(one.project.root)]
    if faulty := await transcripts.faulty(db):
        stuck.append(f"{faulty} of the transcripts could not be read in full. {OUR_FAULT}")
    # Measured here, since a full disk is the one trouble that cannot be stored.
    if shutil.disk_usage(keeper.folder).free < LEAST_SPACE:
        stuck.append(f"The disk of {keeper.folder} is full, so nothing is kept. Free some space.")
    return Overview(
        now=now,
        counts=await proposals.counts(db, now),
        projects=len(await transcripts.projects(db)),
        sessions=await transcripts.sessions(db),
        last_scan=await state.get_time(db, LAST_SCAN),
        paused=bool(await state.get(db, PAUSED)),
        problems=await state.troubles(db) + stuck,
        model=await _model_use(keeper),
    )


async def _model_use(keeper: Keeper) -> ModelUse | None:
    if not (settings := keeper.config.model):
        return None
    spent = await model.spending(keeper.store.read, keeper.now())
    unread = await model.count_unread(keeper.store.read)
    return ModelUse(spent.tokens, spent.calls, settings.tokens_per_day, unread)


def _stuck(proposal: Proposal) -> str:
    what = "is not committed" if proposal.owed == Owed.COMMIT else "is waiting"
    return f"#{proposal.id} in {proposal.project.name} {what}: {proposal.trouble.rstrip('.')}."
