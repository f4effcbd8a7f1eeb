"""`signkeeper audit`: what is wrong with the lines that the instruction files have already."""

from pathlib import Path

import click

from ...core.audit.run import Audit
from ...core.context import Context
from ...core.learn import auditing
from ...core.learn.budget import Asker
from ...core.projects import current_project
from ..views.audit import SECTIONS_SHOWN, audit_json, cost_lines, finding_lines, summary_line
from ..views.text import count, dim, line
from .context import with_context
from .options import json_option, project_option
from .terminal import show, show_json, tell, warn
from .with_model import model_settings


@click.command("audit")
@project_option
@click.option("--model", "with_model", is_flag=True, help="Have the editor judge the prose now.")
@click.option("--sections", "all_sections", is_flag=True, help="List every section's cost.")
@json_option
@with_context
async def audit_command(
    ctx: Context, project: Path | None, with_model: bool, all_sections: bool, as_json: bool
) -> None:
    """Find the harmful, ignored, stale, conflicting and repeated lines of your instruction files.

    It changes no file. Each fix becomes a proposal with its diff, unless --json is given.
    """
    root = project or current_project()
    if with_model:
        settings = model_settings(ctx.config)
        tell("The model is reading the instruction files.")
        if unasked := await auditing.read_prose(ctx, settings, Asker(ctx, settings), root):
            warn([f"{count(unasked, 'question')} went unanswered, so some lines were not judged."])
    if as_json:
        audit = await auditing.audit_at(ctx, root)
        warn(audit.problems)
        show_json(audit_json(audit, ctx.scrub))
        return
    audit, offers = await auditing.audit_and_offer(ctx, root)
    warn(audit.problems)
    show(summary_line(audit))
    for offer in offers:
        show("", *finding_lines(offer, ctx.scrub, lambda name, n: f"signkeeper {name} {n}"))
    if audit.documents:
        most = None if all_sections else SECTIONS_SHOWN
        show("", *cost_lines(audit, ctx.signs_for(root), ctx.scrub, most=most))
        if hints := _hints(ctx, audit):
            show("", *(line(dim(hint)) for hint in hints))


def _hints(ctx: Context, audit: Audit) -> list[str]:
    hints = []
    if not audit.sessions:
        hints.append("Harmful and ignored lines show only in sessions. Run `signkeeper extract`.")
    if not audit.is_prose_read:
        is_on = auditing.may_read_prose(ctx, audit.project.root)
        how = "`signkeeper audit --model`" if is_on else "the editor (`signkeeper editor setup`)"
        hints.append(f"Rules that name no command or path need {how}.")
    return hints
