"""The counts, the last scan, and anything that is wrong."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from .keeper import Keeper
from .outbox import PAUSED
from .records import Owed, Proposal, Status
from .scan import LAST_SCAN
from .store import proposals, state, transcripts


@dataclass(frozen=True)
class Overview:
    now: datetime
    counts: Counter[Status]
    projects: int
    sessions: int
    last_scan: datetime | None
    paused: bool
    problems: list[str]


async def overview(keeper: Keeper) -> Overview:
    db, now = keeper.store.read, keeper.now()
    stuck = [_stuck(one) for one in await proposals.owing(db) if one.trouble]
    return Overview(
        now=now,
        counts=await proposals.counts(db, now),
        projects=len(await transcripts.projects(db)),
        sessions=await transcripts.sessions(db),
        last_scan=await state.get_time(db, LAST_SCAN),
        paused=bool(await state.get(db, PAUSED)),
        problems=await state.troubles(db) + stuck,
    )


def _stuck(proposal: Proposal) -> str:
    what = "is not committed" if proposal.owed == Owed.COMMIT else "is waiting"
    return f"#{proposal.id} in {proposal.project.name} {what}: {proposal.trouble.rstrip('.')}."
