"""Taking one update from Telegram to its handler, and reporting the result."""

import logging
import re

from telegram import Update
from telegram.error import TelegramError

from ...core.config.schema import TelegramSettings
from ...core.domain.errors import Conflict, StoreError, UserError
from ...core.domain.proposal import Proposal
from ...core.reports.proposals import get_proposal
from ...core.review import chat_state, sent_cards
from . import actions, buttons, commands
from .chat import Chat
from .client import explain
from .requests import FREE_REPLY, ChatRequest, from_message, from_tap

log = logging.getLogger(__name__)

CARD_HANDLERS = buttons.CARD_COMMANDS | {FREE_REPLY: actions.reply}


async def handle(chat: Chat, settings: TelegramSettings, update: Update) -> None:
    """Raises only if the effect could not be stored. The caller then retries the update."""
    try:
        await chat.delivery.wait_for_send()
        if request := await _parse(chat, settings, update):
            await _answer(chat, request, update.callback_query.id if update.callback_query else "")
    except StoreError:
        raise
    except TelegramError as error:
        log.warning("An answer was not delivered. %s", explain(error))
    except Exception:
        log.exception("An update could not be handled")
    finally:
        chat.wakeup.notify()


async def _parse(chat: Chat, settings: TelegramSettings, update: Update) -> ChatRequest | None:
    ctx, message = chat.ctx, update.message
    if message and (new_id := message.migrate_to_chat_id):
        await chat_state.record_migration(ctx, settings, message.chat.id, new_id)
        return None
    user, source = update.effective_user, update.effective_chat
    if not (user and source):
        return None
    if not await chat_state.may_answer(ctx, settings, user=user.id, chat=source.id):
        return None
    if update.callback_query:
        return from_tap(update.callback_query)
    return await from_message(ctx, message, user, chat.client.bot.username) if message else None


async def _answer(chat: Chat, request: ChatRequest, tap_id: str) -> None:
    text, refused = "", False
    try:
        await chat_state.close_prompt(chat.ctx, request.chat)
        text = await _dispatch(chat, request)
    except StoreError:
        raise
    except UserError as error:
        text, refused = chat.ctx.scrub(str(error)), True
    if tap_id:
        await chat.client.toast(tap_id, text, alert=refused)
    elif refused:
        await chat.say(request, text)


async def _dispatch(chat: Chat, request: ChatRequest) -> str:
    """Returns the toast."""
    ctx, command = chat.ctx, request.command
    if command not in CARD_HANDLERS:
        await commands.COMMANDS.get(command, commands.unknown)(chat, request)
        return ""
    if request.number is None:
        raise UserError(f"Which card? Give its number, like /{command} 12, or reply to it.")
    proposal = await get_proposal(ctx, request.number)
    if (message := request.tapped) and request.revision and command in buttons.ONLY_ON_CARDS:
        known = await sent_cards.in_message(ctx, request.chat, message)
        if not known and _shows_another_proposal(request.tapped_text, proposal):
            raise Conflict(f"This card is out of date. /show_{proposal.id} gives today's.")
        await sent_cards.record_tapped(ctx, request.chat, message, proposal.id, request.revision)
    return await CARD_HANDLERS[command](chat, request, proposal)


def _shows_another_proposal(text: str, proposal: Proposal) -> bool:
    """A new database gives out the same numbers again, while the old cards stay in the chat."""
    is_card = any(row.endswith(f"· #{proposal.id}") for row in text.splitlines())
    words = re.findall(r"[^\W_]+", f"{proposal.project.name[:40]} {proposal.sign.solution}")
    return is_card and not all(word in text for word in words)
