"""What waits for the optional model, what it has answered, and what that cost."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import datetime

import msgspec

from ..domain.finding import Note
from ..domain.project import Project
from . import state
from .database import Db

SOURCE = "model"  # of the lessons that it proposed
EXCERPTS = "excerpts"  # the name of their notes, until they are queued
RESTS_UNTIL = "model_rests_until"
MOST_FETCHED = 100


class Excerpt(Note, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    text: str  # what a person typed, a sentence to a line
    context: str = ""  # the agent's last call before it


class Statement(msgspec.Struct, frozen=True):
    quote: str  # the person's whole sentences
    rule: str  # the model's words


class Spending(msgspec.Struct, frozen=True):
    tokens: int = 0
    calls: int = 0


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


async def queue_excerpts(db: Db) -> None:
    """Take them out of the notes. A message or a text that was read once is not read again."""
    rows = await db.all(
        "SELECT project, body FROM notes JOIN transcripts t ON t.id = transcript"
        " WHERE extractor = ? ORDER BY started, ended",
        EXCERPTS,
    )
    await db.many(
        "INSERT OR IGNORE INTO excerpts (project, ref, session, at, text, context, digest, stated)"
        " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, (SELECT stated FROM excerpts WHERE digest = ?7))",
        (
            (project, one.ref, one.session, one.at, one.text, one.context, _digest(one.text))
            for project, body in rows
            for one in msgspec.json.decode(body, type=list[Excerpt])
        ),
    )
    await db.all("DELETE FROM notes WHERE extractor = ?", EXCERPTS)


async def unread(db: Db, projects: Sequence[Project], now: datetime) -> tuple[list[Excerpt], int]:
    """The newest that may be read now, and how many setbacks the first of them has had."""
    rows = await db.all(
        "SELECT * FROM excerpts INDEXED BY excerpts_unread WHERE stated IS NULL AND retry_at <= ?"
        " AND project IN (SELECT value FROM json_each(?)) ORDER BY at DESC LIMIT ?",
        now,
        [project.id for project in projects],
        MOST_FETCHED,
    )
    excerpts = msgspec.convert([dict(row) for row in rows], list[Excerpt])
    return excerpts, rows[0]["setbacks"] if rows else 0


async def count_unread(db: Db) -> int:
    return int(await db.value("SELECT count(*) FROM excerpts WHERE stated IS NULL"))


async def set_back(db: Db, excerpts: Sequence[Excerpt], until: datetime) -> None:
    await db.many(
        "UPDATE excerpts SET setbacks = setbacks + 1, retry_at = ? WHERE digest = ?",
        ((until, _digest(excerpt.text)) for excerpt in excerpts),
    )


async def save_statements(db: Db, by_text: Mapping[str, list[Statement]]) -> None:
    """The next scan then learns from them."""
    rows = [(found, _digest(text)) for text, found in by_text.items()]
    await db.many("UPDATE excerpts SET stated = ? WHERE digest = ?", rows)
    await db.many(
        "UPDATE projects SET noted = noted + 1"
        " WHERE id IN (SELECT project FROM excerpts WHERE digest = ?)",
        ((digest,) for found, digest in rows if found),
    )


async def statements(db: Db, project: Project) -> list[tuple[Excerpt, Statement]]:
    rows = await db.all("SELECT * FROM excerpts WHERE project = ? AND stated != '[]'", project.id)
    return [
        (msgspec.convert(dict(row), Excerpt), statement)
        for row in rows
        for statement in msgspec.json.decode(row["stated"], type=list[Statement])
    ]


async def rewording(db: Db, rule: str) -> str | None:
    """None if the model has not been asked; the rule itself if the plain wording stands."""
    text: str | None = await db.value("SELECT reworded FROM rewordings WHERE rule = ?", rule)
    return text


async def save_rewording(db: Db, rule: str, reworded: str) -> None:
    await db.all("INSERT OR IGNORE INTO rewordings VALUES (?, ?)", rule, reworded)


async def spending(db: Db, now: datetime) -> Spending:
    rows = await db.all("SELECT tokens, calls FROM spending WHERE day = ?", _day(now))
    return Spending(*rows[0]) if rows else Spending()


async def spend(db: Db, now: datetime, *, tokens: int, calls: int) -> None:
    await db.all(
        "INSERT INTO spending VALUES (?1, ?2, ?3)"
        " ON CONFLICT (day) DO UPDATE SET tokens = tokens + ?2, calls = calls + ?3",
        _day(now),
        tokens,
        calls,
    )


async def rests(db: Db, now: datetime) -> bool:
    """True while it is left alone after a fault."""
    until = await state.get_time(db, RESTS_UNTIL)
    return until is not None and now < until


def _day(now: datetime) -> str:
    return now.astimezone().date().isoformat()
