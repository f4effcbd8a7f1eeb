"""A page of /review as one message: its entries, and a row of buttons for each."""

from dataclasses import replace
from typing import NamedTuple

from ...core.domain.proposal import Status
from ...core.review.card import Card
from ...core.review.review_list import Page
from ...core.text.clip import clip
from ..views.card import entry_lines
from ..views.text import Line, bold, count, dim, line, numbers_text, with_code
from .buttons import keyboard_for, typed_hint
from .client import Button, Keyboard

ROOM = 2800  # UTF-16 units for whole entries. The rest of a message is for the other lines.
QUICK = ("approve", "reject")


class ListMessage(NamedTuple):
    lines: list[Line]
    keyboard: Keyboard
    cut_short: list[int]  # the entries that are too long to be approved from the list


def list_message(page: Page) -> ListMessage:
    where = f" in {clip(page.cards[0].proposal.project.name, 60)}" if page.project else ""
    lines = [line(bold(f"{count(page.waiting, 'lesson')} to review{where}"))]
    keyboard, cut_short, undecided, room = [], [], [], ROOM
    too_large = {card.proposal.target: card for card in reversed(page.cards) if card.over_budget}
    for card in page.cards:
        is_first = too_large.get(card.proposal.target) is card  # A file's size is told once.
        entry = entry_lines(card if is_first else replace(card, over_budget=None))
        number = card.proposal.id
        quick = [button for row in keyboard_for(card) for button in row if button.command in QUICK]
        if not quick and (hint := typed_hint(card, replies=False)):
            entry.append(line(hint))
        if _size(entry) > room:
            start = with_code(clip(card.rule, 50))
            entry, quick = [line(bold(f"#{number} "), *start, f" /show_{number}")], []
            cut_short.append(number)
        else:
            room -= _size(entry)
        undecided += [number] if quick else []
        lines += [[], *entry]
        keyboard.append(_row(card, quick))
    lines += [[], *_footer(page, undecided)]
    if page.following:
        keyboard.append([_next(page)])
    return ListMessage(lines, keyboard, cut_short)


def put_off_line(numbers: list[int]) -> Line:
    more = f", and {len(numbers) - 10} more" if numbers[10:] else ""
    return line(f"Put off: {numbers_text(numbers[:10])}{more}. /show_{numbers[0]} opens one.")


def typed_example(numbers: list[int]) -> str:
    """It works if it is typed as it stands, so it has each number once."""
    first = 2 if numbers[3:] else 1
    verdicts = [f"approve {' '.join(map(str, numbers[:first]))}"]
    verdicts += map(str.format, ("reject {}", "later {} 1w"), numbers[first:])
    return ", ".join(verdicts)


def _row(card: Card, quick: list[Button]) -> list[Button]:
    """A decided entry keeps a row, so that the other buttons stay where the thumb expects them."""
    number, status = card.proposal.id, card.proposal.status
    opens = f"🔎 #{number}" if status == Status.PENDING else f"#{number} {status}"
    short = [button._replace(label=f"{button.label.split()[0]} #{number}") for button in quick]
    return [*short, Button(opens, "show", number)]


def _footer(page: Page, undecided: list[int]) -> list[Line]:
    lines = []
    if undecided:
        lines.append(line(dim(f"Or type: {typed_example(undecided)}")))
    if page.following:
        lines.append(line(f"{page.following} more: {_next(page).typed}"))
    return [*lines, put_off_line(page.put_off)] if page.put_off else lines


def _next(page: Page) -> Button:
    return Button("Next ▸", "review", page.cards[-1].proposal.id, None, f"{page.project or ''}")


def _size(lines: list[Line]) -> int:
    text = "\n".join("".join(span.text for span in row) for row in lines)
    return len(text.encode("utf-16-le", "replace")) // 2
