"""`signkeeper review`: going through the cards in a terminal."""

from pathlib import Path

import click

from ...core.context import Context
from ...core.domain.errors import UserError
from ...core.domain.proposal import Proposal, Status
from ...core.reports.proposals import get_proposal
from ...core.review import verdicts
from ...core.review.apply import apply_verdict
from ...core.review.card import Card, card_for
from ...core.review.maintain import decay
from ...core.review.wording import fields_of
from ..views.card import card_lines, evidence_lines, verdict_text
from ..views.json import proposal_json
from ..views.text import count, dim, line
from .context import reviewer, with_context
from .options import json_option, project_option
from .terminal import ask, show, show_json, tell

KEYS = {
    "approve": "a",
    "reject": "r",
    "edit": "e",
    "skip": "s",
    "evidence": "v",
    "file": "f",
    "same": "m",
    "replace": "p",
    "quit": "q",
}


@click.command("review")
@project_option
@click.option("--no-apply", is_flag=True, help="Only record approvals, for `signkeeper apply`.")
@json_option
@with_context
async def review_command(ctx: Context, project: Path | None, no_apply: bool, as_json: bool) -> None:
    """Go through the pending lessons, best first: approve, reject, edit or skip.

    A reason may follow a rejection: "r we no longer use it". With --json, list them instead.
    """
    await decay(ctx)
    offered = [
        proposal
        for proposal in await verdicts.waiting(ctx)
        if project in (None, proposal.project.root)
    ]
    if as_json:
        show_json({"proposals": [proposal_json(ctx, proposal) for proposal in offered]})
    else:
        await review_all(ctx, offered, applying=not no_apply)


async def review_all(ctx: Context, offered: list[Proposal], *, applying: bool = True) -> None:
    now = ctx.now()
    put_off = {proposal.id for proposal in offered if proposal.due_at and proposal.due_at > now}
    if put_off:
        numbers = ", ".join(f"#{number}" for number in sorted(put_off))
        show(f"Put off for now: {numbers}. `signkeeper show NUMBER` opens one.")
    if not (offered := [proposal for proposal in offered if proposal.id not in put_off]):
        show("Nothing else waits for review." if put_off else "Nothing waits for review.")
        return
    for position, proposal in enumerate(offered, 1):
        show("", line(dim(f"{position} of {len(offered)}")))
        try:
            if not await _review_one(ctx, proposal.id, applying):
                break
        except KeyboardInterrupt:
            tell("\nStopped. Your verdicts so far are kept.")
            break
    if left := len(await verdicts.waiting(ctx)):
        show("", f"{count(left, 'lesson')} left for `signkeeper review`.")


async def _review_one(ctx: Context, number: int, applying: bool) -> bool:
    """Returns False if the reviewer quits."""
    shown = None
    while True:
        card = await card_for(ctx, number)
        if shown != card.proposal.revision:
            show(*card_lines(card))
            shown = card.proposal.revision
            await verdicts.mark_shown(ctx, card.proposal)
        if card.proposal.status != Status.PENDING or card.proposal.withdrawn:
            return True
        choice, rest = _choose(card)
        if choice in ("skip", "quit"):
            return choice == "skip"
        try:
            decided = await _act(ctx, card, choice, rest)
        except UserError as error:
            tell(str(error))
            continue
        if decided:
            await _finish(ctx, decided, applying)
            return True


async def _finish(ctx: Context, decided: Proposal, applying: bool) -> None:
    if applying or decided.status == Status.REJECTED:
        await apply_and_report(ctx, decided)
    else:
        show("Approved. `signkeeper apply` writes it.")


async def apply_and_report(ctx: Context, decided: Proposal) -> None:
    """Apply a verdict at once, and print the result."""
    await apply_verdict(ctx, decided)
    proposal = await get_proposal(ctx, decided.id)
    show(verdict_text(proposal), *filter(None, [proposal.warning]))


def _choose(card: Card) -> tuple[str, str]:
    offered = {
        "edit": not card.proposal.removal,
        "file": not card.proposal.removal,
        "same": bool(card.similar),
        "replace": card.can_replace,
    }
    keys = {word: key for word, key in KEYS.items() if offered.get(word, True)}
    menu = "  ".join(word.replace(key, f"[{key}]", 1) for word, key in keys.items())
    while (answer := ask(f"{menu} ›")) is not None:
        typed, _, rest = answer.partition(" ")
        for word, key in keys.items():
            if (typed.casefold() or "s") in (word, key):
                return word, rest
        tell('Type one of those letters. A reason may follow a rejection: "r out of date".')
    return "quit", ""


async def _act(ctx: Context, card: Card, choice: str, rest: str) -> Proposal | None:
    """Returns the proposal if the choice was a verdict."""
    number, revision, by = card.proposal.id, card.proposal.revision, reviewer()
    similar = card.similar_number
    match choice:
        case "approve":
            return await verdicts.approve(ctx, number, by=by, revision=revision)
        case "replace":
            return await verdicts.approve(ctx, number, by=by, revision=revision, replacing=similar)
        case "reject":
            return await verdicts.reject(ctx, number, by=by, notes=rest)
        case "same":
            return await verdicts.reject(ctx, number, by=by, notes=verdicts.SAME, same_as=similar)
        case "edit":
            if wording := rest or ask("New wording (empty keeps it):"):
                await verdicts.revise(ctx, number, wording=fields_of(wording))
        case "file":
            await _choose_file(ctx, card)
        case _:
            show(*evidence_lines(card))
    return None


async def _choose_file(ctx: Context, card: Card) -> None:
    choices = {str(index): choice for index, choice in enumerate(card.choices, 1)}
    for key, choice in choices.items():
        tell(f"  {key}. {card.proposal.project.label(choice.path)} ({choice.scope})")
    if chosen := choices.get(ask("Which file (empty keeps it)?") or ""):
        await verdicts.revise(ctx, card.proposal.id, target=chosen.path)
