"""Regular checks on signs and waiting proposals: deleted, lost, reworded, recurred, faded."""

import asyncio
import os
import zlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from ..agents.loading import read_or_empty
from ..context import Context
from ..domain import lifecycle
from ..domain.confidence import FADED
from ..domain.duplicates import normalised
from ..domain.finding import Kind
from ..domain.lesson import Evidence
from ..domain.project import Project
from ..domain.proposal import Proposal, Status
from ..domain.sign import Sign
from ..domain.track_record import TrackRecord, track_record
from ..instructions import changes, git
from ..instructions.unmark import has_as_plain_text
from ..store import guards, lessons, proposals, state, transcripts
from ..store.database import Db
from .destination import destination, follow_branch
from .fate import kept_as_plain_text
from .propose import propose
from .verdicts import retire


async def decay(ctx: Context, up_to_date: Collection[Project] = ()) -> None:
    """Act on confidence that has fallen with time, and check every sign."""
    for project in await transcripts.projects(ctx.store.read):
        with suppress(OSError):  # One folder that we may not enter must not stop the others.
            if project not in up_to_date:
                await propose(ctx, project)
    await watch_signs(ctx)


async def watch_branches(ctx: Context) -> None:
    """A card names the branch that a tap would commit to, so it must follow a switch."""
    for proposal in await proposals.shown_and_open(ctx.store.read):
        with suppress(OSError):
            await follow_branch(ctx, proposal.id)


async def watch_signs(ctx: Context) -> None:
    """Check a project's signs when they, their files or git have changed, and once an hour."""
    for project, targets, stored in await proposals.watch_stamps(ctx.store.read):
        root, key = project.root, f"watched:{project.id}"
        if not (os.access(root, os.X_OK) and ctx.wants(root)):
            continue
        facts = stored, changes.stamp(root, targets), ctx.signs_for(root)
        stamp = f"{ctx.now():%F %H} {zlib.crc32(ascii(facts).encode())}"
        if stamp != await state.get(ctx.store.read, key):
            await _watch_project(ctx, project)
            async with ctx.store.transaction() as db:
                await state.put(db, key, stamp)


async def _watch_project(ctx: Context, project: Project) -> None:
    root = project.root
    signs = await proposals.having(ctx.store.read, Status.APPROVED, Status.APPLIED, project=project)
    elsewhere = await asyncio.to_thread(_on_other_branches, root, signs)
    for sign in signs:
        is_delivered = sign.is_unmerged or (sign.stage and ctx.signs_for(root).delivers)
        if sign.status == Status.APPLIED and is_delivered:
            # `deliver` watches it on the remote, since the checkout may be far behind.
            async with ctx.store.transaction() as db:
                if await proposals.is_unchanged(db, sign):
                    await _notice_recurrence(ctx, db, sign)
                    await _notice_fading(ctx, db, sign)
        elif sign.status == Status.APPLIED:
            if (sign.target, sign.sign.id) not in elsewhere:
                await _watch_checkout(ctx, sign)
        elif sign.blocked_reason != "" and await asyncio.to_thread(_branch_is_gone, ctx, sign):
            async with ctx.store.transaction() as db:
                if await proposals.is_unchanged(db, sign):
                    await offer_again(ctx, db, sign, f"the branch {sign.branch} is gone")


def _on_other_branches(root: Path, signs: Sequence[Proposal]) -> set[tuple[Path, str]]:
    return {
        (target, sign_id)
        for target in {sign.target for sign in signs}
        for sign_id in changes.only_on_their_branches(
            root, target, {sign.sign.id: sign.branch for sign in signs if sign.target == target}
        )
    }


async def offer_again(ctx: Context, db: Db, sign: Proposal, why: str) -> None:
    """Retire a sign that was lost, and queue a new card for it."""
    now = ctx.now()
    old = await proposals.replaced(db, sign)
    if old and old.replaced_by == sign.id and old.target == sign.target:
        # One edit added this sign and removed that one, and the whole edit is lost.
        old = await proposals.advance(db, old, lifecycle.Reinstate(now))
    new = await proposals.create(
        db,
        sign.lesson,
        sign.sign,
        sign.target,
        now,
        wording_locked=True,
        by_model=sign.by_model,
        replaces=old.id if old and old.is_sign else None,
        due_at=now,
        warning=f"This was approved as #{sign.id}, but it was lost: {why}.",
    )
    how = f"lost, because {why}, and is offered again as #{new.id}"
    await retire(db, sign, lifecycle.NoticeDeletion(now, how))


async def _watch_checkout(ctx: Context, sign: Proposal) -> None:
    found = await asyncio.to_thread(
        changes.presence_of, sign.project.root, sign.target, sign.sign, sign.commit_id
    )
    async with ctx.store.transaction() as db:
        if not await proposals.is_unchanged(db, sign):
            return
        if found.sign:
            # Not before our commit, which would then include the user's rewording.
            if not sign.pending_work:
                await follow_wording(ctx, db, sign, found.sign)
            await _notice_recurrence(ctx, db, sign)
            await _notice_fading(ctx, db, sign)
        elif found.state == "elsewhere" or await _being_replaced(db, sign):
            return
        elif has_as_plain_text(read_or_empty(sign.target), sign.sign):
            how = kept_as_plain_text(sign.file)
            await retire(db, sign, lifecycle.NoticeDeletion(ctx.now(), how))
        elif found.state == "lost":
            await offer_again(ctx, db, sign, found.why)
        else:
            await retire(db, sign, lifecycle.NoticeDeletion(ctx.now()))


def _branch_is_gone(ctx: Context, sign: Proposal) -> bool:
    """Whether an approved sign waits for a branch that has been deleted."""
    root = sign.project.root
    if sign.branch in ("", git.current_branch(root), destination(ctx, sign)):
        return False
    return bool(git.head(root)) and not git.resolve(root, f"refs/heads/{sign.branch}")


async def track_record_of(
    db: Db, proposal: Proposal, evidence: list[Evidence] | None = None
) -> TrackRecord:
    """Counted from the day that the lesson first had a sign, whatever its wording since."""
    lesson = proposal.lesson
    written = [
        other.written_at for other in await proposals.of_lesson(db, lesson.id) if other.written_at
    ]
    if evidence is None:
        evidence = await lessons.evidence(db, lesson)
    with_sign = await lessons.sessions_with_sign(db, lesson)
    blocks = await guards.blocks_by_session(db, lesson)
    return track_record(evidence, with_sign, min(written, default=None), blocks)


async def _being_replaced(db: Db, sign: Proposal) -> bool:
    return any(other.status == Status.APPROVED for other in await proposals.replacing(db, sign))


async def follow_wording(
    ctx: Context, db: Db, sign: Proposal, found: Sign, warning: str = ""
) -> None:
    """Take over the wording that the file has. `warning` goes on the card if it is new."""
    if normalised(found.solution) == normalised(sign.sign.solution):
        return
    title, text = ctx.scrub(found.title) or sign.sign.title, ctx.scrub(found.solution)
    if text and normalised(text) != normalised(sign.sign.solution):
        reworded = msgspec.structs.replace(sign.sign, title=title, solution=text)
        await proposals.advance(db, sign, lifecycle.NoticeRewording(reworded, warning))


async def _notice_recurrence(ctx: Context, db: Db, sign: Proposal) -> None:
    # If a corrected line is broken, the audit says so.
    if sign.recurred_at or not sign.written_at or sign.sign.correction:
        return
    with_sign = await lessons.sessions_with_sign(db, sign.lesson)
    if not with_sign:
        return
    written = sign.written_at.replace(microsecond=0)
    evidence = await lessons.evidence(db, sign.lesson)
    if any(seen.failed and seen.session in with_sign and seen.at >= written for seen in evidence):
        await proposals.advance(db, sign, lifecycle.NoticeRecurrence(ctx.now()))


async def _notice_fading(ctx: Context, db: Db, sign: Proposal) -> None:
    """Propose to remove a sign whose lesson has not come up for months."""
    lesson, now = sign.lesson, ctx.now()
    removals = [other for other in await proposals.replacing(db, sign) if other.removal]
    if lesson.confidence(now) > FADED:
        for removal in removals:
            if removal.status == Status.PENDING:
                await proposals.advance(
                    db, removal, lifecycle.Withdraw("the sign has been of use since")
                )
        return
    # When a stated rule works, nobody repeats it, so a lack of evidence says nothing against it.
    # A teammate's sign may be of use on their machine.
    if lesson.finding.kind == Kind.DECISION or lesson.submitted or sign.adopted:
        return
    if sign.sign.correction:  # Undoing it would bring the harmful line back.
        return
    if any(removal.created_at > lesson.last_evidence for removal in removals):
        return
    # Nor does it in a project that nobody has worked on.
    since = max(lesson.last_evidence, sign.written_at or now)
    if await transcripts.sessions(db, sign.project, since):
        await proposals.create(
            db,
            lesson,
            sign.sign,
            sign.target,
            now,
            removal=True,
            replaces=sign.id,
            wording_locked=True,
            due_at=now,
        )
