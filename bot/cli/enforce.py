"""`signkeeper enforce` and `guard`."""

import re
from pathlib import Path

import click

from ...core.config.locations import expand_home
from ...core.context import Context
from ...core.domain.errors import UserError
from ...core.domain.guard import Guard
from ...core.guards import enforce, health, settings
from ...core.guards.decide import matcher_of
from ...core.guards.enforce import Plan, Rule
from ...core.guards.matcher import Matcher
from ...core.projects import current_project, in_main_checkout
from ...core.review.maintain import watch_signs
from .. import hook
from ..views.guard import matcher_lines, plan_lines
from ..views.text import bold, count, line, with_code
from .context import with_context
from .options import json_option, numbers_in
from .terminal import ask, interactive, show, show_json, tell, warn


@click.command("enforce")
@click.argument("which", required=False, metavar="[NUMBER | FILE:LINE]")
@click.option("--off", is_flag=True, help="Switch the guard off, or with --hook, remove the hook.")
@click.option("--dry-run", "dry", is_flag=True, help="Show the trial, and switch nothing on.")
@click.option("--hook", "only_hook", is_flag=True, help="Install the hook in your agents.")
@click.option("--prune", is_flag=True, help="Drop the guards whose rules have changed or gone.")
@json_option
@with_context
async def enforce_command(
    ctx: Context,
    which: str | None,
    off: bool,
    dry: bool,
    only_hook: bool,
    prune: bool,
    as_json: bool,
) -> None:
    """Have agents' calls denied when they break a sign, or a line of your own.

    It first shows what the guard matches, and what it would have stopped so far. With no
    argument, it lists the guards.
    """
    if only_hook and (which or dry or as_json):
        raise click.UsageError("--hook goes alone, or with --off.")
    if prune and (which or off or dry or only_hook):
        raise click.UsageError("--prune goes alone, or with --json.")
    if off and dry:
        raise click.UsageError("Give --off or --dry-run, not both.")
    if only_hook:
        await _change_hook(ctx, remove=off)
        return
    if not which and (off or dry):
        raise click.UsageError("Give a sign's number, such as 12, or a line, such as CLAUDE.md:7.")
    await watch_signs(ctx)  # A sign may have been reworded or deleted by hand.
    if prune:
        for guard in await health.forget_stopped(ctx):
            tell(f"Dropped the guard for: {guard.rule}")
    if not which:
        _list(await enforce.guards_in_force(ctx), as_json)
        warn(await health.guard_problems(ctx))
    elif off:
        await _switch_off(ctx, await _rule(ctx, which), as_json)
    else:
        await _switch_on(ctx, await _rule(ctx, which), dry=dry, as_json=as_json)


@click.command("guard", context_settings={"ignore_unknown_options": True})
@click.argument("ignored", nargs=-1, metavar="")
def guard_command(ignored: tuple[str, ...]) -> None:
    """The agents' hook: read an event on stdin, and print a denial or nothing."""
    hook.main()


async def _rule(ctx: Context, which: str) -> Rule:
    if place := re.fullmatch(r"(.+):([0-9]{1,9})", which):
        file = in_main_checkout(expand_home(place[1]).absolute())
        return await enforce.rule_of_line(ctx, current_project(), file, int(place[2]))
    number, *more = numbers_in([which])
    if more:
        raise click.UsageError("Give one number, such as 12.")
    return await enforce.rule_of_sign(ctx, number)


async def _switch_on(ctx: Context, rule: Rule, *, dry: bool, as_json: bool) -> None:
    plan = await enforce.plan_for(ctx, rule)
    asks = interactive() and not as_json
    if not as_json:
        show(*plan_lines(plan), "")
    if not dry:
        if asks and not _agrees("Switch it on?"):
            raise click.ClickException("It was not switched on.")
        await enforce.switch_on(ctx, rule)
    if as_json:
        show_json(_plan_json(plan) | {"switched_on": not dry})
    else:
        show("Nothing was switched on." if dry else "The guard is on.")
    if dry:
        return
    if asks and not await settings.was_declined(ctx):
        await _offer_hook(ctx)
    warn(settings.hook_problems())


async def _switch_off(ctx: Context, rule: Rule, as_json: bool) -> None:
    was_on = await enforce.switch_off(ctx, rule)
    if as_json:
        show_json({"number": rule.sign, "switched_off": was_on})
    else:
        show("The guard is off. The rule stays." if was_on else f"{rule.name} has no guard.")


def _list(guards: list[Guard], as_json: bool) -> None:
    if as_json:
        show_json({"guards": [_guard_json(guard) for guard in guards]})
        return
    for guard in guards:
        name = f"#{guard.proposal}" if guard.proposal else guard.file.name
        where = "every project" if guard.everywhere else guard.root.name
        show(line(bold(name), f" in {where}: ", *with_code(guard.rule)))
        show(*matcher_lines(matcher_of(guard)), f"Blocked: {count(guard.blocked, 'call')}.", "")
    if guards:
        warn(settings.hook_problems())
    else:
        show("No guard is on. `signkeeper enforce NUMBER` makes one of a sign.")


async def _change_hook(ctx: Context, *, remove: bool) -> None:
    if not interactive():
        raise UserError("Your agents' settings are changed only at a terminal. Run this at one.")
    if remove:
        found = [each for each in settings.agents_here() if each.has_our_hook()]
        for each in found:
            each.remove()
            show(f"Removed the hook from {each.path}.")
        await settings.remember_answer(ctx, declined=True)
        show("No guard works until `signkeeper enforce --hook`.")
        return
    await _offer_hook(ctx)
    problems = settings.hook_problems()
    warn(problems)
    if not problems:
        show("The hook is in place.")
    elif not any(each.is_installed() for each in settings.agents_here()):
        raise click.exceptions.Exit(1)


async def _offer_hook(ctx: Context) -> None:
    missing = [each for each in settings.agents_here() if not each.is_installed()]
    if not missing:
        return
    show("", "Guards work through a hook, which your agents run before each command or edit:")
    click.echo(f"  {settings.hook_command()}")  # `show` would break it into lines.
    show("It is one entry in each of these; nothing else changes:")
    click.echo("\n".join(f"  {each.agent}: {each.path}" for each in missing))
    agrees = _agrees("Install it?")
    await settings.remember_answer(ctx, declined=not agrees)
    for each in missing if agrees else ():
        try:
            each.install()
            show(f"Installed for {each.agent}. It holds from the next session at the latest.")
        except UserError as error:
            tell(f"Not installed for {each.agent}. {error}")


def _agrees(question: str) -> bool:
    return (ask(f"{question} [y/N]") or "").casefold() in ("y", "yes")


def _plan_json(plan: Plan) -> dict[str, object]:
    rule, trial = plan.rule, plan.trial
    counts = {"sessions": trial.sessions, "failed": trial.failed, "worked": trial.worked}
    facts = _facts(rule.sign, rule.file, rule.text, plan.matcher, plan.allows_repeat)
    return facts | {"trial": counts}


def _guard_json(guard: Guard) -> dict[str, object]:
    facts = _facts(guard.proposal, guard.file, guard.rule, matcher_of(guard), guard.allows_repeat)
    return facts | {"blocked": guard.blocked}


def _facts(
    number: int | None, file: Path, rule: str, matcher: Matcher, allows_repeat: bool
) -> dict[str, object]:
    return {
        "number": number,
        "file": str(file),
        "rule": rule,
        "commands": [*map(str, matcher.commands)],
        "files": matcher.files,
        "allows_repeat": allows_repeat,
    }
