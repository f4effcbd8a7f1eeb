"""What a reviewer asked for, whether by a tap, a command or a reply."""

import re
from dataclasses import dataclass, replace
from datetime import datetime

from telegram import CallbackQuery, Message, User

from ...core.context import Context
from ...core.store import cards, state

TAP = re.compile(r"([a-z]+):(\d{0,18}):(\d{0,9}):(.*)", re.ASCII)
COMMAND = re.compile(r"/([a-z]+)(?:_(\d{1,18}))?(?:_(\d+))?(?:@(\w+))?(?:\s+(.*))?", re.I | re.S)
NUMBER = re.compile(r"#?([0-9]{1,18})(?:[\s:,.]+(.*))?", re.S)
ABOUT_A_CARD = frozenset(
    {
        "approve",
        "reject",
        "undo",
        "again",
        "edit",
        "later",
        "evidence",
        "file",
        "same",
        "replace",
        "show",
    }
)
# A reply that is only one of these is that verdict. Any other is new wording, or a reason.
WORDS = {verb: verb for verb in ABOUT_A_CARD} | {
    **dict.fromkeys(("approved", "yes", "y", "ok", "okay", "lgtm", "👍", "✅"), "approve"),
    **dict.fromkeys(("rejected", "no", "n", "nope", "👎", "❌"), "reject"),
    **{"replaces": "replace", "remove": "undo", "skip": "later"},
}
REASONED = re.compile(r"reject(?:ed)?\b[\s:,.—-]+(.+)", re.I | re.S)


@dataclass(frozen=True, kw_only=True)
class Request:
    verb: str
    number: int | None = None
    revision: int | None = None  # of the card that was tapped or replied to
    argument: str = ""
    user: User
    chat: int
    tapped: int | None = None  # the message whose button it was
    shown: str = ""  # that message's text
    written_at: datetime | None = None

    @property
    def by(self) -> str:
        return f"{self.user.full_name} ({self.user.name if self.user.username else self.user.id})"


def prompt_key(chat: int, message_or_user: str) -> str:
    return f"prompt:{chat}:{message_or_user}"


def from_tap(query: CallbackQuery) -> Request | None:
    if not (query.message and (tap := TAP.fullmatch(query.data or ""))):
        return None
    return Request(
        verb=tap[1],
        number=int(tap[2]) if tap[2] else None,
        revision=int(tap[3]) if tap[3] else None,
        argument=tap[4],
        user=query.from_user,
        chat=query.message.chat.id,
        tapped=query.message.message_id,
        shown=getattr(query.message, "text", None) or "",
    )


async def from_message(ctx: Context, message: Message, user: User, bot: str) -> Request | None:
    """None for what was not said to us, as most of a group's talk is not."""
    db, chat, text = ctx.store.read, message.chat.id, (message.text or "").strip()
    request = Request(verb="", argument=text, user=user, chat=chat, written_at=message.date)
    replied = message.reply_to_message.message_id if message.reply_to_message else None
    card = await cards.at(db, chat, replied) if replied else None
    if card:
        request = replace(request, number=card.proposal, revision=card.revision)
    if command := COMMAND.fullmatch(text):
        ours = (command[4] or bot).casefold() == bot.casefold()
        return _from_command(request, command) if ours else None
    if card and text:
        if verb := WORDS.get(text.casefold().rstrip(".!")):
            return replace(request, verb=verb, argument="")
        reasoned = REASONED.fullmatch(text)
        if reasoned:
            return replace(request, verb="reject", argument=reasoned[1])
        editing = await state.get(db, prompt_key(chat, "open")) == f"edit {card.proposal}"
        return replace(request, verb="edit" if editing else "reply")
    private = message.chat.type == "private"
    asked = await state.get(db, prompt_key(chat, str(replied) if replied else "open"))
    if asked and text and (replied or private):
        verb, _, number = asked.partition(" ")
        return replace(request, verb=verb, number=int(number) if number else None)
    return replace(request, verb="unknown") if private else None


def _from_command(request: Request, command: re.Match[str]) -> Request:
    verb, rest = command[1].lower(), (command[5] or "").strip()
    request = replace(request, verb=verb, argument=command[3] or rest)
    if command[2]:
        return replace(request, number=int(command[2]), revision=None)
    if verb in ABOUT_A_CARD and (numbered := NUMBER.fullmatch(rest)):
        return replace(request, number=int(numbered[1]), revision=None, argument=numbered[2] or "")
    return request
