"""`signkeeper show` and `edit`: one proposal."""

import click

from ...core.context import Context
from ...core.domain.proposal import Status
from ...core.instructions.targets import resolve_for_adding
from ...core.reports.proposals import get_proposal
from ...core.review import verdicts
from ...core.review.card import Card, card_for
from ...core.review.wording import fields_of
from ..views.card import card_lines, evidence_lines
from ..views.json import Occurrence, proposal_json
from ..views.report_json import Record
from ..views.stats import record_lines
from .context import with_context
from .options import absolute_target, json_option, number_argument, target_option
from .terminal import interactive, show, show_json


@click.command("show")
@number_argument
@json_option
@with_context
async def show_command(ctx: Context, number: int, as_json: bool) -> None:
    """Show one proposal or sign, with its evidence."""
    card = await card_for(ctx, number)
    proposal = card.proposal
    if as_json:
        show_json(_card_json(ctx, card))
        return
    show(*card_lines(card))
    if proposal.written_at:
        show("", *record_lines(proposal.lesson, card.track_record))
    if not proposal.lesson.submitted:
        show("", *evidence_lines(card))
    if proposal.status == Status.PENDING:
        await verdicts.mark_shown(ctx, proposal)


@click.command("edit")
@number_argument
@click.argument("words", nargs=-1, metavar="[RULE]")
@click.option("--title", help="Its new title.")
@click.option("--problem", help="What goes wrong.")
@click.option("--solution", help="The rule; the same as RULE.")
@target_option
@json_option
@with_context
async def edit_command(
    ctx: Context,
    /,
    number: int,
    words: tuple[str, ...],
    target: str | None,
    as_json: bool,
    **fields: str | None,
) -> None:
    """Reword a proposal or a sign, or choose another file for it.

    With only a number, it opens your text editor. Nothing is written until you approve: editing
    a sign makes a new proposal to take its place.
    """
    proposal = await get_proposal(ctx, number)
    typed = fields_of(" ".join(words))
    wording = {name: text for name, text in fields.items() if text is not None}
    if twice := typed.keys() & wording.keys():
        raise click.UsageError(f"The {min(twice)} is given twice. Give it once.")
    wording |= typed
    if not (wording or target):
        wording = _from_text_editor({name: getattr(proposal.sign, name) for name in _LABELS})
    root = proposal.project.root
    path = resolve_for_adding(root, absolute_target(target), allow_global=True) if target else None
    revised = await verdicts.revise(ctx, number, wording=wording, target=path)
    card = await card_for(ctx, revised.id)
    if as_json:
        show_json(_card_json(ctx, card))
    else:
        show(*card_lines(card), "", f"`signkeeper approve {revised.id}` writes it.")


_LABELS = ("title", "problem", "solution")


def _from_text_editor(fields: dict[str, str]) -> dict[str, str]:
    if not interactive():
        raise click.UsageError("Give the new rule, or --title, --problem, --solution or --target.")
    text = "".join(f"{name.capitalize()}: {value}\n" for name, value in fields.items())
    edited = fields_of(click.edit(text, extension=".md") or "")
    changed = {name: new for name, new in edited.items() if new.strip() != fields[name]}
    if not changed:
        raise click.ClickException("The text is as it was, so nothing was changed.")
    return changed


def _card_json(ctx: Context, card: Card) -> dict[str, object]:
    return proposal_json(ctx, card.proposal) | {
        "text": card.text,
        "record": Record.of(card.track_record).model_dump(),
        "evidence": [Occurrence.of(seen).model_dump(mode="json") for seen in card.failures],
    }
