"""Importing a backlog file: each of its entries becomes a pending proposal."""

import asyncio
import logging
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from ..config.locations import BACKLOG_PATH
from ..context import Context
from ..domain.duplicates import normalised
from ..domain.errors import StoreError, UserError
from ..domain.finding import Kind
from ..domain.lesson import Source
from ..domain.proposal import Proposal
from ..instructions import targets
from ..review.submit import Entry, files_of, proposals_in, submit
from ..review.wording import repeated_secret_remover
from ..store import state, transcripts
from ..text.files import read_text, real_path
from .backlog_format import NO_PROBLEM, Backlog, BacklogEntry, ConfidenceLevel, parse

log = logging.getLogger(__name__)

STARTING_CONFIDENCE: dict[ConfidenceLevel, int] = {"low": 50, "medium": 65, "high": 80}
MAX_PROBLEMS_SHOWN = 3


@dataclass
class ImportResult:
    new: list[Proposal] = field(default_factory=list)
    known: int = 0  # how many entries had a proposal already
    problems: list[str] = field(default_factory=list)


def default_file(root: Path) -> Path:
    """The project's own backlog, which every scan imports."""
    if not real_path(root / BACKLOG_PATH).is_relative_to(root):
        raise UserError(
            f"{root / BACKLOG_PATH} is reached through a link that leaves the project, so it "
            "is not used. Put the file itself there."
        )
    return root / BACKLOG_PATH


def load(file: Path, root: Path) -> Backlog:
    """The entries that can be imported into this project, and a problem for each of the rest."""
    backlog = parse(read_text(file), file)
    named_targets = {entry.target for entry in backlog.entries}
    target_errors = {target: _target_error(root, target) for target in named_targets}
    entries, problems = [], list(backlog.problems)
    for entry in backlog.entries:
        if error := target_errors[entry.target]:
            problems.append(f"Entry {entry.id!r}: `target` {error}")
        else:
            entries.append(entry)
    return Backlog(backlog.extracted_from, entries, problems)


def _target_error(root: Path, target: str) -> str:
    try:
        if target:
            targets.resolve_for_adding(root, target)
    except UserError as error:
        return str(error)
    return ""


async def import_file(ctx: Context, root: Path, file: Path) -> ImportResult:
    """Entries become pending whatever their `status` says. A bad entry is skipped and reported."""
    backlog = await asyncio.to_thread(load, file, root)
    result = ImportResult(problems=[*map(ctx.scrub, backlog.problems)])
    known, files = ProposalIndex(await proposals_in(ctx, root)), await files_of(ctx, root)
    for entry in backlog.entries:
        submission = _submission(ctx, entry, backlog.extracted_from)
        # Skip an entry that repeats another proposal. One that matches its own earlier import is
        # submitted again, so that corrections in the file reach the proposal.
        if (earlier := known.match(entry)) and earlier.lesson.finding.key != submission.key:
            result.known += 1
            continue
        try:
            proposal, is_new = await submit(ctx, root, submission, files=files)
        except StoreError:
            raise
        except UserError as error:
            result.problems.append(ctx.scrub(f"Entry {entry.id!r}: {error}"))
            continue
        if is_new and not proposal.withdrawn:
            result.new.append(proposal)
        else:
            result.known += 1
    return result


async def import_if_changed(ctx: Context, root: Path, *, force: bool = False) -> ImportResult:
    """Import the project's own backlog if it has changed, or with `force` in any case.

    Problems with the file appear in `status` until it is fixed.
    """
    key, stamp = f"{Source.BACKLOG}:{root}", _file_stamp(root / BACKLOG_PATH)
    if not (force or ctx.wants(root)):
        stamp = ""
    # The problem is saved with the stamp, because the daemon clears all reports when it starts
    # and an unchanged file is not read again.
    last_stamp, _, problem = (await state.get(ctx.store.read, key)).partition("\n")
    result = ImportResult()
    if stamp != last_stamp or force:
        result, problem = await _try_import(ctx, root) if stamp else (result, "")
        async with ctx.store.transaction() as db:
            # Register the project, so that later scans check it even if no entry was valid.
            if stamp:
                await transcripts.project_at(db, root)
            await state.put(db, key, stamp and f"{stamp}\n{ctx.scrub(problem)}")
    await ctx.report(key, problem)
    return result


async def _try_import(ctx: Context, root: Path) -> tuple[ImportResult, str]:
    try:
        result = await import_file(ctx, root, default_file(root))
    except StoreError:
        raise  # the file may be fine, so the next scan must try again
    except Exception as error:
        if not isinstance(error, UserError):
            log.exception("Could not import %s", root / BACKLOG_PATH)
            error = UserError(
                f"{root / BACKLOG_PATH} could not be imported, due to a bug in signkeeper."
            )
        return ImportResult(problems=[ctx.scrub(str(error))]), str(error)
    shown = " ".join(result.problems[:MAX_PROBLEMS_SHOWN])
    if len(result.problems) > MAX_PROBLEMS_SHOWN:
        shown += " `signkeeper backlog validate` lists more."
    return result, f"{root / BACKLOG_PATH}: {shown}" if shown else ""


def _file_stamp(file: Path) -> str:
    """A text that changes whenever the file does; "" if there is no file."""
    try:
        stat = file.stat()
    except OSError:
        return "unreadable" if os.path.lexists(file) else ""
    # ctime is included so that making the file readable with chmod counts as a change.
    return f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"


def _submission(ctx: Context, entry: BacklogEntry, extracted_from: str) -> Entry:
    # Before it is normalised for the key, since that hides a secret's shape.
    remove = repeated_secret_remover(entry.title, entry.problem, entry.solution)
    title = ctx.scrub(remove(entry.title))
    # It may be a path of the machine that wrote the backlog.
    if re.match(r"[/~]|[A-Za-z]:\\", extracted_from):
        extracted_from = PureWindowsPath(extracted_from).name
    return Entry(
        title=entry.title,
        problem="" if entry.problem == NO_PROBLEM else entry.problem,
        solution=entry.solution,
        target=entry.target,
        source=Source.BACKLOG,
        kind=Kind.GOTCHA,
        origin=extracted_from and f"{Source.BACKLOG}, {extracted_from}",
        # The title is part of the key, since a loop may name each run's first entry `learning-1`.
        key=f"{Source.BACKLOG} · {entry.id} · {normalised(title)}",
        start=STARTING_CONFIDENCE[entry.confidence],
        quote=entry.source.error or entry.source.command,
    )


class ProposalIndex:
    """Finds the proposal that matches an entry, even if it was reworded after an export."""

    def __init__(self, proposals: Sequence[Proposal]) -> None:
        self._by_solution = {normalised(proposal.sign.solution): proposal for proposal in proposals}
        self._by_sign_id = {proposal.sign.id: proposal for proposal in proposals}

    def match(self, entry: BacklogEntry) -> Proposal | None:
        solution = normalised(entry.solution)
        by_sign_id = self._by_sign_id.get(entry.id.rpartition("-")[2])
        return by_sign_id or (self._by_solution.get(solution) if solution else None)
