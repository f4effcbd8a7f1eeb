"""Signs that a teammate approved. Each gets a proposal here too, and so a track record.

A sign's id comes from its lesson's key, which is the same on every machine.
"""

import asyncio
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from msgspec import structs

from ..agents.loading import read_or_empty
from ..agents.registry import all_agents, is_personal_file
from ..context import Context
from ..delivery.sync import Report
from ..delivery.trees import PlacedSigns
from ..domain import lifecycle
from ..domain.confidence import PROMOTED
from ..domain.duplicates import normalised
from ..domain.errors import UserError
from ..domain.finding import Finding, Kind, Sighting
from ..domain.lesson import Lesson, Source
from ..domain.project import Project
from ..domain.proposal import Proposal, Stage, Status
from ..domain.sign import Layout, Sign
from ..instructions import git
from ..instructions.signs import marked_signs
from ..store import lessons, proposals, transcripts
from ..store.database import Db
from ..text.clip import clip
from ..text.files import real_path
from .draft import sign_id
from .wording import LONGEST, check_fits_a_card


@dataclass(frozen=True)
class _Place:
    """Where a sign was found."""

    revision: str
    branch: str
    stage: Stage = Stage.NONE
    link: str = ""


async def adopt_from_checkout(ctx: Context, project: Project) -> None:
    """Adopt the checkout's signs whose lessons were found here too."""
    if not ctx.reads_checkouts:
        return
    db, root = ctx.store.read, project.root
    folders = {"", *await lessons.folders(db, project)}
    signs = await asyncio.to_thread(_in_checkout, root, folders, ctx.signs_for(root).file)
    if not (signs or await lessons.has_any_from(db, project, Source.TEAMMATE)):
        return
    known = await lessons.of_project(db, project)
    existing = await proposals.having(db, project=project)
    await _link_to_lessons(ctx, existing, known)
    place = _Place("HEAD", git.current_branch(root))
    for (name, _), sign in _without_a_record(signs, existing).items():
        if lesson := _lesson_of(sign, known):
            await _adopt(ctx, project, lesson, name, sign, place)


async def adopt_delivered(ctx: Context, project: Project, report: Report) -> None:
    """Adopt every merged sign, and those in review whose lessons were found here too."""
    db, remote = ctx.store.read, report.remote
    existing = await proposals.having(db, project=project)
    if not (signs := _without_a_record(report.on_branch, existing)):
        return
    known = await lessons.of_project(db, project)
    by_key = {(p.file, p.sign.id): p for p in existing if not p.removal}  # the latest of each
    for key, sign in signs.items():
        is_merged = key in report.in_base
        if is_merged:
            place = _Place(report.base_commit, remote.base, Stage.MERGED)
        elif report.is_open:
            place = _Place(report.tip, remote.branch, Stage.IN_REVIEW, report.link)
        else:
            pushes = ctx.signs_for(project.root).pushes
            place = _Place(report.tip, remote.branch, Stage.PUSHED if pushes else Stage.COMMITTED)
        earlier, lesson = by_key.get(key), _lesson_of(sign, known)
        if earlier and earlier.status == Status.RETIRED:
            await _reinstate(ctx, earlier, key[0], place)
        elif lesson or is_merged:
            await _adopt(ctx, project, lesson, key[0], sign, place)


def _in_checkout(root: Path, folders: Collection[str], named: str) -> PlacedSigns:
    names = {name for agent in all_agents() for name in agent.file_names(root)}
    paths = {root / named, *(root / folder / name for folder in folders for name in names)}
    files = {real_path(path) for path in paths if path.is_file() and not is_personal_file(path)}
    return {
        (path.relative_to(root).as_posix(), each): sign
        for path in sorted(files)
        if path.is_relative_to(root)
        for each, sign in marked_signs(read_or_empty(path)).items()
    }


def _without_a_record(signs: PlacedSigns, existing: Collection[Proposal]) -> PlacedSigns:
    busy = {proposal.sign.id for proposal in existing if proposal.is_sign or proposal.pending_work}
    return {key: sign for key, sign in signs.items() if sign.id not in busy}


def _lesson_of(sign: Sign, known: Collection[Lesson]) -> Lesson | None:
    own = [lesson for lesson in known if lesson.source != Source.TEAMMATE]
    same_key = (lesson for lesson in own if sign_id(lesson.finding.key) == sign.id)
    rule = normalised(sign.solution)
    same_rule = (lesson for lesson in own if normalised(lesson.finding.rule) == rule)
    return next(same_key, None) or next(same_rule, None)


async def _adopt(
    ctx: Context, project: Project, lesson: Lesson | None, name: str, found: Sign, place: _Place
) -> None:
    """Without a lesson, the sign gets one of its own, until a session here shows the mistake."""
    sign, target = _scrubbed(ctx, found), project.root / name
    try:
        check_fits_a_card(sign)
    except UserError:
        return
    commit, added_at = await asyncio.to_thread(_origin, ctx, project.root, name, sign.id, place)
    async with ctx.store.transaction() as db:
        lesson = lesson or await _stand_in_lesson(db, project, name, sign, ctx.now())
        others = await proposals.of_lesson(db, lesson.id)
        # A verdict given here stands, and so does an open request to change a sign.
        if others and (others[-1].status != Status.PENDING or others[-1].replaces):
            return
        proposal = (
            others[-1] if others else await proposals.create(db, lesson, sign, target, ctx.now())
        )
        was_ours = any(other.written_at and not other.adopted for other in others)
        adopt = lifecycle.Adopt(sign, target, added_at, by_teammate=not was_ours)
        await proposals.advance(db, proposal, adopt)
        await proposals.advance(db, proposal, _progress(place, commit))
        await transcripts.read_again(db, project, added_at)


async def _reinstate(ctx: Context, retired: Proposal, name: str, place: _Place) -> None:
    root = retired.project.root
    commit, _ = await asyncio.to_thread(_origin, ctx, root, name, retired.sign.id, place)
    async with ctx.store.transaction() as db:
        if await proposals.is_unchanged(db, retired):
            back = f"It was undone here, but {place.branch} has it." if retired.decided_by else ""
            await proposals.advance(db, retired, lifecycle.Reinstate(ctx.now(), back))
            await proposals.advance(db, retired, _progress(place, commit))


def _progress(place: _Place, commit: str) -> lifecycle.NoticeProgress:
    return lifecycle.NoticeProgress(place.stage, place.branch, commit, place.link)


async def _link_to_lessons(
    ctx: Context, existing: Collection[Proposal], known: Collection[Lesson]
) -> None:
    """Move each sign from its stand-in lesson to the real one, once that has been found."""
    proposed = {proposal.lesson.id for proposal in existing}
    unproposed = [lesson for lesson in known if lesson.id not in proposed]
    waiting = [sign for sign in existing if sign.lesson.source == Source.TEAMMATE]
    if not (waiting and unproposed):
        return
    refs = await lessons.failing_refs(ctx.store.read, waiting[0].project)
    for sign in waiting:
        # A model words and keys a lesson in its own way, but it cites the same failures.
        failures = refs.get(sign.lesson.id, set())
        same_failures = (
            lesson
            for lesson in unproposed
            if lesson.is_offered and failures >= refs.get(lesson.id, {""})
        )
        if lesson := _lesson_of(sign.sign, unproposed) or next(same_failures, None):
            async with ctx.store.transaction() as db:
                await lessons.hand_over(db, sign.lesson, lesson, ctx.now())
            unproposed.remove(lesson)


def _scrubbed(ctx: Context, sign: Sign) -> Sign:
    """People keep keys in their instruction files, and a card leaves the machine."""
    texts: Mapping[str, str] = {
        name: ctx.scrub(getattr(sign, name)) for name in ("title", "problem", "solution", "origin")
    }
    sign = structs.replace(sign, **texts)
    is_untitled = sign.layout == Layout.BULLET and not sign.title
    return structs.replace(sign, title=clip(sign.solution, 60)) if is_untitled else sign


def _origin(ctx: Context, root: Path, name: str, sign: str, place: _Place) -> tuple[str, datetime]:
    """The commit that added a sign, and its time. Sessions from then on may have had the sign."""
    commit, now = git.last_commit(root, name, [sign], among=place.revision), ctx.now()
    with suppress(ValueError):
        shown = git.run(root, "log", "-1", "--no-show-signature", "--format=%cI", commit).text
        return commit, min(now, datetime.fromisoformat(shown))
    return commit, now


async def _stand_in_lesson(
    db: Db, project: Project, name: str, sign: Sign, now: datetime
) -> Lesson:
    key = f"{Source.TEAMMATE}:{name}:{sign.id}"
    finding = Finding(
        key=key,
        kind=Kind.DECISION,
        rule=sign.solution,
        title=clip(sign.title, LONGEST["title"]),
        problem=sign.problem,
        evidence=(Sighting(Source.TEAMMATE, key, now),),
    )
    number = await lessons.save(
        db, project, finding, known=None, source=Source.TEAMMATE, start=PROMOTED, now=now
    )
    [lesson] = await lessons.by_ids(db, [number])
    return lesson
