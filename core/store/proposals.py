"""Proposals. A change is made inside a transaction that has just read the row."""

import sqlite3
from collections import Counter
from datetime import datetime
from pathlib import Path

import msgspec

from ..domain.confidence import FADED
from ..domain.errors import NotFound
from ..domain.lesson import Lesson
from ..domain.project import Project
from ..domain.proposal import Proposal, Status
from ..domain.sign import Sign
from . import events, lessons
from .database import Db

LARGEST_ID = 2**63 - 1
NOT_ON_A_CARD = {"tries", "retry_at", "wording_locked", "promoted_at"}
_SIGN = msgspec.json.Decoder(Sign)


def _from_row(row: sqlite3.Row) -> Proposal:
    fields = dict(row) | {
        "lesson": lessons.from_row(row),
        "sign": _SIGN.decode(row["sign"]),
        "target": Path(row["target"]),
    }
    return msgspec.convert(fields, Proposal, strict=False)


async def _select(db: Db, where: str, *values: object) -> list[Proposal]:
    rows = db.paged(
        f"SELECT p.*, {lessons.COLUMNS} FROM proposals p"
        " JOIN lessons l ON l.id = p.lesson JOIN projects r ON r.id = l.project"
        f" WHERE ({where})",
        "p.id",
        *values,
    )
    return [_from_row(row) async for row in rows]


async def get(db: Db, number: int) -> Proposal:
    if 0 < number <= LARGEST_ID and (found := await _select(db, "p.id = ?", number)):
        return found[0]
    raise NotFound(f"There is no proposal #{number}. Check the number on the card.")


async def having(db: Db, *statuses: Status, project: Project | None = None) -> list[Proposal]:
    """Those with one of the statuses; with none given, all."""
    return await _select(
        db,
        # The plus turns the index down: through it, every page would sort all the rows.
        "+status IN (SELECT value FROM json_each(?)) AND l.project = coalesce(?, l.project)",
        list(statuses or Status),
        project and project.id,
    )


async def of_lesson(db: Db, lesson: int) -> list[Proposal]:
    return await _select(db, "p.lesson = ?", lesson)


async def replaced(db: Db, proposal: Proposal) -> Proposal | None:
    return await get(db, proposal.replaces) if proposal.replaces else None


async def replacing(db: Db, proposal: Proposal) -> list[Proposal]:
    return await _select(db, "replaces = ?", proposal.id)


async def shown_and_open(db: Db) -> list[Proposal]:
    return await _select(db, "status = 'pending' AND p.id IN (SELECT proposal FROM cards)")


async def owing(db: Db) -> list[Proposal]:
    return await _select(db, "pending_work != ''")


async def due(db: Db, now: datetime) -> list[Proposal]:
    return await _select(db, "due_at IS NOT NULL AND due_at <= ? AND withdrawn = ''", now)


async def counts(db: Db, now: datetime) -> Counter[Status]:
    """Less the pending ones that are withdrawn or dormant, and removals that are settled."""
    rows = await db.all(
        "SELECT status, count(*) FROM proposals p JOIN lessons l ON l.id = p.lesson"
        " WHERE CASE status WHEN 'pending' THEN withdrawn = ''"
        f" AND (replaces IS NOT NULL OR {lessons.CONFIDENCE} > ?2)"
        " ELSE NOT removal END GROUP BY 1",
        now,
        FADED,
    )
    return Counter({Status(row[0]): row[1] for row in rows})


async def create(
    db: Db, lesson: Lesson, sign: Sign, target: Path, now: datetime, **more: object
) -> Proposal:
    row = {"lesson": lesson.id, "sign": sign, "target": target, "created_at": now, **more}
    number = await db.insert("proposals", row)
    await events.publish(db, events.Event.PROPOSAL, {"proposal": number}, now)
    return await get(db, number)


async def change(db: Db, proposal: Proposal, **changes: object) -> Proposal:
    """Set the fields that differ. A new text or file is a new revision."""
    proposal = await get(db, proposal.id)
    changes = {name: new for name, new in changes.items() if getattr(proposal, name) != new}
    if not changes:
        return proposal
    if changes.keys() & {"sign", "target"} and proposal.status == Status.PENDING:
        changes["revision"] = proposal.revision + 1
    # A card says that it was put off, and not that it is queued.
    unseen = NOT_ON_A_CARD if changes.get("due_at") else NOT_ON_A_CARD | {"due_at"}
    if changes.keys() - unseen:
        changes["card_version"] = proposal.card_version + 1
    await db.update("proposals", proposal.id, changes)
    return await get(db, proposal.id)
