"""Parsing a tap or a message into requests. `typed.py` works out what their words mean."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from telegram import CallbackQuery, Message, User

from .buttons import CARD_COMMANDS
from .client import CALLBACK_DATA

COMMAND = re.compile(
    r"/([a-z]+)(?:_?(\d{1,18}))?(?:_(\d\w*))?(?:@(\w+))?(?:(?:[\s:,]+|(?=#))(.*))?", re.I | re.S
)
_CARD_COMMAND = rf"/(?:{'|'.join(CARD_COMMANDS)})(?:@\w+)?[_ ]#?\d"
_NEXT_COMMAND = re.compile(rf"[\s,;·•|]+(?={_CARD_COMMAND})", re.IGNORECASE)
# A rule may well mention a command, so after these only a new line begins another.
_TAKES_A_RULE = re.compile(r"/(?:edit|add)", re.IGNORECASE)
_COMMAND_ON_NEXT_LINE = re.compile(rf"\n(?={_CARD_COMMAND})", re.IGNORECASE)
FREE_TEXT = ""  # the command of a message that has none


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
    installation: str = ""  # that made the tapped button, if the button says
    typed_at: datetime | None = None
    replied_to: int | None = None  # a message's id
    replied_text: str = ""

    @property
    def by(self) -> str:
        """The reviewer, as a verdict names them."""
        return f"{self.user.full_name} ({self.user.name if self.user.username else self.user.id})"

    @property
    def is_private(self) -> bool:
        return self.chat == self.user.id


def from_tap(query: CallbackQuery) -> list[ChatRequest]:
    if not (query.message and (data := CALLBACK_DATA.fullmatch(query.data or ""))):
        return []
    command, number, revision, argument, installation = data.groups("")
    request = ChatRequest(
        command=command,
        number=int(number) if number else None,
        revision=int(revision) if revision else None,
        argument=argument,
        user=query.from_user,
        chat=query.message.chat.id,
        tapped=query.message.message_id,
        tapped_text=getattr(query.message, "text", None) or "",
        installation=installation,
    )
    return [request]


def from_message(message: Message, user: User, bot_name: str) -> list[ChatRequest]:
    """One for each command in the message, apart from those that name another bot."""
    text, replied = (message.text or message.caption or "").strip(), message.reply_to_message
    request = ChatRequest(
        command=FREE_TEXT,
        argument=text,
        user=user,
        chat=message.chat.id,
        typed_at=message.edit_date or message.date,
        # In a topic, a message that answers nothing is a reply to the topic's creation.
        replied_to=replied.message_id if replied and not replied.forum_topic_created else None,
        replied_text=(replied and replied.text) or "",
    )
    if not COMMAND.fullmatch(text):
        return [request]
    parts = (_COMMAND_ON_NEXT_LINE if _TAKES_A_RULE.match(text) else _NEXT_COMMAND).split(text)
    requests = []
    for part in parts:
        if not (match := COMMAND.fullmatch(part)):
            requests.append(replace(request, command="unknown"))
        elif (match[4] or bot_name).casefold() == bot_name.casefold():
            requests.append(_from_command(request, match))
    return requests


def _from_command(request: ChatRequest, match: re.Match[str]) -> ChatRequest:
    """`/replace_12_7` is the form of `/replace 12 7` that Telegram shows as a link."""
    name, number, linked, _, rest = match.groups("")
    argument = f"{linked.replace('_', ' ')} {rest}".strip()
    return replace(
        request, command=name.lower(), number=int(number) if number else None, argument=argument
    )
