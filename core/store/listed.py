"""The /review lists that were sent: which message lists which revision of which proposals."""

from datetime import datetime

import msgspec

from ..domain.proposal import Proposal
from . import cards
from .database import Db


class SentList(msgspec.Struct, frozen=True):
    chat: int
    message: int
    project: int | None  # that it is limited to
    numbers: list[int]


async def in_message(db: Db, chat: int, message: int) -> SentList | None:
    rows = await db.all(
        "SELECT project, proposal FROM listed WHERE chat = ? AND message = ? ORDER BY position",
        chat,
        message,
    )
    return SentList(chat, message, rows[0][0], [row[1] for row in rows]) if rows else None


async def latest(db: Db, chat: int) -> SentList | None:
    message = await db.value("SELECT max(message) FROM listed WHERE chat = ?", chat)
    return await in_message(db, chat, message or 0)


async def outdated(db: Db) -> list[SentList]:
    rows = await db.all(
        "SELECT DISTINCT chat, message FROM listed JOIN proposals p ON p.id = proposal"
        " WHERE version < card_version"
    )
    return [sent for row in rows if (sent := await in_message(db, row[0], row[1]))]


async def record(db: Db, sent: SentList, shown: Proposal, now: datetime, *, whole: bool) -> None:
    """Store what one entry shows, after its list was sent or edited."""
    await db.all(
        "INSERT INTO listed VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)"
        " ON CONFLICT (chat, message, proposal)"
        " DO UPDATE SET revision = ?6, version = ?7, revised_at = ?9",
        sent.chat,
        sent.message,
        shown.id,
        sent.numbers.index(shown.id),
        sent.project,
        shown.revision if whole else 0,
        shown.card_version,
        now,
        await cards.revised_at(db, shown, now),
    )
