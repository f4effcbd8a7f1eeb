"""Lessons that come ready-made: from a person, a backlog file or an improvement loop."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from .drafts import Files, draft
from .errors import UserError
from .extractors.contract import Finding, Kind, Sighting
from .instructions import targets
from .instructions.signs import Sign
from .keeper import Keeper
from .lessons.confidence import PROMOTED
from .lessons.duplicates import normalised
from .offer import ALREADY_SAID, promote
from .records import Proposal, Source, Status
from .review import clean
from .store import lessons, proposals, transcripts


@dataclass(frozen=True, kw_only=True)
class Entry:
    title: str
    problem: str
    solution: str
    target: str = ""  # relative to the project; empty for its own file
    source: Source = Source.HAND
    origin: str = ""  # for the sign; by default the source and the date
    key: str = ""  # by default the solution's words
    kind: Kind = Kind.DECISION
    start: int = PROMOTED
    quote: str = ""
    sign: dict[str, Any] = field(default_factory=dict)  # fields to set on the drafted sign


async def hand_in(
    keeper: Keeper, root: Path, entry: Entry, *, again: bool = False, announce: bool = True
) -> tuple[Proposal, bool]:
    """The entry's proposal, and whether it is new.

    Handing in the same lesson twice adds nothing. With `again`, one that was rejected or removed
    is proposed anew, as when a person types it in. Without `announce`, the caller shows the card.
    """
    now = keeper.now()
    solution = clean(keeper, entry.solution, "solution")
    key = entry.key or f"{entry.source}:{normalised(solution) or solution}"
    finding = Finding(
        key=keeper.scrub(key),
        kind=entry.kind,
        rule=solution,
        title=clean(keeper, entry.title, "title"),
        problem=clean(keeper, entry.problem, "problem"),
        evidence=(Sighting(entry.source, keeper.scrub(key), now, keeper.scrub(entry.quote)),),
    )
    source = keeper.scrub(entry.origin) or f"{entry.source}, {now:%Y-%m-%d}"
    sign = draft(finding, source, keeper.config.signs_for(root))
    sign = msgspec.structs.replace(sign, **entry.sign)
    async with keeper.store.transaction() as db:
        project = await transcripts.project_at(db, root)
        files = Files(root, await transcripts.agents(db, project))
    target, said = await asyncio.to_thread(_place, files, entry.target, sign)
    async with keeper.store.transaction() as db:
        lesson = await lessons.twin(db, project, finding)
        made = await proposals.of_lesson(db, lesson.id) if lesson else []
        made = [one for one in made if not (one.removal or (again and _is_over(one)))]
        if made:
            return made[-1], False
        if said and again:
            raise UserError(f"{project.label(target)} says that already, so nothing was added.")
        if not lesson or not (lesson.current and lesson.finding.offered):
            saved = await lessons.save(
                db, project, finding, known=None, source=entry.source, start=entry.start, now=now
            )
            [lesson] = await lessons.by_ids(db, [saved])
        withdrawn = ALREADY_SAID if said else ""
        proposal = await proposals.create(
            db, lesson, sign, target, now, fixed=True, withdrawn=withdrawn
        )
        if not announce:
            return await proposals.change(db, proposal, promoted_at=now), True
        return await promote(db, proposal, now), True


def _place(files: Files, named: str, sign: Sign) -> tuple[Path, bool]:
    target = targets.checked(files.root, named) if named else files.target("").path
    return target, files.say(sign, target)


def _is_over(proposal: Proposal) -> bool:
    return proposal.status in (Status.REJECTED, Status.RETIRED) or bool(proposal.withdrawn)
