"""`signkeeper add`: a lesson typed by hand."""

from pathlib import Path

import click

from ...core.context import Context
from ...core.domain.proposal import PendingWork, Status
from ...core.domain.sign import Layout
from ...core.projects import current_project
from ...core.reports.proposals import get_proposal
from ...core.review import verdicts
from ...core.review.apply import apply
from ...core.review.maintain import watch_signs
from ...core.review.submit import Entry, diff_of, submit
from ...core.review.wording import warnings_of
from ..views.card import progress_text
from ..views.json import proposal_json
from .context import reviewer, with_context
from .options import absolute_target, dry_option, json_option, target_option
from .terminal import ask, show, show_diff, show_json, warn

QUESTIONS = {
    "title": "A short title (optional):",
    "problem": "What goes wrong (optional)?",
    "solution": "What should the agent do?",
}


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
    """Add a lesson for the project of the current folder. Only the solution is needed."""
    root = current_project()
    is_one_line = Layout(ctx.signs_for(root).layout) == Layout.BULLET
    for name in ["solution"] if is_one_line else QUESTIONS:
        if given[name] is None:
            given[name] = ask(QUESTIONS[name])
    title, problem, solution = ((given[name] or "").strip() for name in QUESTIONS)
    if not solution:
        raise click.UsageError("The solution is missing. Give it with --solution.")
    entry = Entry(
        title=title,
        problem=problem,
        solution=solution,
        target=absolute_target(target),
        verbatim=at_once,
    )
    if dry:
        show_diff(await diff_of(ctx, root, [entry], again=True), as_json)
        return
    await watch_signs(ctx)  # An identical sign may have been deleted since the last scan.
    proposal, new = await submit(ctx, root, entry, again=True)
    if at_once:
        number = (await verdicts.approve(ctx, proposal.id, by=reviewer())).id
        await apply(ctx, lambda candidate: candidate.id == number)
        proposal = await get_proposal(ctx, number)
    warn(warnings_of(proposal))
    if as_json:
        show_json(proposal_json(ctx, proposal))
    else:
        pending = proposal.status == Status.PENDING
        state = "It waits for `signkeeper review`." if pending else progress_text(proposal)
        show(f"{'Added' if new else 'That is already'} #{proposal.id}. {state}")
        if not Path.cwd().is_relative_to(root):
            show(f"Signs go to the main checkout, {root}, and not to this worktree.")
    if at_once and proposal.pending_work == PendingWork.WRITE:
        raise click.exceptions.Exit(1)
