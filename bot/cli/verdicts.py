"""`signkeeper approve`, `reject`, `undo` and `apply`."""

import click

from ...core.context import Context
from ...core.domain.proposal import PendingWork
from ...core.reports.proposals import with_pending_work
from ...core.review import verdicts
from ...core.review.apply import apply, dry_run
from ...core.review.wording import warnings_of
from ..views.card import progress_text
from ..views.json import proposal_json
from .context import reviewer, with_context
from .options import json_option
from .review import apply_and_report
from .terminal import show, show_diff, show_json, warn


def _number(text: str) -> int:
    if not text.removeprefix("#").isdecimal():
        raise ValueError("give the number on the card, such as 12.")
    return int(text.removeprefix("#"))


number_argument = click.argument("number", type=_number)


@click.command("approve")
@number_argument
@click.option("--revision", type=int, help="Refuse if the text has changed since this revision.")
@click.option("--solution", help="Approve it with this wording instead.")
@with_context
async def approve_command(
    ctx: Context, number: int, revision: int | None, solution: str | None
) -> None:
    """Approve one proposal, and write and commit its sign."""
    if solution is not None:
        wording = {"solution": solution}
        revised = await verdicts.revise(ctx, number, wording=wording, revision=revision)
        number, revision = revised.id, revised.revision
        warn(warnings_of(revised))
    await apply_and_report(
        ctx, await verdicts.approve(ctx, number, by=reviewer(), revision=revision)
    )


@click.command("reject")
@number_argument
@click.argument("reason", nargs=-1)
@with_context
async def reject_command(ctx: Context, number: int, reason: tuple[str, ...]) -> None:
    """Reject one proposal. It is not asked again."""
    notes = " ".join(reason)
    await apply_and_report(ctx, await verdicts.reject(ctx, number, by=reviewer(), notes=notes))


@click.command("undo")
@number_argument
@with_context
async def undo_command(ctx: Context, number: int) -> None:
    """Take a sign out again, in a new commit; or reopen a rejected proposal."""
    await apply_and_report(ctx, await verdicts.undo(ctx, number, by=reviewer()))


@click.command("apply")
@click.option("--commit/--no-commit", default=True, help="With --no-commit, only write.")
@click.option("--dry-run", "dry", is_flag=True, help="Print the diff, and change nothing.")
@json_option
@with_context
async def apply_command(ctx: Context, commit: bool, dry: bool, as_json: bool) -> None:
    """Finish whatever is approved but not yet written or committed, with one commit a file.

    Exits with 1 if something could not be written.
    """
    if dry:
        diff = await dry_run(ctx, await with_pending_work(ctx))
        show_diff(diff, as_json, if_empty="Nothing is waiting to be written.")
        return
    tried = await apply(ctx, commit=commit, grouped=True)
    if as_json:
        show_json({"proposals": [proposal_json(ctx, proposal) for proposal in tried]})
    else:
        lines = [
            f"#{proposal.id} in {proposal.project.name}: {progress_text(proposal)}"
            for proposal in tried
        ]
        show(*lines or ["Nothing is waiting to be written or committed."])
    if any(proposal.pending_work == PendingWork.WRITE for proposal in tried):
        raise click.exceptions.Exit(1)
