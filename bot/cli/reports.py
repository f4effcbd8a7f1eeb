"""`signkeeper list`, `status` and `help`."""

from dataclasses import asdict

import click

from ...core.context import Context
from ...core.domain.proposal import Status
from ...core.projects import current_project_if_any
from ...core.reports.signs import ListedSign, list_signs
from ...core.reports.status import overview
from ..views.reports import sign_lines, status_lines
from .context import with_context
from .options import json_option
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
        show_json({"signs": [_as_json(listed) for listed in signs]})
    elif signs:
        show_groups(map(sign_lines, signs))
    else:
        show(f"No signs are in {root}. `--all` lists every project." if root else "No signs yet.")


def _as_json(listed: ListedSign) -> dict[str, object]:
    sign = listed.sign
    return {
        "number": listed.proposal and listed.proposal.id,
        "project": listed.project.root,
        "file": listed.project.label(listed.path),
        "title": sign.title,
        "problem": sign.problem,
        "solution": sign.solution,
        "origin": sign.origin,
        "record": listed.track_record and asdict(listed.track_record),
        "elsewhere": listed.elsewhere,
    }


@click.command("status")
@json_option
@with_context
async def status_command(ctx: Context, as_json: bool) -> None:
    """Show the counts of proposals, the last scan, and anything that is wrong."""
    status = await overview(ctx)
    if not as_json:
        show(*status_lines(status))
        return
    show_json(
        {stage.value: status.counts[stage] for stage in Status}
        | {
            "projects": status.projects,
            "sessions": status.sessions,
            "last_scan": status.last_scan and status.last_scan.isoformat(),
            "paused": status.paused,
            "problems": status.problems,
            "model": status.model and asdict(status.model),
        }
    )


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
