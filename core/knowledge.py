"""Looking up gotchas, patterns and decisions: every current lesson, proposed or not."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .errors import UserError
from .keeper import Keeper
from .projects import project_of
from .records import Project
from .store import knowledge, transcripts
from .store.knowledge import Known, Query


@dataclass(frozen=True)
class Page:
    entries: list[Known]
    total: int  # on all pages


async def look_up(keeper: Keeper, query: Query) -> Page:
    db = keeper.store.read
    projects = [project.id for project in await projects_meant(keeper, query.project)]
    ids, total = await knowledge.matching(db, query, projects, keeper.now())
    return Page(await knowledge.with_source(db, ids), total)


async def projects_meant(keeper: Keeper, named: str) -> list[Project]:
    """Those that a name or a folder's absolute path means; with neither, all."""
    projects = await transcripts.projects(keeper.store.read)
    if not named:
        return projects
    root = Path(named)
    if root.is_absolute():
        with suppress(UserError):  # a project's folder may be gone
            root = project_of(root)
    return [project for project in projects if project.root == root or project.name == named]
