"""A project's backlog.yaml: an exchange format for lessons. The store stays the record."""

import asyncio
import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ..context import Context
from ..domain.duplicates import normalised
from ..domain.errors import StoreError, UserError
from ..domain.finding import Kind
from ..domain.lesson import Source
from ..domain.proposal import Proposal
from ..instructions import targets
from ..instructions.loading import real
from ..review.submit import Entry, files_of, proposals_in, submit
from ..store import state, transcripts
from ..text.files import read_text
from .backlog_format import Backlog, Item, Level, parse

log = logging.getLogger(__name__)

PLACE = Path(".claude/learnings/backlog.yaml")
STARTS: dict[Level, int] = {"low": 50, "medium": 65, "high": 80}
FAULTS_SHOWN = 3


@dataclass
class Imported:
    new: list[Proposal] = field(default_factory=list)
    known: int = 0
    faults: list[str] = field(default_factory=list)


def own_file(root: Path) -> Path:
    if not real(root / PLACE).is_relative_to(root):
        raise UserError(
            f"{root / PLACE} is reached through a link that leaves the project, so it is not "
            "used. Put the file itself there."
        )
    return root / PLACE


def load(file: Path, root: Path) -> Backlog:
    """The entries that could be imported into this project, and what is wrong with the rest."""
    backlog = parse(read_text(file), file)
    refusals = {named: _refusal(root, named) for named in {one.target for one in backlog.items}}
    faults = [
        f"Entry {one.id!r}: `target` {refusal}"
        for one in backlog.items
        if (refusal := refusals[one.target])
    ]
    items = [one for one in backlog.items if not refusals[one.target]]
    return Backlog(backlog.extracted_from, items, backlog.faults + faults)


def _refusal(root: Path, named: str) -> str:
    try:
        if named:
            targets.checked(root, named)
    except UserError as error:
        return str(error)
    return ""


async def import_file(ctx: Context, root: Path, file: Path) -> Imported:
    """Every entry arrives pending, whatever it claims. A bad one does not hold up the others."""
    backlog = await asyncio.to_thread(load, file, root)
    imported = Imported(faults=[*map(ctx.scrub, backlog.faults)])
    known, files = Counterparts(await proposals_in(ctx, root)), await files_of(ctx, root)
    for item in backlog.items:
        entry = _entry(item, backlog.extracted_from)
        # The entry's own proposal goes on to `hand_in`, which follows corrections to it.
        if (earlier := known.match(item)) and earlier.lesson.finding.key != entry.key:
            imported.known += 1
            continue
        try:
            proposal, is_new = await submit(ctx, root, entry, files=files)
        except StoreError:
            raise
        except UserError as error:
            imported.faults.append(ctx.scrub(f"Entry {item.id!r}: {error}"))
            continue
        if is_new and not proposal.withdrawn:
            imported.new.append(proposal)
        else:
            imported.known += 1
    return imported


async def pick_up(ctx: Context, root: Path, *, afresh: bool = False) -> Imported:
    """Import the project's own backlog if it has changed. What is wrong goes to `status`."""
    key, stamp = f"{Source.BACKLOG}:{root}", _stamp(root / PLACE)
    if not (afresh or ctx.config.projects.wants(root)):
        stamp = ""
    # The trouble is kept with the stamp, since a daemon clears all reports when it starts.
    seen, _, trouble = (await state.get(ctx.store.read, key)).partition("\n")
    imported = Imported()
    if stamp != seen or afresh:
        imported, trouble = await _attempt(ctx, root) if stamp else (imported, "")
        async with ctx.store.transaction() as db:
            if stamp:  # so that later scans come back to it, even if no entry was sound
                await transcripts.project_at(db, root)
            await state.put(db, key, stamp and f"{stamp}\n{ctx.scrub(trouble)}")
    await ctx.report(key, trouble)
    return imported


async def _attempt(ctx: Context, root: Path) -> tuple[Imported, str]:
    try:
        imported = await import_file(ctx, root, own_file(root))
    except StoreError:
        raise  # not the file's fault, so it must be read again
    except Exception as error:
        if not isinstance(error, UserError):
            log.exception("Could not import %s", root / PLACE)
            error = UserError(f"{root / PLACE} could not be imported, by a fault in signkeeper.")
        return Imported(faults=[ctx.scrub(str(error))]), str(error)
    shown = " ".join(imported.faults[:FAULTS_SHOWN])
    if len(imported.faults) > FAULTS_SHOWN:
        shown += " `signkeeper backlog validate` lists more."
    return imported, f"{root / PLACE}: {shown}" if shown else ""


def _stamp(file: Path) -> str:
    try:
        stat = file.stat()
    except OSError:
        return "unreadable" if os.path.lexists(file) else ""
    # The change time notices a cure by chmod, too.
    return f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"


def _entry(item: Item, extracted_from: str) -> Entry:
    return Entry(
        title=item.title,
        problem=item.problem,
        solution=item.solution,
        target=item.target,
        source=Source.BACKLOG,
        kind=Kind.GOTCHA,
        origin=extracted_from and f"{Source.BACKLOG}, {extracted_from}",
        # With the title, since a loop may call each run's first entry `learning-1`.
        key=f"{Source.BACKLOG} · {item.id} · {normalised(item.title)}",
        start=STARTS[item.confidence],
        quote=item.source.error or item.source.command,
    )


class Counterparts:
    """Finds the proposal that an entry stands for, even if it was reworded since an export."""

    def __init__(self, made: Sequence[Proposal]) -> None:
        self._by_words = {normalised(one.sign.solution): one for one in made}
        self._by_mark = {one.sign.id: one for one in made}

    def match(self, item: Item) -> Proposal | None:
        words = normalised(item.solution)
        by_mark = self._by_mark.get(item.id.rpartition("-")[2])
        return by_mark or (self._by_words.get(words) if words else None)
