"""Reading the log of events that `state.publish` writes."""

import json
from typing import Any, NamedTuple

from .database import Db

BATCH = 100


class Published(NamedTuple):
    id: int
    name: str
    at: str
    body: dict[str, Any]


async def latest(db: Db) -> int:
    return int(await db.value("SELECT max(id) FROM events") or 0)


async def after(db: Db, last: int) -> list[Published]:
    """The next few, oldest first."""
    rows = await db.all("SELECT * FROM events WHERE id > ? ORDER BY id LIMIT ?", last, BATCH)
    return [Published(row["id"], row["name"], row["at"], json.loads(row["body"])) for row in rows]
