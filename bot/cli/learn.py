"""`signkeeper learn` and `learnings`: an improvement loop's learnings."""

from dataclasses import asdict
from typing import BinaryIO

import click

from ...core import updater
from ...core.exchange.learnings import from_json, to_json
from ...core.text.files import LARGEST_FILE, decode
from ...core.updater import Learning, Recorded
from ..views.text import Line, bold, count, dim, line, with_code
from .options import absolute_target, dry_option, json_option, target_option
from .terminal import show, show_diff, show_json, warn


@click.command("learn")
@click.argument("file", type=click.File("rb"), default="-")
@click.option("--apply", "at_once", is_flag=True, help="Write them at once, in one commit.")
@dry_option
@click.option("--no-create", is_flag=True, help="Fail if the instruction file does not exist.")
@target_option
@json_option
def learn_command(
    file: BinaryIO, at_once: bool, dry: bool, no_create: bool, target: str | None, as_json: bool
) -> None:
    """Record an improvement loop's learnings, from JSON in FILE or on standard input.

    The JSON is one learning, a list of them, or an iteration result. A learning is like

    \b
    {"type": "success", "hypothesis": "…", "outcome": "…", "lesson": "…"}
    """
    if file.isatty():
        raise click.UsageError("Name a JSON file, or pipe the JSON in.")
    name = getattr(file, "name", "<stdin>")
    recorded = updater.record(
        from_json(decode(file.read(LARGEST_FILE + 1), name), name),
        target=absolute_target(target),
        apply=at_once,
        dry_run=dry,
        create=not no_create,
    )
    warn(recorded.warnings)
    if dry:
        show_diff(recorded.diff, as_json)
    elif as_json:
        show_json(asdict(recorded))
    else:
        show(_outcome(recorded))
    if recorded.trouble and not recorded.written:
        raise click.exceptions.Exit(1)


def _outcome(recorded: Recorded) -> str:
    why = recorded.trouble.rstrip(".")
    if recorded.written:
        wrote = f"Wrote {count(recorded.written, 'learning')} to {recorded.file.name}"
        if recorded.commit:
            return f"{wrote}, committed as {recorded.commit[:7]}."
        return f"{wrote}; not committed, because {why}." if why else f"{wrote}."
    if why:
        return f"Approved, but not written yet: {why}. `signkeeper apply` tries again."
    if recorded.added:
        return f"Proposed {count(recorded.added, 'learning')} for `signkeeper review`."
    return "Nothing new: that is known already." if recorded.proposals else "Nothing to learn."


@click.command("learnings")
@target_option
@json_option
def learnings_command(target: str | None, as_json: bool) -> None:
    """Read an improvement loop's learnings back from the instruction file."""
    learnings = updater.read(target=absolute_target(target))
    if as_json:
        show_json([to_json(learning) for learning in learnings])
    else:
        show(*map(_line, learnings) if learnings else ["The file holds no learnings."])


def _line(learning: Learning) -> Line:
    iteration = learning.iteration and f"iteration {learning.iteration}"
    facts = ", ".join(filter(None, [learning.type, learning.date, iteration, *learning.tags]))
    return line(bold(learning.hypothesis), dim(f" ({facts}): "), *with_code(learning.lesson))
