"""Verdicts: the one state machine behind every front end.

Each step reads and writes in one transaction, and changes nothing the second time. It only
records what is owed to the file; `apply` pays that. A `revision` is the one that the reviewer saw.
"""

import re
from datetime import datetime, timedelta
from pathlib import Path

import msgspec

from ..context import Context
from ..domain.confidence import FADED
from ..domain.errors import Conflict, UserError
from ..domain.proposal import PendingWork, Proposal, Status
from ..domain.sign import Sign
from ..instructions.signs import render
from ..store import lessons, proposals
from ..store.database import Db
from .draft import sign_id

LATER = timedelta(days=1)
# A whole sign must fit on a card, since that is where it is approved.
LONGEST = {"title": 120, "problem": 1000, "solution": 1500}
LONGEST_SIGN = 3500  # as written, in the UTF-16 units that Telegram counts
LABEL = re.compile(r"^(?:### |\**(title|problem|solution|origin)\**:\**)", re.I | re.M)
SAME = "the same as what is there"
LONGEST_NOTE = 2000
FRESH_START: dict[str, object] = {
    "blocked_reason": "",
    "warning": "",
    "commit_id": "",
    "branch": "",
    "tries": 0,
}


def clean(ctx: Context, text: str, field: str) -> str:
    """A person's wording for one field of a sign."""
    text = ctx.scrub(text).strip()
    if not text:
        raise UserError(f"The {field} is empty. Give it a few words.")
    if len(text) > LONGEST[field]:
        raise UserError(
            f"The {field} has {len(text):,} characters, and every session would pay for them. "
            f"Shorten it to {LONGEST[field]:,}."
        )
    return text


def check_fits_a_card(sign: Sign) -> None:
    """Tabs, escapes and emoji grow when written, and could push a sign's end off its card."""
    if len(render(sign).encode("utf-16-le")) // 2 > LONGEST_SIGN:
        raise UserError("The sign is too long to be shown whole on a card. Shorten it.")


def fields_of(text: str) -> dict[str, str]:
    """Typed wording is the solution, unless it labels its lines as a sign does."""
    parts = LABEL.split(text)
    labels = [(label or "title").lower() for label in parts[1::2]]
    fields = {"solution": parts[0]} | dict(zip(labels, parts[2::2], strict=True))
    return {name: text for name, text in fields.items() if name in LONGEST and text.strip()}


def rank(proposal: Proposal, now: datetime) -> tuple[int, int, int]:
    """Sorts the best first."""
    return -proposal.lesson.confidence(now), -proposal.lesson.occurrences, proposal.id


async def waiting(ctx: Context) -> list[Proposal]:
    """All that a review offers, best first."""
    now = ctx.now()
    offered = [
        one
        for one in await proposals.having(ctx.store.read, Status.PENDING)
        if not one.withdrawn and (one.replaces or one.lesson.confidence(now) > FADED)
    ]
    return sorted(offered, key=lambda one: rank(one, now))


async def approve(
    ctx: Context,
    number: int,
    *,
    by: str,
    revision: int | None = None,
    notes: str = "",
    replacing: int | None = None,
) -> Proposal:
    async with ctx.store.transaction() as db:
        proposal = await proposals.get(db, number)
        carried_out = proposal.removal and proposal.status == Status.RETIRED
        if proposal.status in (Status.APPROVED, Status.APPLIED) or carried_out:
            return proposal
        _check_open(proposal, revision)
        if proposal.withdrawn:
            raise Conflict(f"#{number} was withdrawn, because {proposal.withdrawn}.")
        verdict = _verdict(ctx, by, notes)
        replaced = replacing or proposal.replaces
        old = await proposals.get(db, replaced) if replaced else None
        if old and (old.project != proposal.project or not _is_sign(old)):
            raise Conflict(f"#{old.id} is no longer in its file, so #{number} cannot act on it.")
        if old and proposal.removal:
            await retire(db, old, ctx.now(), **_verdict(ctx, by, ""))
            return await proposals.change(db, proposal, status=Status.RETIRED, **verdict)
        pending_work = _owing(ctx.now()) | {"replaces": replaced, "wording_locked": True}
        return await proposals.change(
            db, proposal, status=Status.APPROVED, **verdict, **pending_work
        )


async def reject(
    ctx: Context,
    number: int,
    *,
    by: str,
    notes: str = "",
    same_as: int | None = None,
) -> Proposal:
    """`same_as` names the proposal that says the same; the evidence then counts for that one."""
    async with ctx.store.transaction() as db:
        proposal = await proposals.get(db, number)
        verdict = _verdict(ctx, by, notes)
        if proposal.status == Status.REJECTED:
            # The reason often follows the tap.
            return await proposals.change(db, proposal, notes=verdict["notes"] or proposal.notes)
        _check_open(proposal, None)
        twin = await proposals.get(db, same_as) if same_as else None
        if twin and twin.project != proposal.project:
            raise Conflict(f"#{twin.id} is of another project. Reject #{number} instead.")
        if twin and twin.lesson.id != proposal.lesson.id:
            await lessons.merge(db, proposal.lesson, twin.lesson, ctx.now())
        return await proposals.change(db, proposal, status=Status.REJECTED, **verdict)


async def mark_shown(ctx: Context, proposal: Proposal) -> None:
    """From here on neither new evidence nor a model rewords it."""
    async with ctx.store.transaction() as db:
        await proposals.change(db, proposal, wording_locked=True)


async def postpone(ctx: Context, number: int) -> Proposal:
    async with ctx.store.transaction() as db:
        proposal = await proposals.get(db, number)
        _check_open(proposal, None)
        return await proposals.change(db, proposal, due_at=ctx.now() + LATER)


async def revise(
    ctx: Context,
    number: int,
    *,
    wording: dict[str, str] | None = None,
    target: Path | None = None,
    revision: int | None = None,
) -> Proposal:
    """Reword or move a sign. For one that is approved already, this proposes its replacement."""
    fields = {name: clean(ctx, text, name) for name, text in (wording or {}).items()}
    async with ctx.store.transaction() as db:
        proposal = await proposals.get(db, number)
        if proposal.removal:
            raise Conflict(f"#{number} only proposes a removal. Edit #{proposal.replaces} instead.")
        if _is_sign(proposal):
            proposal, revision = await _successor(db, proposal, ctx.now(), fields, target), None
        _check_open(proposal, revision)
        sign = msgspec.structs.replace(proposal.sign, **fields)
        if fields:
            check_fits_a_card(sign)
        changes = {"sign": sign, "target": target or proposal.target, "wording_locked": True}
        changes["by_model"] = proposal.by_model and "solution" not in fields
        changes["reworded"] = proposal.reworded or sign != proposal.sign
        if proposal.replaces:
            changes["sign"] = _renamed(sign, proposal)
        return await proposals.change(db, proposal, **changes, withdrawn="")


async def undo(ctx: Context, number: int, *, by: str) -> Proposal:
    """A sign leaves its file, a rejected proposal is open again, an open one loses its edits."""
    async with ctx.store.transaction() as db:
        proposal, now = await proposals.get(db, number), ctx.now()
        if proposal.status == Status.REJECTED:
            await lessons.unmerge(db, proposal.lesson, now)
            return await proposals.change(db, proposal, status=Status.PENDING, notes="")
        if proposal.status == Status.PENDING:
            if not proposal.reworded:
                raise Conflict(f"#{number} has no verdict to undo.")
            return await proposals.change(db, proposal, sign=proposal.as_found, reworded=False)
        if proposal.removal:
            raise Conflict(f"#{number} took #{proposal.replaces} out. Propose that one again.")
        if proposal.status == Status.RETIRED:
            return proposal
        old = await proposals.replaced(db, proposal)
        if old and _is_displaced(old, proposal):
            back = _owing(now) | {"replaces": None, "notes": ""}
            await proposals.change(db, old, status=Status.APPROVED, **back)
        return await retire(db, proposal, now, **_verdict(ctx, by, ""))


async def propose_again(ctx: Context, number: int) -> Proposal:
    """A new proposal for a sign that was taken out, unless its lesson has one."""
    async with ctx.store.transaction() as db:
        old = await proposals.get(db, number)
        for other in await proposals.of_lesson(db, old.lesson.id):
            if _is_sign(other) or (other.status == Status.PENDING and not other.replaces):
                return other
        if old.status != Status.RETIRED:
            raise Conflict(f"#{number} is {old.status}. Undo that instead.")
        more = {"wording_locked": True, "by_model": old.by_model, "promoted_at": ctx.now()}
        return await proposals.create(db, old.lesson, old.sign, old.target, ctx.now(), **more)


async def retire(db: Db, sign: Proposal, now: datetime, **changes: object) -> Proposal:
    """By default its removal from the file is then owed."""
    for other in await proposals.replacing(db, sign):
        if other.status == Status.PENDING:
            await proposals.change(db, other, withdrawn=f"#{sign.id} is gone already")
    changes = _owing(now) | {"due_at": None} | changes
    return await proposals.change(db, sign, status=Status.RETIRED, **changes)


def replaced_by(successor: Proposal) -> str:
    return f"replaced by #{successor.id}"


def _is_displaced(old: Proposal, successor: Proposal) -> bool:
    """An edit that is under way, or was cut short, may have taken it out before the store knows."""
    if old.status == Status.APPLIED:
        return successor.status == Status.APPROVED and old.target == successor.target
    return bool(old.written_at) and old.notes == replaced_by(successor)


async def _successor(
    db: Db, sign: Proposal, now: datetime, fields: dict[str, str], target: Path | None
) -> Proposal:
    if msgspec.structs.replace(sign.sign, **fields) == sign.sign and target in (None, sign.target):
        raise Conflict(f"That is how #{sign.id} stands already.")
    for other in await proposals.replacing(db, sign):
        if other.status == Status.PENDING and not other.removal:
            return other
    return await proposals.create(db, sign.lesson, sign.sign, sign.target, now, replaces=sign.id)


def _renamed(sign: Sign, proposal: Proposal) -> Sign:
    """A replacement has a marker of its own, so that neither can be taken for the other."""
    return msgspec.structs.replace(sign, id=sign_id(proposal.lesson.finding.key, str(proposal.id)))


def _is_sign(proposal: Proposal) -> bool:
    return proposal.status in (Status.APPROVED, Status.APPLIED)


def _owing(now: datetime) -> dict[str, object]:
    return {"pending_work": PendingWork.WRITE, "retry_at": now, **FRESH_START}


def _verdict(ctx: Context, by: str, notes: str) -> dict[str, object]:
    return {
        "decided_by": ctx.scrub(by),
        "decided_at": ctx.now(),
        "notes": ctx.scrub(notes).strip()[:LONGEST_NOTE],
        "due_at": None,
    }


def _check_open(proposal: Proposal, revision: int | None) -> None:
    if proposal.status != Status.PENDING:
        cure = "Propose it again" if proposal.status == Status.RETIRED else "Undo that"
        raise Conflict(f"#{proposal.id} is {proposal.status} already. {cure} first.")
    if revision not in (None, proposal.revision):
        raise Conflict(f"#{proposal.id} has changed since you saw it. Read it again, then decide.")
