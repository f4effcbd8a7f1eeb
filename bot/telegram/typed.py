"""Working out what a typed message asks for, and of which cards. When in doubt, it asks."""

import re
from dataclasses import replace
from datetime import datetime

from ...core.domain.errors import UserError
from ...core.domain.proposal import Proposal, Status
from ...core.reports.proposals import get_proposal
from ...core.review import review_list, sent_cards
from ...core.review.chat_state import Choice, prompted_command
from ...core.review.replies import Meaning, Reply, is_only_a_remark, read_reply, read_wording
from ...core.text.clip import clip
from ...core.text.durations import duration_or_none
from ...core.text.numbers import Numbered, first_number, leading_numbers
from ..views.text import numbers_text
from .buttons import CARD_COMMANDS
from .chat import Chat
from .requests import FREE_TEXT, ChatRequest

ONE_CARD = ("edit", "file", "same", "replace", "enforce")  # Text follows their number.
NAMES_ANOTHER_CARD = ("same", "replace")
TAKES_TEXT = (*ONE_CARD, "approve", "reject", "later")
# "approve 9 11" needs no slash.
_VERBS = {verb: verb for verb in ("approve", "reject", "later", "undo")}
_WORDS = _VERBS | {"yes": "approve", "ok": "approve", "no": "reject", "skip": "later"}
_WITH_NUMBERS = re.compile(rf"({'|'.join(_WORDS)})(?: to)?[\s:]+(#?\d.*|all\W*)", re.I | re.S)
_JOINT = r"(?:\s*[,;.·•|]\s*(?:and |but |then )?|\s+(?:and|but|then)\s+)"
# After a reason or a time, the next verdict has to be unmistakable.
_PLAIN_VERDICT = (
    r"(?:(?:approve|undo)(?:\s+#?\d+(?:-\d+)?)+\s*(?:$|[,;.·•|\n]|and\b)|(?:reject|later)\s+#?\d)"
)
_NEXT_VERDICT = re.compile(
    rf"(?:(?<=\d)(?:{_JOINT}|\s+)|\s*[\n;·•|]\s*)(?=(?:{'|'.join(_WORDS)})\s+#?\d)"
    rf"|{_JOINT}(?={_PLAIN_VERDICT})",
    re.IGNORECASE,
)
_CALLS_OFF = (Meaning.NOTHING, Meaning.LATER, Meaning.KEEP, Meaning.UNDO)
_SAME_AS = re.compile(r"\b(?:dup\w* of|same as|covered by) #?(\d{1,18})\b", re.IGNORECASE)
_ABOUT_THE_FILE = re.compile(r"\b(?:global\w*|personal|everywhere|file)\b|\.md\b", re.IGNORECASE)


async def understand(chat: Chat, request: ChatRequest) -> list[ChatRequest]:
    """What to do, with one request for each card. Empty if a question was asked instead."""
    card = await sent_cards.in_message(chat.ctx, request.chat, request.replied_to or 0)
    if card and not card.brief:
        request = replace(request, revision=card.revision)
    replied = card.proposal if card else None
    if request.command == FREE_TEXT:
        return await _free_text(chat, request, replied)
    if request.command in _VERBS:
        words = f"{request.command} {request.number or ''} {request.argument}".strip()
        several = replace(request, number=None, argument=words)
        if len(verdicts := _numbered_verdicts(several, text_may_follow=True)) > 1:
            return await _each_verdict(chat, verdicts, replied)
    if request.command in CARD_COMMANDS:
        return await _card_command(chat, request, replied)
    return [request]


# Commands


async def _card_command(chat: Chat, request: ChatRequest, replied: int | None) -> list[ChatRequest]:
    command, now = request.command, chat.ctx.now()
    text = f"#{request.number} {request.argument}" if request.number else request.argument
    numbers, rest, is_ambiguous = _split(command, text, now)
    if text.casefold().rstrip(".!") == "all" and command not in ONE_CARD:
        return await _ask_about_all(chat, request)
    if replied and (not numbers or (command in NAMES_ANOTHER_CARD and not rest)):
        numbers, rest = (replied,), "" if numbers == (replied,) else text
    if not numbers:
        return await _ask_which_card(chat, request)
    readings = [(numbers, rest)]
    if is_ambiguous:
        readings.append((numbers[:-1], f"{numbers[-1]} {rest}"))
    if replied and replied not in numbers and rest and not text.startswith("#"):
        readings.append(((replied,), text))
    if len(readings) > 1:
        choices = [_choice(command, *reading) for reading in readings]
        return await chat.ask(request, "Which do you mean?", choices)
    revision = request.revision if numbers == (replied,) else None
    if command == "approve" and rest and not is_only_a_remark(rest, now):
        choices = [Choice("✅ Approve unchanged", command, numbers, rest, revision)]
        if len(numbers) == 1:
            choices.append(Choice("✏️ Make that the rule", "edit", numbers, rest))
            choices.append(Choice("🔎 Show all I can do", "more", numbers))
        question = f"“{clip(rest, 100)}” may ask for a change, so I have approved nothing yet."
        return await chat.ask(request, question, choices)
    if rest and command not in TAKES_TEXT:
        await chat.say_left_out(request, rest)
    return [replace(request, number=each, revision=revision, argument=rest) for each in numbers]


def _split(command: str, text: str, now: datetime) -> Numbered:
    if command in ONE_CARD:
        return first_number(text)
    words = text.split()
    # In "/later 11 2 days", the 2 is no card.
    for end in range(min(len(words), 60)) if command == "later" else ():
        before, when = leading_numbers(" ".join(words[:end])), " ".join(words[end:])
        if not before.text and duration_or_none(when, now) is not None:
            return Numbered(before.numbers, when)
    return leading_numbers(text)


def _choice(command: str, numbers: tuple[int, ...], text: str = "") -> Choice:
    label = f"{command.capitalize()} {numbers_text(numbers)}"
    return Choice(f"{label}: {text}" if text else label, command, numbers, text)


async def _ask_about_all(chat: Chat, request: ChatRequest) -> list[ChatRequest]:
    numbers = await review_list.still_open(chat.ctx, request.chat, request.replied_to)
    if not numbers:
        raise UserError("No list is open. Send /review, or give the numbers, like /approve 9 11.")
    choice = _choice(request.command, tuple(numbers))
    return await chat.ask(request, "All that are open on the list?", [choice])


async def _ask_which_card(chat: Chat, request: ChatRequest) -> list[ChatRequest]:
    question = f"Which card? Give its number, like /{request.command} 12, or reply to it."
    if request.command == "enforce":  # The last open card is no sign yet.
        by_line = "For a line of your own, run `signkeeper enforce CLAUDE.md:7` at a terminal."
        raise UserError(f"{question} {by_line}")
    last = await sent_cards.last_open(chat.ctx, request.chat)
    if not last or (request.argument and request.command not in ("reject", "edit", "later")):
        raise UserError(question)
    choice = _choice(request.command, (last.proposal,), request.argument)
    return await chat.ask(request, question, [choice._replace(revision=last.revision)])


# Everything else


async def _free_text(chat: Chat, request: ChatRequest, replied: int | None) -> list[ChatRequest]:
    ctx, text = chat.ctx, request.argument
    prompt = await prompted_command(ctx, request.chat, request.replied_to)
    if replied and await prompted_command(ctx, request.chat) == f"edit {replied}":
        prompt = f"edit {replied}"
    on_a_list = await review_list.in_message(ctx, request.chat, request.replied_to or 0)
    if not (request.is_private or replied or on_a_list or (prompt and request.replied_to)):
        return []  # It is talk among the people of a group.
    if not text:
        raise UserError("I can read only text. Type it, or see /help.")
    if verdicts := _numbered_verdicts(request, text_may_follow=not prompt):
        return await _each_verdict(chat, verdicts, replied)
    command, _, prompted = prompt.partition(" ")
    if command == "add":
        meaning = read_reply(text, rule="", now=ctx.now()).meaning
        is_called_off = meaning in _CALLS_OFF or text.casefold() == "no"
        command = "cancel" if is_called_off else command
        return [replace(request, command=command, argument=f"{prompted} {text}".strip())]
    if number := int(prompted or 0) or replied:
        return await _reply(chat, replace(request, number=number), wants_wording=bool(prompted))
    return await _without_a_card(chat, request, on_a_list=bool(on_a_list))


def _numbered_verdicts(request: ChatRequest, *, text_may_follow: bool) -> list[ChatRequest]:
    """As in "approve 9 11, reject 12: out of date"."""
    verdicts = []
    for part in _NEXT_VERDICT.split(request.argument):
        if not (found := _WITH_NUMBERS.fullmatch(part)):
            return []
        word, rest = found[1].casefold(), found[2]
        numbers, text, _ = leading_numbers(rest)
        is_bare = not text or (not numbers and rest.casefold().startswith("all"))
        if not (is_bare or (numbers and word in _VERBS and text_may_follow)):
            return []
        verdicts.append(replace(request, command=_WORDS[word], argument=rest))
    return verdicts


async def _each_verdict(
    chat: Chat, verdicts: list[ChatRequest], replied: int | None
) -> list[ChatRequest]:
    given: dict[int, str] = {}
    for verdict in (each for each in verdicts if each.command != "undo"):
        numbers, _, is_ambiguous = _split(verdict.command, verdict.argument, chat.ctx.now())
        for number in numbers[:-1] if is_ambiguous else numbers:
            if (first := given.setdefault(number, verdict.command)) != verdict.command:
                raise UserError(
                    f"That says both “{first}” and “{verdict.command}” for #{number}, so I did "
                    "none of it. Send it again, with one verdict for each."
                )
    return [each for one in verdicts for each in await _card_command(chat, one, replied)]


async def _reply(chat: Chat, request: ChatRequest, *, wants_wording: bool) -> list[ChatRequest]:
    """A reply to a card, or the answer to Edit's request for new wording."""
    proposal, text = await get_proposal(chat.ctx, request.number or 0), request.argument
    word = text.casefold().rstrip(".!")
    word = "replace" if word == "replaces" else word
    # What "keep" means depends on the card. After Edit, "undo" may only call the edit off.
    if word in CARD_COMMANDS and word != "keep" and not (wants_wording and word == "undo"):
        return [replace(request, command=word, argument="")]
    read = read_wording if wants_wording else read_reply
    reply = read(text, rule=proposal.sign.solution, now=chat.ctx.now())
    command = _command_for(reply.meaning, proposal)
    if not (request.is_private or wants_wording) and _is_discussion(reply.meaning, proposal):
        return []
    if command:
        return [replace(request, command=command, argument=reply.text)]
    question = f"What shall I do with #{proposal.id}? I was not sure of “{clip(text, 200)}”."
    choices = _choices(proposal, reply, request.revision)
    if wants_wording:  # After Edit, it is most likely the wording after all.
        choices.sort(key=lambda choice: choice.command != "edit")
    return await chat.ask(request, question, choices)


def _is_discussion(meaning: Meaning, proposal: Proposal) -> bool:
    """In a group, people also reply to a card to talk about it."""
    if proposal.status == Status.REJECTED and meaning == Meaning.UNKNOWN:
        return False  # The card asks for a reason.
    return meaning in (Meaning.UNKNOWN, Meaning.QUESTION, Meaning.NOTHING, Meaning.REWORD)


def _command_for(meaning: Meaning, proposal: Proposal) -> str | None:
    """None if the reply is not clear on a card in this state."""
    commands = {Meaning.QUESTION: "evidence", Meaning.NOTHING: "cancel", Meaning.UNDO: "undo"}
    if proposal.status == Status.REJECTED:
        commands |= dict.fromkeys((Meaning.REJECT, Meaning.UNKNOWN), "reject")
    elif proposal.is_sign:
        commands |= {Meaning.REMOVE: "undo", Meaning.REWORD: "edit", Meaning.KEEP: "cancel"}
        commands[Meaning.APPROVE] = "approve"
        if proposal.has_recurred:
            commands |= {Meaning.APPROVE: "keep", Meaning.KEEP: "keep", Meaning.LATER: "later"}
    elif proposal.status == Status.PENDING:
        commands |= {Meaning.APPROVE: "approve", Meaning.REJECT: "reject", Meaning.LATER: "later"}
        if proposal.removal:
            commands |= {Meaning.REMOVE: "approve", Meaning.KEEP: "reject"}
        else:
            commands |= {Meaning.REMOVE: "reject", Meaning.REWORD: "edit"}
    return commands.get(meaning)


def _choices(proposal: Proposal, reply: Reply, revision: int | None) -> list[Choice]:
    card, text = (proposal.id,), reply.text
    reword = [Choice("✏️ Make that the rule", "edit", card, text)] if text else []
    reject = Choice("❌ Reject, with that reason" if text else "❌ Reject", "reject", card, text)
    later = Choice("⏰ Later", "later", card)
    if proposal.is_sign:
        remove = Choice("↩️ Take the sign out", "undo", card)
        keep = Choice("👌 Keep it as it is", "keep", card)
        return [remove, *reword, *([keep, later] if proposal.has_recurred else [])]
    if proposal.status == Status.REJECTED:
        reason = [Choice("Keep that as the reason", "reject", card, text)] if text else []
        return [*reason, Choice("↩️ Reopen it", "undo", card)]
    if proposal.status != Status.PENDING:
        return [Choice("Propose it again", "again", card)]
    if proposal.removal:
        return [Choice("✅ Remove the sign", "approve", card, "", revision), reject]
    approve = Choice("✅ Approve the card unchanged", "approve", card, "", revision)
    likeliest = Choice("🔎 Show the evidence", "evidence", card)
    if same := _SAME_AS.search(text):
        likeliest = Choice(f"🟰 Same thing as #{same[1]}", "same", card, same[1])
    elif _ABOUT_THE_FILE.search(text):
        likeliest = Choice("📄 Choose its file", "file", card)
    return [likeliest, reject, approve, *reword, later]


async def _without_a_card(
    chat: Chat, request: ChatRequest, *, on_a_list: bool
) -> list[ChatRequest]:
    """A message that replies to no card is never taken as a verdict without asking."""
    text = request.argument
    numbers, rest, _ = leading_numbers(text)
    if numbers and not rest:
        choices = [_choice(command, numbers) for command in ("approve", "reject", "show")]
        return await chat.ask(request, f"What shall I do with {numbers_text(numbers)}?", choices)
    if on_a_list:
        raise UserError("Say which, like “approve 9 11” or “reject 12 out of date”.")
    reply = read_reply(text, rule="", now=chat.ctx.now())
    if reply.meaning == Meaning.NOTHING:
        return [replace(request, command="cancel")]
    last = await sent_cards.last_open(chat.ctx, request.chat)
    choices, question = [], "I did not understand that. Reply to a card to act on it, or see /help."
    if last:
        proposal = await get_proposal(chat.ctx, last.proposal)
        if command := _command_for(reply.meaning, proposal):
            choices = [
                _choice(command, (proposal.id,), reply.text)._replace(revision=last.revision)
            ]
        elif reply.meaning == Meaning.UNSURE or len(text.split()) > 1:
            choices = _choices(proposal, reply, last.revision)
        if choices:
            about = f"#{proposal.id}, “{clip(proposal.sign.solution.replace('`', ''), 80)}”"
            question = f"Is that about {about}? If not, reply to the card you mean, or see /help."
    if reply.meaning in (Meaning.REWORD, Meaning.UNKNOWN) and len(text.split()) > 1:
        choices.append(Choice("➕ Add it as a new rule", "add", (), text))
    if not choices:
        raise UserError(question)
    return await chat.ask(request, question, choices)
