"""Running the editor: when a project is read, and what it is told about the project."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..config.schema import ModelSettings
from ..context import Context
from ..domain.editor_state import EditorState
from ..domain.finding import Kind
from ..domain.lesson import EDITOR, FIRST_RELEASE
from ..domain.project import Project
from ..domain.proposal import Proposal, Status
from ..judges.editor.answer import Answer, parse, with_answer
from ..judges.editor.question import KnownLesson, Material, Request, next_request
from ..judges.plain import PLAIN_JUDGES
from ..model.asking import BYTES_PER_TOKEN, estimate
from ..model.question import ModelError, Question, Unavailable
from ..review.draft import InstructionFiles
from ..review.outbox import MODEL_TOPIC, cards_for_the_editor
from ..store import clones, editor, lessons, proposals, transcripts
from .budget import Asker, OverBudget
from .crashes import unless_it_crashes
from .history import load_history

# Each call repeats the instructions, so new episodes are collected until one of these is reached.
ENOUGH_SESSIONS, LONGEST_WAIT = 5, timedelta(days=1)
MOST_FAILED_CALLS = 12  # counted in a row; each halves the next question


@dataclass
class Reading:
    """What came of one run of the editor."""

    unanswered: int = 0  # with those that could not be asked after an error
    over_budget: str = ""  # the message, if that is why


class Planned(NamedTuple):
    project: Project
    question: Question
    is_history: bool  # the allowance may pay for it


class Editor:
    def __init__(
        self,
        ctx: Context,
        settings: ModelSettings,
        after_answer: Callable[[], Awaitable[object]],
    ) -> None:
        """`after_answer` must run a scan, which turns the answer into lessons."""
        self._ctx, self._settings, self._after_answer = ctx, settings, after_answer
        self.asker = Asker(ctx, settings)
        # Planning a question decodes a project's episodes, so it is not repeated in vain.
        self._planned_at: dict[int, tuple[int, int]] = {}

    async def read_due(self) -> None:
        """For the daemon: read the projects that have waited long enough."""
        ctx, now = self._ctx, self._ctx.now()
        if await self.asker.is_resting():
            return
        with_cards = {proposal.project for proposal in await cards_for_the_editor(ctx)}
        await self._read(
            lambda waiting: (
                not waiting.has_read_history
                or waiting.sessions >= ENOUGH_SESSIONS
                or not waiting.asked_at
                or abs(now - waiting.asked_at) >= LONGEST_WAIT
                or waiting.project in with_cards
            )
        )

    async def read_all(self) -> Reading:
        """For a command: read whatever is new, now."""
        await self.asker.wake()
        return await self._read(lambda waiting: True)

    async def _read(self, is_due: Callable[[editor.Waiting], bool]) -> Reading:
        reading = Reading()
        for waiting in filter(is_due, await editor.waiting(self._ctx.store.read, self._settings)):
            project = waiting.project
            room = await self.asker.room(history=not waiting.has_read_history)
            is_new = self._planned_at.get(project.id) != (waiting.noted, room)
            if not (is_new and _may_read(self._ctx, self._settings, project)):
                continue
            try:
                await self._read_project(project, reading)
            except Unavailable:
                break
            except ModelError:
                continue
            self._planned_at[project.id] = (waiting.noted, room)
        return reading

    async def _read_project(self, project: Project, reading: Reading) -> None:
        ctx = self._ctx
        while not await self.asker.is_outdated():
            material = await _material(ctx, self._settings, project)
            is_history = not material.state.has_read_history
            room = await self.asker.room(history=is_history)
            plan = partial(asyncio.to_thread, _plan, material, self._settings, room)
            request = await unless_it_crashes(ctx, f"editor's reading of {project.root}", plan)
            if not request:
                return
            try:
                answer = await self.asker.ask(request.question, parse, history=is_history)
            except OverBudget as error:
                reading.unanswered += request.calls_left
                reading.over_budget = str(error)
                await ctx.report(MODEL_TOPIC, str(error))
                return
            except ModelError as error:
                reading.unanswered += request.calls_left
                if not isinstance(error, Unavailable):
                    failed = material.state.failed_calls % MOST_FAILED_CALLS + 1
                    await self._save(
                        project, msgspec.structs.replace(material.state, failed_calls=failed)
                    )
                raise
            await self._save(
                project, await asyncio.to_thread(with_answer, material, request, answer)
            )
            await self._after_answer()

    async def _save(self, project: Project, state: EditorState) -> None:
        async with self._ctx.store.transaction() as db:
            await editor.save(db, project, state, self._ctx.now())


async def planned_questions(
    ctx: Context, settings: ModelSettings, root: Path | None = None
) -> list[Planned]:
    """What would be asked from now on. Later questions will also list the lessons found by then."""
    planned, only = [], root and await transcripts.find_project(ctx.store.read, root)
    for waiting in await editor.waiting(ctx.store.read, settings):
        project = waiting.project
        if only not in (None, project) or not _may_read(ctx, settings, project):
            continue
        material = await _material(ctx, settings, project)
        while request := await asyncio.to_thread(_plan, material, settings, None):
            planned.append(Planned(project, request.question, not material.state.has_read_history))
            state = with_answer(material, request, Answer([], []))
            material = replace(material, state=state)
    return planned


def _may_read(ctx: Context, settings: ModelSettings, project: Project) -> bool:
    # A preview's project is whatever folder the user named, so `preview` checks its sessions.
    return ctx.may_send(settings, project.root) or not ctx.reads_checkouts


def _plan(material: Material, settings: ModelSettings, room: int | None) -> Request | None:
    """A smaller question, if the budget has no room for a whole one but is not nearly spent."""
    tokens = settings.tokens_per_call
    whole = next_request(material, tokens * BYTES_PER_TOKEN)
    if not whole or room is None or 4 * room < settings.tokens_per_day:
        return whole
    request: Request | None = whole
    while request and estimate(settings, request.question) > room:
        tokens = min(tokens, room) * 3 // 4
        request = next_request(material, tokens * BYTES_PER_TOKEN)
    return request or whole


async def _material(ctx: Context, settings: ModelSettings, project: Project) -> Material:
    db = ctx.store.read
    state = await editor.load(db, project)
    if state.typed_only and settings.send == "all":
        # The history has a second part now, which the allowance is for.
        state = msgspec.structs.replace(state, has_read_history=False)
    text = ""
    if ctx.reads_checkouts:
        files = await InstructionFiles.of(ctx, project)
        text = await asyncio.to_thread(files.project_text)
    known = await _known_lessons(ctx, project, state)
    return Material(
        history=await load_history(ctx, project),
        state=state,
        known=[*known, *await _personal_lessons_elsewhere(ctx, settings, project, known)],
        sessions=await transcripts.sessions(db, project),
        instruction_files=text,
        typed_only=settings.send != "all",
        scrub=ctx.scrub,
    )


async def _personal_lessons_elsewhere(
    ctx: Context, settings: ModelSettings, project: Project, own: list[KnownLesson]
) -> list[KnownLesson]:
    """So that the editor can call a lesson the same as one of them, and not word it afresh."""
    found: dict[str, KnownLesson] = {}
    own_keys = {lesson.key for lesson in own}
    for proposal in await proposals.personal(ctx.store.read):
        finding = proposal.lesson.finding
        is_new = proposal.project != project and finding.key not in own_keys
        folders = await clones.ever_at(ctx.store.read, proposal.project)
        if (
            is_new
            and _may_read(ctx, settings, proposal.project)
            and all(map(settings.wants, folders))
        ):
            found[finding.key] = KnownLesson(
                key=finding.key,
                rule=finding.rule,
                refs=frozenset(),
                status=proposal.status,
                by_editor=True,
                from_typed_words=finding.kind == Kind.DECISION,
                is_from_elsewhere=True,
            )
    return list(found.values())


async def _known_lessons(ctx: Context, project: Project, state: EditorState) -> list[KnownLesson]:
    db = ctx.store.read
    refs = await lessons.failing_refs(db, project)
    latest: dict[int, Proposal] = {
        proposal.lesson.id: proposal
        for proposal in await proposals.having(db, project=project)
        if not (proposal.removal or (proposal.replaces and not proposal.written_at))
        if not proposal.is_from_audit
    }
    known = []
    for lesson in await lessons.of_project(db, project):
        finding, proposal = lesson.finding, latest.get(lesson.id)
        status = proposal.status if proposal else Status.PENDING
        is_live = lesson.current and (finding.offered or lesson.source == EDITOR)
        if not (is_live or status != Status.PENDING or finding.key in state.vetoes):
            continue
        is_judged = lesson.source in (EDITOR, *PLAIN_JUDGES, FIRST_RELEASE)
        was_edited = proposal and proposal.reworded
        known.append(
            KnownLesson(
                key=finding.key,
                rule=finding.rule,
                refs=frozenset(refs.get(lesson.id, ())),
                status=status,
                edited_to=proposal.sign.solution if proposal and was_edited else "",
                reason=proposal.notes if proposal and status == Status.REJECTED else "",
                is_judged=is_judged,
                by_editor=lesson.source == EDITOR,
                is_vetoed=finding.key in state.vetoes,
                from_typed_words=is_judged and finding.kind == Kind.DECISION,
            )
        )
    return known
