"""Paying what is owed: writing approved signs, removing retired ones, and committing."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from filelock import AsyncFileLock, BaseAsyncFileLock

from .errors import UserError
from .instructions import changes
from .instructions.changes import Change, Receipt
from .keeper import Keeper
from .records import Owed, Proposal, Status
from .review import approve, retire
from .store import proposals, transcripts
from .store.database import Db

FIRST_RETRY = timedelta(seconds=30)
LONGEST_RETRY = timedelta(hours=6)
NOT_ASKED = "no commit was asked for"


async def apply(
    keeper: Keeper,
    wanted: Callable[[Proposal], bool] = lambda proposal: True,
    *,
    commit: bool = True,
    grouped: bool = False,
) -> list[Proposal]:
    """Try each wanted proposal once, and give them as they then stand.

    Each gets a commit of its own; `grouped` makes that one commit for each file.
    """
    if not any(map(wanted, await proposals.owing(keeper.store.read))):
        return []
    async with _editing(keeper):
        return await _pay(keeper, wanted, commit=commit, grouped=grouped)


async def approve_together(keeper: Keeper, numbers: Sequence[int], *, by: str) -> None:
    """Approve and apply in one turn, or the daemon could commit them one by one."""
    async with _editing(keeper):
        for number in numbers:
            await approve(keeper, number, by=by)
        await _pay(keeper, lambda one: one.id in numbers, commit=True, grouped=True)


def _editing(keeper: Keeper) -> BaseAsyncFileLock:
    """The daemon and a command in a terminal must not both be editing."""
    return AsyncFileLock(keeper.folder / "apply.lock")


async def _pay(
    keeper: Keeper, wanted: Callable[[Proposal], bool], *, commit: bool, grouped: bool
) -> list[Proposal]:
    tried: dict[int, Status] = {}
    while True:
        owing = await proposals.owing(keeper.store.read)
        untried = [one for one in owing if wanted(one) and tried.get(one.id) != one.status]
        if not untried:
            break
        # A commit takes the whole file, so our uncommitted changes to it always go along.
        batch = [
            one
            for one in owing
            if one.target == untried[0].target
            and (one.owed == Owed.COMMIT or one in (untried if grouped else untried[:1]))
        ]
        tried |= {one.id: one.status for one in batch}
        await _apply_to_file(keeper, batch, commit)
    return [await proposals.get(keeper.store.read, number) for number in tried]


async def apply_due(keeper: Keeper) -> list[Proposal]:
    """The daemon's part: fresh verdicts, and whatever is worth another try."""
    now = keeper.now()
    return await apply(keeper, lambda one: one.retry_at is not None and one.retry_at <= now)


async def dry_run(keeper: Keeper, planned: Sequence[Proposal]) -> str:
    """What carrying these out would change, as a diff."""
    diffs = []
    for target in dict.fromkeys(one.target for one in planned):
        own = [one for one in planned if one.target == target]
        edits = [await _change(keeper.store.read, one) for one in own]
        agents = await transcripts.agents(keeper.store.read, own[0].project)
        root = own[0].project.root
        diffs.append(await asyncio.to_thread(changes.diff, root, target, edits, agents=agents))
    return "".join(diffs)


async def _apply_to_file(keeper: Keeper, batch: list[Proposal], commit: bool) -> None:
    root, target = batch[0].project.root, batch[0].target
    settings = keeper.config.signs_for(root)
    edits = [await _change(keeper.store.read, one) for one in batch]
    agents = await transcripts.agents(keeper.store.read, batch[0].project)

    def carry_out() -> Receipt:
        if away := next(filter(None, map(_out_of_reach, batch)), ""):
            return Receipt(written=False, reason=away, retry=True)
        try:
            return changes.carry_out(
                *(root, target, edits),
                commit=commit and settings.commit,
                message=_message(settings.commit_message, batch),
                branch=settings.branch,
                agents=agents,
            )
        except UserError as error:
            return Receipt(written=False, reason=str(error), retry=True)

    receipt = await asyncio.to_thread(carry_out)
    held = settings.commit and not commit
    async with keeper.store.transaction() as db:
        for before in batch:
            proposal = await proposals.get(db, before.id)
            # Undone meanwhile: the next pass takes out whatever this one wrote.
            if proposal.status == before.status:
                await _record(keeper, db, proposal, receipt, held=held)


def _out_of_reach(proposal: Proposal) -> str:
    """Why a sign cannot be taken out from here, where its absence would pass for success."""
    if proposal.status != Status.RETIRED or proposal.owed != Owed.WRITE:
        return ""
    found = changes.presence(proposal.project.root, proposal.target, proposal.sign.id, "")
    if found.state == "elsewhere" and found.branches:
        return f"the sign is on {', '.join(found.branches)}, which is not checked out"
    return ""


async def _change(db: Db, proposal: Proposal) -> Change:
    written = proposal.owed == Owed.COMMIT
    if proposal.status == Status.RETIRED:
        return Change(remove=proposal.sign.id, written=written)
    old = await proposals.get(db, proposal.replaces) if proposal.replaces else None
    remove = old.sign.id if old and old.target == proposal.target else ""
    return Change(add=proposal.sign, remove=remove, written=written)


def _message(template: str, batch: list[Proposal]) -> str:
    actions = {
        "remove" if one.status == Status.RETIRED else "replace" if one.replaces else "add"
        for one in batch
    }
    title = " ".join(batch[0].sign.title.split())[:60]
    return template.format(
        action=actions.pop() if len(actions) == 1 else "update",
        title=title if len(batch) == 1 else f"{title} and {len(batch) - 1} more",
        file=batch[0].file,
        number=", ".join(str(one.id) for one in batch),
    )


async def _record(
    keeper: Keeper, db: Db, proposal: Proposal, receipt: Receipt, *, held: bool
) -> None:
    now = keeper.now()
    pause = min(FIRST_RETRY, timedelta(seconds=keeper.config.schedule.scan_seconds))
    facts: dict[str, object] = {"trouble": keeper.scrub(receipt.reason)}
    if not receipt.written:
        if proposal.status == Status.RETIRED and not proposal.written_at and not receipt.branch:
            # The file refused the sign just as it refuses this, so there is nothing to take out.
            facts = {"owed": Owed.NOTHING, "trouble": ""}
        await proposals.change(db, proposal, **facts, retry_at=now + pause)
        return
    facts |= {"commit_id": receipt.commit, "branch": receipt.branch}
    facts |= {"warning": keeper.scrub(receipt.warning), "owed": Owed.NOTHING, "retry_at": None}
    if held and not receipt.commit:
        facts |= {"owed": Owed.COMMIT, "trouble": NOT_ASKED}
    elif receipt.retry and not receipt.commit:
        # Each try runs their hooks, or opens a signing prompt, so the tries grow rarer.
        pause = min(LONGEST_RETRY, pause * 2 ** min(proposal.tries, 20))
        facts |= {"owed": Owed.COMMIT, "retry_at": now + pause, "tries": proposal.tries + 1}
    if proposal.status == Status.APPROVED:
        facts |= {"status": Status.APPLIED, "written_at": now}
        await _retire_replaced(db, proposal, now)
    await proposals.change(db, proposal, **facts)


async def _retire_replaced(db: Db, proposal: Proposal, now: datetime) -> None:
    """Only once its replacement is in place, so that a failed move loses nothing."""
    old = await proposals.get(db, proposal.replaces) if proposal.replaces else None
    if old and old.status != Status.RETIRED:
        elsewhere = old.target != proposal.target and old.written_at
        owed = Owed.WRITE if elsewhere else Owed.NOTHING
        await retire(db, old, now, owed=owed, notes=f"replaced by #{proposal.id}", decided_by="")
