"""`signkeeper review`: going through the cards in a terminal."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import click

from ...core.context import Context
from ...core.domain.errors import UserError
from ...core.domain.proposal import Proposal, Status
from ...core.jobs import follow_clock
from ...core.reports.knowledge import find_projects
from ...core.reports.proposals import get_proposal
from ...core.review import verdicts
from ...core.review.apply import apply_verdict
from ...core.review.card import Card, card_for
from ...core.review.maintain import decay
from ...core.review.replies import Meaning, read_reply, read_wording
from ...core.review.wording import fields_of
from ...core.text.durations import duration
from ..views.card import card_lines, evidence_lines, exact_lines, put_off_text, verdict_text
from ..views.json import proposal_json
from ..views.text import count, dim, line
from .context import reviewer, with_context
from .options import json_option, project_option
from .terminal import ask, show, show_json, tell


class _Key(NamedTuple):
    word: str
    letter: str
    is_offered: Callable[[Card], bool] = lambda card: True
    in_front: bool = False  # otherwise the menu has it under "more"


KEYS = [
    _Key("approve", "a", in_front=True),
    _Key("reject", "r", in_front=True),
    _Key("edit", "e", lambda card: not card.proposal.removal, in_front=True),
    _Key("skip", "s", in_front=True),
    _Key("replace", "p", lambda card: card.can_replace),
    _Key("same", "m", lambda card: bool(card.similar)),
    _Key("file", "f", lambda card: not card.proposal.removal),
    _Key("later", "l"),
    _Key("evidence", "v"),
    _Key("text", "t"),
    _Key("undo", "u", lambda card: card.proposal.reworded),
    _Key("quit", "q"),
]
TAKES_TEXT = ("reject", "edit", "later", "file")
REPLIES = {
    Meaning.APPROVE: "approve",
    Meaning.REJECT: "reject",
    Meaning.LATER: "later",
    Meaning.REWORD: "edit",
    Meaning.QUESTION: "evidence",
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
    await follow_clock(ctx)
    await decay(ctx)
    wanted = await find_projects(ctx, str(project or ""))
    offered = [proposal for proposal in await verdicts.waiting(ctx) if proposal.project in wanted]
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
        if position > 1 and offered[position - 2].promoted_at and not proposal.promoted_at:
            show("", "From here on, the evidence is too thin for a card on your phone. q stops.")
        show("", line(dim(f"{position} of {len(offered)}")))
        try:
            if not await _review_one(ctx, proposal.id, applying):
                break
        except KeyboardInterrupt:
            tell("\nStopped. Your verdicts so far are kept.")
            break
    if left := await verdicts.count_waiting(ctx):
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
    if decided.status == Status.PENDING:
        show(put_off_text(decided, ctx.now()))
    elif applying or decided.status == Status.REJECTED:
        await apply_and_report(ctx, decided)
    else:
        show("Approved. `signkeeper apply` writes it.")


async def apply_and_report(ctx: Context, decided: Proposal) -> None:
    """Apply a verdict at once, and print the result."""
    await apply_verdict(ctx, decided)
    proposal = await get_proposal(ctx, decided.id)
    show(verdict_text(proposal), *filter(None, [proposal.warning]))


def _choose(card: Card) -> tuple[str, str]:
    """The word of a key, and the text after it."""
    keys = [key for key in KEYS if key.is_offered(card)]
    menu = f"{_menu(key for key in keys if key.in_front)}  [?] more"
    while (answer := ask(f"{menu} ›")) is not None:
        if chosen := _read(answer or "skip", keys, card):
            return chosen
        if answer.casefold() not in ("?", "more", "help"):
            tell(f"I was not sure of “{answer}”, so I did nothing.")
        tell('Text may follow a letter: "r out of date", "e new wording", "l 1w".')
        menu = _menu(keys)
    return "quit", ""


def _menu(keys: Iterable[_Key]) -> str:
    return "  ".join(key.word.replace(key.letter, f"[{key.letter}]", 1) for key in keys)


def _read(answer: str, keys: list[_Key], card: Card) -> tuple[str, str] | None:
    """A key, or a reply such as "not now". "a better rule would be…" approves nothing."""
    typed, _, rest = answer.partition(" ")
    for key in keys:
        if typed.casefold() in (key.word, key.letter) and (key.word in TAKES_TEXT or not rest):
            return key.word, rest.strip()
    reply = read_reply(answer, rule=card.proposal.sign.solution, now=card.now)
    word = REPLIES.get(reply.meaning) if answer != "?" else None
    return (word, reply.text) if word and any(key.word == word for key in keys) else None


async def _act(ctx: Context, card: Card, choice: str, rest: str) -> Proposal | None:
    """Returns the proposal if the choice was a verdict, or put it off."""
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
            wording = rest or ask("New wording (empty keeps it):")
            if wording and not _calls_off(wording, card):
                await verdicts.revise(ctx, number, wording=fields_of(wording))
        case "later":
            span = duration(rest, card.now) if rest else verdicts.LATER
            return await verdicts.postpone(ctx, number, span)
        case "undo":
            await verdicts.undo(ctx, number, by=by)
        case "file":
            await _choose_file(ctx, card, rest)
        case "text":
            show(*exact_lines(card))
        case _:
            show(*evidence_lines(card))
    return None


def _calls_off(answer: str, card: Card) -> bool:
    return read_wording(answer, rule=card.rule, now=card.now).meaning == Meaning.NOTHING


async def _choose_file(ctx: Context, card: Card, answer: str) -> None:
    label = card.proposal.project.label
    if not answer:
        for index, choice in enumerate(card.choices, 1):
            tell(f"  {index}. {label(choice.path)} ({choice.scope})")
        answer = ask("Which file (empty keeps it)?") or ""
    for index, choice in enumerate(card.choices, 1):
        if answer in (str(index), label(choice.path), choice.scope):
            await verdicts.revise(ctx, card.proposal.id, target=choice.path)
            return
    if answer:
        raise UserError(f"“{answer}” is none of the files. Type f to list them.")
