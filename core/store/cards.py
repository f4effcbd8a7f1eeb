"""The cards that were sent: which message shows which revision of which proposal."""

from collections import Counter
from datetime import datetime

import msgspec

from ..domain.proposal import Proposal
from .database import Db


class SentCard(msgspec.Struct, frozen=True):
    chat: int
    message: int
    proposal: int
    revision: int
    brief: bool  # it has no buttons, and shows only the start of the rule and the verdict
    revised_at: datetime | None  # when this revision first replaced an earlier one in the chat


async def _select(db: Db, rest: str, *values: object) -> list[SentCard]:
    rows = await db.all(f"SELECT c.* FROM cards c {rest}", *values)
    return msgspec.convert([dict(row) for row in rows], list[SentCard], strict=False)


async def in_message(db: Db, chat: int, message: int) -> SentCard | None:
    found = await _select(db, "WHERE chat = ? AND message = ?", chat, message)
    return found[0] if found else None


async def latest(db: Db, number: int) -> SentCard | None:
    """The newest message that shows a proposal whole: a card, or a list."""
    rows = await db.all(
        "SELECT chat, message, proposal, revision, 0 AS brief, revised_at, sent_at FROM cards"
        " WHERE proposal = ?1 AND NOT brief UNION ALL"
        " SELECT chat, message, proposal, revision, 0, revised_at, sent_at FROM listed"
        " WHERE proposal = ?1 AND revision ORDER BY revision DESC, sent_at DESC LIMIT 1",
        number,
    )
    return msgspec.convert(dict(rows[0]), SentCard, strict=False) if rows else None


async def last_open(db: Db, chat: int) -> SentCard | None:
    """The chat's newest card that waits for a verdict."""
    found = await _select(
        db,
        "JOIN proposals p ON p.id = proposal WHERE chat = ? AND NOT brief"
        " AND status = 'pending' AND withdrawn = '' ORDER BY message DESC LIMIT 1",
        chat,
    )
    return found[0] if found else None


async def revised_at(db: Db, shown: Proposal, now: datetime) -> datetime | None:
    """For a message that shows the proposal now."""
    if not (earlier := await latest(db, shown.id)):
        return None
    return now if shown.revision > earlier.revision else earlier.revised_at


async def outdated(db: Db) -> list[SentCard]:
    return await _select(db, "JOIN proposals p ON p.id = proposal WHERE c.version < p.card_version")


async def pushed_since(db: Db, since: datetime) -> int:
    return int(await db.value("SELECT count(*) FROM cards WHERE pushed AND sent_at > ?", since))


async def pushed_by_project(db: Db, since: datetime) -> Counter[int]:
    rows = await db.all(
        "SELECT project, count(*) FROM cards JOIN proposals p ON p.id = proposal"
        " JOIN lessons l ON l.id = lesson WHERE pushed AND sent_at > ? GROUP BY 1",
        since,
    )
    return Counter({row[0]: row[1] for row in rows})


async def make_live(db: Db, chat: int, message: int) -> None:
    """Make this its lesson's only full card in the chat. Version 0 has the others edited."""
    await db.all(
        "UPDATE cards SET brief = (message != ?2), version = iif(message = ?2, version, 0)"
        " WHERE chat = ?1 AND (message = ?2 OR NOT brief) AND proposal IN"
        " (SELECT id FROM proposals WHERE lesson = (SELECT lesson FROM cards"
        "  JOIN proposals p ON p.id = proposal WHERE chat = ?1 AND message = ?2))",
        chat,
        message,
    )


async def record(
    db: Db,
    chat: int,
    message: int,
    shown: Proposal,
    now: datetime,
    *,
    pushed: bool = False,
    brief: bool = False,
) -> None:
    """Store what a message shows, after it was sent or edited."""
    await db.all(
        "INSERT INTO cards VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT (chat, message)"
        " DO UPDATE SET proposal = ?3, revision = ?4, revised_at = ?9,"
        # If the card was made brief while it was being edited, it needs another edit.
        " version = iif(brief = ?6, ?5, 0)",
        chat,
        message,
        shown.id,
        shown.revision,
        shown.card_version,
        brief,
        pushed,
        now,
        await revised_at(db, shown, now),
    )


async def record_if_unknown(
    db: Db, chat: int, message: int, number: int, revision: int, now: datetime
) -> None:
    """The new row has version 0, so the card counts as outdated and is edited."""
    await db.all(
        "INSERT OR IGNORE INTO cards SELECT ?, ?, id, ?, 0, 0, 0, ?, NULL"
        " FROM proposals WHERE id = ?",
        chat,
        message,
        revision,
        now,
        number,
    )
