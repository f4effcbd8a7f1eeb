"""What the buttons of a card do, tapped or typed. `buttons.py` has the table of them."""

from __future__ import annotations

import zlib
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.agents.registry import agent_name
from ...core.domain.errors import Conflict, UserError
from ...core.domain.proposal import Proposal, Status
from ...core.reports.proposals import get_proposal
from ...core.review import sent_cards, typed_rule, verdicts
from ...core.review.card import card_for
from ...core.review.wording import fields_of
from ...core.text.clip import clip
from ...core.text.durations import duration
from ..views.card import evidence_lines, exact_lines, put_off_text
from ..views.text import Span, bold, line
from .client import Button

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
    now = chat.ctx.now()
    span = duration(request.argument, now) if request.argument else verdicts.LATER
    toast = put_off_text(await verdicts.postpone(chat.ctx, proposal.id, span), now)
    if not request.tapped:
        await chat.say(request, toast)
    return toast


async def keep(chat: Chat, request: ChatRequest, proposal: Proposal) -> str:
    await verdicts.keep(chat.ctx, proposal.id)
    return await _confirm(chat, request, proposal, "Kept as it is.")


async def show(chat: Chat, request: ChatRequest, proposal: Proposal) -> str:
    await chat.delivery.send_card(request.chat, proposal.id)
    return ""


async def evidence(chat: Chat, request: ChatRequest, proposal: Proposal) -> str:
    await chat.say(request, *evidence_lines(await card_for(chat.ctx, proposal.id)))
    return ""


async def text(chat: Chat, request: ChatRequest, proposal: Proposal) -> str:
    await chat.say(request, *exact_lines(await card_for(chat.ctx, proposal.id)))
    return ""


async def more(chat: Chat, request: ChatRequest, proposal: Proposal) -> str:
    if request.tapped:
        await chat.delivery.expand_card(request.chat, request.tapped)
    else:
        await chat.delivery.send_card(request.chat, proposal.id, expanded=True)
    return ""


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
    label, named = proposal.project.label, request.argument.casefold()
    scope = typed_rule.SCOPES.get(named, named)
    for choice in choices:
        if request.argument in (file_key(choice.path), label(choice.path)) or scope == choice.scope:
            moved = await verdicts.revise(chat.ctx, proposal.id, target=choice.path)
            tapped = await sent_cards.in_message(chat.ctx, request.chat, request.tapped or 0)
            if not (tapped and tapped.proposal == moved.id):  # A tapped card is edited in place.
                await show(chat, request, moved)
            return f"It would go to {moved.file}. Approve to write it."
    unknown = f" “{clip(request.argument, 60)}” is none of these." if request.argument else ""
    lines = [line(bold(f"Which file for #{proposal.id}?"), unknown)]
    keyboard = []
    for choice in choices:
        name, key = label(choice.path), file_key(choice.path)
        how = "(chosen)" if choice.path == proposal.target else f"/file_{proposal.id}_{key}"
        unseen = " or ".join(map(agent_name, choice.unseen_by))
        about = f"{f', not read by {unseen}' if unseen else ''} {how}"
        lines.append(line(f"{SCOPES[choice.scope]}: ", Span(name, "code"), about))
        caption = f"{SCOPES[choice.scope]} · {clip(choice.path.name, 30)}"
        keyboard.append([Button(caption, "file", proposal.id, proposal.revision, key)])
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
                ctx,
                proposal,
                replied_to=revision,
                typed_at=chat.client.by_our_clock(request.typed_at),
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
    if named:
        raise UserError(f"Give only the two numbers, like /{request.command} {proposal.id} 7.")
    return None if request.tapped else (await card_for(chat.ctx, proposal.id)).similar_number


def file_key(path: Path) -> str:
    """Names a file in a button or a command. It stays the same when the other choices change."""
    return str(zlib.crc32(bytes(path)) % 10_000)
