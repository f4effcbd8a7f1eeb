"""Looking up gotchas, patterns and decisions: every current lesson, proposed or not."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..context import Context
from ..domain.errors import UserError
from ..domain.knowledge import Known, Query
from ..domain.project import Project, repository_name
from ..projects import project_of
from ..store import knowledge, transcripts


@dataclass(frozen=True)
class Page:
    entries: list[Known]
    total: int  # on all pages


async def look_up(ctx: Context, query: Query) -> Page:
    db = ctx.store.read
    projects = [project.id for project in await find_projects(ctx, query.project)]
    ids, total = await knowledge.matching(db, query, projects, ctx.now())
    return Page(await knowledge.with_source(db, ids), total)


async def find_projects(ctx: Context, name_or_path: str) -> list[Project]:
    """The projects with this name or at this absolute path. An empty name selects all."""
    projects = await transcripts.projects(ctx.store.read)
    if not name_or_path:
        return projects
    root = Path(name_or_path)
    if root.is_absolute():
        with suppress(UserError):  # a project's folder may be gone
            root = project_of(root)
    there = await transcripts.find_project(ctx.store.read, root)
    return [
        project
        for project in projects
        if project == there or name_or_path in (project.name, repository_name(project.root))
    ]


async def look_up_ids(ctx: Context, lessons: list[int]) -> list[Known]:
    return await knowledge.with_source(ctx.store.read, lessons)
