"""Small facts that must survive a restart, stored as keys and values."""

from datetime import datetime
from pathlib import Path

from .database import Db

PROBLEM_PREFIX = "trouble:"  # of the keys whose values `status` shows as problems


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


async def starting_with(db: Db, prefix: str) -> list[str]:
    rows = await db.all("SELECT value FROM state WHERE key GLOB ? ORDER BY key", f"{prefix}*")
    return [row[0] for row in rows]


async def problems(db: Db) -> list[str]:
    return await starting_with(db, PROBLEM_PREFIX)


async def clear_problems_about(db: Db, folder: Path) -> None:
    """Their topics end in a folder's path, so nothing else would clear them once it has moved."""
    sql = "DELETE FROM state WHERE key GLOB ?1 AND substr(key, -length(?2)) = ?2"
    await db.all(sql, f"{PROBLEM_PREFIX}*", folder)


async def clear_problems(db: Db) -> None:
    await db.all("DELETE FROM state WHERE key GLOB ?", f"{PROBLEM_PREFIX}*")
