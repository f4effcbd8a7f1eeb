from pathlib import Path

import click

from ...core.agents.registry import transcript_folders
from ...core.context import Context
from ...core.jobs import age, catch_up, follow_clock
from ...core.learn.scan import Scanned, named_transcripts, scan
from ...core.projects import current_project_if_any
from ...core.reports.proposals import unexplained_failures
from ...core.reports.stats import has_scanned, stats
from ...core.review.verdicts import count_waiting, waiting
from ...core.text.clip import clip
from ..views.card import project_text
from ..views.reports import editor_could_read
from ..views.stats import MISTAKES_SHOWN, cost_lines
from ..views.text import bold, count, dim, line, with_code
from .context import with_context
from .options import json_option, project_option
from .terminal import progress_bar, show, show_json, tell

MOST_SHOWN = 10


@click.command("extract")
@click.argument("source", required=False, metavar="[PATH or SESSION-ID]")
@project_option
@click.option("--model", "with_model", is_flag=True, help="Then let the configured model read.")
@json_option
@with_context
async def extract_command(
    ctx: Context, source: str | None, project: Path | None, with_model: bool, as_json: bool
) -> None:
    """Scan transcripts once, and store what they teach.

    With no argument it reads every agent's folder on this machine, and each project's backlog.
    With --project, the sessions count for that project wherever they ran, as a capture from
    another machine needs.
    """
    if project and not source:
        raise click.UsageError("--project needs a PATH or a SESSION-ID.")
    is_first = not await has_scanned(ctx)
    files = named_transcripts(ctx.config, source) if source else None
    scanned = await extract(ctx, files, project)
    if with_model:
        from .with_model import read_with_model

        scanned.new += await read_with_model(ctx)
    if scanned.backlog_problems:
        tell("Part of a backlog could not be imported. `signkeeper status` says why.")
    pending, learned = await count_waiting(ctx), set(scanned.new)
    new = [each for each in await waiting(ctx) if each.lesson.id in learned] if learned else []
    if as_json:
        show_json(
            {
                "files": scanned.files,
                "read": scanned.read,
                "malformed": scanned.malformed,
                "skipped": scanned.skipped,
                "new": [proposal.id for proposal in new],
                "pending": pending,
            }
        )
        return
    if not (scanned.files or new):
        show(f"No transcripts are in {source}." if source else nowhere())
        return
    show(*summary(scanned))
    for proposal in new[:MOST_SHOWN]:
        facts = dim(f" {proposal.lesson.confidence(ctx.now())}% {project_text(proposal)} ")
        show(line(bold(f"#{proposal.id}"), facts, *with_code(clip(proposal.sign.solution, 160))))
    if len(new) > MOST_SHOWN:
        show(f"…and {len(new) - MOST_SHOWN} more.")
    then = f" {pending} wait for `signkeeper review`." if pending else ""
    show(f"{count(len(new), 'new lesson')}.{then}")
    if not ctx.config.model and (unexplained := await unexplained_failures(ctx)):
        show(editor_could_read(unexplained))
    if is_first:
        await show_cost(ctx, most=0)  # The mistakes are listed above.


async def show_cost(ctx: Context, *, most: int = MISTAKES_SHOWN) -> None:
    """End the first scan with what the mistakes that it found have cost."""
    if lines := cost_lines(await stats(ctx), most=most):
        show("", *lines)


async def extract(ctx: Context, files: list[Path] | None, project: Path | None) -> Scanned:
    here = current_project_if_any()
    await follow_clock(ctx)
    with progress_bar() as progress:
        scanned = await scan(ctx, files, project=project, here=here, progress=progress)
    await catch_up(ctx, here, project)
    await age(ctx, scanned.proposed)
    return scanned


def summary(scanned: Scanned) -> list[str]:
    unchanged = scanned.files - scanned.read - scanned.skipped.total()
    lines = [f"Read {count(scanned.read, 'transcript')}; {unchanged:,} had not changed."]
    if scanned.malformed:
        lines.append(f"Skipped {count(scanned.malformed, 'malformed line')}.")
    return lines + skipped_lines(scanned)


def skipped_lines(scanned: Scanned) -> list[str]:
    return [
        f"Skipped {count(files, 'file')}: {reason.rstrip('.')}."
        for reason, files in scanned.skipped.most_common()
    ]


def nowhere() -> str:
    folders = [f"  {folder}" for own in transcript_folders().values() for folder in own]
    return "\n".join(["Found no transcripts. I looked in:", *folders])
