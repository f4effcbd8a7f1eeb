"""The next question for the editor: what is new, with as much context as the budget allows.

The same episodes always give the same prompt. Sizes are in bytes.
"""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeVar

from ...domain.editor_state import EditorState
from ...domain.proposal import Status
from ...model.question import Question
from ...text.language import language_of
from ...text.similarity import resemblance
from ..history import History
from .digest import DETAILS, Detail, Item, items_of, render, session_numbers
from .prompt import INSTRUCTIONS, SCHEMA

# Each session earns this much of a prompt: under 1,000 tokens. The instructions alone are
# larger, so a project starts with three sessions' worth.
BYTES_PER_SESSION, FEWEST_SESSIONS = 3600, 3
LONGEST_FILES = 12_000
LEAST_ROOM = 1500  # for new items; with less, the question waits for more sessions
RESEMBLES = 0.25
ITEM_ID = 8  # an item's id and line break
SETTLED = 3  # sessions; an item that was passed over with this many is not shown again
_SCHEMA_SIZE = len(json.dumps(SCHEMA)) + 200  # with what a back end puts around it

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class KnownLesson:
    """A lesson that has been proposed, or that the editor has found before."""

    key: str
    rule: str
    refs: frozenset[str]
    status: Status = Status.PENDING
    edited_to: str = ""
    reason: str = ""  # for rejecting it
    is_judged: bool = True  # false if a person gave it word for word: the editor cannot change it
    is_vetoed: bool = False
    by_editor: bool = False
    from_typed_words: bool = False
    is_from_elsewhere: bool = False  # a personal lesson of another project

    @property
    def standing(self) -> str:
        if self.status == Status.REJECTED:
            return f"rejected: {self.reason}" if self.reason else "rejected"
        if self.status != Status.PENDING:
            return "removed" if self.status == Status.RETIRED else "approved"
        if not self.is_judged:
            return "the maintainer's own"
        return "vetoed" if self.is_vetoed else "open" if self.by_editor else "draft"


@dataclass(frozen=True, kw_only=True)
class Material:
    """All that a question can be made from."""

    history: History
    state: EditorState
    known: Sequence[KnownLesson]
    sessions: int
    instruction_files: str
    typed_only: bool  # the user agreed only to send what they typed
    scrub: Callable[[str], str]  # removes secrets


@dataclass(frozen=True)
class Request:
    question: Question
    items: dict[str, Item]  # by their ids in the prompt
    lessons: dict[str, KnownLesson]
    covers: frozenset[str]  # the refs that count as read once it is answered
    calls_left: int  # with this one
    size: int  # how much of what the sessions have earned it uses


def unread_items(items: Iterable[Item], state: EditorState) -> list[Item]:
    """Those that are new, or that recur for the first or second time and have no lesson."""
    claimed = {ref for lesson in state.lessons for ref in lesson.refs}
    return [
        item
        for item in items
        if not (item.refs <= state.read or item.refs & claimed)
        and len({e.session for e in item.episodes if e.ref in state.read}) < SETTLED
    ]


def next_request(material: Material, largest: int) -> Request | None:
    """None if nothing is new, or if the project has used up what its sessions have earned."""
    state, typed_only = material.state, material.typed_only
    items = [item for item in items_of(material.history) if item.is_typed or not typed_only]
    if not (unread := unread_items(items, state)):
        return None
    numbers = session_numbers(material.history)

    @cache
    def text_of(index: int, detail: Detail) -> str:
        return material.scrub(render(items[index], numbers, detail, typed_only=typed_only))

    position = {id(item): index for index, item in enumerate(items)}

    def text(item: Item, detail: Detail) -> str:
        return text_of(position[id(item)], detail)

    earned = BYTES_PER_SESSION * max(material.sessions, FEWEST_SESSIONS) - state.bytes_sent
    share = min(earned, largest) // 5  # for the files, and again for the known lessons
    instructions = INSTRUCTIONS.format(language=language_of(material.instruction_files))
    # After the history, what a question must repeat does not take the room of what is new.
    repeated = _size(instructions) + _SCHEMA_SIZE if state.has_read_history else 0
    earned += repeated
    files = (
        ""
        if typed_only
        else _cut(material.scrub(material.instruction_files), min(LONGEST_FILES, share))
    )
    known = _nearest_lessons(material, unread, share * 2)
    fixed = _size(instructions + files) + _SCHEMA_SIZE + 200
    fixed += sum(_size(_lesson(lesson, {})) + 30 for lesson in known)
    if min(earned, largest) - fixed < LEAST_ROOM:
        return None

    detail, wanted, spare = _fit(unread, text, earned, largest, fixed)

    def size(item: Item) -> int:
        return _size(text(item, detail)) + ITEM_ID

    # After answers that were of no use, try less at a time, and another part of it.
    batches = _split(wanted, size, max(LEAST_ROOM, (largest - fixed) >> state.failed_calls))
    new = batches[state.failed_calls % len(batches)]
    used = sum(map(size, new))
    room = min(largest - fixed - used, used + 4000)
    if not state.has_read_history:
        room = min(room, spare // len(batches))
    older = _take(_resembling(items, new, unread, material), size, room)
    if state.has_read_history:
        repeated += sum(map(size, older))

    shown = sorted([*new, *older], key=lambda item: position[id(item)])
    ids = {f"{'f' if item.is_failure else 'm'}{n}": item for n, item in enumerate(shown, 1)}
    # A lesson of the plain judge waits until the editor can see its evidence.
    seen = state.read.union(*(item.refs for item in shown))
    known = [
        k
        for k in known
        if k.status != Status.PENDING or not k.is_judged or k.is_from_elsewhere or k.refs & seen
    ]
    lessons = {f"L{number}": lesson for number, lesson in enumerate(known, 1)}
    sections = {
        "Instruction files": [files] if files else [],
        "Known lessons": [
            material.scrub(f"{name} {_lesson(lesson, ids)}") for name, lesson in lessons.items()
        ],
        "Failed calls": [f"{n} {text(item, detail)}" for n, item in ids.items() if item.is_failure],
        "Typed": [f"{n} {text(item, detail)}" for n, item in ids.items() if not item.is_failure],
    }
    prompt = instructions + "".join(
        f"\n# {title}\n" + "\n".join(lines) + "\n" for title, lines in sections.items() if lines
    )
    # With the last batch, what was left out for want of room counts as read too.
    covered = new if len(batches) > 1 else unread
    return Request(
        Question(prompt, SCHEMA, reply_tokens=min(8000, 1500 + used // 8)),
        ids,
        lessons,
        frozenset().union(*(item.refs for item in covered)),
        len(batches),
        _size(prompt) + _SCHEMA_SIZE - repeated,
    )


def _fit(
    items: Sequence[Item],
    text: Callable[[Item, Detail], str],
    earned: int,
    largest: int,
    fixed: int,
) -> tuple[Detail, list[Item], int]:
    """The most detail at which the items fit in what was earned, those items, and what is spare."""
    for detail in DETAILS:
        sizes = {id(item): _size(text(item, detail)) + ITEM_ID for item in items}
        calls = math.ceil(min(sum(sizes.values()), earned) / (largest - fixed))
        room = max(LEAST_ROOM, earned - calls * fixed)
        if sum(sizes.values()) <= room:
            return detail, list(items), room - sum(sizes.values())
    best_first = sorted(items, key=lambda item: -item.promise)
    kept = {*map(id, _take(best_first, lambda item: sizes[id(item)], room))}
    return detail, [item for item in items if id(item) in kept], 0


def _split(items: Sequence[Item], size: Callable[[Item], int], largest: int) -> list[list[Item]]:
    """Into as few batches as will do, of about the same size."""
    total = sum(map(size, items))
    even = total / math.ceil(total / largest) if total else 0
    batches: list[list[Item]] = [[]]
    used = 0
    for item in items:
        if batches[-1] and (used >= even or used + size(item) > largest):
            batches.append([])
            used = 0
        batches[-1].append(item)
        used += size(item)
    return batches


def _resembling(
    items: Sequence[Item], new: Sequence[Item], unread: Sequence[Item], material: Material
) -> list[Item]:
    """Older items without a lesson, nearest first: with a new one, they may now make a pattern."""
    taken = {ref for lesson in material.state.lessons for ref in lesson.refs}
    taken.update(*(item.refs for item in unread))
    older = [item for item in items if len(item.sessions) < SETTLED and not item.refs & taken]
    scores = resemblance([item.gist for item in older], (item.gist for item in new))
    ranked = sorted(zip(scores, older, strict=True), key=lambda pair: -pair[0])
    return [item for score, item in ranked if score >= RESEMBLES]


def _nearest_lessons(material: Material, unread: Sequence[Item], room: int) -> list[KnownLesson]:
    known = list(material.known)
    if material.typed_only:
        # What a person wrote in signkeeper is not among what they agreed to send.
        known = [replace(k, edited_to="", reason="") for k in known if k.from_typed_words]
    scores = resemblance([lesson.rule for lesson in known], (item.gist for item in unread))
    ranked = [k for _, k in sorted(zip(scores, known, strict=True), key=lambda pair: -pair[0])]
    kept = {lesson.key for lesson in _take(ranked, lambda k: _size(_lesson(k, {})) + 30, room)}
    return [lesson for lesson in known if lesson.key in kept]


def _lesson(lesson: KnownLesson, ids: dict[str, Item]) -> str:
    cited = [name for name, item in ids.items() if item.refs & lesson.refs][:4]
    edit = f" The maintainer changed it to: {lesson.edited_to}" if lesson.edited_to else ""
    text = f"({'; '.join([lesson.standing, *[' '.join(cited)] * bool(cited)])}) {lesson.rule}{edit}"
    return " ".join(text.split())[:600]


def _take(things: Iterable[T], size: Callable[[T], int], room: int) -> list[T]:
    taken = []
    for thing in things:
        if size(thing) <= room:
            taken.append(thing)
            room -= size(thing)
    return taken


def _cut(files: str, room: int) -> str:
    """Indented, so that their headings are not taken for ours."""
    lines = (f"  {line.strip()}\n" for line in files.splitlines() if line.strip())
    return "".join(lines).encode()[: max(0, room)].decode(errors="ignore").rpartition("\n")[0]


def _size(text: str) -> int:
    return len(text.encode())
