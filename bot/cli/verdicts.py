"""`signkeeper approve`, `reject`, `later`, `undo`, `again` and `apply`."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

import click

from ...core.context import Context
from ...core.domain.errors import NotFound, UserError
from ...core.domain.proposal import PendingWork, Proposal, Status
from ...core.projects import current_project_if_any
from ...core.reports.proposals import get_proposal, with_pending_work
from ...core.review import verdicts
from ...core.review.apply import apply, apply_verdict, dry_run
from ...core.review.deliver import follow_deliveries
from ...core.review.wording import warnings_of
from ...core.text.durations import duration, duration_or_none
from ...core.text.numbers import leading_numbers
from ..views.card import progress_text, project_text, put_off_text, verdict_text
from ..views.json import proposal_json
from .context import reviewer, with_context
from .options import json_option, numbers_argument, numbers_in
from .terminal import show, show_diff, show_json, tell, warn


@click.command("approve")
@numbers_argument
@click.option("--revision", type=int, help="Refuse if the text has changed since this revision.")
@click.option("--solution", help="Approve it with this wording instead.")
@json_option
@with_context
async def approve_command(
    ctx: Context, numbers: Sequence[int], revision: int | None, solution: str | None, as_json: bool
) -> None:
    """Approve proposals, and write and commit their signs.

    Give one number or several, as in `12`, `9 11` or `9-12`.
    """
    if len(numbers) > 1 and (revision, solution) != (None, None):
        raise click.UsageError("--revision and --solution are for one proposal. Give one number.")
    wording = {} if solution is None else {"solution": solution}

    async def approve(number: int) -> Proposal:
        approved = await verdicts.approve_reworded(
            ctx, number, wording, by=reviewer(), revision=revision
        )
        warn(warnings_of(approved) if wording else ())
        return await _applied(ctx, approved)

    await _for_each(ctx, numbers, approve, as_json)


@click.command("reject")
@click.argument("words", nargs=-1, required=True, metavar="NUMBER... [REASON]")
@json_option
@with_context
async def reject_command(ctx: Context, words: Sequence[str], as_json: bool) -> None:
    """Reject proposals, with a reason if you like. They are not asked again.

    After several numbers, put the reason in quotes: reject 9 11 "out of date".
    """
    numbers, reason = await _numbers_and_reason(ctx, words)

    async def reject(number: int) -> Proposal:
        return await verdicts.reject(ctx, number, by=reviewer(), notes=reason)

    await _for_each(ctx, numbers, reject, as_json)


@click.command("later")
@click.argument("words", nargs=-1, required=True, metavar="NUMBER... [TIME]")
@json_option
@with_context
async def later_command(ctx: Context, words: Sequence[str], as_json: bool) -> None:
    """Put proposals off until tomorrow, or for a time such as 3d or 1w."""
    now, split = ctx.now(), _count_numbers(words)
    # In "11 3 days", the last number belongs to the time.
    if split > 1 and duration_or_none(" ".join(words[split - 1 :]), now) is not None:
        split -= 1
    numbers = numbers_in(words[: max(split, 1)])
    try:
        span = duration(" ".join(words[split:]), now) if words[split:] else verdicts.LATER
    except UserError as error:
        raise click.UsageError(str(error)) from None
    describe = partial(put_off_text, now=now)
    await _for_each(ctx, numbers, lambda n: verdicts.postpone(ctx, n, span), as_json, describe)


@click.command("undo")
@numbers_argument
@json_option
@with_context
async def undo_command(ctx: Context, numbers: Sequence[int], as_json: bool) -> None:
    """Take signs out again, in a new commit; or reopen rejected proposals."""

    async def undo(number: int) -> Proposal:
        return await _applied(ctx, await verdicts.undo(ctx, number, by=reviewer()))

    await _for_each(ctx, numbers, undo, as_json)


@click.command("again")
@numbers_argument
@json_option
@with_context
async def again_command(ctx: Context, numbers: Sequence[int], as_json: bool) -> None:
    """Propose signs anew that were taken out."""
    await _for_each(ctx, numbers, lambda n: verdicts.propose_again(ctx, n), as_json, _again_text)


@click.command("apply")
@click.option("--commit/--no-commit", default=True, help="With --no-commit, only write.")
@click.option("--dry-run", "dry", is_flag=True, help="Print the diff, and change nothing.")
@json_option
@with_context
async def apply_command(ctx: Context, commit: bool, dry: bool, as_json: bool) -> None:
    """Finish whatever is approved but not yet written, committed or pushed.

    Exits with 1 if something could not be written.
    """
    if dry:
        diff = await dry_run(ctx, await with_pending_work(ctx))
        show_diff(diff, as_json, if_empty="Nothing is waiting to be written.")
        return
    tried = await apply(ctx, commit=commit, grouped=True)
    if commit and not any(proposal.stage for proposal in tried):
        await follow_deliveries(ctx, at_once=True, here=current_project_if_any())
    if as_json:
        show_json({"proposals": [proposal_json(ctx, proposal) for proposal in tried]})
    else:
        lines = [
            f"#{proposal.id} ({project_text(proposal)}): {progress_text(proposal)}"
            for proposal in tried
        ]
        show(*lines or ["Nothing is waiting to be written or committed."])
    if any(proposal.pending_work == PendingWork.WRITE for proposal in tried):
        raise click.exceptions.Exit(1)


async def _for_each(
    ctx: Context,
    numbers: Sequence[int],
    act: Callable[[int], Awaitable[Proposal]],
    as_json: bool,
    describe: Callable[[Proposal], str] | None = None,
) -> None:
    """Act on each proposal and print the result. One that fails does not stop the others."""
    done, errors = [], []
    for number in numbers:
        try:
            proposal = await act(number)
        except UserError as error:
            tell(f"Error: {error}")
            errors.append({"number": number, "error": str(error)})
            continue
        done.append(proposal)
        if as_json:
            continue
        text = (describe or verdict_text)(proposal)
        is_named = len(numbers) == 1 or text.startswith(("#", "⏰ #"))
        show(text if is_named else f"#{number} {text}", *filter(None, [proposal.warning]))
    if as_json:
        show_json({"proposals": [proposal_json(ctx, each) for each in done], "errors": errors})
    if errors:
        raise click.exceptions.Exit(1)


async def _applied(ctx: Context, decided: Proposal) -> Proposal:
    await apply_verdict(ctx, decided)
    return await get_proposal(ctx, decided.id)


def _again_text(proposal: Proposal) -> str:
    if proposal.is_sign:
        return f"#{proposal.id} already has this rule in {proposal.file}."
    return f"#{proposal.id} proposes it anew. `signkeeper approve {proposal.id}` writes it."


def _count_numbers(words: Sequence[str]) -> int:
    """How many of the first arguments hold nothing but numbers."""
    for index, word in enumerate(words):
        numbered = leading_numbers(word)
        if numbered.text or not numbered.numbers:
            return index
    return len(words)


async def _numbers_and_reason(ctx: Context, words: Sequence[str]) -> tuple[Sequence[int], str]:
    split = max(_count_numbers(words), 1)
    last, rest = words[split - 1], words[split:]
    # In `12 3 sessions prove nothing`, only quotes can say whether the 3 is a proposal.
    if split > 1 and len(rest) > 1 and last.isdecimal():
        with suppress(NotFound):
            if (await get_proposal(ctx, int(last))).status == Status.PENDING:
                raise click.UsageError(
                    f"Is {last} a proposal, or the start of the reason? Put the reason in quotes."
                )
        split -= 1
    return numbers_in(words[:split]), " ".join(words[split:])
