from pathlib import Path

import click

from ...core.learn.preview import Previewed, preview
from ..views.text import Line, bold, count, dim, line, with_code
from .options import json_option
from .terminal import progress_bar, show, show_groups, show_json, tell


@click.command("preview")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--model", "with_model", is_flag=True, help="Also ask the configured model.")
@json_option
def preview_command(path: Path, with_model: bool, as_json: bool) -> None:
    """Show what a transcript, or a folder of them, would teach. Stores nothing."""
    troubles: list[str] = []
    with progress_bar() as progress:
        if with_model:
            from .with_model import preview_with_model

            lessons = preview_with_model(path, progress, troubles.append)
        else:
            lessons = preview(path, progress=progress, warn=troubles.append)
    for trouble in troubles:
        tell(trouble)
    if as_json:
        show_json({"lessons": [_as_json(lesson) for lesson in lessons]})
        return
    show_groups(map(_lines, lessons))
    cards = sum(lesson.promoted for lesson in lessons)
    show(f"{count(len(lessons), 'lesson')}, of which {cards} would be sent as a card.")


def _as_json(lesson: Previewed) -> dict[str, object]:
    finding = lesson.finding
    return {
        "rule": finding.rule,
        "title": finding.title,
        "problem": finding.problem,
        "kind": finding.kind,
        "confidence": lesson.confidence / 100,
        "promoted": lesson.promoted,
        "by_model": lesson.by_model,
        "evidence": [{"session": seen.session, "ref": seen.ref} for seen in finding.evidence],
    }


def _lines(lesson: Previewed) -> list[Line]:
    finding = lesson.finding
    sessions = count(len({seen.session for seen in finding.evidence}), "session")
    facts = f" · {lesson.confidence}% · {sessions}"
    if lesson.promoted:
        facts += " · card"
    if lesson.by_model:
        facts += " · worded by a model"
    return [
        line(bold(finding.title), dim(facts)),
        with_code(finding.rule),
        line(dim(finding.problem)),
    ]
