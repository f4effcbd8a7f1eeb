"""A rule that a reviewer types in the chat: which project it is for, and its proposal."""

from ..context import Context
from ..domain.errors import UserError
from ..domain.project import Project
from ..domain.proposal import Proposal
from ..store import transcripts
from .submit import Entry, submit
from .wording import fields_of


async def available_projects(ctx: Context) -> list[Project]:
    """The known projects that still exist and that the config includes. There is at least one."""
    projects = [
        project
        for project in await transcripts.projects(ctx.store.read)
        if project.root.is_dir() and ctx.config.projects.wants(project.root)
    ]
    if not projects:
        raise UserError("I know no project yet. Work in one with an agent first.")
    return projects


def narrow_projects(
    projects: list[Project], text: str, chosen_id: int | None
) -> tuple[list[Project], str]:
    """The projects that the rule can be meant for, and the rule without a leading "PROJECT:"."""
    prefix, _, rest = text.partition(":")
    name = prefix.strip().casefold()
    if named := [project for project in projects if project.name.casefold() == name]:
        projects, text = named, rest
    return [project for project in projects if project.id == chosen_id] or projects, text


async def submit_rule(ctx: Context, project: Project, text: str) -> Proposal:
    """Make the proposal. Its card is not queued, because the caller shows it at once."""
    fields = fields_of(ctx.scrub(text))
    solution = fields.get("solution", "")
    entry = Entry(
        title=fields.get("title", ""),
        problem=fields.get("problem", ""),
        solution=solution,
    )
    proposal, _ = await submit(ctx, project.root, entry, again=True, announce=False)
    return proposal
