"""Where each project's clones and worktrees are, and what changes when one moves."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from ..domain.project import Clone, CloneState, Project
from . import state
from .database import Db

RECENT_DAYS = 14


def holding(file: str, project: str) -> str:
    """SQL for the clone that holds a file, given two columns' names; NULL if none does."""
    return (
        f"(SELECT max(c.path) FROM clones c WHERE c.project = {project}"
        f" AND c.state != 'replaced' AND instr({file}, c.path || '/') = 1)"
    )


async def all_clones(db: Db, project: int | None = None) -> list[Clone]:
    """Each project's root comes before its other clones."""
    rows = await db.all(
        "SELECT c.*, identity FROM clones c JOIN projects p ON p.id = project"
        " WHERE project = coalesce(?, project) ORDER BY project, path != root, path",
        project,
    )
    return [msgspec.convert(dict(row) | {"path": Path(row["path"])}, Clone) for row in rows]


async def live_roots(db: Db) -> list[Path]:
    return [clone.path for clone in await all_clones(db) if clone.state == CloneState.HERE]


async def has_several(db: Db, project: Project) -> bool:
    """Whether a person must be told which clone is meant."""
    sql = "SELECT count(DISTINCT fingerprint) FROM clones WHERE project = ? AND state = 'here'"
    return int(await db.value(sql, project.id)) > 1


async def ever_at(db: Db, project: Project) -> list[Path]:
    """Every folder that its sessions came from, so that any of them can be excluded."""
    return [clone.path for clone in await all_clones(db, project.id)]


async def update(db: Db, clone: Clone, **changes: object) -> None:
    sql = "SELECT rowid FROM clones WHERE project = ? AND path = ?"
    await db.update("clones", await db.value(sql, clone.project, clone.path), changes)


async def add(db: Db, project: int, path: Path, now: CloneState = CloneState.HERE) -> None:
    sql = "INSERT OR REPLACE INTO clones (project, path, state) VALUES (?, ?, ?)"
    await db.all(sql, project, path, now)


async def remember_worktrees(db: Db, project: int, paths: Iterable[Path]) -> None:
    rows = ((path, project) for path in paths)
    await db.many("INSERT OR REPLACE INTO worktrees VALUES (?, ?)", rows)


async def recent_sessions(db: Db, project: int) -> dict[Path, int]:
    """How many ran in each clone, in the last weeks in which the project was worked on."""
    rows = await db.all(
        "SELECT clone, count(DISTINCT session) FROM transcripts WHERE project = ?1"
        " AND NOT inferred AND julianday(ended) + ?2 >"
        " (SELECT julianday(max(ended)) FROM transcripts WHERE project = ?1) GROUP BY 1",
        project,
        RECENT_DAYS,
    )
    return {Path(clone): sessions for clone, sessions in rows}


async def commits_of_signs(db: Db, project: int) -> list[str]:
    rows = await db.all(
        "SELECT DISTINCT commit_id FROM proposals p JOIN lessons l ON l.id = p.lesson"
        " WHERE project = ? AND commit_id != ''",
        project,
    )
    return [row[0] for row in rows]


async def set_root(db: Db, project: int, root: Path) -> None:
    """The next scan then drafts the proposals that nobody has seen for that clone."""
    old = await db.value("SELECT root FROM projects WHERE id = ?", project)
    await db.all("UPDATE projects SET root = ?, noted = noted + 1 WHERE id = ?", root, project)
    await state.clear_problems_about(db, old)


async def rename(db: Db, clone: Clone, new: Path) -> None:
    """The clone is at another path. Its old one is kept, since transcripts still name it."""
    await add(db, clone.project, new)
    await update(db, msgspec.structs.replace(clone, path=new), fingerprint=clone.fingerprint)
    await move_files(db, clone, new, is_same_clone=True)
    sql = "UPDATE transcripts SET clone = ? WHERE project = ? AND clone = ?"
    await db.all(sql, new, clone.project, clone.path)
    if await db.value("SELECT 1 FROM projects WHERE root = ?", clone.path):
        await set_root(db, clone.project, new)


async def move_files(
    db: Db, clone: Clone, to: Path, *, is_same_clone: bool, only_pending: bool = False
) -> bool:
    """Point the clone's proposals and guards at the same files under `to`. False if it has none.

    In another clone, a pending proposal gets a new revision, so that its card is read again.
    """
    values = clone.project, clone.path, to
    moved = await db.changed(
        "UPDATE proposals SET target = ?3 || substr(target, length(?2) + 1),"
        " card_version = card_version + 1, revision = revision + (status = 'pending' AND NOT ?4),"
        " blocked_reason = iif(pending_work = 'write' AND blocked_reason != '', ?6, blocked_reason)"
        " WHERE lesson IN (SELECT id FROM lessons WHERE project = ?1)"
        f" AND {holding('target', '?1')} = ?2 AND (status = 'pending' OR NOT ?5)",
        *values,
        is_same_clone,
        only_pending,
        f"its project is now in {to}, where `signkeeper apply` finishes this",
    )
    if not only_pending:
        moved += await db.changed(
            "UPDATE guards SET file = ?3 || substr(file, length(?2) + 1)"
            f" WHERE project = ?1 AND {holding('file', '?1')} = ?2",
            *values,
        )
    return bool(moved)
