"""`signkeeper list`, `status`, `stats` and `help`."""

from pathlib import Path

import click

from ...core.context import Context
from ...core.projects import current_project_if_any
from ...core.reports.signs import list_signs
from ...core.reports.stats import stats
from ...core.reports.status import overview
from ..views.report_json import Signs, StatsReport, StatusReport
from ..views.reports import sign_lines, status_lines
from ..views.stats import stats_lines
from .context import with_context
from .options import json_option, project_option
from .terminal import show, show_groups, show_json


@click.command("list")
@click.option("--all", "everywhere", is_flag=True, help="Every known project, not only this one.")
@json_option
@with_context
async def list_command(ctx: Context, everywhere: bool, as_json: bool) -> None:
    """List the signs in this project's files, those written by hand too."""
    root = None if everywhere else current_project_if_any()  # outside a project, all of them
    signs = await list_signs(ctx, root)
    if as_json:
        show_json(Signs.of(signs).model_dump())
    elif signs:
        show_groups(map(sign_lines, signs))
    else:
        show(f"No signs are in {root}. `--all` lists every project." if root else "No signs yet.")


@click.command("status")
@json_option
@with_context
async def status_command(ctx: Context, as_json: bool) -> None:
    """Show the counts of proposals, the last scan, and anything that is wrong."""
    status = await overview(ctx)
    if as_json:
        show_json(StatusReport.of(status).model_dump())
    else:
        show(*status_lines(status))


@click.command("stats")
@project_option
@json_option
@with_context
async def stats_command(ctx: Context, project: Path | None, as_json: bool) -> None:
    """Show what repeated mistakes have cost, and whether each sign holds.

    Calls, time and tokens are counted from the transcripts, for the failed calls alone. A sign's
    own tokens are an estimate.
    """
    counted = await stats(ctx, str(project or ""))
    if as_json:
        show_json(StatsReport.of(counted).model_dump())
    else:
        show(*stats_lines(counted))


@click.command("help")
@click.argument("command", required=False)
@click.pass_context
def help_command(context: click.Context, command: str | None) -> None:
    """Show the commands, or the help of one."""
    root = context.find_root()
    assert isinstance(root.command, click.Group)
    if command:
        _, found, _ = root.command.resolve_command(root, [command])
        root = click.Context(found or root.command, root, command)
    click.echo(root.get_help())
