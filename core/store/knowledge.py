"""Lessons as knowledge to look up: filtered, ranked and paged inside SQLite."""

from collections.abc import Sequence
from datetime import datetime

from msgspec import convert

from ..domain.knowledge import Known, Query
from ..domain.lesson import Evidence
from . import lessons
from .database import Db
from .globs import globs
from .proposals import LARGEST_ID

# Either side may be the pattern, and the other the path.
_ABOUT_FILE = (
    "id IN (SELECT lesson FROM lesson_files"
    " WHERE ?5 GLOB glob OR glob GLOB ?5 OR (?5 != ?9 AND glob GLOB ?9))"
)
# A lesson that was merged into another is listed as that one. The plus keeps SQLite from using
# an index that nearly every row would pass.
_STANDING = "current AND +same_as IS NULL"
_BEST_FIRST = "ORDER BY confidence DESC, occurrences DESC, id"


async def matching(
    db: Db, query: Query, projects: Sequence[int], now: datetime
) -> tuple[list[int], int]:
    """The ids on the page, best first, and how many match in all."""
    glob, bracketed = globs(query.file)
    # The join gives the total even when the page is empty.
    rows = await db.all(
        f"WITH hits AS (SELECT id, occurrences, {lessons.CONFIDENCE} AS confidence"
        f" FROM lessons WHERE {_STANDING} AND kind = coalesce(?2, kind)"
        " AND project IN (SELECT value FROM json_each(?3))"
        " AND (?4 = '' OR instr(actions, json_quote(?4)))"
        f" AND (?6 = 0 OR confidence / 100.0 >= ?6) AND (?5 = '*/' OR {_ABOUT_FILE}))"
        " SELECT total, id FROM (SELECT count(*) AS total FROM hits)"
        f" LEFT JOIN (SELECT * FROM hits {_BEST_FIRST} LIMIT ?7 OFFSET ?8) {_BEST_FIRST}",
        now,
        query.kind,
        list(projects),
        query.action.upper(),
        glob,
        query.min_confidence,
        min(query.limit, LARGEST_ID),
        min(query.offset, LARGEST_ID),
        bracketed,
    )
    return [row["id"] for row in rows if row["id"]], rows[0]["total"]


async def with_source(db: Db, ids: Sequence[int]) -> list[Known]:
    """These lessons in the order given, each with its first sighting."""
    found = await _known(db, "e.lesson IN (SELECT value FROM json_each(?))", list(ids))
    by_id = {known.lesson.id: known for known in found}
    return [by_id[number] for number in ids if number in by_id]


async def seen_in(db: Db, session: str) -> list[Known]:
    """The lessons that a session is evidence for, each with its first sighting there."""
    return await _known(db, f"{_STANDING} AND e.session = ?", session)


async def _known(db: Db, where: str, value: object) -> list[Known]:
    # Beside min(), SQLite takes the other columns from the row that has the minimum.
    rows = await db.all(
        f"SELECT {lessons.COLUMNS}, e.session, e.ref, min(e.at) AS at, e.quote,"
        " coalesce((SELECT agent FROM transcripts t"
        " WHERE t.project = l.project AND t.session = e.session), 'other') AS agent"
        f" FROM {lessons.TABLES} JOIN evidence e ON e.lesson = l.id"
        f" WHERE e.failed AND {where} GROUP BY e.lesson",
        value,
    )
    return [Known(lessons.from_row(row), convert(dict(row, failed=True), Evidence)) for row in rows]
