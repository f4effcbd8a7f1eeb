"""Taking one update from Telegram to its handlers, and reporting the result."""

import logging
import re
from contextlib import suppress
from dataclasses import replace

from telegram import Message, Update, User
from telegram.error import TelegramError

from ...core.config.schema import TelegramSettings
from ...core.domain.errors import Conflict, StoreError, UserError
from ...core.domain.proposal import Proposal
from ...core.reports.proposals import get_proposal
from ...core.review import chat_state, review_list, sent_cards
from ..views.card import ALL_PROJECTS
from ..views.text import line
from . import buttons, commands, other_machine
from .chat import PICK, Chat
from .client import explain
from .requests import FREE_TEXT, ChatRequest, from_message, from_tap
from .typed import understand

log = logging.getLogger(__name__)


async def handle(chat: Chat, settings: TelegramSettings, update: Update) -> None:
    """Raises only if the effect could not be stored. The caller then retries the update."""
    try:
        await chat.delivery.wait_for_send()
        requests = await _parse(chat, settings, update)
        if update.edited_message:
            await _answer_edit(chat, requests)
            return
        for request in requests:
            await _answer(chat, request, update.callback_query.id if update.callback_query else "")
    except StoreError:
        raise
    except TelegramError as error:
        log.warning("An answer was not delivered. %s", explain(error))
    except Exception:
        log.exception("An update could not be handled")
    finally:
        chat.wakeup.notify()


async def _parse(chat: Chat, settings: TelegramSettings, update: Update) -> list[ChatRequest]:
    ctx, message = chat.ctx, update.message or update.edited_message
    if message and (new_id := message.migrate_to_chat_id):
        await chat_state.record_migration(ctx, settings, message.chat.id, new_id)
        return []
    user, source = update.effective_user, update.effective_chat
    if not (user and source):
        return []
    if not await chat_state.may_answer(ctx, settings, user=user.id, chat=source.id):
        if update.message and update.message.sender_chat:
            await _answer_anonymous(chat, settings, update.message, user)
        return []
    if update.callback_query:
        return from_tap(update.callback_query)
    is_written = message and not message.pinned_message
    return from_message(message, user, chat.client.bot.username) if message and is_written else []


async def _answer_anonymous(
    chat: Chat, settings: TelegramSettings, message: Message, user: User
) -> None:
    """Telegram does not say which admin wrote, so they cannot be known for a reviewer."""
    if message.chat.id != await chat_state.review_chat(chat.ctx, settings):
        return
    bot, replied = chat.client.bot, message.reply_to_message
    is_reply = replied and replied.from_user and replied.from_user.id == bot.id
    for request in from_message(message, user, bot.username)[:1]:
        if is_reply or request.command != FREE_TEXT:
            advice = "Tap the buttons, which do say who you are, or write to me in private."
            await chat.say(request, f"I do not act on an anonymous message. {advice}")


async def _answer_edit(chat: Chat, requests: list[ChatRequest]) -> None:
    """Its first text has had its effect already, which the new text would not take back."""
    for request in requests[:1]:
        if request.is_private or request.command != FREE_TEXT:
            await chat.say(request, "I do not act on an edited message. Send it as a new one.")


async def _answer(chat: Chat, request: ChatRequest, tap_id: str) -> None:
    text, refused = "", False
    try:
        if request.installation and request.installation != await chat_state.installation(chat.ctx):
            raise Conflict(other_machine.FOREIGN_BUTTON)
        if request.command == PICK:
            text = await _pick(chat, request)
        elif request.tapped:
            await chat_state.close_prompt(chat.ctx, request.chat)
            text = await _dispatch(chat, request)
        else:
            meant = await understand(chat, request)
            await _dispatch_each(chat, await other_machine.surely_ours(chat, request, meant))
    except StoreError:
        raise
    except UserError as error:
        text, refused = chat.ctx.scrub(str(error)), True
    if tap_id:
        await chat.client.toast(tap_id, text, alert=refused)
    elif refused:
        await chat.say(request, text)


async def _pick(chat: Chat, request: ChatRequest) -> str:
    """The answer to `Chat.ask`. The choice is carried out as if it had been typed at the time."""
    key = request.number or 0
    choice, typed_at = await chat_state.chosen(chat.ctx, request.chat, key, request.argument)
    typed = replace(request, command=choice.command, argument=choice.argument, tapped=None)
    typed = replace(typed, revision=choice.revision, typed_at=typed_at)
    if not (request.tapped and choice.command == "cancel"):  # The edit below says so.
        numbers = choice.numbers or (None,)
        await _dispatch_each(chat, [replace(typed, number=number) for number in numbers])
    await chat_state.forget_question(chat.ctx, request.chat, key)
    if request.tapped:
        await chat.client.edit(request.chat, request.tapped, [line(f"→ {choice.label}")], [])
    return ""


async def _dispatch_each(chat: Chat, requests: list[ChatRequest]) -> None:
    """One that is refused, or whose answer is lost, does not stop the others."""
    for request in requests:
        try:
            await chat_state.close_prompt(chat.ctx, request.chat)
            await _dispatch(chat, request)
        except StoreError:
            raise
        except UserError as error:
            with suppress(TelegramError):
                await chat.say(request, chat.ctx.scrub(str(error)))
        except TelegramError as error:
            log.warning("An answer was not delivered. %s", explain(error))


async def _dispatch(chat: Chat, request: ChatRequest) -> str:
    """Returns the toast."""
    ctx, command = chat.ctx, request.command
    if command not in buttons.CARD_COMMANDS:
        await commands.run(chat, request)
        return ""
    proposal = await get_proposal(ctx, request.number or 0)
    message = request.tapped if command in buttons.ONLY_ON_CARDS else None
    if (
        message
        and request.revision
        and not await review_list.in_message(ctx, request.chat, message)
    ):
        known = await sent_cards.in_message(ctx, request.chat, message)
        is_unsure = not (known or request.installation)
        if is_unsure and await chat_state.is_bot_shared(ctx):
            raise Conflict(other_machine.FOREIGN_BUTTON)
        if not known and _shows_another_proposal(request.tapped_text, proposal):
            raise Conflict(f"This card is out of date. /show_{proposal.id} gives today's.")
        await sent_cards.record_tapped(ctx, request.chat, message, proposal.id, request.revision)
    return await buttons.CARD_COMMANDS[command](chat, request, proposal)


def _shows_another_proposal(text: str, proposal: Proposal) -> bool:
    """A new database gives out the same numbers again, while the old cards stay in the chat."""
    is_card = re.search(rf"#{proposal.id}\b", text) is not None
    project = "" if ALL_PROJECTS in text else proposal.project.root.name[:40]
    words = re.findall(r"[^\W_]+", f"{project} {proposal.sign.solution}")
    return is_card and not all(word in text for word in words)
