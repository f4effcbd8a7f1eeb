"""What a reviewer can do with a card.

To add a button, write its handler here and give it an entry in BUTTONS. Its command then also
works typed (`/later 12`) and as a one-word reply to the card.
"""

from __future__ import annotations

import zlib
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...core.domain.errors import Conflict, UserError
from ...core.domain.proposal import PendingWork, Proposal, Status
from ...core.reports.proposals import get_proposal
from ...core.review import sent_cards, verdicts
from ...core.review.card import Card, card_for
from ...core.review.wording import fields_of
from ...core.text.clip import clip
from ..views.card import evidence_lines
from ..views.text import Span, bold, line
from .client import Button, Keyboard

if TYPE_CHECKING:  # Both of these modules depend on this one.
    from .chat import Chat
    from .requests import ChatRequest

# A handler returns the toast: the few words that pop up in answer to a tap.
Handler = Callable[["Chat", "ChatRequest", Proposal], Awaitable[str]]

SCOPES = {
    "project": "Team",
    "folder": "Team, in that folder",
    "personal": "Just me, here",
    "global": "Just me, everywhere",
}


# What the buttons do


async def approve(chat: Chat, request: ChatRequest, proposal: Proposal) -> str:
    return await _approve(chat, request, proposal, notes=request.argument)


async def replace(chat: Chat, request: ChatRequest, proposal: Proposal) -> str:
    if not (replaced := await _other_number(chat, request, proposal)):
        raise UserError(f"Say which sign it replaces, like /replace {proposal.id} 7.")
    return await _approve(chat, request, proposal, replacing=replaced)


async def reject(chat: Chat, request: ChatRequest, proposal: Proposal) -> str:
    await verdicts.reject(chat.ctx, proposal.id, by=request.by, notes=request.argument)
    return await _confirm(chat, request, proposal, "Rejected.")


async def same(chat: Chat, request: ChatRequest, proposal: Proposal) -> str:
    other = await _other_number(chat, request, proposal)
    await verdicts.reject(chat.ctx, proposal.id, by=request.by, notes=verdicts.SAME, same_as=other)
    return await _confirm(chat, request, proposal, "Noted as the same.")


async def undo(chat: Chat, request: ChatRequest, proposal: Proposal) -> str:
    if (await verdicts.undo(chat.ctx, proposal.id, by=request.by)).status == Status.PENDING:
        return await show(chat, request, proposal)
    return await _confirm(chat, request, proposal, "Undone.")


async def again(chat: Chat, request: ChatRequest, proposal: Proposal) -> str:
    return await show(chat, request, await verdicts.propose_again(chat.ctx, proposal.id))


async def later(chat: Chat, request: ChatRequest, proposal: Proposal) -> str:
    await verdicts.postpone(chat.ctx, proposal.id)
    toast = f"I will bring #{proposal.id} back tomorrow."
    if not request.tapped:
        await chat.say(request, toast)
    return toast


async def show(chat: Chat, request: ChatRequest, proposal: Proposal) -> str:
    await chat.delivery.send_card(request.chat, proposal.id)
    return ""


async def evidence(chat: Chat, request: ChatRequest, proposal: Proposal) -> str:
    await chat.say(request, *evidence_lines(await card_for(chat.ctx, proposal.id)))
    return ""


async def reply(chat: Chat, request: ChatRequest, proposal: Proposal) -> str:
    """Free text in reply to a card is the reason for its rejection, or else new wording."""
    if proposal.status == Status.REJECTED:
        return await reject(chat, request, proposal)
    if request.chat != request.user.id:  # In a group, people reply to a card to discuss it.
        return ""
    if request.argument.endswith("?"):  # Nobody words a rule as a question.
        number = proposal.id
        await chat.say(request, f"/evidence_{number} shows why. /edit_{number} rewords it.")
        return ""
    return await edit(chat, request, proposal)


async def edit(chat: Chat, request: ChatRequest, proposal: Proposal) -> str:
    if not request.argument:
        await chat.prompt(
            request,
            f"edit {proposal.id}",
            line(f"Reply with new wording for #{proposal.id}. You will see it, then approve."),
            line("It reads (tap to copy):"),
            line(Span(proposal.sign.solution, "code")),
        )
        return ""
    wording = fields_of(request.argument)
    return await show(chat, request, await verdicts.revise(chat.ctx, proposal.id, wording=wording))


async def file(chat: Chat, request: ChatRequest, proposal: Proposal) -> str:
    """Send the sign to the file that the request names. If it names none, list the choices."""
    choices = (await card_for(chat.ctx, proposal.id)).choices
    if not choices:
        raise Conflict(f"#{proposal.id} is {proposal.status} already.")
    label = proposal.project.label
    for choice in choices:
        if request.argument in (_file_key(choice.path), label(choice.path), choice.scope):
            moved = await verdicts.revise(chat.ctx, proposal.id, target=choice.path)
            tapped = await sent_cards.in_message(chat.ctx, request.chat, request.tapped or 0)
            if not (tapped and tapped.proposal == moved.id):  # A tapped card is edited in place.
                await show(chat, request, moved)
            return f"It would go to {moved.file}. Approve to write it."
    lines = [line(bold(f"Which file for #{proposal.id}?"))]
    keyboard = []
    for choice in choices:
        name, key = label(choice.path), _file_key(choice.path)
        how = "(chosen)" if choice.path == proposal.target else f"/file_{proposal.id}_{key}"
        lines.append(line(f"{SCOPES[choice.scope]}: ", Span(name, "code"), f" {how}"))
        text = f"{SCOPES[choice.scope]} · {clip(choice.path.name, 30)}"
        keyboard.append([Button(text, "file", proposal.id, proposal.revision, key)])
    await chat.client.send(request.chat, lines, keyboard)
    return ""


async def _approve(
    chat: Chat,
    request: ChatRequest,
    proposal: Proposal,
    *,
    notes: str = "",
    replacing: int | None = None,
) -> str:
    ctx, revision = chat.ctx, request.revision
    try:
        if not request.tapped:
            revision = await sent_cards.revision_seen(
                ctx, proposal, replied_to=revision, typed_at=request.typed_at
            )
        await verdicts.approve(
            ctx, proposal.id, by=request.by, revision=revision, notes=notes, replacing=replacing
        )
    except Conflict as conflict:
        if request.tapped or proposal.status != Status.PENDING:
            raise
        await chat.say(request, str(conflict))
        return await show(chat, request, proposal)
    return await _confirm(chat, request, proposal, "Approved.")


async def _confirm(chat: Chat, request: ChatRequest, proposal: Proposal, toast: str) -> str:
    """A typed verdict gets a brief card in answer, because its own card may be far up the chat."""
    chat.wakeup.notify()
    if not request.tapped:
        await chat.delivery.send_card(request.chat, proposal.id, brief=True)
    return toast


async def _other_number(chat: Chat, request: ChatRequest, proposal: Proposal) -> int | None:
    """The 7 in `/replace 12 7`. If it is left out, the similar proposal that the card names."""
    if (named := request.argument.removeprefix("#")).isdecimal():
        return (await get_proposal(chat.ctx, int(named[:20]))).id
    return None if request.tapped else (await card_for(chat.ctx, proposal.id)).similar_number


def _file_key(path: Path) -> str:
    """Names a file in a button or a command. It stays the same when the other choices change."""
    return str(zlib.crc32(bytes(path)) % 10_000)


# When they are shown


def _is_open(card: Card) -> bool:
    return card.proposal.status == Status.PENDING and not card.proposal.withdrawn


def _proposes_sign(card: Card) -> bool:
    return _is_open(card) and not card.proposal.removal


def _proposes_removal(card: Card) -> bool:
    return _is_open(card) and card.proposal.removal


def _has_similar(card: Card) -> bool:
    return _proposes_sign(card) and card.similar is not None


def _can_replace(card: Card) -> bool:
    return _proposes_sign(card) and card.can_replace


def _suggests_own_file(card: Card) -> bool:
    return _proposes_sign(card) and card.suggested is not None


def _is_blocked(card: Card) -> bool:
    return card.proposal.status == Status.APPROVED and bool(card.proposal.blocked_reason)


def _has_not_recurred(card: Card) -> bool:
    return card.proposal.status == Status.APPLIED and not card.proposal.recurred_at


def _has_recurred(card: Card) -> bool:
    return card.proposal.status == Status.APPLIED and bool(card.proposal.recurred_at)


# The buttons


class CardButton(NamedTuple):
    label: str  # may hold placeholders such as {similar}; see `_placeholders`
    command: str  # Cards already sent hold it in their callback data, so never rename one.
    handler: Handler
    is_shown: Callable[[Card], bool]
    argument: str = ""  # reaches the handler as `request.argument`; may hold placeholders too


# Each inner list is a row of the keyboard. A row with no button to show is left out.
BUTTONS = [
    [
        CardButton("✅ Approve", "approve", approve, _proposes_sign),
        CardButton("❌ Reject", "reject", reject, _proposes_sign),
    ],
    [
        CardButton("🟰 Same thing", "same", same, _has_similar, "{similar}"),
        CardButton("🔁 Replaces #{similar}", "replace", replace, _can_replace, "{similar}"),
    ],
    [
        CardButton("✏️ Edit", "edit", edit, _proposes_sign),
        CardButton("📄 File", "file", file, _proposes_sign),
        CardButton("⏰ Later", "later", later, _proposes_sign),
    ],
    [CardButton("🔎 Evidence", "evidence", evidence, _proposes_sign)],
    [CardButton("👤 Use my {scope} file instead", "file", file, _suggests_own_file, "{file}")],
    [
        CardButton("✅ Approve removal", "approve", approve, _proposes_removal),
        CardButton("❌ Reject, keep it", "reject", reject, _proposes_removal),
    ],
    [
        CardButton("⏰ Later", "later", later, _proposes_removal),
        CardButton("🔎 Evidence", "evidence", evidence, _proposes_removal),
    ],
    [
        CardButton("📄 File", "file", file, _is_blocked),
        CardButton("↩️ Undo", "undo", undo, _is_blocked),
    ],
    [CardButton("↩️ Undo", "undo", undo, _has_not_recurred)],
    [
        CardButton("✏️ Reword", "edit", edit, _has_recurred),
        CardButton("📄 Move", "file", file, _has_recurred),
    ],
    [
        CardButton("↩️ Undo (remove it)", "undo", undo, _has_recurred),
        CardButton("🔎 Evidence", "evidence", evidence, _has_recurred),
    ],
]
_BUTTON_HANDLERS = {button.command: button.handler for row in BUTTONS for button in row}
# Every command that takes a card's number. These two have no button.
CARD_COMMANDS: dict[str, Handler] = _BUTTON_HANDLERS | {"again": again, "show": show}
# A tap on one of these proves that its message is a card. "file" is also in the list of files.
ONLY_ON_CARDS = _BUTTON_HANDLERS.keys() - {"file"}
HELP = (
    "/approve 12, or reply “yes” to the card",
    "/reject 12, with a reason if you like",
    "/edit 12 new wording, or reply with it",
    "/undo 12 takes a verdict back",
    "/later 12, /evidence 12, /file 12, /same 12, /show 12",
)


def keyboard_for(card: Card) -> Keyboard:
    values, proposal = _placeholders(card), card.proposal

    def filled_in(button: CardButton) -> Button:
        label, argument = button.label.format_map(values), button.argument.format_map(values)
        return Button(label, button.command, proposal.id, proposal.revision, argument)

    rows = ([filled_in(button) for button in row if button.is_shown(card)] for row in BUTTONS)
    return [row for row in rows if row]


def _placeholders(card: Card) -> dict[str, object]:
    suggested = card.suggested
    return {
        "similar": card.similar_number or "",
        "scope": suggested.scope if suggested else "",
        "file": _file_key(suggested.path) if suggested else "",
    }


def typed_hint(card: Card) -> str:
    """The card's last line: commands that work when a tap would be lost, or has no button."""
    proposal, number = card.proposal, card.proposal.id
    if _is_open(card):
        hint = f"Laptop asleep? /approve_{number} or /reject_{number}"
        if _can_replace(card):
            hint += f" or /replace_{number}_{card.similar_number}"
        if _proposes_sign(card) and proposal.reworded:
            hint = f"Reworded; /undo_{number} brings back the original.\n{hint}"
        return hint
    if _has_recurred(card):
        return f"Laptop asleep? Reply with new wording, /file_{number} or /undo_{number}"
    if _has_not_recurred(card):
        return f"Changed your mind? /undo_{number}"
    if _is_blocked(card):
        return f"Choose another file with /file_{number}, or /undo_{number}"
    if proposal.status == Status.REJECTED:
        invitation = "" if proposal.notes else "Reply to give a reason. "
        return f"{invitation}A mistake? /undo_{number}"
    is_removed = proposal.status == Status.RETIRED and proposal.pending_work != PendingWork.WRITE
    return f"Want it back? /again_{number}" if is_removed and not proposal.removal else ""
