"""The public Python API: record an improvement loop's learnings, and read them back.

    from signkeeper.core import updater

    updater.record(updater.from_iteration(result), apply=True)

Every call is synchronous and needs no config. Bad input raises `UserError`, and stores nothing.
"""

import asyncio
import os
from collections.abc import Coroutine, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

from .context import Context, open_context
from .domain.errors import UserError
from .domain.lesson import Source
from .domain.proposal import Proposal, Status
from .domain.sign import Layout
from .exchange.learnings import Learning, LearningType, from_iteration, validate_learning
from .instructions import files
from .instructions.signs import read_signs
from .projects import project_of
from .review.apply import approve_together
from .review.submit import Entry, diff_of, files_of, submit, target_of
from .review.wording import LONGEST, repeated_secret_remover, warnings_of
from .store import proposals

__all__ = ["Learning", "Recorded", "UserError", "from_iteration", "read", "record"]

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Recorded:
    """The result of `record`. A dry run sets only `file` and `diff`."""

    file: Path
    diff: str  # what approving them changes in the file
    proposals: tuple[int, ...] = ()  # one number for each learning, in order
    added: int = 0  # how many were not known before
    written: int = 0  # how many this call wrote
    commit: str = ""
    trouble: str = ""  # why they are not written, or not committed
    warnings: tuple[str, ...] = ()  # what to weigh in their wording; they are recorded anyway


def record(
    learnings: Learning | Iterable[Learning],
    *,
    project: str | os.PathLike[str] = ".",
    target: str | os.PathLike[str] = "",
    apply: bool = False,
    dry_run: bool = False,
    create: bool = True,
) -> Recorded:
    """Propose one learning or a batch for review or, with `apply`, commit them together.

    `target` is an instruction file, relative to the project's root. The default is the file that
    the project's agents load. Without `create`, a missing file is an error.
    """
    given = [learnings] if isinstance(learnings, Learning) else list(learnings)
    if not all(isinstance(learning, Learning) for learning in given):
        raise UserError("Only `Learning` records can be recorded. Make each with `Learning(…)`.")
    batch = [
        validate_learning(asdict(learning), f"Learning {position}")
        for position, learning in enumerate(given, 1)
    ]
    root = project_of(Path(project))

    async def work() -> Recorded:
        async with open_context() as ctx:
            file = await target_of(ctx, root, os.fspath(target))
            if not (create or file.exists()):
                raise files.Refusal(file, "does not exist", "Create it, or allow it to be created")
            submissions = [
                _submission(ctx, learning, os.path.relpath(file, root)) for learning in batch
            ]
            # Computing the diff raises any error that the edit would, before anything is stored.
            diff = await diff_of(ctx, root, submissions)
            if dry_run:
                return Recorded(file=file, diff=diff)
            instruction_files = await files_of(ctx, root)
            submitted = [
                await submit(ctx, root, submission, announce=not apply, files=instruction_files)
                for submission in submissions
            ]
            proposed = [proposal for proposal, _ in submitted]
            done = await _approve_and_apply(ctx, proposed) if apply else []
        return Recorded(
            file=file,
            diff=diff,
            proposals=tuple(proposal.id for proposal in proposed),
            added=sum(new and not proposal.withdrawn for proposal, new in submitted),
            written=sum(proposal.status == Status.APPLIED for proposal in done),
            commit=next((proposal.commit_id for proposal in done if proposal.commit_id), ""),
            warnings=tuple(
                f"#{proposal.id}: {text}" for proposal in proposed for text in warnings_of(proposal)
            ),
            trouble=next(
                (proposal.blocked_reason for proposal in done if proposal.blocked_reason), ""
            ),
        )

    return _run_blocking(work())


def read(
    *, project: str | os.PathLike[str] = ".", target: str | os.PathLike[str] = ""
) -> list[Learning]:
    """The learnings in the file, including hand-written ones. The file stores no `outcome`."""
    root = project_of(Path(project))

    async def find() -> Path:
        async with open_context() as ctx:
            return await target_of(ctx, root, os.fspath(target))

    return [
        Learning(
            type=cast(LearningType, sign.learning),
            hypothesis=sign.title,
            lesson=sign.solution,
            date=sign.date,
            iteration=sign.iteration,
            tags=sign.tags,
        )
        for sign in read_signs(files.read(_run_blocking(find())) or "")
        if sign.layout == Layout.LEARNING
    ]


def _submission(ctx: Context, learning: Learning, file: str) -> Entry:
    remove = repeated_secret_remover(learning.hypothesis, learning.outcome, learning.lesson)
    hypothesis, iteration = ctx.scrub(remove(learning.hypothesis)), ctx.scrub(learning.iteration)
    words = ctx.scrub(learning.lesson).split()
    # The date is left out, so that running the same loop tomorrow adds no duplicates.
    identity = (Source.LOOP, file, learning.type, iteration, hypothesis, *words)
    return Entry(
        title=hypothesis[: LONGEST["title"]],
        problem=learning.outcome or hypothesis,
        solution=learning.lesson,
        target=file,
        source=Source.LOOP,
        key=" · ".join(identity),
        quote=learning.outcome,
        sign={
            "layout": Layout.LEARNING,
            "heading": "",
            "title": hypothesis,
            "learning": learning.type,
            "date": learning.date,
            "iteration": iteration,
            "tags": tuple(map(ctx.scrub, learning.tags)),
        },
    )


async def _approve_and_apply(ctx: Context, submitted: Sequence[Proposal]) -> list[Proposal]:
    """Leaves out whatever a person has rejected or removed."""
    unwritten = (Status.PENDING, Status.APPROVED)
    numbers = sorted(
        {
            proposal.id
            for proposal in submitted
            if proposal.status in unwritten and not proposal.withdrawn
        }
    )
    await approve_together(ctx, numbers, by=f"the {Source.LOOP}")
    return [await proposals.get(ctx.store.read, number) for number in numbers]


def _run_blocking(work: Coroutine[Any, Any, T]) -> T:
    """Uses its own thread, since the caller may already be inside an event loop."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, work).result()
