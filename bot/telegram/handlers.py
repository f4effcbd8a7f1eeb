"""Who is answered, and which handler takes each request."""

import logging
import re

from telegram import Update
from telegram.error import TelegramError

from ...core.config.schema import Telegram
from ...core.domain.errors import Conflict, StoreError, UserError
from ...core.domain.proposal import Proposal
from ...core.store import cards, proposals
from . import card_actions, commands
from .chat import Chat
from .client import explain
from .requests import Request, from_message, from_tap

log = logging.getLogger(__name__)

CARD_ACTIONS = {
    "approve": card_actions.approve,
    "replace": card_actions.approve,
    "reject": card_actions.reject,
    "same": card_actions.same,
    "undo": card_actions.undo,
    "again": card_actions.again,
    "later": card_actions.later,
    "edit": card_actions.edit,
    "reply": card_actions.reply,
    "file": card_actions.file,
    "evidence": card_actions.evidence,
    "show": card_actions.show,
}
COMMANDS = {
    "start": commands.help_,
    "help": commands.help_,
    "status": commands.status,
    "review": commands.review_,
    "signs": commands.signs,
    "add": commands.add,
    "pause": commands.pause,
    "resume": commands.resume,
}
# These are on cards and nowhere else, so a tap on one shows that its message is a card.
CARD_BUTTONS = ("approve", "replace", "reject", "same", "undo", "later", "edit", "evidence")


async def handle(chat: Chat, settings: Telegram, update: Update) -> None:
    """Raises only if the effect could not be stored; the update is then taken again."""
    try:
        await chat.courier.caught_up()
        if asked := await _request(chat, settings, update):
            await _answer(chat, asked, update.callback_query.id if update.callback_query else "")
    except StoreError:
        raise
    except TelegramError as error:
        log.warning("An answer was not delivered. %s", explain(error))
    except Exception:
        log.exception("An update could not be handled")
    finally:
        chat.bell.ring()


async def _request(chat: Chat, settings: Telegram, update: Update) -> Request | None:
    user, room, message = update.effective_user, update.effective_chat, update.message
    if message and message.migrate_to_chat_id:
        await chat.wire.moved(message.chat.id, message.migrate_to_chat_id)
        return None
    if not (user and room) or user.id not in settings.reviewers:
        return None
    # Another group that the bot is in must not see the projects, whoever asks there.
    if room.id not in (user.id, settings.chat_id, await chat.wire.home()):
        return None
    if update.callback_query:
        return from_tap(update.callback_query)
    bot = chat.wire.bot.username
    return await from_message(chat.ctx, message, user, bot) if message else None


async def _answer(chat: Chat, asked: Request, query: str) -> None:
    words, refused = "", False
    try:
        await chat.stop_asking(asked)
        words = await _act(chat, asked)
    except StoreError:
        raise
    except UserError as error:
        words, refused = chat.ctx.scrub(str(error)), True
    if query:
        await chat.wire.toast(query, words, alert=refused)
    elif refused:
        await chat.say(asked, words)


def _shows_another(asked: Request, proposal: Proposal) -> bool:
    """A fresh database gives out the same numbers again, while the old cards stay in the chat."""
    is_card = asked.shown.partition("\n")[0].endswith(f"#{proposal.id}")
    words = re.findall(r"\w+", f"{proposal.project.name[:40]} {proposal.sign.solution}")
    return is_card and not all(word in asked.shown for word in words)


async def _act(chat: Chat, asked: Request) -> str:
    if asked.verb not in CARD_ACTIONS:
        await COMMANDS.get(asked.verb, commands.unknown)(chat, asked)
        return ""
    if asked.number is None:
        raise UserError(f"Which card? Give its number, like /{asked.verb} 12, or reply to it.")
    proposal = await proposals.get(chat.ctx.store.read, asked.number)
    if asked.tapped and asked.revision and asked.verb in CARD_BUTTONS:
        known = await cards.at(chat.ctx.store.read, asked.chat, asked.tapped)
        if not known and _shows_another(asked, proposal):
            raise Conflict(f"This card is out of date. /show_{proposal.id} gives today's.")
        await chat.courier.adopt(asked.chat, asked.tapped, proposal.id, asked.revision)
    return await CARD_ACTIONS[asked.verb](chat, asked, proposal)
