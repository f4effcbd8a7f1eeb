"""The `signkeeper` command."""

import json
from pathlib import Path

import click


@click.group()
def main() -> None:
    """Find the mistakes that coding agents repeat."""


@main.command("preview")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--json", "as_json", is_flag=True)
def preview_command(path: Path, as_json: bool) -> None:
    from ...core.preview import preview

    lessons = [
        {
            "rule": item.finding.rule,
            "title": item.finding.title,
            "problem": item.finding.problem,
            "kind": item.finding.kind,
            "confidence": item.confidence / 100,
            "promoted": item.promoted,
            "evidence": [{"session": s.session, "ref": s.ref} for s in item.finding.evidence],
        }
        for item in preview(path)
    ]
    if as_json:
        click.echo(json.dumps({"lessons": lessons}))
        return
    for lesson in lessons:
        click.echo("{promoted} {confidence} {title}\n  {problem}\n  {rule}".format_map(lesson))
