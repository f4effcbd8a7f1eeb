"""`signkeeper sprint`: the summary of a sprint's sessions."""

from importlib.resources import files
from pathlib import Path

import click

from ...core.agents.sessions import find_transcripts
from ...core.context import Context
from ...core.domain.errors import UserError
from ...core.domain.proposal import Proposal
from ...core.executions.sprint import SprintLesson, SprintSummary, summarize
from ...core.text.clip import clip
from ..views.json import proposal_json
from ..views.text import Line, bold, count, dim, line, with_code
from .context import with_context
from .extract import extract, skipped_lines
from .options import json_option, project_option
from .terminal import show, show_json, tell


def _print_template(context: click.Context, _option: click.Parameter, wanted: bool) -> None:
    if wanted:
        click.echo(files(__package__).joinpath("sprint_step.yaml").read_bytes(), nl=False)
        context.exit()


@click.command("sprint")
@click.argument("folder", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option(
    "--template",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_template,
    help="Print the workflow step that passes a transcript to signkeeper.",
)
@project_option
@json_option
@with_context
async def sprint_command(ctx: Context, folder: Path, project: Path | None, as_json: bool) -> None:
    """Scan a folder of a sprint's captures, and sum up what they taught.

    With --project, the sessions count for that project wherever they ran.
    """
    if not (captures := find_transcripts(folder)):
        raise UserError(f"{folder} holds no captures. Save each session there as a .jsonl file.")
    scanned = await extract(ctx, captures, project)
    for skipped in skipped_lines(scanned):
        tell(skipped)
    summary = await summarize(ctx, captures)
    if not summary.sessions:
        raise UserError("No capture could be used. If they ran elsewhere, name their --project.")
    for error in summary.problems:
        tell(f"In the backlog: {error}")
    if as_json:
        show_json(_as_json(ctx, summary))
    else:
        show(*_lines(ctx, summary))


def _as_json(ctx: Context, summary: SprintSummary) -> dict[str, object]:
    def lesson(entry: SprintLesson) -> dict[str, object]:
        counts = {"seen": entry.seen, "held": entry.held, "recurred": entry.recurred}
        return proposal_json(ctx, entry.proposal) | counts

    return {
        "sessions": summary.sessions,
        "calls": summary.calls,
        "failed_calls": summary.failed_calls,
        "lessons": [lesson(entry) for entry in summary.lessons],
        "backlog": [proposal_json(ctx, proposal) for proposal in summary.backlog],
        "pending": summary.pending,
    }


def _lines(ctx: Context, summary: SprintSummary) -> list[Line]:
    def row(proposal: Proposal, *facts: str) -> Line:
        sure = f"{proposal.lesson.confidence(ctx.now())}%"
        about = " · ".join([proposal.status, sure, proposal.file, *facts])
        rule = with_code(clip(proposal.sign.solution, 160))
        return line(bold(f"#{proposal.id}"), " ", *rule, dim(f" ({about})"))

    calls = f"{count(summary.calls, 'call')}, {summary.failed_calls:,} failed"
    rows = [row(entry.proposal, _record(entry)) for entry in summary.lessons]
    rows += [row(proposal, "from the backlog") for proposal in summary.backlog]
    return [
        line(bold("Sprint summary"), f": {count(summary.sessions, 'session')}, {calls}."),
        *(rows or [line("No lesson came up.")]),
        line(f"Waiting for `signkeeper review`: {summary.pending}."),
    ]


def _record(entry: SprintLesson) -> str:
    if entry.held or entry.recurred:
        return f"held in {count(entry.held, 'session')}, recurred in {entry.recurred}"
    return f"seen in {count(entry.seen, 'session')}"
