"""Projects, the transcripts that were read, and the notes that were taken from them."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from ..domain.finding import StoredNotes
from ..domain.project import Checkout, Project
from ..domain.session import OTHER_AGENT, AgentId, Session
from .database import Db


@dataclass(frozen=True)
class IngestedFile:
    """What came of one transcript file."""

    path: Path
    size: int
    stamp: str  # changes when the file, or our way of reading it, does
    skipped: str = ""  # why it teaches nothing
    failed_in: int | None = None  # the process in which a bug of ours cut the reading short
    session: Session | None = None  # without its steps
    checkout: Checkout | None = None
    notes: Sequence[StoredNotes] = ()
    may_shrink: bool = False  # what it no longer holds was taken back, and is not to be kept


async def project_at(db: Db, root: Path) -> Project:
    await db.all("INSERT OR IGNORE INTO projects (root) VALUES (?)", root)
    return await find_project(db, root)


async def find_project(db: Db, root: Path) -> Project:
    """A project that the store does not know yet gets the id 0, which no row has."""
    return Project(await db.value("SELECT id FROM projects WHERE root = ?", root) or 0, root)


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
    sql = "UPDATE transcripts SET stamp = '' WHERE project = ? AND started >= ?"
    await db.all(sql, project.id, since)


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
    rows = await db.all(
        "SELECT DISTINCT checkout, root FROM transcripts JOIN projects p ON p.id = project"
    )
    return {row["checkout"]: Checkout(Path(row["root"]), row["checkout"]) for row in rows}


async def save(db: Db, file: IngestedFile, now: datetime) -> None:
    session, checkout = file.session, file.checkout
    project = await project_at(db, checkout.root) if checkout else None
    row: dict[str, object] = {
        "path": file.path,
        "size": file.size,
        "stamp": file.stamp,
        "skipped": file.skipped,
        "failed_in": file.failed_in,
        "read_at": now,
        "malformed": session.malformed if session else 0,
    }
    if session and checkout and project:
        row |= {"project": project.id, "checkout": checkout.top, "session": session.id}
        row |= {"lineage": session.lineage, "agent": session.agent}
        row |= {"started": session.started, "ended": session.ended}
    # If the file shrank, or now holds another session, keep its old notes under no path.
    await db.all(
        "UPDATE transcripts SET path = NULL WHERE path = ? AND project IS NOT NULL"
        " AND (size > ? OR session IS NOT ? OR project IS NOT ?)",
        file.path,
        None if file.may_shrink else file.size,
        row.get("session"),
        row.get("project"),
    )
    if transcript := await db.value("SELECT id FROM transcripts WHERE path = ?", file.path):
        await db.update("transcripts", transcript, row)
    else:
        transcript = await db.insert("transcripts", row)
    if project:
        rows = ((transcript, name, body, version) for name, version, body in file.notes)
        if not file.failed_in:  # This drops the notes of extractors that no longer exist.
            await db.all("DELETE FROM notes WHERE transcript = ?", transcript)
        await db.many("INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?)", rows)
        await db.all("UPDATE projects SET noted = noted + 1 WHERE id = ?", project.id)


async def notes(db: Db, project: Project, extractors: Sequence[str]) -> list[StoredNotes]:
    rows = await db.all(
        "SELECT extractor, version, body FROM transcripts t JOIN notes ON transcript = t.id"
        " WHERE project = ? AND extractor IN (SELECT value FROM json_each(?))"
        " ORDER BY started, ended, session, path, extractor",
        project.id,
        list(extractors),
    )
    return [StoredNotes(*row) for row in rows]


async def delete_unused_notes(
    db: Db, project: Project, extractors: Sequence[str], before: datetime
) -> None:
    """Those of the sessions that were read before then, and are evidence for no lesson."""
    deleted = await db.all(
        "WITH used AS (SELECT session, lineage FROM transcripts WHERE project = ?1 AND session IN"
        "  (SELECT session FROM evidence JOIN lessons l ON l.id = lesson"
        "   WHERE project = ?1 AND json_extract(finding, '$.offered')))"
        " DELETE FROM notes WHERE extractor IN (SELECT value FROM json_each(?2)) AND transcript IN"
        " (SELECT id FROM transcripts WHERE project = ?1 AND read_at <= ?3"
        "  AND session NOT IN (SELECT session FROM used)"
        "  AND (lineage = '' OR lineage NOT IN (SELECT lineage FROM used))) RETURNING 1",
        project.id,
        list(extractors),
        before,
    )
    if deleted:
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
    """How many files were skipped, by reason."""
    rows = await db.all("SELECT skipped, count(*) FROM transcripts WHERE skipped != '' GROUP BY 1")
    return Counter({row[0]: row[1] for row in rows})


async def count_failed(db: Db) -> int:
    sql = "SELECT count(*) FROM transcripts WHERE path IS NOT NULL AND failed_in IS NOT NULL"
    return int(await db.value(sql))
