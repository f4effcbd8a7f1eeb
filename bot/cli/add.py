from pathlib import Path

import click

from ...core.config.locations import expanded
from ...core.context import Context
from ...core.domain.proposal import PendingWork, Status
from ...core.projects import current_project, in_main_checkout
from ...core.reports.proposals import get_proposal
from ...core.review import verdicts
from ...core.review.apply import apply
from ...core.review.maintain import watch_signs
from ...core.review.submit import Entry, diff_of, submit
from ..views.card import receipt
from .context import reviewer, with_context
from .review import proposal_json
from .terminal import ask, json_option, show, show_json

QUESTIONS = {
    "title": "A short title:",
    "problem": "What goes wrong?",
    "solution": "What should the agent do?",
}

target_option = click.option(
    "--target", metavar="FILE", help="An instruction file of this project."
)
dry_option = click.option(
    "--dry-run", "dry", is_flag=True, help="Print the diff, and store and change nothing."
)


@click.command("add")
@click.option("--title", help="A few words.")
@click.option("--problem", help="What goes wrong.")
@click.option("--solution", help="What the agent should do.")
@target_option
@click.option("--apply", "at_once", is_flag=True, help="Write and commit it at once.")
@dry_option
@json_option
@with_context
async def add_command(
    ctx: Context,
    /,
    target: str | None,
    at_once: bool,
    dry: bool,
    as_json: bool,
    **given: str | None,
) -> None:
    """Add a lesson for the project of the current folder. Asks for what is missing."""
    root = current_project()
    title, problem, solution = (_field(name, given[name]) for name in QUESTIONS)
    entry = Entry(
        title=title, problem=problem, solution=solution, target=from_here(target), verbatim=at_once
    )
    if dry:
        show_diff(await diff_of(ctx, root, [entry], again=True), as_json)
        return
    await watch_signs(ctx)  # its twin may have been deleted or reverted since the last scan
    proposal, new = await submit(ctx, root, entry, again=True)
    if at_once:
        number = (await verdicts.approve(ctx, proposal.id, by=reviewer())).id
        await apply(ctx, lambda one: one.id == number)
        proposal = await get_proposal(ctx, number)
    if as_json:
        show_json(proposal_json(ctx, proposal))
    else:
        pending = proposal.status == Status.PENDING
        state = "It waits for `signkeeper review`." if pending else receipt(proposal)
        show(f"{'Added' if new else 'That is already'} #{proposal.id}. {state}")
        if not Path.cwd().is_relative_to(root):
            show(f"Signs go to the main checkout, {root}, and not to this worktree.")
    if at_once and proposal.pending_work == PendingWork.WRITE:
        raise click.exceptions.Exit(1)


def from_here(target: str | None) -> str:
    return str(in_main_checkout(expanded(target).absolute())) if target else ""


def show_diff(diff: str, as_json: bool, *, if_empty: str = "Nothing would change.") -> None:
    if as_json:
        show_json({"diff": diff})
    else:
        click.echo(diff or f"{if_empty}\n", nl=False)


def _field(name: str, given: str | None) -> str:
    answer = ask(QUESTIONS[name]) if given is None else given
    if not (answer and answer.strip()):
        raise click.UsageError(f"The {name} is missing. Give it with --{name}.")
    return answer
