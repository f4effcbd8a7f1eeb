import asyncio
from functools import partial
from pathlib import Path

import click

from ...core.config.file import load_config
from ...core.config.schema import Config
from ...core.learn.preview import PreviewedLesson, preview
from ...core.text.redact import scrub
from .. import logs
from ..views.reports import editor_could_read
from ..views.text import Line, bold, count, dim, line, with_code
from .options import json_option
from .terminal import progress_bar, show, show_groups, show_json, tell


@click.command("preview")
@click.argument("path", type=click.Path(exists=True, path_type=Path))
@click.option("--model", "with_model", is_flag=True, help="Also ask the configured model.")
@click.option("--explain", is_flag=True, help="Say which lessons were dropped, and why.")
@json_option
def preview_command(path: Path, with_model: bool, explain: bool, as_json: bool) -> None:
    """Show what a transcript, or a folder of them, would teach. Stores nothing."""
    config = _with_model() if with_model else Config()
    logs.set_up(partial(scrub, secrets=config.secrets))
    with progress_bar() as progress:
        found = asyncio.run(preview(path, config, progress=progress))
    if with_model:
        used = f"{found.spent.total:,} tokens in {count(found.spent.calls_today, 'call')}"
        tell(f"The model used {used}. {count(found.unanswered, 'call')} went unanswered.")
    for dropped in found.dropped if explain else ():
        tell(f"Dropped, because {dropped.reason.rstrip('.')}: {dropped.rule}")
    for warning in found.warnings:
        tell(warning)
    lessons = found.lessons
    if as_json:
        show_json({"lessons": [_as_json(lesson) for lesson in lessons]})
        return
    show_groups(map(_lines, lessons))
    cards = sum(lesson.promoted for lesson in lessons)
    show(f"{count(len(lessons), 'lesson')}, of which {cards} would be sent as a card.")
    if found.unexplained and not with_model:
        show(editor_could_read(found.unexplained))


def _with_model() -> Config:
    """The defaults, with the configured model. The other tables hold secrets to keep from it."""
    from .with_model import model_settings

    config = load_config()
    # The allowance for the history is spent once, and a preview could not record that.
    model = model_settings(config)
    left_out = [*model.exclude, *config.projects.exclude]
    model = model.model_copy(update={"history_tokens": 0, "exclude": left_out})
    return Config(model=model, telegram=config.telegram, api=config.api)


def _as_json(lesson: PreviewedLesson) -> dict[str, object]:
    sign = lesson.proposal.sign
    return {
        "rule": sign.solution,
        "title": sign.title,
        "problem": sign.problem,
        "kind": lesson.proposal.lesson.finding.kind,
        "confidence": lesson.confidence / 100,
        "promoted": lesson.promoted,
        "scope": "personal" if lesson.proposal.lesson.finding.personal else "project",
        "by_model": lesson.proposal.by_model,
        "evidence": [{"session": seen.session, "ref": seen.ref} for seen in lesson.evidence],
    }


def _lines(lesson: PreviewedLesson) -> list[Line]:
    sign = lesson.proposal.sign
    sessions = count(len({seen.session for seen in lesson.evidence}), "session")
    facts = f" · {lesson.confidence}% · {sessions}"
    if lesson.promoted:
        facts += " · card"
    if lesson.proposal.by_model:
        facts += " · worded by a model"
    return [
        line(bold(sign.title), dim(facts)),
        with_code(sign.solution),
        line(dim(sign.problem)),
    ]
