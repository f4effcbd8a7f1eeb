"""The options that several commands have."""

from pathlib import Path

import click

from ...core.config.locations import expand_home
from ...core.projects import in_main_checkout, project_of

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
