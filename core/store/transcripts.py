"""Projects, the transcripts that were read, and the notes that were taken from them."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import msgspec

from ..domain.finding import StoredNotes
from ..domain.project import Checkout, Origin, Project
from ..domain.session import OTHER_AGENT, AgentId, Session
from . import clones
from .database import Db


@dataclass(frozen=True)
class Part:
    """What a session did in one repository. Most sessions stay in one."""

    checkout: Checkout
    notes: Sequence[StoredNotes]


@dataclass(frozen=True)
class IngestedFile:
    """What came of one transcript file."""

    path: Path
    size: int
    stamp: str  # changes when the file, or our way of reading it, does
    skipped: str = ""  # why it teaches nothing
    failed_in: int | None = None  # the process in which a bug of ours cut the reading short
    session: Session | None = None  # without its steps
    parts: Sequence[Part] = ()
    origin: Origin | None = None  # where it ran, if that is why it was skipped
    may_shrink: bool = False  # what it no longer holds was taken back, and is not to be kept
    memo: Mapping[bytes, bytes] = field(default_factory=dict)  # for the judges, on its episodes


async def project_at(db: Db, root: Path) -> Project:
    """A new clone is a project of its own, until `follow_repositories` has looked at it."""
    if (project := await find_project(db, root)).id:
        return project
    project = Project(await db.insert("projects", {"root": root}), root)
    await clones.add(db, project.id, root)
    return project


async def find_project(db: Db, root: Path) -> Project:
    """A project that the store does not know yet gets the id 0, which no row has."""
    sql = "SELECT project FROM clones WHERE path = ? AND state != 'replaced'"
    return Project(await db.value(sql, root) or 0, root)


async def projects(db: Db) -> list[Project]:
    rows = await db.all("SELECT id, root FROM projects ORDER BY root")
    return [Project(row["id"], Path(row["root"])) for row in rows]


async def unconcluded(db: Db) -> list[tuple[Project, int]]:
    """The projects with new notes, each with the count to pass to `mark_concluded`."""
    rows = await db.all("SELECT id, root, noted FROM projects WHERE noted != concluded")
    return [(Project(row["id"], Path(row["root"])), row["noted"]) for row in rows]


async def mark_concluded(db: Db, project: Project, noted: int) -> None:
    await db.update("projects", project.id, {"concluded": noted})


async def read_again(db: Db, project: Project, since: datetime) -> None:
    """Have the next scan read the sessions that began at that time or later."""
    await db.all(
        "UPDATE transcripts SET stamp = '' WHERE id IN"
        " (SELECT coalesce(part_of, id) FROM transcripts WHERE project = ? AND started >= ?)",
        project.id,
        since,
    )


async def to_read_again(db: Db) -> list[Path]:
    rows = await db.all("SELECT path FROM transcripts WHERE stamp = '' AND path IS NOT NULL")
    return [Path(row[0]) for row in rows]


async def stamps(db: Db, *, with_skipped: bool) -> dict[str, str]:
    """By path. A file that failed in another process is left out: we may be a repaired version."""
    rows = await db.all(
        "SELECT path, stamp FROM transcripts"
        " WHERE path IS NOT NULL AND (?1 OR skipped = '') AND coalesce(failed_in, ?2) = ?2",
        with_skipped,
        os.getpid(),
    )
    return {row[0]: row[1] for row in rows}


async def paths(db: Db, session: str) -> list[Path]:
    sql = "SELECT path FROM transcripts WHERE session = ? AND path IS NOT NULL ORDER BY started"
    return [Path(row[0]) for row in await db.all(sql, session)]


async def checkouts(db: Db) -> dict[str, Checkout]:
    """Every checkout that was ever seen on this machine, with its project's root of today."""
    rows = await db.all(
        "SELECT top, root FROM projects JOIN ("
        "  SELECT checkout AS top, project, max(ended) AS at FROM transcripts"
        "  WHERE NOT inferred GROUP BY 1, 2"
        "  UNION ALL SELECT path, project, 'x' FROM worktrees"
        "  UNION ALL SELECT path, project, 'y' FROM clones WHERE state != 'replaced'"
        ") ON id = project ORDER BY at"  # Of the projects that had a path, the last one counts.
    )
    return {top: Checkout(Path(root), top) for top, root in rows}


async def skipped_origins(db: Db) -> list[tuple[Path, str, Origin]]:
    """The files that were skipped because of where they ran, each with the reason."""
    sql = "SELECT path, skipped, origin FROM transcripts WHERE origin IS NOT NULL AND path NOTNULL"
    decode = msgspec.json.Decoder(Origin).decode
    return [(Path(path), why, decode(origin)) for path, why, origin in await db.all(sql)]


async def save(db: Db, file: IngestedFile, now: datetime) -> None:
    session = file.session
    row: dict[str, object] = {
        "size": file.size,
        "stamp": file.stamp,
        "skipped": file.skipped,
        "failed_in": file.failed_in,
        "read_at": now,
        "malformed": 0,
    }
    if session:
        row |= {"session": session.id, "lineage": session.lineage, "agent": session.agent}
        row |= {"started": session.started, "ended": session.ended}
    old = await _row_to_update(db, file)
    sql = "SELECT checkout, id FROM transcripts WHERE part_of = ?"
    earlier = {row[0]: row[1] for row in await db.all(sql, old)} if old else {}
    own = row | {"path": file.path, "origin": file.origin}
    own["malformed"] = session.malformed if session else 0
    transcript = await _save_row(db, old, own, file.parts[0] if file.parts else None)
    for part in file.parts[1:]:
        old = earlier.pop(part.checkout.top, None)
        await _save_row(db, old, row | {"part_of": transcript}, part)
    for old in earlier.values():  # Those steps now count elsewhere, or were taken back.
        await _mark_noted(db, old)
        await db.all("DELETE FROM notes WHERE transcript = ?", old)
        await db.all("DELETE FROM transcripts WHERE id = ?", old)


async def _row_to_update(db: Db, file: IngestedFile) -> int | None:
    session, paths = file.session, (file.path, file.path.parent)
    if not await db.all("SELECT 1 FROM transcripts WHERE path IN (?, ?)", *paths):
        return None
    if session:  # If it is in a database that could not be listed before, that is over.
        await db.all("DELETE FROM transcripts WHERE path = ? AND project IS NULL", file.path.parent)
    # If the file shrank, or now holds another session, keep its old notes under no path.
    await db.all(
        "UPDATE transcripts SET path = NULL WHERE path = ? AND project IS NOT NULL"
        " AND (size > ? OR session IS NOT ?)",
        file.path,
        None if file.may_shrink else file.size,
        session and session.id,
    )
    old: int | None = await db.value("SELECT id FROM transcripts WHERE path = ?", file.path)
    return old


async def _save_row(db: Db, old: int | None, row: dict[str, object], part: Part | None) -> int:
    if part and not (old and await _was_replaced(db, old, part.checkout)):
        checkout = part.checkout
        project = await project_at(db, checkout.root)
        row = row | {"project": project.id, "clone": checkout.root, "checkout": checkout.top}
        row["inferred"] = checkout.inferred
    if old:
        await _mark_noted(db, old)  # for the project that it may be leaving
        await db.update("transcripts", old, row)
    transcript = old or await db.insert("transcripts", row)
    if part:
        if old and not row["failed_in"]:  # This drops the notes of extractors that no longer exist.
            await db.all("DELETE FROM notes WHERE transcript = ?", transcript)
        rows = ((transcript, name, body, version) for name, version, body in part.notes)
        await db.many("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?)", rows)
        await _mark_noted(db, transcript)
    return transcript


async def _was_replaced(db: Db, transcript: int, checkout: Checkout) -> bool:
    """A session that is read again must not go to a repository that has since taken its folder."""
    found = await db.value(
        "SELECT 1 FROM transcripts t JOIN clones c USING (project)"
        " WHERE t.id = ? AND checkout = ? AND c.path = ? AND state = 'replaced'",
        transcript,
        checkout.top,
        checkout.root,
    )
    return bool(found)


async def _mark_noted(db: Db, transcript: int) -> None:
    sql = "UPDATE projects SET noted = noted + 1"
    await db.all(f"{sql} WHERE id = (SELECT project FROM transcripts WHERE id = ?)", transcript)


async def notes(db: Db, project: Project, extractors: Sequence[str]) -> list[StoredNotes]:
    rows = await db.all(
        "SELECT extractor, version, body, started, ended, session, path"
        " FROM transcripts t JOIN notes ON transcript = t.id"
        " WHERE project = ? AND extractor IN (SELECT value FROM json_each(?))",
        project.id,
        list(extractors),
    )
    # To sort them, SQLite would copy every body.
    rows.sort(key=lambda row: ([value or "" for value in row[3:]], row[0]))
    return [StoredNotes(*row[:3]) for row in rows]


async def delete_unused_notes(
    db: Db, project: Project, extractors: Sequence[str], before: datetime
) -> None:
    """Those of the sessions that were read before then, and are evidence for no lesson."""
    deleted = await db.changed(
        "WITH used AS (SELECT session, lineage FROM transcripts WHERE project = ?1 AND session IN"
        "  (SELECT session FROM evidence JOIN lessons l ON l.id = lesson"
        "   WHERE project = ?1 AND json_extract(finding, '$.offered')))"
        " DELETE FROM notes WHERE extractor IN (SELECT value FROM json_each(?2)) AND transcript IN"
        " (SELECT id FROM transcripts WHERE project = ?1 AND read_at <= ?3"
        "  AND session NOT IN (SELECT session FROM used)"
        "  AND (lineage = '' OR lineage NOT IN (SELECT lineage FROM used)))",
        project.id,
        list(extractors),
        before,
    )
    if deleted:
        await db.all("DELETE FROM memos WHERE project = ?", project.id)
        await db.all("UPDATE projects SET noted = noted + 1 WHERE id = ?", project.id)


async def lineages(db: Db, project: Project) -> list[tuple[str, str]]:
    rows = await db.all(
        "SELECT session, lineage FROM transcripts WHERE project = ?"
        " ORDER BY started, ended, session",
        project.id,
    )
    return [(row[0], row[1]) for row in rows]


async def agents(db: Db, project: Project) -> set[AgentId]:
    """The agents that work in a project and read instruction files."""
    rows = await db.all("SELECT DISTINCT agent FROM transcripts WHERE project = ?", project.id)
    return {row[0] for row in rows} - {OTHER_AGENT}


async def sessions(db: Db, project: Project | None = None, since: datetime | None = None) -> int:
    count = await db.value(
        "SELECT count(DISTINCT session) FROM transcripts"
        " WHERE project = coalesce(?, project) AND started > coalesce(?, '')",
        project and project.id,
        since,
    )
    return int(count)


async def sessions_in(db: Db, files: Iterable[Path]) -> dict[Path, tuple[Project, str]]:
    """The project and the session of each file that was read and not skipped."""
    rows = await db.all(
        "SELECT path, project, root, session FROM transcripts JOIN projects p ON p.id = project"
        " WHERE path IN (SELECT value FROM json_each(?))",
        [str(file).encode(errors="replace").decode() for file in files],
    )
    return {Path(row[0]): (Project(row[1], Path(row[2])), row[3]) for row in rows}


async def skipped(db: Db) -> Counter[str]:
    """How many files were skipped, by reason, apart from those of `skipped_origins`."""
    sql = "SELECT skipped, count(*) FROM transcripts WHERE skipped != '' AND origin IS NULL"
    rows = await db.all(f"{sql} GROUP BY 1")
    return Counter({row[0]: row[1] for row in rows})


async def count_failed(db: Db) -> int:
    sql = "SELECT count(*) FROM transcripts WHERE path IS NOT NULL AND failed_in IS NOT NULL"
    return int(await db.value(sql))
