"""A rule that a reviewer types in the chat: which project and file it is for, and its proposal."""

import asyncio
import re
from difflib import get_close_matches
from typing import NamedTuple

from ..context import Context
from ..domain.errors import UserError
from ..domain.project import Project
from ..domain.proposal import Proposal
from ..instructions.targets import Scope
from ..store import transcripts
from .submit import Entry, files_of, submit
from .verdicts import revise
from .wording import LABEL, fields_of

SCOPES: dict[str, Scope] = {
    **dict.fromkeys(("global", "globally", "everywhere", "all", "all projects", "user"), "global"),
    **dict.fromkeys(("personal", "local", "private", "me", "just me"), "personal"),
    **dict.fromkeys(("project", "team", "shared"), "project"),
}
_PREFIX = re.compile(r"\s*(?:--(?P<flag>\w+)\s+|(?:(?:in|for|to)\s+)?(?P<name>[^:\n`]+):\s*)", re.I)
_FIRST_WORD = re.compile(r"\s*([\w.-]+)(:?)\s+(.+)", re.DOTALL)


class TypedRule(NamedTuple):
    text: str
    projects: list[Project]  # those that it can be meant for
    scope: Scope | None = None


class DoubtfulPrefix(NamedTuple):
    """A first word that may say where the rule goes, or may belong to the rule."""

    word: str
    guess: str  # the project or scope that it resembles, if any
    rest: str


async def available_projects(ctx: Context) -> list[Project]:
    """The known projects that still exist and that the config includes. There is at least one."""
    projects = [
        project
        for project in await transcripts.projects(ctx.store.read)
        if project.root.is_dir() and ctx.wants(project.root)
    ]
    if not projects:
        raise UserError("I know no project yet. Work in one with an agent first.")
    return projects


def projects_named(projects: list[Project], name: str) -> list[Project]:
    wanted = name.strip().rstrip("/").casefold()
    return [p for p in projects if wanted in (p.name.casefold(), str(p.root).casefold())]


def read_rule(text: str, projects: list[Project]) -> TypedRule:
    """Take prefixes such as "shop:", "global:" or "shop personal:" off the rule."""
    scope: Scope | None = None
    while prefix := _PREFIX.match(text):
        name = (prefix["flag"] or prefix["name"]).strip().casefold()
        first, _, last = name.rpartition(" ")
        if named := projects_named(projects, name):
            projects = named
        elif name in SCOPES and not scope:
            scope = SCOPES[name]
        elif last in SCOPES and (named := projects_named(projects, first.rstrip(","))):
            projects, scope = named, SCOPES[last]
        else:
            break
        text = text[prefix.end() :]
    return TypedRule(text, projects, scope)


def doubtful_prefix(text: str, projects: list[Project]) -> DoubtfulPrefix | None:
    """As in "shpo: Use tabs" and "shop Use tabs"."""
    found = _FIRST_WORD.fullmatch(text)
    if not found or LABEL.match(text) or read_rule(text, projects).text != text:
        return None
    word, colon, rest = found.groups()
    names = [*(project.name.casefold() for project in projects), "global", "globally", "personal"]
    guesses = get_close_matches(word.casefold(), names, n=1, cutoff=0.7 if colon else 1)
    return DoubtfulPrefix(word + colon, "".join(guesses), rest) if colon or guesses else None


async def submit_rule(ctx: Context, project: Project, rule: TypedRule) -> Proposal:
    """Make the proposal. Its card is not queued, because the caller shows it at once."""
    fields = fields_of(ctx.scrub(rule.text))
    entry = Entry(
        title=fields.get("title", ""),
        problem=fields.get("problem", ""),
        solution=fields.get("solution", ""),
    )
    files = await files_of(ctx, project.root)
    choices = await asyncio.to_thread(files.choices, "")
    target = next((choice.path for choice in choices if choice.scope == rule.scope), None)
    if rule.scope and not target:
        raise UserError(
            f"{project.name} has no {rule.scope} file that its agents would load, so nothing was "
            "added. Begin the rule with “global:”, or with nothing."
        )
    proposal, _ = await submit(ctx, project.root, entry, again=True, announce=False, files=files)
    if target in (None, proposal.target):
        return proposal
    return await revise(ctx, proposal.id, target=target)
