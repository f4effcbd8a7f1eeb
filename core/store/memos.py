"""A project's memo: what the judges worked out at its last scan. Deleting it costs only time."""

from ..domain.project import Project
from .database import Db


async def load(db: Db, project: Project) -> bytes:
    return await db.value("SELECT body FROM memos WHERE project = ?", project.id) or b""


async def save(db: Db, project: Project, body: bytes) -> None:
    await db.all("INSERT OR REPLACE INTO memos VALUES (?, ?)", project.id, body)
