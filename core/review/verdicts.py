"""What a reviewer can do with a proposal, from any front end.

A verdict only updates the database; `apply` then edits the file and commits. Each function is one
transaction, and changes nothing if it is called twice. `revision` is the revision that the
reviewer saw: the verdict is refused if the text has changed since.
"""

from datetime import datetime, timedelta
from pathlib import Path

import msgspec

from ..agents.loading import read_or_empty
from ..context import Context
from ..domain import lifecycle
from ..domain.confidence import FADED
from ..domain.errors import Conflict
from ..domain.proposal import Proposal, Status
from ..instructions.corrections import can_make, is_made
from ..store import lessons, proposals
from ..store.database import Db
from .corrections import reason_not_stale, reason_not_to_correct
from .destination import follow_branch
from .draft import sign_id
from .wording import check_fits_a_card, cleaned_fields

LATER = timedelta(days=1)
SAME = "the same as what is there"
LONGEST_NOTE = 2000


def rank(proposal: Proposal, now: datetime) -> tuple[bool, int, int, int]:
    """A sort key that puts the strongest proposal first, and those with no known fix last."""
    lesson = proposal.lesson
    return not lesson.finding.proven, -lesson.confidence(now), -lesson.occurrences, proposal.id


async def waiting(ctx: Context) -> list[Proposal]:
    """The proposals that a review offers, strongest first."""
    now = ctx.now()
    offered = [
        proposal
        for proposal in await proposals.having(ctx.store.read, Status.PENDING)
        if not proposal.withdrawn and (proposal.replaces or proposal.lesson.confidence(now) > FADED)
    ]
    return sorted(offered, key=lambda proposal: rank(proposal, now))


async def count_waiting(ctx: Context) -> int:
    return (await proposals.counts(ctx.store.read, ctx.now()))[Status.PENDING]


async def approve(
    ctx: Context,
    number: int,
    *,
    by: str,
    revision: int | None = None,
    notes: str = "",
    replacing: int | None = None,
) -> Proposal:
    """`replacing` names a sign that this one is to take the place of."""
    shown = await proposals.get(ctx.store.read, number)
    named = shown.branch
    branch = (await follow_branch(ctx, number)).branch
    if named and branch and named != branch:
        raise Conflict(
            f"#{number} would now be committed on {branch}, not on {named}. "
            "Approve it again if that is right, or switch back first."
        )
    not_stale = await reason_not_stale(ctx, shown)
    async with ctx.store.transaction() as db:
        proposal = await proposals.get(db, number)
        if proposal.is_sign or (proposal.removal and proposal.status == Status.RETIRED):
            return proposal
        lifecycle.check_allowed(proposal, lifecycle.Approve)
        _check_revision(proposal, revision)
        if proposal.withdrawn:
            raise Conflict(f"#{number} was withdrawn, because {proposal.withdrawn}.")
        if proposal.sign.flagged and (
            reason := await _reason_to_keep_line(db, proposal) or not_stale
        ):
            raise Conflict(f"#{number} is out of date, because {reason}. Run the audit again.")
        verdict = _verdict(ctx, by, notes)
        replaced = replacing or proposal.replaces
        old = await proposals.get(db, replaced) if replaced else None
        if old and (old.project != proposal.project or not old.is_sign):
            raise Conflict(f"#{old.id} is no longer in its file, so #{number} cannot act on it.")
        if old and (old.sign.correction or proposal.sign.correction):
            raise Conflict("A correction takes no sign's place. Approve and undo them one by one.")
        if old and proposal.removal:
            await retire(db, old, lifecycle.Retire(_verdict(ctx, by)))
            return await proposals.advance(db, proposal, lifecycle.ApproveRemoval(verdict))
        return await proposals.advance(db, proposal, lifecycle.Approve(verdict, replaced, branch))


async def _reason_to_keep_line(db: Db, proposal: Proposal) -> str:
    """Of two lines in conflict, only one may go."""
    others = await proposals.of_lesson(db, proposal.lesson.id) if proposal.is_from_audit else []
    if twin := next((other for other in others if other.is_sign and not proposal.replaces), None):
        return f"#{twin.id} has settled it"
    return reason_not_to_correct(proposal)


async def approve_reworded(
    ctx: Context,
    number: int,
    wording: dict[str, str],
    *,
    by: str,
    revision: int | None = None,
    notes: str = "",
) -> Proposal:
    """With no `wording`, a plain approval. For a sign, new words approve its replacement."""
    proposal = await proposals.get(ctx.store.read, number)
    # A request that is sent twice finds its own words in the sign, and changes nothing.
    if msgspec.structs.replace(proposal.sign, **cleaned_fields(ctx, wording)) != proposal.sign:
        revised = await revise(ctx, number, wording=wording, revision=revision)
        number, revision = revised.id, revised.revision
    return await approve(ctx, number, by=by, revision=revision, notes=notes)


async def reject(
    ctx: Context, number: int, *, by: str, notes: str = "", same_as: int | None = None
) -> Proposal:
    """`same_as` names a proposal that says the same. This one's evidence then counts for it."""
    async with ctx.store.transaction() as db:
        proposal, verdict = await proposals.get(db, number), _verdict(ctx, by, notes)
        if proposal.status == Status.REJECTED:
            return await proposals.advance(db, proposal, lifecycle.GiveReason(verdict.notes))
        lifecycle.check_allowed(proposal, lifecycle.Reject)
        twin = await proposals.get(db, same_as) if same_as else None
        if twin and twin.project != proposal.project:
            raise Conflict(f"#{twin.id} is of another project. Reject #{number} instead.")
        if twin and twin.lesson.id != proposal.lesson.id:
            await lessons.merge(db, proposal.lesson, twin.lesson, ctx.now())
        return await proposals.advance(db, proposal, lifecycle.Reject(verdict))


async def mark_shown(ctx: Context, proposal: Proposal) -> None:
    """From now on, neither new evidence nor a model rewords it."""
    async with ctx.store.transaction() as db:
        await proposals.advance(db, proposal, lifecycle.LockWording())


async def postpone(ctx: Context, number: int, span: timedelta = LATER) -> Proposal:
    """`text.durations.duration` reads a span from what a person typed."""
    async with ctx.store.transaction() as db:
        proposal = await proposals.get(db, number)
        if proposal.is_sign and not proposal.has_recurred:
            raise Conflict(
                f"#{number} is {proposal.status} already, so no card waits to be put off."
            )
        return await proposals.advance(db, proposal, lifecycle.Postpone(ctx.now() + span))


async def keep(ctx: Context, number: int) -> Proposal:
    """Answer the card of a recurrence: the sign stays as it is."""
    async with ctx.store.transaction() as db:
        proposal = await proposals.get(db, number)
        if not proposal.recurred_at:
            raise Conflict(
                f"Only a sign whose mistake has recurred can be kept, and not #{number}."
            )
        return await proposals.advance(db, proposal, lifecycle.Keep())


async def revise(
    ctx: Context,
    number: int,
    *,
    wording: dict[str, str] | None = None,
    target: Path | None = None,
    revision: int | None = None,
) -> Proposal:
    """Reword a proposal, or choose another file. For an approved sign, propose a replacement."""
    fields = cleaned_fields(ctx, wording or {})
    async with ctx.store.transaction() as db:
        proposal = await proposals.get(db, number)
        if proposal.removal:
            raise Conflict(f"#{number} only proposes a removal. Edit #{proposal.replaces} instead.")
        if proposal.sign.correction and (proposal.is_sign or target not in (None, proposal.target)):
            cure = "Undo it, or edit" if proposal.is_sign else "Reject it, or edit"
            raise Conflict(f"#{number} corrects a line of {proposal.file}. {cure} that by hand.")
        if proposal.is_sign:
            proposal, revision = await _replacement(db, proposal, ctx.now(), fields, target), None
        lifecycle.check_allowed(proposal, lifecycle.Edit)
        _check_revision(proposal, revision)
        sign = msgspec.structs.replace(proposal.sign, **fields)
        if fields:
            check_fits_a_card(sign)
        reworded = proposal.reworded or sign != proposal.sign
        if proposal.replaces:
            # Its own id, so that the two signs cannot be taken for each other in a file.
            own_id = sign_id(proposal.lesson.finding.key, str(proposal.id))
            sign = msgspec.structs.replace(sign, id=own_id)
        edit = lifecycle.Edit(
            sign=sign,
            target=target or proposal.target,
            reworded=reworded,
            by_model=proposal.by_model and "solution" not in fields,
        )
        return await proposals.advance(db, proposal, edit)


async def undo(ctx: Context, number: int, *, by: str) -> Proposal:
    """Take a sign out of its file, reopen a rejected proposal, or drop a pending one's edits."""
    async with ctx.store.transaction() as db:
        proposal, now = await proposals.get(db, number), ctx.now()
        if proposal.status == Status.REJECTED:
            await lessons.unmerge(db, proposal.lesson, now)
            return await proposals.advance(db, proposal, lifecycle.Reopen())
        if proposal.status == Status.PENDING:
            if not proposal.reworded:
                raise Conflict(f"#{number} has no verdict to undo.")
            return await proposals.advance(db, proposal, lifecycle.DiscardEdits())
        if proposal.removal:
            raise Conflict(f"#{number} took #{proposal.replaces} out. Propose that one again.")
        if proposal.status == Status.RETIRED:
            return proposal
        if _is_written_over(proposal):
            raise Conflict(
                f"The line that #{number} corrected has changed since, so nothing was undone. "
                f"Edit {proposal.file} by hand."
            )
        old = await proposals.replaced(db, proposal)
        if old and _was_taken_out_for(old, proposal):
            await proposals.advance(db, old, lifecycle.Restore(now))
        return await retire(db, proposal, lifecycle.Retire(_verdict(ctx, by)))


async def propose_again(ctx: Context, number: int) -> Proposal:
    """A new proposal for a sign that was taken out, unless its lesson has a live one."""
    async with ctx.store.transaction() as db:
        old, now = await proposals.get(db, number), ctx.now()
        for other in await proposals.of_lesson(db, old.lesson.id):
            if other.is_sign or (other.status == Status.PENDING and not other.replaces):
                return other
        if old.status != Status.RETIRED:
            raise Conflict(f"#{number} is {old.status}. Undo that instead.")
        return await proposals.create(
            db,
            old.lesson,
            old.sign,
            old.target,
            now,
            wording_locked=True,
            by_model=old.by_model,
            promoted_at=now,
        )


async def retire(
    db: Db, sign: Proposal, step: lifecycle.Retire | lifecycle.Supersede | lifecycle.NoticeDeletion
) -> Proposal:
    """End a sign's life, and withdraw any proposal to edit or remove it."""
    for other in await proposals.replacing(db, sign):
        if other.status == Status.PENDING:
            await proposals.advance(db, other, lifecycle.Withdraw(f"#{sign.id} is gone already"))
    return await proposals.advance(db, sign, step)


def _is_written_over(proposal: Proposal) -> bool:
    if proposal.stage or not (proposal.written_at and (edit := proposal.sign.edit)):
        return False
    text = read_or_empty(proposal.target)
    return not (is_made(text, edit) or can_make(text, edit))


def _was_taken_out_for(old: Proposal, replacement: Proposal) -> bool:
    if old.status == Status.APPLIED:
        # A write that is under way, or was cut short, may have removed it before the store knows.
        return replacement.status == Status.APPROVED and old.target == replacement.target
    return bool(old.written_at) and old.replaced_by == replacement.id


async def _replacement(
    db: Db, sign: Proposal, now: datetime, fields: dict[str, str], target: Path | None
) -> Proposal:
    if msgspec.structs.replace(sign.sign, **fields) == sign.sign and target in (None, sign.target):
        raise Conflict(f"That is how #{sign.id} stands already.")
    for other in await proposals.replacing(db, sign):
        if other.status == Status.PENDING and not other.removal:
            return other
    return await proposals.create(db, sign.lesson, sign.sign, sign.target, now, replaces=sign.id)


def _verdict(ctx: Context, by: str, notes: str = "") -> lifecycle.Verdict:
    return lifecycle.Verdict(ctx.scrub(by), ctx.now(), ctx.scrub(notes).strip()[:LONGEST_NOTE])


def _check_revision(proposal: Proposal, revision: int | None) -> None:
    if revision not in (None, proposal.revision):
        raise Conflict(f"#{proposal.id} has changed since you saw it. Read it again, then decide.")
