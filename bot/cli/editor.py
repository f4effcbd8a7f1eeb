"""`signkeeper editor`: setting the editor up, and seeing what it would be sent."""

import sys

import click

from ...core.config.locations import config_file
from ...core.config.schema import ModelSettings
from ...core.context import Context
from ...core.domain.errors import NotFound, UserError
from ...core.learn import consent
from ...core.model.asking import CLIENTS, back_end, estimate
from ...core.reports.knowledge import find_projects
from ..views.text import count
from .consent import ask_consent, heading, project_pattern, switch_off
from .context import with_context
from .extract import extract
from .terminal import interactive, tell


@click.group("editor")
def editor_command() -> None:
    """Set up the model that finds and words lessons, or see what it would be sent."""


@editor_command.command("setup")
@click.option("--client", metavar="COMMAND", help="claude, codex, or a path to either.")
@click.option("--url", metavar="URL", help="An OpenAI-compatible endpoint, instead of a client.")
@click.option("--name", metavar="MODEL", help="The model to ask, such as opus.")
@click.option("--off", is_flag=True, help="Send nothing more to a model.")
@with_context
async def setup_command(
    ctx: Context, client: str | None, url: str | None, name: str | None, off: bool
) -> None:
    """Say what would be sent and what it costs, and ask whether it may be."""
    if (client and url) or (off and (client or url or name)):
        raise click.UsageError("Give either --client or --url, and give --off alone.")
    if off:
        await switch_off(ctx)
        return
    if not interactive():
        raise UserError(
            "This asks a question, so run it at a terminal. "
            f'Or write a [model] table with send = "all" in {config_file()}.'
        )
    choice = await consent.named_choice(command=client or "", url=url or "", name=name or "")
    if url and not choice.settings.key:
        prompt = "Its key, or Enter if it needs none"
        key = click.prompt(prompt, "", hide_input=True, show_default=False, err=True)
        choice = consent.with_key(choice, key)
    await ask_consent(ctx, choice)


@editor_command.command("show")
@click.argument("project", required=False)
@with_context
async def show_command(ctx: Context, project: str | None) -> None:
    """Print the text that would be sent to the model. Sends nothing.

    PROJECT is a folder or a name; without it, every project is shown. Only the text itself goes
    to stdout.
    """
    await extract(ctx, None, None)
    projects = await find_projects(ctx, project_pattern(project) if project else "")
    if project and not projects:
        raise NotFound(f"No project with a session is {project}. Give its folder or its name.")
    off = consent.saved_settings() or ModelSettings(command=CLIENTS[0])
    settings = ctx.config.model or off.model_copy(update={"send": "all"})
    plans = [await consent.plan(ctx, settings, each.root) for each in projects]
    questions = [planned for plan in plans for planned in plan.questions]
    if not questions:
        tell("Nothing would be sent now: it is read, left out, or waiting for more sessions.")
        return
    for planned in questions:
        tell(heading(planned))
        sys.stdout.buffer.write(planned.question.prompt.encode(errors="replace"))
        sys.stdout.flush()
    tokens = sum(estimate(settings, planned.question) for planned in questions)
    tell(f"\n{count(len(questions), 'question')}: about {tokens:,} tokens, with the answers.")
    if len(questions) > len({planned.project for planned in questions}):
        tell("A project's later questions will also list the lessons found by then.")
    if also := back_end(settings).ALSO_SENDS:
        tell(also)
    if not ctx.config.model:
        tell("The editor is off, so none of it is sent. `signkeeper editor setup` switches it on.")
