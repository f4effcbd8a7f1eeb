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
from .exchange.learnings import Learning, LearningType, checked, from_iteration
from .instructions import files
from .instructions.signs import read_signs
from .projects import project_of
from .review.apply import approve_together
from .review.submit import Entry, diff_of, files_of, submit, target_of
from .review.verdicts import LONGEST
from .store import proposals

__all__ = ["Learning", "Recorded", "UserError", "from_iteration", "read", "record"]

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Recorded:
    """What came of `record`. A dry run gives only `file` and `diff`."""

    file: Path
    diff: str  # what approving them changes in the file
    proposals: tuple[int, ...] = ()  # one number for each learning, in order
    added: int = 0  # how many were not known before
    written: int = 0  # how many this call wrote
    commit: str = ""
    trouble: str = ""  # why they are not written, or not committed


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

    `target` is an instruction file, relative to the project's root; by default the one that its
    agents load. Without `create`, a missing file is an error.
    """
    given = [learnings] if isinstance(learnings, Learning) else list(learnings)
    if not all(isinstance(one, Learning) for one in given):
        raise UserError("Only `Learning` records can be recorded. Make each with `Learning(…)`.")
    batch = [checked(asdict(one), f"Learning {place}") for place, one in enumerate(given, 1)]
    root = project_of(Path(project))

    async def work() -> Recorded:
        async with open_context() as ctx:
            file = await target_of(ctx, root, os.fspath(target))
            if not (create or file.exists()):
                raise files.Refusal(file, "does not exist", "Create it, or allow it to be created")
            entries = [_entry(ctx, one, os.path.relpath(file, root)) for one in batch]
            # This meets every refusal that the edit would, before anything is stored.
            diff = await diff_of(ctx, root, entries)
            if dry_run:
                return Recorded(file=file, diff=diff)
            there = await files_of(ctx, root)
            handed = [
                await submit(ctx, root, one, announce=not apply, files=there) for one in entries
            ]
            done = await _apply(ctx, [one for one, _ in handed]) if apply else []
        return Recorded(
            file=file,
            diff=diff,
            proposals=tuple(one.id for one, _ in handed),
            added=sum(new and not one.withdrawn for one, new in handed),
            written=sum(one.status == Status.APPLIED for one in done),
            commit=next((one.commit_id for one in done if one.commit_id), ""),
            trouble=next((one.blocked_reason for one in done if one.blocked_reason), ""),
        )

    return _wait_for(work())


def read(
    *, project: str | os.PathLike[str] = ".", target: str | os.PathLike[str] = ""
) -> list[Learning]:
    """The learnings as they stand in the file, those written by hand too. It keeps no outcome."""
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
        for sign in read_signs(files.read(_wait_for(find())) or "")
        if sign.layout == Layout.LEARNING
    ]


def _entry(ctx: Context, learning: Learning, file: str) -> Entry:
    hypothesis, iteration = ctx.scrub(learning.hypothesis), ctx.scrub(learning.iteration)
    # The date is no part of it, or a loop that is run again tomorrow would repeat itself.
    identity = (Source.LOOP, file, learning.type, iteration, hypothesis, *learning.lesson.split())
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


async def _apply(ctx: Context, handed: Sequence[Proposal]) -> list[Proposal]:
    """A verdict that a person gave stands: what they rejected or removed is left out."""
    unwritten = (Status.PENDING, Status.APPROVED)
    numbers = sorted({one.id for one in handed if one.status in unwritten and not one.withdrawn})
    await approve_together(ctx, numbers, by=f"the {Source.LOOP}")
    return [await proposals.get(ctx.store.read, number) for number in numbers]


def _wait_for(work: Coroutine[Any, Any, T]) -> T:
    """In a thread of its own, since the caller may be inside an event loop."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, work).result()
