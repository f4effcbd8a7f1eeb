"""Writing a project's proposals out as a backlog."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..context import Context
from ..domain.errors import UserError
from ..domain.proposal import Proposal, Status
from ..instructions.loading import PERSONAL
from ..review.submit import proposals_in
from ..review.verdicts import LONGEST
from ..text.files import read_text, write_whole
from .backlog_format import Claim, Item, Level, dump, is_untouched_export, parse
from .backlog_import import STARTS, Counterparts

CLAIMS: dict[Status, Claim] = {
    Status.PENDING: "pending",
    Status.APPROVED: "approved",
    Status.APPLIED: "applied",
    Status.REJECTED: "rejected",
    Status.RETIRED: "rejected",
}


async def exported(ctx: Context, root: Path) -> str:
    made = await proposals_in(ctx, root)
    # Of a lesson's several proposals, the latest that still stands speaks for it.
    made.sort(key=lambda one: (one.status != Status.RETIRED, one.id))
    latest = {one.lesson.id: one for one in made if _is_shared(one)}
    return dump([_item(latest[lesson]) for lesson in sorted(latest)], ctx.now())


async def export_to(ctx: Context, root: Path, file: Path, *, force: bool = False) -> None:
    if file.exists() and not force:
        _refuse_to_lose(file, await proposals_in(ctx, root))
    write_whole(file, await exported(ctx, root))


def _refuse_to_lose(file: Path, made: Sequence[Proposal]) -> None:

    text = read_text(file)
    if text.strip() and not is_untouched_export(text):
        raise UserError(
            f"{file} holds what someone else wrote, so it was left alone. "
            "Name another file, or replace it with --force."
        )
    known = Counterparts(made)
    if unknown := [one.id for one in parse(text, file).items if not known.match(one)]:
        raise UserError(
            f"{file} has entries that are not imported, such as {unknown[0]!r}, so it was left "
            f"alone. Import it first, or replace it with --force."
        )


def _is_shared(proposal: Proposal) -> bool:
    """What a person keeps in a personal or global file is no business of teammates."""
    target, is_undecided = proposal.target, proposal.status in (Status.PENDING, Status.REJECTED)
    is_private = target.name == PERSONAL or not target.is_relative_to(proposal.project.root)
    is_amendment = proposal.removal or (proposal.replaces and is_undecided)
    return not (is_private or is_amendment or proposal.withdrawn)


def _item(proposal: Proposal) -> Item:
    sign = proposal.sign
    words = re.findall(r"[^\W_]+", sign.title.lower())
    levels: list[Level] = [name for name, start in STARTS.items() if proposal.lesson.peak >= start]
    return Item(
        # The sign's mark at the end is how an import knows it again.
        id=f"{'-'.join(words)[:60].rstrip('-') or 'sign'}-{sign.id}",
        status=CLAIMS[proposal.status],
        title=sign.title[: LONGEST["title"]] or "Untitled",
        problem=sign.problem[: LONGEST["problem"]] or "Not recorded.",
        solution=sign.solution[: LONGEST["solution"]],
        target=proposal.file,
        confidence=levels[-1] if levels else "low",
    )
