"""Proposals: looking them up, creating one, and saving a step of its lifecycle."""

import sqlite3
from collections import Counter
from dataclasses import fields
from datetime import datetime
from pathlib import Path

import msgspec

from ..domain import lifecycle
from ..domain.confidence import FADED
from ..domain.duplicates import normalised
from ..domain.errors import NotFound
from ..domain.lesson import Lesson
from ..domain.project import Project
from ..domain.proposal import UNMERGED, Proposal, Status
from ..domain.sign import Sign
from . import clones, events, lessons
from .database import Db

LARGEST_ID = 2**63 - 1
_SIGN = msgspec.json.Decoder(Sign)


def _from_row(stored: sqlite3.Row) -> Proposal:
    row = lessons.as_dict(stored)
    lesson = lessons.from_row(row)
    if row["clone"] not in (None, row["root"]):
        project = Project(lesson.project.id, lessons.path_of(row["clone"]))
        lesson = msgspec.structs.replace(lesson, project=project)
    values = row | {
        "lesson": lesson,
        "sign": _SIGN.decode(row["sign"]),
        "target": lessons.path_of(row["target"]),
    }
    return msgspec.convert(values, Proposal, strict=False)


async def _select(db: Db, where: str, *values: object) -> list[Proposal]:
    rows = db.paged(
        f"SELECT p.*, {lessons.COLUMNS}, {clones.holding('p.target', 'l.project')} AS clone"
        " FROM proposals p"
        " JOIN lessons l ON l.id = p.lesson JOIN projects r ON r.id = l.project"
        f" WHERE ({where})",
        "p.id",
        *values,
    )
    return [_from_row(row) async for row in rows]


async def get(db: Db, number: int) -> Proposal:
    if 0 < number <= LARGEST_ID and (found := await _select(db, "p.id = ?", number)):
        return found[0]
    raise NotFound(f"There is no proposal #{number}. Check the number on the card.")


async def is_unchanged(db: Db, proposal: Proposal) -> bool:
    """False if a verdict or an edit has come since it was read, as while git was being asked."""
    return (await get(db, proposal.id)).card_version == proposal.card_version


async def having(db: Db, *statuses: Status, project: Project | None = None) -> list[Proposal]:
    """The proposals with one of the statuses, or all of them if none is given."""
    return await _select(
        db,
        # The plus stops SQLite from using the index, with which each page would sort every row.
        "+status IN (SELECT value FROM json_each(?)) AND l.project = coalesce(?, l.project)",
        list(statuses or Status),
        project and project.id,
    )


async def seen_or_decided(db: Db, project: Project) -> list[Proposal]:
    """All but those that only wait, which may be thousands."""
    where = "l.project = ? AND (wording_locked OR status != 'pending' OR written_at IS NOT NULL)"
    return await _select(db, f"+{where}", project.id)


async def of_lesson(db: Db, lesson: int) -> list[Proposal]:
    return await _select(db, "p.lesson = ?", lesson)


async def in_other_projects(db: Db, lesson: Lesson) -> list[Proposal]:
    """The proposals of the other projects' lessons that have this one's key or words."""
    return await _select(
        db,
        "p.lesson IN (SELECT id FROM lessons WHERE key = ? AND project != ?"
        " UNION SELECT id FROM lessons WHERE wording = ?"
        " AND project IN (SELECT id FROM projects WHERE id != ?))",
        lesson.finding.key,
        lesson.project.id,
        normalised(lesson.finding.rule),
        lesson.project.id,
    )


async def personal(db: Db) -> list[Proposal]:
    """The first proposals of the lessons about the person or their machine, in every project."""
    where = "json_extract(l.finding, '$.personal') AND withdrawn = '' AND replaces IS NULL"
    return await _select(db, where)


async def replaced(db: Db, proposal: Proposal) -> Proposal | None:
    return await get(db, proposal.replaces) if proposal.replaces else None


async def replacing(db: Db, proposal: Proposal) -> list[Proposal]:
    return await _select(db, "replaces = ?", proposal.id)


async def shown_and_open(db: Db) -> list[Proposal]:
    shown = "SELECT proposal FROM cards UNION SELECT proposal FROM listed"
    return await _select(db, f"status = 'pending' AND p.id IN ({shown})")


async def with_pending_work(db: Db) -> list[Proposal]:
    return await _select(db, "pending_work != ''")


async def unmerged(db: Db) -> list[Proposal]:
    return await _select(db, "stage IN (SELECT value FROM json_each(?))", list(UNMERGED))


async def due(db: Db, now: datetime) -> list[Proposal]:
    return await _select(db, "due_at IS NOT NULL AND due_at <= ? AND withdrawn = ''", now)


async def counts(db: Db, now: datetime) -> Counter[Status]:
    """By status. Withdrawn and faded proposals, and decided removals, are not counted."""
    rows = await db.all(
        "SELECT status, count(*) FROM proposals p JOIN lessons l ON l.id = p.lesson"
        " WHERE CASE status WHEN 'pending' THEN withdrawn = ''"
        f" AND (replaces IS NOT NULL OR {lessons.CONFIDENCE} > ?2)"
        " ELSE NOT removal END GROUP BY 1",
        now,
        FADED,
    )
    return Counter({Status(row[0]): row[1] for row in rows})


async def create(
    db: Db,
    lesson: Lesson,
    sign: Sign,
    target: Path,
    now: datetime,
    *,
    wording_locked: bool = False,
    by_model: bool = False,
    replaces: int | None = None,
    removal: bool = False,
    promoted_at: datetime | None = None,
    due_at: datetime | None = None,
    warning: str = "",
) -> Proposal:
    """A new pending proposal."""
    row = {
        "lesson": lesson.id,
        "sign": sign,
        "target": target,
        "created_at": now,
        "wording_locked": wording_locked,
        "by_model": by_model,
        "replaces": replaces,
        "removal": removal,
        "promoted_at": promoted_at,
        "due_at": due_at,
        "warning": warning,
    }
    number = await db.insert("proposals", row)
    await events.publish(db, events.Event.PROPOSAL, {"proposal": number}, now)
    return await get(db, number)


async def advance(db: Db, proposal: Proposal, step: lifecycle.Step) -> Proposal:
    """Take a step from the proposal as it is stored now. Call it inside a transaction."""
    old = await get(db, proposal.id)
    new = lifecycle.after(old, step)
    names = (field.name for field in fields(Proposal))
    changes = {
        name: getattr(new, name) for name in names if getattr(new, name) != getattr(old, name)
    }
    if changes:
        await db.update("proposals", proposal.id, changes)
    return new


async def watch_stamps(db: Db) -> list[tuple[Project, list[Path], str]]:
    """Each project with signs, their files, and a text that changes with what is stored of them."""
    rows = await db.all(
        "SELECT l.project, r.root, json_group_array(DISTINCT target) AS targets,"
        " group_concat(p.id || status || card_version || pending_work || stage || l.peak)"
        " || (SELECT total(concluded) FROM projects) || (SELECT count(*) FROM exposures) AS stamp"
        " FROM proposals p JOIN lessons l ON l.id = p.lesson JOIN projects r ON r.id = l.project"
        " WHERE status IN ('approved', 'applied') GROUP BY l.project"
    )
    return [
        (
            Project(row["project"], Path(row["root"])),
            [*map(Path, msgspec.json.decode(row["targets"]))],
            row["stamp"],
        )
        for row in rows
    ]
