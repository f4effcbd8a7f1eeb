"""The event log, which the API streams to other programs."""

import json
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from .database import Db

BATCH = 100


class Event(StrEnum):
    ANALYZED = "sia.analysis.completed"
    GOTCHA = "sia.gotcha.extracted"
    PROPOSAL = "sia.proposal.created"


class LoggedEvent(NamedTuple):
    id: int
    name: str
    at: str
    body: dict[str, Any]


async def publish(db: Db, event: Event, body: dict[str, object], now: datetime) -> None:
    await db.insert("events", {"name": event, "body": body, "at": now})


async def latest_id(db: Db) -> int:
    return int(await db.value("SELECT max(id) FROM events") or 0)


async def after(db: Db, last_id: int) -> list[LoggedEvent]:
    """The next batch of events, oldest first."""
    rows = await db.all("SELECT * FROM events WHERE id > ? ORDER BY id LIMIT ?", last_id, BATCH)
    return [LoggedEvent(row["id"], row["name"], row["at"], json.loads(row["body"])) for row in rows]
