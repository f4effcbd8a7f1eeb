"""`signkeeper knowledge`: looking up lessons."""

from pathlib import Path

import click

from ...core.context import Context
from ...core.domain.finding import Kind
from ...core.domain.knowledge import Query
from ...core.reports.knowledge import look_up
from ..views.json import Knowledge, KnowledgeEntry
from ..views.text import Line, bold, count, dim, line, with_code
from .context import with_context
from .options import json_option, project_option
from .terminal import show, show_groups, show_json

ACTIONS = ("create", "update", "delete", "read", "run")


@click.command("knowledge")
@click.option("--type", "kind", type=click.Choice(Kind, case_sensitive=False))
@click.option("--file", default="", metavar="GLOB or PATH", help="Those about such files.")
@click.option("--action", type=click.Choice(ACTIONS, case_sensitive=False))
@click.option("--min-confidence", type=click.FloatRange(0, 1), default=0.0)
@project_option
@click.option("--limit", type=click.IntRange(0), default=50, show_default=True)
@click.option("--offset", type=click.IntRange(0), default=0)
@json_option
@with_context
async def knowledge_command(
    ctx: Context,
    kind: Kind | None,
    file: str,
    action: str | None,
    min_confidence: float,
    project: Path | None,
    limit: int,
    offset: int,
    as_json: bool,
) -> None:
    """Look up gotchas, patterns and decisions, best first, whether or not they are proposed."""
    query = Query(
        kind=kind,
        file=file,
        action=action or "",
        min_confidence=min_confidence,
        project=str(project or ""),
        limit=limit,
        offset=offset,
    )
    found = Knowledge.of(await look_up(ctx, query), ctx.now())
    if as_json:
        show_json(found.as_dict())
        return
    show_groups(map(_lines, found.entries))
    if not found.total:
        show("Nothing matches in the transcripts that have been read.")
    elif len(found.entries) < found.total:
        show(f"{len(found.entries):,} of {found.total:,}. --limit and --offset show the rest.")


def _lines(entry: KnowledgeEntry) -> list[Line]:
    facts = [
        Path(entry.project).name,
        f"{entry.confidence:.0%}",
        f"seen {count(entry.occurrences, 'time')}",
        ", ".join(entry.file_patterns),
        ", ".join(entry.action_types).lower(),
    ]
    heading = line(bold(entry.type.capitalize()), dim(" · ".join(["", *filter(None, facts)])))
    return [heading, with_code(entry.content)]
