"""Mending the stored schedule after the clock was set back.

History, such as when a sign was written, is left alone: it may be the clock that is wrong now.
"""

from collections.abc import Collection
from datetime import datetime

from . import state
from .database import Db

# Columns that say when something happened, and that later work waits on.
PAST = (
    ("cards", "sent_at"),
    ("cards", "revised_at"),
    ("listed", "sent_at"),
    ("listed", "revised_at"),
    ("proposals", "promoted_at"),
)
DEADLINES = (("proposals", "due_at"), ("proposals", "retry_at"))


async def latest(db: Db, past_keys: Collection[str]) -> datetime | None:
    """The latest time that the clock is known to have shown."""
    found = [f"SELECT max({column}) AS at FROM {table}" for table, column in PAST]
    found.append("SELECT value FROM state WHERE key IN (SELECT value FROM json_each(?))")
    value = await db.value(f"SELECT max(at) FROM ({' UNION ALL '.join(found)})", list(past_keys))
    return datetime.fromisoformat(value) if value else None


async def set_back(
    db: Db, was: datetime, now: datetime, past_keys: Collection[str], deadline_keys: Collection[str]
) -> None:
    """Nothing has happened later than now, and each wait keeps what was left of it."""

    def moved(deadline: datetime) -> datetime:
        return max(now, deadline - (was - now))

    for table, column in PAST:
        await db.all(f"UPDATE {table} SET {column} = ?1 WHERE {column} > ?1", now)
    for table, column in DEADLINES:
        for row, at in await db.all(f"SELECT rowid, {column} FROM {table} WHERE {column} > ?", now):
            await db.update(table, row, {column: moved(datetime.fromisoformat(at))})
    for key in (*past_keys, *deadline_keys):
        if (at := await state.get_time(db, key)) and at > now:
            await state.put(db, key, moved(at) if key in deadline_keys else now)
