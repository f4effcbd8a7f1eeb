"""The tokens that the model has used: on each day, and from the allowance for the history."""

from dataclasses import dataclass
from datetime import datetime

from . import state
from .database import Db

ALLOWANCE_SPENT = "model_allowance_spent"


@dataclass(frozen=True)
class Spending:
    today: int  # without what the allowance paid for
    calls_today: int
    allowance: int  # on all days together
    total: int


async def get(db: Db, now: datetime) -> Spending:
    rows = await db.all("SELECT tokens, calls FROM spending WHERE day = ?", _day(now))
    today, calls = rows[0] if rows else (0, 0)
    allowance = int(await state.get(db, ALLOWANCE_SPENT) or 0)
    all_days = await db.value("SELECT coalesce(sum(tokens), 0) FROM spending")
    return Spending(today, calls, allowance, all_days + allowance)


async def add(db: Db, now: datetime, *, today: int, allowance: int, calls: int) -> None:
    """Negative numbers are a refund. Call this in a transaction."""
    await db.all(
        "INSERT INTO spending VALUES (?1, ?2, ?3)"
        " ON CONFLICT (day) DO UPDATE SET tokens = tokens + ?2, calls = calls + ?3",
        _day(now),
        today,
        calls,
    )
    if allowance:
        before = int(await state.get(db, ALLOWANCE_SPENT) or 0)
        await state.put(db, ALLOWANCE_SPENT, str(before + allowance))


def _day(now: datetime) -> str:
    return now.astimezone().date().isoformat()
