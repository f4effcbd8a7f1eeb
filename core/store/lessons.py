"""Lessons and their evidence."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from ..domain.confidence import DECAY, QUIET_PERIOD, earned
from ..domain.duplicates import normalised
from ..domain.finding import Finding, Kind
from ..domain.lesson import Evidence, Lesson
from ..domain.project import Project
from . import events
from .database import Db
from .globs import globs

COLUMNS = (
    "l.id AS lesson, l.project, r.root, l.source, l.finding, l.current, l.peak, l.occurrences,"
    " l.last_evidence, l.created_at AS found_at, l.updated_at"
)
TABLES = "lessons l JOIN projects r ON r.id = l.project"
# A lesson's evidence includes that of the lessons which are the same as it.
OWN = "e.lesson IN (SELECT id FROM lessons WHERE id = ?1 OR same_as = ?1)"
# `domain.confidence.confidence` in SQL. The query's first value must be the time.
CONFIDENCE = (
    f"max(0, peak - {DECAY} * max(0,"
    f" CAST((julianday(?1) - julianday(last_evidence)) / {QUIET_PERIOD.days} AS INT)))"
)
StoredSighting = tuple[str, str, str, bool]  # its ref, session and quote, and whether it failed
_FINDING = msgspec.json.Decoder(Finding)


# Thousands of rows may name the same few paths, and making a `Path` is slow.
path_of = lru_cache(maxsize=256)(Path)


def as_dict(row: sqlite3.Row) -> dict[str, Any]:
    """Several times quicker than `dict(row)`, which searches the columns for each name."""
    return dict(zip(row.keys(), row, strict=True))


def from_row(row: sqlite3.Row | dict[str, Any]) -> Lesson:
    return Lesson(
        id=row["lesson"],
        project=Project(row["project"], path_of(row["root"])),
        source=row["source"],
        finding=_FINDING.decode(row["finding"]),
        current=bool(row["current"]),
        peak=row["peak"],
        occurrences=row["occurrences"],
        last_evidence=datetime.fromisoformat(row["last_evidence"]),
        created_at=datetime.fromisoformat(row["found_at"]),
        updated_at=datetime.fromisoformat(row["updated_at"]),
    )


async def _select(db: Db, where: str, *values: object) -> list[Lesson]:
    rows = db.paged(f"SELECT {COLUMNS} FROM {TABLES} WHERE ({where})", "l.id", *values)
    return [from_row(row) async for row in rows]


async def by_ids(db: Db, ids: Iterable[int]) -> list[Lesson]:
    return await _select(db, "l.id IN (SELECT value FROM json_each(?))", list(ids))


async def of_project(db: Db, project: Project) -> list[Lesson]:
    # The plus stops SQLite from using the index, with which each page would sort every row.
    return await _select(db, "+l.project = ?", project.id)


async def never_proposed(db: Db, project: Project) -> list[Lesson]:
    where = "+l.project = ? AND NOT EXISTS (SELECT 1 FROM proposals WHERE lesson = l.id)"
    return await _select(db, where, project.id)


async def twin(db: Db, project: Project, finding: Finding) -> Lesson | None:
    """The lesson with the same key or, failing that, the same words."""
    for column, value in (("key", finding.key), ("wording", normalised(finding.rule))):
        if found := await _select(db, f"l.project = ? AND l.{column} = ?", project.id, value):
            return found[0]
    return None


async def failing_refs(db: Db, project: Project) -> dict[int, set[str]]:
    rows = await db.all(
        "SELECT lesson, ref FROM evidence JOIN lessons l ON l.id = lesson"
        " WHERE project = ? AND failed",
        project.id,
    )
    refs: dict[int, set[str]] = {}
    for lesson, ref in rows:
        refs.setdefault(lesson, set()).add(ref)
    return refs


async def sightings(db: Db, project: Project) -> dict[int, set[StoredSighting]]:
    """Each lesson's own, without those of the lessons that were merged into it."""
    rows = await db.all(
        "SELECT lesson, ref, session, quote, failed FROM evidence JOIN lessons l ON l.id = lesson"
        " WHERE project = ?",
        project.id,
    )
    found: dict[int, set[StoredSighting]] = defaultdict(set)
    for row in rows:
        found[row[0]].add(row[1:])
    return found


async def folders(db: Db, project: Project) -> set[str]:
    """Those that its lessons are about."""
    sql = "SELECT DISTINCT json_extract(finding, '$.folder') FROM lessons WHERE project = ?"
    return {row[0] or "" for row in await db.all(sql, project.id)}


async def has_any_from(db: Db, project: Project, source: str) -> bool:
    sql = "SELECT 1 FROM lessons WHERE project = ? AND source = ? LIMIT 1"
    return bool(await db.value(sql, project.id, source))


async def peaks(db: Db, project: Project) -> dict[int, int]:
    rows = await db.all("SELECT id, peak FROM lessons WHERE project = ?", project.id)
    return {row["id"]: row["peak"] for row in rows}


async def other_projects(db: Db, lesson: Lesson) -> int:
    count = await db.value(
        "SELECT count(DISTINCT project) FROM lessons"
        " WHERE (key = ? OR same_as = ?) AND project != ? AND current",
        lesson.finding.key,
        lesson.id,
        lesson.project.id,
    )
    return int(count)


async def save(
    db: Db,
    project: Project,
    finding: Finding,
    *,
    known: Lesson | None,
    source: str,
    start: int,
    now: datetime,
) -> int:
    """Store a finding as a new lesson, or over the one that it continues."""
    row = {
        "source": source,
        "key": finding.key,
        "wording": normalised(finding.rule),
        "finding": msgspec.structs.replace(finding, evidence=(), clean=()),
        "current": True,
        "start": start,
    }
    if known:
        lesson = known.id
        await db.update("lessons", lesson, row)
        await db.all("DELETE FROM evidence WHERE lesson = ?", lesson)
        await db.all("DELETE FROM lesson_files WHERE lesson = ?", lesson)
    else:
        times = dict.fromkeys(("last_evidence", "created_at", "updated_at"), now)
        lesson = await db.insert("lessons", {"project": project.id, **row, **times})
        if finding.kind == Kind.GOTCHA:
            await events.publish(db, events.Event.GOTCHA, {"lesson": lesson}, now)
    rows = [
        (lesson, seen.ref, seen.session, seen.at, seen.quote, failed)
        for failed, sightings in ((True, finding.evidence), (False, finding.clean))
        for seen in sightings
    ]
    await db.many("INSERT OR IGNORE INTO evidence VALUES (?, ?, ?, ?, ?, ?)", rows)
    if files := {(lesson, glob) for pattern in finding.file_patterns for glob in globs(pattern)}:
        await db.many("INSERT OR IGNORE INTO lesson_files VALUES (?, ?)", files)
    await tally(db, lesson, now)
    return lesson


async def tally(db: Db, lesson: int, now: datetime) -> None:
    """Sum up a lesson's evidence: its failures, and the sessions in which its sign held."""
    [(sessions, occurrences, last, start, same_as)] = await db.all(
        "SELECT count(DISTINCT session), total(failed), max(at),"
        " (SELECT start FROM lessons WHERE id = ?1), (SELECT same_as FROM lessons WHERE id = ?1)"
        f" FROM evidence e WHERE {OWN}"
        " AND (failed OR session IN (SELECT session FROM exposures WHERE lesson = ?1))",
        lesson,
    )
    await db.all(
        "UPDATE lessons SET peak = ?2, occurrences = ?3, last_evidence = ?4, updated_at = ?5"
        " WHERE id = ?1 AND (peak, occurrences, last_evidence) != (?2, ?3, ?4)",
        lesson,
        earned(sessions, start=start),
        int(occurrences),
        last or now,
        now,
    )
    if same_as:
        await tally(db, same_as, now)


async def merge(db: Db, lesson: Lesson, into: Lesson, now: datetime) -> None:
    await db.all("UPDATE lessons SET same_as = NULL WHERE id = ?", into.id)
    await db.update("lessons", lesson.id, {"same_as": into.id})
    await tally(db, into.id, now)


async def hand_over(db: Db, lesson: Lesson, to: Lesson, now: datetime) -> None:
    """Give a lesson's proposals, and the sessions that had its sign, to another lesson."""
    await db.all(
        "UPDATE proposals SET lesson = ?2, card_version = card_version + 1 WHERE lesson = ?1",
        lesson.id,
        to.id,
    )
    await db.all("UPDATE OR IGNORE exposures SET lesson = ?2 WHERE lesson = ?1", lesson.id, to.id)
    await db.update("lessons", lesson.id, {"current": False})
    await db.update("lessons", to.id, {"same_as": None})
    await tally(db, to.id, now)


async def unmerge(
    db: Db, lesson: Lesson, now: datetime, *, only_from_other_projects: bool = False
) -> None:
    into = await db.value(
        "SELECT id FROM lessons WHERE id = (SELECT same_as FROM lessons WHERE id = ?)"
        " AND NOT (? AND project = ?)",
        lesson.id,
        only_from_other_projects,
        lesson.project.id,
    )
    if into:
        await db.update("lessons", lesson.id, {"same_as": None})
        await tally(db, into, now)


async def evidence(db: Db, lesson: Lesson) -> list[Evidence]:
    """Oldest first."""
    rows = await db.all(
        "SELECT session, ref, at, quote, failed, l.project, coalesce((SELECT agent"
        " FROM transcripts t WHERE t.project = l.project AND t.session = e.session), 'other')"
        " AS agent FROM evidence e JOIN lessons l ON l.id = e.lesson"
        f" WHERE {OWN} GROUP BY ref ORDER BY at",
        lesson.id,
    )
    return [_as_evidence(*row) for row in rows]


async def evidence_by_lesson(db: Db, project: Project) -> dict[int, list[Evidence]]:
    """As `evidence`, for all of a project's lessons at once."""
    rows = await db.all(
        "SELECT owner.id AS lesson, e.session, ref, at, quote, failed, l.project,"
        " coalesce((SELECT agent FROM transcripts t WHERE t.project = l.project"
        " AND t.session = e.session), 'other') AS agent"
        " FROM lessons l JOIN lessons owner ON owner.id IN (l.id, l.same_as)"
        " JOIN evidence e ON e.lesson = l.id WHERE owner.project = ?"
        " GROUP BY owner.id, ref ORDER BY at",
        project.id,
    )
    found: dict[int, list[Evidence]] = {}
    for lesson, *columns in rows:
        found.setdefault(lesson, []).append(_as_evidence(*columns))
    return found


def _as_evidence(
    session: str, ref: str, at: str, quote: str, failed: int, project: int, agent: str
) -> Evidence:
    return Evidence(
        session=session,
        ref=ref,
        at=datetime.fromisoformat(at),
        agent=agent,
        project=project,
        quote=quote,
        failed=bool(failed),
    )


async def mark_sign_loaded(db: Db, lesson: Lesson, session: str) -> None:
    await db.all("INSERT OR IGNORE INTO exposures VALUES (?, ?)", lesson.id, session)


async def sessions_with_sign(db: Db, lesson: Lesson) -> set[str]:
    rows = await db.all("SELECT session FROM exposures WHERE lesson = ?", lesson.id)
    return {row[0] for row in rows}
