"""Writing a project's proposals out as a backlog."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..agents.registry import is_personal_file
from ..context import Context
from ..domain.errors import UserError
from ..domain.proposal import Proposal, Status
from ..review.submit import proposals_in
from ..review.wording import LONGEST
from ..text.files import read_text, write_atomically
from .backlog_format import (
    NO_PROBLEM,
    BacklogEntry,
    BacklogStatus,
    ConfidenceLevel,
    dump,
    is_unedited_export,
    parse,
)
from .backlog_import import STARTING_CONFIDENCE, ProposalIndex

BACKLOG_STATUSES: dict[Status, BacklogStatus] = {
    Status.PENDING: "pending",
    Status.APPROVED: "approved",
    Status.APPLIED: "applied",
    Status.REJECTED: "rejected",
    Status.RETIRED: "rejected",
}


async def export_text(ctx: Context, root: Path) -> str:
    proposals = await proposals_in(ctx, root)
    # A lesson may have several proposals. Export the latest, preferring one that is not retired.
    proposals.sort(key=lambda proposal: (proposal.status != Status.RETIRED, proposal.id))
    latest = {proposal.lesson.id: proposal for proposal in proposals if _is_shared(proposal)}
    return dump([_as_entry(latest[lesson]) for lesson in sorted(latest)], ctx.now())


async def export_to(ctx: Context, root: Path, file: Path, *, force: bool = False) -> None:
    if file.exists() and not force:
        _check_safe_to_overwrite(file, await proposals_in(ctx, root))
    write_atomically(file, await export_text(ctx, root))


def _check_safe_to_overwrite(file: Path, proposals: Sequence[Proposal]) -> None:
    text = read_text(file)
    if text.strip() and not is_unedited_export(text):
        raise UserError(
            f"{file} holds what someone else wrote, so it was left alone. "
            "Name another file, or replace it with --force."
        )
    known = ProposalIndex(proposals)
    if unknown := [entry.id for entry in parse(text, file).entries if not known.match(entry)]:
        raise UserError(
            f"{file} has entries that are not imported, such as {unknown[0]!r}, so it was left "
            f"alone. Import it first, or replace it with --force."
        )


def _is_shared(proposal: Proposal) -> bool:
    """Teammates read the export, so leave out signs for personal and global files."""
    target, is_undecided = proposal.target, proposal.status in (Status.PENDING, Status.REJECTED)
    is_private = is_personal_file(target) or not target.is_relative_to(proposal.project.root)
    is_amendment = proposal.removal or (proposal.replaces and is_undecided)
    return not (is_private or is_amendment or proposal.withdrawn)


def _as_entry(proposal: Proposal) -> BacklogEntry:
    sign = proposal.sign
    words = re.findall(r"[^\W_]+", sign.title.lower())
    levels: list[ConfidenceLevel] = [
        name for name, start in STARTING_CONFIDENCE.items() if proposal.lesson.peak >= start
    ]
    return BacklogEntry(
        # An import recognizes the entry by the sign's id at the end.
        id=f"{'-'.join(words)[:60].rstrip('-') or 'sign'}-{sign.id}",
        status=BACKLOG_STATUSES[proposal.status],
        title=sign.title[: LONGEST["title"]] or "Untitled",
        problem=sign.problem[: LONGEST["problem"]] or NO_PROBLEM,
        solution=sign.solution[: LONGEST["solution"]],
        target=proposal.file,
        confidence=levels[-1] if levels else "low",
    )
