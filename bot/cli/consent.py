"""Asking, at a terminal, whether a model may read the user's sessions."""

from dataclasses import replace
from pathlib import Path

import click

from ...core.config.file import load_config
from ...core.config.locations import config_file
from ...core.config.schema import ModelSettings, ProjectFilter
from ...core.context import Context
from ...core.domain.errors import UserError
from ...core.learn import consent
from ...core.learn.consent import Choice, Plan
from ...core.learn.editing import Planned
from ...core.model.asking import back_end, describe
from ...core.projects import project_of
from ...core.reports.knowledge import find_projects
from ..daemon import is_running
from ..views.text import Line, bold, count, line, with_code
from .extract import extract
from .terminal import ask, interactive, show, tell

MOST_PROJECTS_NAMED = 8
PURPOSE = (
    "A model can act as the editor: it finds lessons that signkeeper's own rules miss, and words "
    "them better. You still approve every sign."
)
SENT = (
    "what you typed; failed calls, with a part of their errors and the calls that followed; a few "
    "of the agent's words; each project's instruction files; and its lessons, with your "
    "rejections and edits."
)
REDACTION = "removed first, but that can miss one, and names, paths and bits of code remain."
LATER = "`signkeeper editor setup` asks again, and can name another model."


async def offer_editor(ctx: Context) -> Context:
    """Ask if there is a question that was never answered. Returns the context to go on with."""
    if interactive() and (choice := await consent.unasked_choice(ctx)):
        await ask_consent(ctx, choice)
        return replace(ctx, config=load_config())
    return ctx


async def ask_consent(ctx: Context, choice: Choice) -> None:
    """Only a yes lets more be sent. With no answer at all, nothing changes."""
    await extract(ctx, None, None)
    settings = choice.settings
    is_wider = bool(ctx.config.model and ctx.config.model.send == "typed")
    opening = "So far the model is sent only what you typed. It can find more if it is sent more."
    show("", opening if is_wider else PURPOSE)
    plan = await consent.plan(ctx, settings)
    show(*_terms(choice), *_cost(settings, plan))
    no = "[n]o"
    if ctx.config.model:
        no += " (only what I type)" if is_wider else " (switch it off)"
    question = f"Send this? [y]es, {no}, [s]how the text, [l]eave out a project:"
    while (answer := ask(question)) is not None:
        match answer.lower():
            case "y" | "yes":
                await consent.accept(ctx, settings, plan.allowance)
                show(f"The editor is on. Its settings are under [model] in {config_file()}.")
                if is_running(ctx.folder):
                    show("Restart signkeeper to use them. Until then it sends the model nothing.")
                return
            case "n" | "no" if is_wider:
                await consent.decline(ctx)
                show(with_code(f"It stays as it was. {LATER} `--off` switches it off."))
                return
            case "n" | "no":
                await switch_off(ctx)
                return
            case "s" | "show":
                texts = (f"{heading(q)}\n{q.question.prompt}\n" for q in plan.questions)
                click.echo_via_pager("".join(texts) or "Nothing is waiting to be read.")
            case "l" | "leave":
                if pattern := await _ask_for_project(ctx, settings):
                    settings = settings.model_copy(update={"exclude": [*settings.exclude, pattern]})
                    plan = await consent.plan(ctx, settings)
                    show(*_cost(settings, plan))
            case _:
                tell("Type y to switch the editor on, or n to go on without it.")


async def switch_off(ctx: Context) -> None:
    await consent.switch_off(ctx)
    show(with_code(f"The editor is off, and nothing is sent to a model. {LATER}"))


def heading(planned: Planned) -> str:
    return f"===== A question about {planned.project.root} ====="


def project_pattern(name: str) -> str:
    """A PROJECT as a pattern of the config. A folder inside a project means that project."""
    if name not in (".", "..") and ("/" not in name or "*" in name):
        return name
    try:
        return str(project_of(Path(name)))
    except UserError:
        return ProjectFilter(include=[name]).include[0]


async def _ask_for_project(ctx: Context, settings: ModelSettings) -> str:
    roots = [
        each.root for each in await find_projects(ctx, "") if ctx.may_send(settings, each.root)
    ]
    show(*(f"  {root}" for root in roots))
    if not (name := ask("Its name or folder, or a folder above several:")):
        return ""
    pattern = project_pattern(name)
    if any(map(ProjectFilter(include=[pattern]).wants, roots)):
        return pattern
    tell(f"None of these is {name}, so nothing was left out.")
    return ""


def _terms(choice: Choice) -> list[Line]:
    also = back_end(choice.settings).ALSO_SENDS
    return [
        line(bold("Model: "), f"{describe(choice.settings)}."),
        line(bold("Paid for by: "), f"{choice.account}."),
        line(bold("Sent: "), SENT, also and f" {also}"),
        line(bold("Secrets: "), REDACTION),
    ]


def _cost(settings: ModelSettings, plan: Plan) -> list[Line]:
    daily = f"at most {settings.tokens_per_day:,} tokens a day, for what is new."
    if plan.tokens:
        largest = plan.tokens.most_common(MOST_PROJECTS_NAMED)
        names = ", ".join(root.name for root, _ in largest)
        names += ", …" if len(plan.tokens) > len(largest) else ""
        history = f"about {plan.allowance:,} tokens, once, for the history of "
        daily = f"{history}{count(len(plan.tokens), 'project')} ({names}). Beyond that, {daily}"
    lines = [line(bold("Cost: "), daily)]
    if settings.exclude:
        lines.append(line(bold("Left out: "), ", ".join(settings.exclude)))
    return lines
