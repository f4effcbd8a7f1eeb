"""The editor's state for each project, and counts of the episodes that wait for it."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..config.schema import ModelSettings
from ..domain.editor_state import Dropped, EditorState
from ..domain.project import Project
from .database import Db


class Waiting(NamedTuple):
    project: Project
    episodes: int
    sessions: int  # that hold those episodes
    asked_at: datetime | None
    has_read_history: bool
    noted: int  # rises with each new note


async def load(db: Db, project: Project) -> EditorState:
    body = await db.value("SELECT state FROM editor WHERE project = ?", project.id)
    return msgspec.json.decode(body or "{}", type=EditorState)


async def save(db: Db, project: Project, state: EditorState, now: datetime) -> None:
    """The next scan then turns it into lessons."""
    await _set(db, project, state=state, asked_at=now)
    await db.all("UPDATE projects SET noted = noted + 1 WHERE id = ?", project.id)


async def save_summary(
    db: Db,
    project: Project,
    *,
    unread: int,
    unread_typed: int,
    unread_sessions: int,
    unread_typed_sessions: int,
    unexplained: int,
    dropped: Sequence[Dropped],
) -> None:
    await _set(
        db,
        project,
        unread=unread,
        unread_typed=unread_typed,
        unread_sessions=unread_sessions,
        unread_typed_sessions=unread_typed_sessions,
        unexplained=unexplained,
        dropped=list(dropped),
    )


async def _set(db: Db, project: Project, **columns: object) -> None:
    await db.all("INSERT OR IGNORE INTO editor (project) VALUES (?)", project.id)
    await db.update("editor", project.id, columns)


async def waiting(db: Db, settings: ModelSettings) -> list[Waiting]:
    """The projects with unread episodes, the one with the latest session first."""
    unread = "unread" if settings.send == "all" else "unread_typed"
    rows = await db.all(
        f"SELECT id, root, {unread}, {unread}_sessions, asked_at,"
        " json_extract(state, '$.has_read_history'), noted"
        f" FROM editor JOIN projects p ON p.id = editor.project WHERE {unread}"
        " ORDER BY (SELECT max(ended) FROM transcripts t WHERE t.project = p.id) DESC"
    )
    # One of a project's other clones, or an earlier folder of it, may be kept from the model.
    others = await db.all(
        "SELECT project, path FROM clones JOIN projects ON id = project AND path != root"
    )
    kept_back = {project for project, path in others if not settings.wants(Path(path))}
    return [
        Waiting(
            Project(number, Path(root)),
            episodes,
            sessions,
            asked_at and datetime.fromisoformat(asked_at),
            bool(has_read_history),
            noted,
        )
        for number, root, episodes, sessions, asked_at, has_read_history, noted in rows
        if number not in kept_back
    ]


async def count_unexplained(db: Db) -> int:
    return int(await db.value("SELECT total(unexplained) FROM editor"))


async def dropped(db: Db) -> list[Dropped]:
    rows = await db.all("SELECT dropped FROM editor ORDER BY project")
    return [item for row in rows for item in msgspec.json.decode(row[0], type=list[Dropped])]
