"""What a reviewer can do to one card. Each gives a few words for the tap's answer."""

from datetime import timedelta

from ...core.domain.errors import Conflict, UserError
from ...core.domain.proposal import Proposal, Status
from ...core.review import verdicts
from ...core.review.card import card_for
from ...core.store import cards, proposals
from ..views.card import evidence_lines
from ..views.text import Span, bold, clip, line
from .card import SCOPES, button, file_key
from .chat import Chat
from .requests import Request

# Telegram stamps a message in whole seconds, by its own clock, and keeps it for a day.
CLOCK_SLACK, MESSAGE_LIFE = timedelta(seconds=3), timedelta(hours=25)


async def approve(chat: Chat, asked: Request, proposal: Proposal) -> str:
    replacing = await _other(chat, asked, proposal) if asked.verb == "replace" else None
    if asked.verb == "replace" and not replacing:
        raise UserError(f"Say which sign it replaces, like /replace {proposal.id} 7.")
    notes = "" if replacing else asked.argument
    try:
        revision = await _revision_seen(chat, asked, proposal)
        await verdicts.approve(
            chat.ctx,
            proposal.id,
            by=asked.by,
            revision=revision,
            notes=notes,
            replacing=replacing,
        )
    except Conflict as conflict:
        if asked.tapped or proposal.status != Status.PENDING:
            raise
        await chat.say(asked, str(conflict))
        await chat.courier.send(asked.chat, proposal.id)
        return ""
    return await _confirm(chat, asked, proposal, "Approved.")


async def reject(chat: Chat, asked: Request, proposal: Proposal) -> str:
    await verdicts.reject(chat.ctx, proposal.id, by=asked.by, notes=asked.argument)
    return await _confirm(chat, asked, proposal, "Rejected.")


async def same(chat: Chat, asked: Request, proposal: Proposal) -> str:
    other = await _other(chat, asked, proposal)
    await verdicts.reject(chat.ctx, proposal.id, by=asked.by, notes=verdicts.SAME, same_as=other)
    return await _confirm(chat, asked, proposal, "Noted as the same.")


async def undo(chat: Chat, asked: Request, proposal: Proposal) -> str:
    if (await verdicts.undo(chat.ctx, proposal.id, by=asked.by)).status == Status.PENDING:
        return await show(chat, asked, proposal)
    return await _confirm(chat, asked, proposal, "Undone.")


async def again(chat: Chat, asked: Request, proposal: Proposal) -> str:
    return await show(chat, asked, await verdicts.propose_again(chat.ctx, proposal.id))


async def later(chat: Chat, asked: Request, proposal: Proposal) -> str:
    await verdicts.postpone(chat.ctx, proposal.id)
    promise = f"I will bring #{proposal.id} back tomorrow."
    if not asked.tapped:
        await chat.say(asked, promise)
    return promise


async def show(chat: Chat, asked: Request, proposal: Proposal) -> str:
    await chat.courier.send(asked.chat, proposal.id)
    return ""


async def evidence(chat: Chat, asked: Request, proposal: Proposal) -> str:
    await chat.say(asked, *evidence_lines(await card_for(chat.ctx, proposal.id)))
    return ""


async def reply(chat: Chat, asked: Request, proposal: Proposal) -> str:
    """Free words under a card: the reason for its rejection, or else new wording."""
    if proposal.status == Status.REJECTED:
        return await reject(chat, asked, proposal)
    if asked.chat != asked.user.id:  # In a group, people talk under a card.
        return ""
    if asked.argument.endswith("?"):  # Nobody words a rule as a question.
        await chat.say(asked, f"/evidence_{proposal.id} shows why. /edit_{proposal.id} rewords it.")
        return ""
    return await edit(chat, asked, proposal)


async def edit(chat: Chat, asked: Request, proposal: Proposal) -> str:
    if not asked.argument:
        await chat.ask(
            asked,
            f"edit {proposal.id}",
            line(f"Reply with new wording for #{proposal.id}. You will see it, then approve."),
            line("It reads (tap to copy):"),
            line(Span(proposal.sign.solution, "code")),
        )
        return ""
    wording = verdicts.fields_of(asked.argument)
    return await show(chat, asked, await verdicts.revise(chat.ctx, proposal.id, wording=wording))


async def file(chat: Chat, asked: Request, proposal: Proposal) -> str:
    choices = (await card_for(chat.ctx, proposal.id)).choices
    if not choices:
        raise Conflict(f"#{proposal.id} is {proposal.status} already.")
    label = proposal.project.label
    for choice in choices:
        if asked.argument in (file_key(choice.path), label(choice.path), choice.scope):
            moved = await verdicts.revise(chat.ctx, proposal.id, target=choice.path)
            tapped = await cards.at(chat.ctx.store.read, asked.chat, asked.tapped or 0)
            if not (tapped and tapped.proposal == moved.id):
                await show(chat, asked, moved)
            return f"It would go to {moved.file}. Approve to write it."
    lines = [line(bold(f"Which file for #{proposal.id}?"))]
    keyboard = []
    for choice in choices:
        name, key = label(choice.path), file_key(choice.path)
        how = "(chosen)" if choice.path == proposal.target else f"/file_{proposal.id}_{key}"
        lines.append(line(f"{SCOPES[choice.scope]}: ", Span(name, "code"), f" {how}"))
        text = f"{SCOPES[choice.scope]} · {clip(choice.path.name, 30)}"
        keyboard.append([button(text, "file", proposal, key)])
    await chat.wire.send(asked.chat, lines, keyboard)
    return ""


async def _confirm(chat: Chat, asked: Request, proposal: Proposal, words: str) -> str:
    """A tapped card changes in place. It may be far up when words are typed, so they get a line."""
    chat.bell.ring()
    if not asked.tapped:
        await chat.courier.send(asked.chat, proposal.id, brief=True)
    return words


async def _other(chat: Chat, asked: Request, proposal: Proposal) -> int | None:
    """The proposal that the request names beside its own, or else the one that the card shows."""
    if (named := asked.argument.removeprefix("#")).isdecimal():
        return (await proposals.get(chat.ctx.store.read, int(named[:20]))).id
    near = None if asked.tapped else (await card_for(chat.ctx, proposal.id)).neighbour
    return near.proposal.id if near and near.proposal else None


async def _revision_seen(chat: Chat, asked: Request, proposal: Proposal) -> int | None:
    """A typed verdict means the text that the chat showed when it was typed."""
    if asked.tapped or proposal.status != Status.PENDING:
        return asked.revision
    sent = await cards.latest(chat.ctx.store.read, proposal.id)
    if sent is None:
        raise Conflict(f"You have not seen #{proposal.id} yet. Here it is.")
    revised, written = sent.revised_at, asked.written_at
    if revised and written and CLOCK_SLACK < revised - written < MESSAGE_LIFE:
        raise Conflict(f"#{proposal.id} changed after you wrote. Read it again, then decide.")
    return asked.revision or sent.revision
