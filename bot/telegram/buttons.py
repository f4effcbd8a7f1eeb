"""The buttons of a card: their labels, their handlers, and when each is shown.

To add a button, write its handler in `actions.py` and give it a row in BUTTONS. Its command then
also works typed (`/later 12`) and as a one-word reply to the card.
"""

from collections.abc import Callable
from typing import NamedTuple

from ...core.domain.proposal import PendingWork, Status
from ...core.review.card import Card
from . import actions as do
from . import guards
from .client import Button, Keyboard

MOST_IN_FRONT = 4  # besides More
LONGEST_HALF_ROW = 20  # characters. A phone would cut a longer label, so it gets a whole row.

Condition = Callable[[Card], bool]


def _always(card: Card) -> bool:
    return True


def _never(card: Card) -> bool:
    return False


def _is_open(card: Card) -> bool:
    return card.proposal.status == Status.PENDING and not card.proposal.withdrawn


def _proposes_sign(card: Card) -> bool:
    return _is_open(card) and not card.proposal.removal


def _proposes_removal(card: Card) -> bool:
    return _is_open(card) and card.proposal.removal


def _can_move(card: Card) -> bool:
    return _proposes_sign(card) and not card.proposal.sign.correction


def _is_reworded(card: Card) -> bool:
    return _proposes_sign(card) and card.proposal.reworded


def _has_evidence(card: Card) -> bool:
    return _is_open(card) and card.has_evidence


def _has_similar(card: Card) -> bool:
    return _proposes_sign(card) and card.similar is not None


def _is_said_already(card: Card) -> bool:
    return card.similar is not None and card.similar.says_it_all


def _can_replace(card: Card) -> bool:
    return _proposes_sign(card) and card.can_replace


def _suggests_own_file(card: Card) -> bool:
    return _proposes_sign(card) and card.suggested is not None


def _needs_another_file(card: Card) -> bool:
    return bool(card.obstacle or card.other_target)


def _is_blocked(card: Card) -> bool:
    return card.proposal.status == Status.APPROVED and bool(card.proposal.blocked_reason)


def _has_not_recurred(card: Card) -> bool:
    return card.proposal.status == Status.APPLIED and not card.has_recurred


def _has_recurred(card: Card) -> bool:
    return card.has_recurred


def _can_enforce(card: Card) -> bool:
    return card.can_enforce


def _is_enforced(card: Card) -> bool:
    return card.is_enforced


class CardButton(NamedTuple):
    label: str  # may hold placeholders such as {similar}; see `_placeholders`
    command: str  # Cards already sent hold it in their callback data, so never rename one.
    handler: do.Handler
    is_shown: Condition
    in_front: Condition = _always  # otherwise it is behind More
    argument: str = ""  # reaches the handler as `request.argument`; may hold placeholders too


# If too many belong in front, the earlier ones win.
BUTTONS = [
    # A new sign
    CardButton("✅ Approve", "approve", do.approve, _proposes_sign),
    CardButton("❌ Reject", "reject", do.reject, _proposes_sign),
    CardButton("✏️ Edit", "edit", do.edit, _proposes_sign),
    CardButton("🔁 Replaces #{similar}", "replace", do.replace, _can_replace, _always, "{similar}"),
    CardButton("📄 File", "file", do.file, _can_move, _needs_another_file),
    CardButton("👤 My {scope} file", "file", do.file, _suggests_own_file, _always, "{file}"),
    CardButton("🟰 Same thing", "same", do.same, _has_similar, _is_said_already, "{similar}"),
    CardButton("↩️ Original wording", "undo", do.undo, _is_reworded),
    # A removal
    CardButton("✅ Approve removal", "approve", do.approve, _proposes_removal),
    CardButton("❌ Reject, keep it", "reject", do.reject, _proposes_removal),
    # Either of those
    CardButton("⏰ Later", "later", do.later, _is_open, _proposes_removal),
    CardButton("🗓 In a week", "later", do.later, _is_open, _never, "1w"),
    CardButton("🔎 Evidence", "evidence", do.evidence, _has_evidence, _never),
    CardButton("📝 Exact text", "text", do.text, _is_open, _never),
    # Approved, but the file could not be written
    CardButton("📄 File", "file", do.file, _is_blocked),
    CardButton("↩️ Undo", "undo", do.undo, _is_blocked),
    # In its file
    CardButton("↩️ Undo", "undo", do.undo, _has_not_recurred),
    CardButton("🛡 Enforce", "enforce", guards.enforce, _can_enforce),
    CardButton("🛡 Lift the guard", "lift", guards.lift, _is_enforced),
    CardButton("✏️ Reword", "edit", do.edit, _has_recurred),
    CardButton("👌 Keep it as it is", "keep", do.keep, _has_recurred),
    CardButton("⏰ Later", "later", do.later, _has_recurred),
    CardButton("↩️ Undo (remove it)", "undo", do.undo, _has_recurred),
    CardButton("📄 Move", "file", do.file, _has_recurred),
    CardButton("🗓 In a week", "later", do.later, _has_recurred, _never, "1w"),
    CardButton("🔎 Evidence", "evidence", do.evidence, _has_recurred, _never),
]
MORE = CardButton("⋯ More", "more", do.more, _always)

_BUTTON_HANDLERS = {button.command: button.handler for button in (*BUTTONS, MORE)}
# Every command that takes a card's number. These two have no button.
CARD_COMMANDS: dict[str, do.Handler] = _BUTTON_HANDLERS | {"again": do.again, "show": do.show}
# A tap on one of these proves that its message is a card. "file" is also in the list of files.
ONLY_ON_CARDS = _BUTTON_HANDLERS.keys() - {"file"}
HELP = (
    "/approve 12, or reply “yes” to the card",
    "/reject 12, or reply “no”, with a reason if you like",
    "/edit 12 new wording, or reply with it",
    "/later 12 1w, or reply “not now”",
    "/undo 12 takes a verdict back",
    "/enforce 12 denies the calls that break a sign",
    "/more 12 shows a card with all its commands",
    "Most take several numbers: /approve 9 11",
)


def keyboard_for(card: Card, *, expanded: bool = False) -> Keyboard:
    rows: list[list[Button]] = []
    for button in _buttons(card, expanded):
        pair = [*rows[-1], button] if rows else []
        if len(pair) == 2 and all(len(each.label) <= LONGEST_HALF_ROW for each in pair):
            rows[-1] = pair
        else:
            rows.append([button])
    return rows


def typed_hint(card: Card, *, expanded: bool = False, replies: bool = True) -> str:
    """The card's last line: commands that work when a tap would be lost, or has no button."""
    proposal, number = card.proposal, card.proposal.id
    if buttons := _buttons(card, expanded):
        shown = [*buttons[:2], buttons[-1]] if buttons[-1].command == MORE.command else buttons
        return " ".join(button.typed for button in shown)
    if proposal.status == Status.REJECTED:
        invitation = "Reply to give a reason. " if replies and not proposal.notes else ""
        return f"{invitation}A mistake? /undo_{number}"
    is_removed = proposal.status == Status.RETIRED and proposal.pending_work != PendingWork.WRITE
    return f"Want it back? /again_{number}" if is_removed and not proposal.removal else ""


def _buttons(card: Card, expanded: bool) -> list[Button]:
    shown = [button for button in BUTTONS if button.is_shown(card)]
    front = [button for button in shown if button.in_front(card)][:MOST_IN_FRONT]
    behind = [button for button in shown if button not in front]
    values, proposal = _placeholders(card), card.proposal

    def filled_in(button: CardButton) -> Button:
        label, argument = button.label.format_map(values), button.argument.format_map(values)
        return Button(label, button.command, proposal.id, proposal.revision, argument)

    return [*map(filled_in, front + ([MORE] if behind and not expanded else behind))]


def _placeholders(card: Card) -> dict[str, object]:
    suggested = card.suggested
    return {
        "similar": card.similar_number or "",
        "scope": suggested.scope if suggested else "",
        "file": do.file_key(suggested.path) if suggested else "",
    }
