"""Joining two projects that turn out to be one repository, and parting a clone that is not."""

from datetime import datetime

from msgspec.structs import replace

from ..domain import lifecycle
from ..domain.duplicates import normalised
from ..domain.lesson import MERGED, Lesson
from ..domain.project import Clone, CloneState, Project
from ..domain.proposal import Proposal, Status
from ..domain.sign import Layout
from . import clones, editor, lessons, proposals, state
from .database import Db

# Every table with a `project` column, but for `editor` and `memos`, which have one row for each.
TABLES = ("clones", "worktrees", "transcripts", "lessons", "guards", "listed")


async def merge(db: Db, project: Project, into: Project, now: datetime) -> None:
    """Every proposal keeps its number, its verdict and its file."""
    await _merge_lessons(db, project, into, now)
    await _merge_editor(db, project, into)
    # A folder can be in both: replaced in one project, and back again as the other.
    await db.all(
        "DELETE FROM clones WHERE state = 'replaced' AND project IN (?1, ?2) AND path IN"
        " (SELECT path FROM clones WHERE project IN (?1, ?2) GROUP BY 1 HAVING count(*) > 1)",
        project.id,
        into.id,
    )
    for table in TABLES:
        await db.all(f"UPDATE {table} SET project = ? WHERE project = ?", into.id, project.id)
    await db.all("DELETE FROM projects WHERE id = ?", project.id)
    await db.all("UPDATE projects SET noted = noted + 1 WHERE id = ?", into.id)
    await state.clear_problems_about(db, project.root)


async def part(db: Db, clone: Clone, identity: str) -> None:
    """Make a project of one clone, with its sessions and the lessons that its files were given.

    It must not be its project's root.
    """
    new = await db.insert("projects", {"root": clone.path, "identity": identity, "noted": 1})
    values = clone.project, clone.path, new
    await db.all(
        "UPDATE lessons SET project = ?3 WHERE project = ?1 AND id IN"
        " (SELECT lesson FROM proposals WHERE wording_locked OR status != 'pending' GROUP BY 1"
        f"  HAVING min({clones.holding('target', '?1')} IS ?2))",
        *values,
    )
    in_clone = f"{clones.holding('file', '?1')} = ?2"
    await db.all(f"UPDATE guards SET project = ?3 WHERE project = ?1 AND {in_clone}", *values)
    await db.all("UPDATE transcripts SET project = ?3 WHERE project = ?1 AND clone = ?2", *values)
    await clones.add(db, clone.project, clone.path, CloneState.REPLACED)
    await clones.add(db, new, clone.path)
    await db.all(
        "INSERT INTO editor (project, state, asked_at)"
        " SELECT ?, state, asked_at FROM editor WHERE project = ?",
        new,
        clone.project,
    )
    await db.all("UPDATE projects SET noted = noted + 1 WHERE id = ?", clone.project)


async def _merge_lessons(db: Db, project: Project, into: Project, now: datetime) -> None:
    """A lesson that both have learned becomes one, so that a verdict in either holds for both."""
    if not (theirs := await lessons.of_project(db, project)):
        return
    ours = [lesson for lesson in await lessons.of_project(db, into) if lesson.source != MERGED]
    by_key = {lesson.finding.key: lesson for lesson in ours}
    by_rule = {normalised(lesson.finding.rule): lesson for lesson in ours if lesson.is_offered}
    taken: set[int] = set()
    for lesson in theirs:
        twin = by_key.get(lesson.finding.key)
        if not twin and lesson.is_offered:
            twin = by_rule.get(normalised(lesson.finding.rule))
        if not twin or twin.id in taken or lesson.source == MERGED:
            continue
        pair = [(each, await proposals.of_lesson(db, each.id)) for each in (twin, lesson)]
        # Learnings are a log: two experiments may well end in the same words.
        is_log = any(p.sign.layout == Layout.LEARNING for _, made in pair for p in made)
        if twin.finding.key == lesson.finding.key or not is_log:
            taken.add(twin.id)
            (kept, its), (other, others) = sorted(pair, key=lambda x: _standing(x[1]), reverse=True)
            await _absorb(db, other, others, kept, its[-1] if its else None, now)


def _standing(made: list[Proposal]) -> tuple[bool, ...]:
    return (
        any(proposal.is_sign for proposal in made),
        any(proposal.status != Status.PENDING for proposal in made),
        any(not proposal.withdrawn for proposal in made),
        any(proposal.wording_locked for proposal in made),
        bool(made),
    )


async def _absorb(
    db: Db, lesson: Lesson, made: list[Proposal], into: Lesson, same: Proposal | None, now: datetime
) -> None:
    """The absorbed lesson stays only for its open cards, which are withdrawn."""
    for proposal in made:
        if same and proposal.status == Status.PENDING and not proposal.replaces:
            step = lifecycle.Withdraw(f"it is the same as #{same.id}")
            await proposals.advance(db, proposal, step)
        else:
            await db.update("proposals", proposal.id, {"lesson": into.id})
    for table in ("evidence", "exposures"):
        await db.all(
            f"UPDATE OR IGNORE {table} SET lesson = ? WHERE lesson = ?", into.id, lesson.id
        )
    await db.all(
        "UPDATE lessons SET same_as = nullif(?1, id) WHERE same_as = ?2", into.id, lesson.id
    )
    changes = {"source": MERGED, "key": "", "wording": "", "current": False, "same_as": None}
    await db.update("lessons", lesson.id, changes)
    await lessons.tally(db, into.id, now)


async def _merge_editor(db: Db, project: Project, into: Project) -> None:
    """What the editor has read in either is not paid for again."""
    theirs, ours = await editor.load(db, project), await editor.load(db, into)
    by_key = {lesson.key: lesson for lesson in theirs.lessons}
    for lesson in ours.lessons:
        refs = (*lesson.refs, *by_key.get(lesson.key, lesson).refs)
        by_key[lesson.key] = replace(lesson, refs=tuple(dict.fromkeys(refs)))
    merged = replace(
        ours,
        read=ours.read | theirs.read,
        lessons=tuple(by_key.values()),
        vetoes=theirs.vetoes | ours.vetoes,
        bytes_sent=ours.bytes_sent + theirs.bytes_sent,
        has_read_history=ours.has_read_history or theirs.has_read_history,
    )
    await db.all("DELETE FROM editor WHERE project = ?", project.id)
    if merged != ours:
        await db.all("INSERT OR IGNORE INTO editor (project) VALUES (?)", into.id)
        await db.update("editor", into.id, {"state": merged})
