"""`signkeeper backlog`: importing, exporting and checking a backlog file."""

from importlib.resources import files
from pathlib import Path

import click

from ...core.config.locations import BACKLOG_PATH
from ...core.context import Context
from ...core.domain.errors import NotFound
from ...core.exchange import backlog_import
from ...core.exchange.backlog_export import export_text, export_to
from ...core.projects import current_project, current_project_if_any
from ...core.review.wording import warnings_of
from ...core.text.redact import redact
from ..views.text import count
from .context import with_context
from .options import json_option, project_option
from .terminal import show, show_json, tell, warn

file_argument = click.argument(
    "file", required=False, type=click.Path(dir_okay=False, allow_dash=True, path_type=Path)
)


@click.group("backlog")
def backlog_command() -> None:
    """Exchange lessons through a file: by default .claude/learnings/backlog.yaml."""


@backlog_command.command("import")
@file_argument
@project_option
@json_option
@with_context
async def import_command(
    ctx: Context, file: Path | None, project: Path | None, as_json: bool
) -> None:
    """Offer a backlog's entries for review. Exits with 1 if any has an error."""
    root = project or current_project()
    file = _existing_file(file, root)
    if file.absolute() == root / BACKLOG_PATH:
        imported = await backlog_import.import_if_changed(ctx, root, force=True)
    else:
        imported = await backlog_import.import_file(ctx, root, file)
    warn(f"#{each.id}: {text}" for each in imported.new for text in warnings_of(each))
    if as_json:
        new = [proposal.id for proposal in imported.new]
        show_json({"new": new, "known": imported.known, "faults": imported.problems})
    elif imported.new or imported.known or not imported.problems:
        lessons = count(len(imported.new), "lesson")
        then = " `signkeeper review` shows what waits." if imported.new else ""
        show(f"Imported {lessons}; {imported.known} known already.{then}")
    _exit_on_errors(imported.problems)


@backlog_command.command("export")
@file_argument
@project_option
@click.option("--force", is_flag=True, help="Replace the file, whoever wrote it.")
@with_context
async def export_command(
    ctx: Context, file: Path | None, project: Path | None, force: bool
) -> None:
    """Write the project's proposals as a backlog. A FILE of - prints it."""
    root = project or current_project()
    if str(file) == "-":
        click.echo((await export_text(ctx, root)).encode(), nl=False)
        return
    file = file or backlog_import.default_file(root)
    await export_to(ctx, root, file, force=force)
    show(f"Wrote {file}.")


@backlog_command.command("validate")
@file_argument
@project_option
@json_option
def validate_command(file: Path | None, project: Path | None, as_json: bool) -> None:
    """Check a backlog, and store nothing. Exits with 1 if any entry has an error."""
    # A file can be checked outside any project.
    root = project or current_project_if_any() or Path.cwd()
    loaded = backlog_import.load(_existing_file(file, root), root)
    errors = [redact(error) for error in loaded.problems]
    if as_json:
        show_json({"valid": len(loaded.entries), "faults": errors})
    else:
        show(f"{count(len(loaded.entries), 'valid lesson')}, {len(errors)} with errors.")
    _exit_on_errors(errors)


@backlog_command.command("template")
def template_command() -> None:
    """Print an empty backlog, with an example in its comments."""
    click.echo(files(__package__).joinpath("backlog_template.yaml").read_bytes(), nl=False)


def _existing_file(file: Path | None, root: Path) -> Path:
    file = file or backlog_import.default_file(root)
    if not file.exists():
        raise NotFound(f"There is no {file}. `signkeeper backlog template` prints one to fill in.")
    return file


def _exit_on_errors(errors: list[str]) -> None:
    for error in errors:
        tell(error)
    if errors:
        raise click.exceptions.Exit(1)
