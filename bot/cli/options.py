"""The options and arguments that several commands have."""

from collections.abc import Sequence
from pathlib import Path

import click

from ...core.config.locations import expand_home
from ...core.domain.errors import UserError
from ...core.projects import in_main_checkout, project_of
from ...core.text.numbers import only_numbers

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


project_option = click.option(
    "--project",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    callback=lambda context, option, folder: folder and project_of(folder),
    metavar="FOLDER",
    help="The project's folder.",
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
