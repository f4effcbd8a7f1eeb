"""A lesson about the person or their machine is one card, however many projects show it.

The first project to propose it has the card, and the others' evidence counts there.
"""

from datetime import datetime

from ..agents.registry import is_global_file
from ..domain.lesson import EDITOR, Lesson
from ..domain.proposal import Proposal, Status
from ..domain.session import AgentId
from ..instructions import targets
from ..store import lessons, proposals
from ..store.database import Db


async def proposals_elsewhere(db: Db, lesson: Lesson) -> list[Proposal]:
    """Other projects' proposals of the same personal lesson: signs first, then open ones."""
    if not lesson.finding.personal:
        return []
    found = [
        other
        for other in await proposals.in_other_projects(db, lesson)
        if other.lesson.finding.personal and not (other.withdrawn or other.replaced_by)
        if other.written_at or other.is_sign or not other.replaces
    ]
    return sorted(found, key=lambda other: (not other.is_sign, other.status != Status.PENDING))


async def join_card_elsewhere(
    db: Db, lesson: Lesson, agent: AgentId | None, now: datetime
) -> Proposal | None:
    """The proposal that stands for this lesson in another project, which now has its evidence."""
    others = await proposals_elsewhere(db, lesson)
    first = next((other for other in others if not _has_failed(other, lesson, agent)), None)
    if not first or first.status in (Status.REJECTED, Status.RETIRED):
        await lessons.unmerge(db, lesson, now, only_from_other_projects=True)
    # A model's choice of words must not add sessions to another lesson.
    elif lesson.source != EDITOR or lesson.finding.key == first.lesson.finding.key:
        await lessons.merge(db, lesson, first.lesson, now)
    return first


def _has_failed(other: Proposal, lesson: Lesson, agent: AgentId | None) -> bool:
    """True if its sign is in a file that is not loaded here, and the mistake has gone on."""
    if not (other.is_sign and other.decided_at and lesson.last_evidence > other.decided_at):
        return False
    if not is_global_file(other.target):
        return True
    return bool(agent and targets.describe(lesson.project.root, other.target, [agent]).unseen_by)
