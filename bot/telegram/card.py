"""A card as a message: its text, its buttons, and the same actions as commands to tap."""

import zlib
from pathlib import Path

from ...core.domain.proposal import PendingWork, Proposal, Status
from ...core.review.card import Card
from ..views.card import card_lines, verdict
from ..views.text import Line, bold, clip, line
from .client import Button, Keyboard

SCOPES = {
    "project": "Team",
    "folder": "Team, in that folder",
    "personal": "Just me, here",
    "global": "Just me, everywhere",
}


def button(label: str, verb: str, proposal: Proposal, argument: object = "") -> Button:
    return Button(label, f"{verb}:{proposal.id}:{proposal.revision}:{argument}")


def file_key(path: Path) -> str:
    """Short enough for a button, and unmoved when the list of choices changes."""
    return str(zlib.crc32(bytes(path)) % 10_000)


def card_message(card: Card, *, brief: bool = False) -> tuple[list[Line], Keyboard]:
    if brief:
        title = f"#{card.proposal.id} {clip(card.proposal.sign.title, 80)}"
        return [line(bold(title)), line(verdict(card.proposal))], []
    hint, keyboard = _actions(card)
    rows = [row for row in keyboard if row]
    return [*card_lines(card), line(hint.format(n=card.proposal.id))], rows


def _actions(card: Card) -> tuple[str, Keyboard]:
    proposal = card.proposal
    edit, file = button("✏️ Edit", "edit", proposal), button("📄 File", "file", proposal)
    evidence = button("🔎 Evidence", "evidence", proposal)
    undo = button("↩️ Undo", "undo", proposal)
    match proposal.status:
        case Status.PENDING if not proposal.withdrawn:
            return _open_actions(card, [edit, file], evidence)
        case Status.APPLIED if proposal.recurred_at:
            cures = [edit._replace(label="✏️ Reword"), file._replace(label="📄 Move")]
            remove = undo._replace(label="↩️ Undo (remove it)")
            hint = "Laptop asleep? Reply with new wording, /file_{n} or /undo_{n}"
            return hint, [cures, [remove, evidence]]
        case Status.APPLIED:
            return "Changed your mind? /undo_{n}", [[undo]]
        case Status.APPROVED if proposal.blocked_reason:
            return "Choose another file with /file_{n}, or /undo_{n}", [[file, undo]]
        case Status.REJECTED:
            invitation = "" if proposal.notes else "Reply to give a reason. "
            return invitation + "A mistake? /undo_{n}", []
        case Status.RETIRED if not (proposal.removal or proposal.pending_work == PendingWork.WRITE):
            return "Want it back? /again_{n}", []
    return "", []


def _open_actions(card: Card, changes: list[Button], evidence: Button) -> tuple[str, Keyboard]:
    proposal = card.proposal
    hint = "Laptop asleep? /approve_{n} or /reject_{n}"
    later = button("⏰ Later", "later", proposal)
    approve = button("✅ Approve", "approve", proposal)
    reject = button("❌ Reject", "reject", proposal)
    if proposal.removal:
        approve = approve._replace(label="✅ Approve removal")
        return hint, [[approve, reject._replace(label="❌ Reject, keep it")], [later, evidence]]
    extras = []
    if near := card.neighbour:
        other = near.proposal.id if near.proposal else ""
        extras.append(button("🟰 Same thing", "same", proposal, other))
        if near.replaceable:
            extras.append(button(f"🔁 Replaces #{other}", "replace", proposal, other))
            hint += f" or /replace_{{n}}_{other}"
    if proposal.reworded:
        hint = "Reworded; /undo_{n} brings back the original.\n" + hint
    own = []
    if suggested := card.suggested:
        label = f"👤 Use my {suggested.scope} file instead"
        own.append(button(label, "file", proposal, file_key(suggested.path)))
    return hint, [[approve, reject], extras, [*changes, later], [evidence], own]
