"""Guards, the calls that they blocked, and the transcripts that they are tried on."""

from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ..domain.guard import Guard
from ..domain.lesson import Lesson
from ..domain.project import Project
from .blocks import ACTIVE_GUARDS, guard_from
from .database import Db


class PastTranscript(NamedTuple):
    path: Path | None  # None once the file holds something else
    session: str
    root: str  # of its project
    top: str  # of the checkout that it ran in
    notes: bytes  # of one extractor


async def active(db: Db) -> list[Guard]:
    return [guard_from(row) for row in await db.all(ACTIVE_GUARDS)]


async def lapsed(db: Db) -> list[Guard]:
    rows = await db.all(
        "SELECT g.*, root, 0 AS blocked FROM guards g JOIN projects p ON p.id = project"
        " WHERE has_lapsed"
    )
    return [guard_from(row) for row in rows]


async def of_sign(db: Db, proposal: int) -> Guard | None:
    rows = await db.all("SELECT * FROM active_guards WHERE proposal = ?", proposal)
    return guard_from(rows[0]) if rows else None


async def add(
    db: Db,
    project: Project,
    *,
    everywhere: bool,
    proposal: int | None,
    file: Path,
    rule: str,
    matcher: str,
    allows_repeat: bool,
) -> None:
    row: dict[str, object] = {"project": project.id, "proposal": proposal, "file": file}
    row |= {"rule": rule, "matcher": matcher, "allows_repeat": allows_repeat, "is_on": True}
    await db.insert("guards", row | {"everywhere": everywhere})
    await _outdate_cards(db, proposal)


async def switch_off(db: Db, guard: Guard) -> None:
    await db.update("guards", guard.id, {"is_on": False, "has_lapsed": False})
    await _outdate_cards(db, guard.proposal)


async def _outdate_cards(db: Db, proposal: int | None) -> None:
    await db.all("UPDATE proposals SET card_version = card_version + 1 WHERE id = ?", proposal)


async def blocks_by_session(db: Db, lesson: Lesson) -> Counter[str]:
    """By the guards of all the signs that the lesson has had."""
    rows = await db.all(
        "SELECT session FROM proposals p JOIN guards g ON g.proposal = p.id"
        " JOIN blocks ON guard = g.id WHERE p.lesson = ?",
        lesson.id,
    )
    return Counter(row[0] for row in rows)


async def count_blocks(db: Db, projects: list[Project], since: datetime | None) -> int:
    count = await db.value(
        "SELECT count(*) FROM blocks JOIN guards g ON g.id = guard"
        " WHERE project IN (SELECT value FROM json_each(?)) AND at > coalesce(?, '')",
        [project.id for project in projects],
        since,
    )
    return int(count)


async def past_transcripts(db: Db, project: Project | None, extractor: str) -> list[PastTranscript]:
    rows = await db.all(
        "SELECT path, session, root, checkout, coalesce(body, x'') FROM transcripts t"
        " JOIN projects p ON p.id = project LEFT JOIN notes ON transcript = t.id AND extractor = ?"
        " WHERE project = coalesce(?, project) ORDER BY started, t.id",
        extractor,
        project and project.id,
    )
    return [PastTranscript(row[0] and Path(row[0]), *row[1:]) for row in rows]
