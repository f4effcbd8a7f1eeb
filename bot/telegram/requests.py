"""Parsing a tap, a typed command or a reply into one kind of request."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from telegram import CallbackQuery, Message, User

from ...core.context import Context
from ...core.review import sent_cards
from ...core.review.chat_state import prompted_command
from .buttons import CARD_COMMANDS
from .client import CALLBACK_DATA

COMMAND = re.compile(r"/([a-z]+)(?:_(\d{1,18}))?(?:_(\d\w*))?(?:@(\w+))?(?:\s+(.*))?", re.I | re.S)
NUMBER = re.compile(r"#?([0-9]{1,18})(?:[\s:,.]+(.*))?", re.S)
# A reply to a card that is only one of these words runs that command.
REPLY_WORDS = {command: command for command in CARD_COMMANDS} | {
    **dict.fromkeys(("approved", "yes", "y", "ok", "okay", "lgtm", "👍", "✅"), "approve"),
    **dict.fromkeys(("rejected", "no", "n", "nope", "👎", "❌"), "reject"),
    **{"replaces": "replace", "remove": "undo", "skip": "later"},
}
REJECT_WITH_REASON = re.compile(r"reject(?:ed)?\b[\s:,.—-]+(.+)", re.I | re.S)
FREE_REPLY = "reply"  # the command given to any other reply to a card


@dataclass(frozen=True, kw_only=True)
class ChatRequest:
    command: str
    number: int | None = None  # of a proposal; for /signs a page, and for /add a project
    revision: int | None = None  # of the card that was tapped or replied to
    argument: str = ""
    user: User
    chat: int
    tapped: int | None = None  # the id of the message whose button was tapped
    tapped_text: str = ""
    typed_at: datetime | None = None

    @property
    def by(self) -> str:
        """The reviewer, as a verdict names them."""
        return f"{self.user.full_name} ({self.user.name if self.user.username else self.user.id})"


def from_tap(query: CallbackQuery) -> ChatRequest | None:
    if not (query.message and (data := CALLBACK_DATA.fullmatch(query.data or ""))):
        return None
    command, number, revision, argument = data.groups()
    return ChatRequest(
        command=command,
        number=int(number) if number else None,
        revision=int(revision) if revision else None,
        argument=argument,
        user=query.from_user,
        chat=query.message.chat.id,
        tapped=query.message.message_id,
        tapped_text=getattr(query.message, "text", None) or "",
    )


async def from_message(
    ctx: Context, message: Message, user: User, bot_name: str
) -> ChatRequest | None:
    """None if the message is not meant for the bot, like most messages in a group."""
    chat, text = message.chat.id, (message.text or "").strip()
    request = ChatRequest(command="", argument=text, user=user, chat=chat, typed_at=message.date)
    replied_to = message.reply_to_message.message_id if message.reply_to_message else None
    card = await sent_cards.in_message(ctx, chat, replied_to) if replied_to else None
    if card:
        request = replace(request, number=card.proposal, revision=card.revision)
    if match := COMMAND.fullmatch(text):
        is_ours = (match[4] or bot_name).casefold() == bot_name.casefold()
        return _from_command(request, match) if is_ours else None
    if card and text:
        if command := REPLY_WORDS.get(text.casefold().rstrip(".!")):
            return replace(request, command=command, argument="")
        if rejection := REJECT_WITH_REASON.fullmatch(text):
            return replace(request, command="reject", argument=rejection[1])
        editing = await prompted_command(ctx, chat) == f"edit {card.proposal}"
        return replace(request, command="edit" if editing else FREE_REPLY)
    private = message.chat.type == "private"
    prompted = await prompted_command(ctx, chat, replied_to)
    if prompted and text and (replied_to or private):
        command, _, number = prompted.partition(" ")
        return replace(request, command=command, number=int(number) if number else None)
    return replace(request, command="unknown") if private else None


def _from_command(request: ChatRequest, match: re.Match[str]) -> ChatRequest:
    """`/replace_12_7` and `/replace 12 7` mean the same."""
    name, number, argument, _, rest = match.groups("")
    command, rest = name.lower(), rest.strip()
    request = replace(request, command=command, argument=argument or rest)
    if number:
        return replace(request, number=int(number), revision=None)
    if command in CARD_COMMANDS and (numbered := NUMBER.fullmatch(rest)):
        return replace(request, number=int(numbered[1]), revision=None, argument=numbered[2] or "")
    return request
