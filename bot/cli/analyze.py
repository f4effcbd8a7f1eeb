"""`signkeeper analyze`: the report on one session."""

import os
from collections.abc import Iterator
from pathlib import Path

import click

from ...core.context import Context
from ...core.executions.analysis import analyze_execution, find_execution_files
from ...core.learn.scan import named_transcripts
from ...core.text.clip import clip
from ..views.json import Analyzed, ExecutionAnalysis, TaskError
from ..views.text import Line, bold, code, count, dim, line, with_code
from .context import with_context
from .options import json_option, project_option
from .terminal import show, show_json

MOST_SHOWN = 10


@click.command("analyze")
@click.argument("source", metavar="ID or PATH")
@project_option
@json_option
@with_context
async def analyze_command(ctx: Context, source: str, project: Path | None, as_json: bool) -> None:
    """Report on one session, or one build agent's log, and store what it teaches."""
    is_path = os.path.exists(source)  # noqa: PTH110 - Path.exists raises on a long name
    files = (
        named_transcripts(ctx.config, source)
        if is_path
        else await find_execution_files(ctx, source)
    )
    analyzed = Analyzed.of(await analyze_execution(ctx, files, project), ctx.now())
    if as_json:
        show_json(analyzed.as_dict())
    else:
        show(*_report(analyzed.analysis))


def _report(analysis: ExecutionAnalysis) -> Iterator[Line | str]:
    yield line(bold(clip(analysis.execution_id, 200)), dim(f" · {analysis.agent_type}"))
    yield (
        f"{count(analysis.total_tasks, 'task')}: {analysis.successful_tasks:,} passed, "
        f"{analysis.failed_tasks:,} failed, {analysis.retried_tasks:,} retried."
    )
    described = {task.task_id: task.description for task in analysis.tasks}
    errors = [_error_line(error, described[error.task_id]) for error in analysis.errors]
    yield from _section("Errors", errors)
    yield from _section("Files changed", [line(file) for file in analysis.files_changed])
    yield from _section("Gotchas", [with_code(gotcha.fix) for gotcha in analysis.extracted_gotchas])
    patterns = [with_code(pattern.description) for pattern in analysis.extracted_patterns]
    yield from _section("Patterns", patterns)
    if analysis.malformed_lines:
        yield f"Skipped {count(analysis.malformed_lines, 'malformed line')}."
    if analysis.skipped:
        yield f"Nothing was learned, because {analysis.skipped}. --project names its project."


def _error_line(error: TaskError, task: str) -> Line:
    return line(dim(f"{error.category} "), code(task, 60), f" {clip(error.message, 100)}")


def _section(title: str, rows: list[Line]) -> Iterator[Line | str]:
    if rows:
        yield from ("", line(bold(title)))
    yield from (line("  ", *row) for row in rows[:MOST_SHOWN])
    if len(rows) > MOST_SHOWN:
        yield line(dim(f"  and {len(rows) - MOST_SHOWN:,} more, which --json lists"))
