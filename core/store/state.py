"""Single facts that outlast a restart, and the log of events that the API streams."""

from datetime import datetime
from enum import StrEnum

from .database import Db

TROUBLE = "trouble:"


class Event(StrEnum):
    ANALYSED = "sia.analysis.completed"
    GOTCHA = "sia.gotcha.extracted"
    PROPOSAL = "sia.proposal.created"


async def get(db: Db, key: str) -> str:
    return str(await db.value("SELECT value FROM state WHERE key = ?", key) or "")


async def get_time(db: Db, key: str) -> datetime | None:
    value = await get(db, key)
    return datetime.fromisoformat(value) if value else None


async def put(db: Db, key: str, value: str | datetime) -> None:
    """An empty value clears the key."""
    if value:
        await db.all("INSERT OR REPLACE INTO state VALUES (?, ?)", key, value)
    else:
        await db.all("DELETE FROM state WHERE key = ?", key)


async def troubles(db: Db) -> list[str]:
    rows = await db.all("SELECT value FROM state WHERE key GLOB ? ORDER BY key", f"{TROUBLE}*")
    return [row[0] for row in rows]


async def forget_troubles(db: Db) -> None:
    await db.all("DELETE FROM state WHERE key GLOB ?", f"{TROUBLE}*")


async def publish(db: Db, event: Event, body: dict[str, object], now: datetime) -> None:
    await db.insert("events", {"name": event, "body": body, "at": now})
