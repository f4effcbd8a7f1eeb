"""The options and arguments that several commands have."""

import asyncio
import os
from collections.abc import Sequence
from pathlib import Path

import click

from ...core.config.locations import expand_home
from ...core.context import open_context
from ...core.domain.errors import UserError
from ...core.projects import in_main_checkout, project_of
from ...core.reports.knowledge import find_projects
from ...core.text.numbers import only_numbers

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def _project(context: click.Context, option: click.Parameter, given: str | None) -> Path | None:
    if given is None:
        return None
    if (folder := Path(given)).is_dir():
        return project_of(folder)
    roots = [] if os.sep in given else asyncio.run(_roots_named(given))
    if len(roots) > 1:
        folders = ", ".join(map(str, roots))
        raise click.BadParameter(f"several projects have that name. Give its folder: {folders}.")
    if not roots:
        raise click.BadParameter(f"“{given}” is no folder, and no known project has that name.")
    return roots[0]


async def _roots_named(name: str) -> list[Path]:
    async with open_context() as ctx:
        return [project.root for project in await find_projects(ctx, name)]


project_option = click.option(
    "--project",
    callback=_project,
    metavar="PROJECT",
    help="The project's folder, or its name.",
)


target_option = click.option(
    "--target", metavar="FILE", help="An instruction file of this project."
)


dry_option = click.option(
    "--dry-run", "dry", is_flag=True, help="Print the diff, and store and change nothing."
)


def absolute_target(target: str | None) -> str:
    """The value of --target as an absolute path in the main checkout, or "" if not given."""
    return str(in_main_checkout(expand_home(target).absolute())) if target else ""


def numbers_in(words: Sequence[str]) -> tuple[int, ...]:
    """The proposals that arguments such as `12`, `9 11` or `9-12` name."""
    try:
        return only_numbers(" ".join(words))
    except UserError as error:
        raise click.UsageError(str(error)) from None


def _one_number(word: str) -> int:
    number, *more = numbers_in([word])
    if more:
        raise ValueError("give one number, such as 12.")
    return number


number_argument = click.argument("number", type=_one_number)


numbers_argument = click.argument(
    "numbers",
    nargs=-1,
    required=True,
    metavar="NUMBER...",
    callback=lambda context, argument, words: numbers_in(words),
)
