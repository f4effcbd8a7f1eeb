"""Checking the editor's answer, and adding what passes to its state."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ...domain.duplicates import normalised
from ...domain.editor_state import Dropped, EditorLesson, EditorState
from ...domain.proposal import Status
from ...model.question import ModelError, Reply
from ...text.clip import clip
from ..gate import objection
from ..same import same_fact
from .findings import finding_of
from .question import KnownLesson, Material, Request

MOST_LESSONS, MOST_REFUSED_KEPT = 100, 50
LONGEST_TITLE, LONGEST_WHY = 60, 280

S = TypeVar("S", bound=Struct)


class _Lesson(Struct):
    items: list[str]
    rule: str = ""
    title: str = ""
    why: str = ""
    scope: str = "project"
    lasting: bool = False
    sure: bool = True
    same_as: str | None = None


class _Veto(Struct):
    lesson: str
    why: str = ""


class Answer(Struct):
    lessons: list[_Lesson]
    vetoes: list[_Veto]


def parse(reply: Reply) -> Answer:
    """An entry in the wrong form is left out. If all are, the whole answer is of no use."""
    data = reply.data if isinstance(reply.data, dict) else {}
    given = data.get("lessons")
    lessons = _well_formed(given, _Lesson)
    if not isinstance(given, list) or (given and not lessons):
        raise ModelError(
            "The model's answer was cut short, or was not the JSON that it was asked for. "
            "If that goes on, set `model.name` to a model that can follow a JSON schema."
        )
    return Answer(lessons, _well_formed(data.get("vetoes"), _Veto))


def _well_formed(entries: Any, form: type[S]) -> list[S]:
    found = []
    for entry in entries[:MOST_LESSONS] if isinstance(entries, list) else ():
        with suppress(msgspec.ValidationError):
            found.append(msgspec.convert(entry, form))
    return found


def with_answer(material: Material, request: Request, answer: Answer) -> EditorState:
    state, scrub = material.state, material.scrub
    lessons = {lesson.key: lesson for lesson in state.lessons}
    vetoes, refused = dict(state.vetoes), list(state.refused)
    for veto in answer.vetoes:
        known = request.lessons.get(veto.lesson.strip())
        if known and known.is_judged and known.status == Status.PENDING:
            vetoes[known.key] = clip(scrub(veto.why), LONGEST_WHY)
    unmatched = list(material.known)
    for given in answer.lessons:
        cited = (request.items.get(name.strip()) for name in given.items)
        refs = tuple(dict.fromkeys(e.ref for item in cited if item for e in item.episodes))
        known = request.lessons.get((given.same_as or "").strip())
        known = known or _same_by_evidence(given.rule, refs, unmatched, material)
        if known and not known.is_judged:
            continue
        lesson = _with_safe_prose(_lesson(given, refs, known, lessons, scrub), material)
        reason = _objection(lesson, material)
        if reason and known and refs:
            # The new words are refused. The new evidence still counts.
            refused.append(Dropped(clip(lesson.rule, LONGEST_WHY), scrub(reason)))
            lesson = _lesson(_Lesson([]), refs, known, lessons, scrub)
            reason = _objection(lesson, material) if known.key not in lessons else ""
        if reason:
            refused.append(Dropped(clip(lesson.rule, LONGEST_WHY), scrub(reason)))
            continue
        lessons[lesson.key] = lesson
        unmatched = [other for other in unmatched if other is not known]
        if known and refs and given.rule and lesson.rule == scrub(given.rule).strip():
            vetoes.pop(known.key, None)  # It gave better words for what it vetoed.
    return EditorState(
        read=state.read | request.covers,
        lessons=tuple(lessons.values()),
        vetoes=vetoes,
        refused=tuple(refused[-MOST_REFUSED_KEPT:]),
        bytes_sent=state.bytes_sent + request.size,
        typed_only=material.typed_only,
        has_read_history=state.has_read_history or request.calls_left == 1,
    )


def _lesson(
    given: _Lesson,
    refs: tuple[str, ...],
    known: KnownLesson | None,
    lessons: dict[str, EditorLesson],
    scrub: Callable[[str], str],
) -> EditorLesson:
    rule = scrub(given.rule).strip()
    worded = EditorLesson(
        key=known.key if known else _new_key(rule, refs, lessons),
        rule=rule,
        title=clip(scrub(given.title).strip(" ."), LONGEST_TITLE),
        problem=clip(scrub(given.why), LONGEST_WHY),
        refs=refs,
        personal=given.scope == "personal",
        lasting=given.lasting,
        sure=given.sure,
    )
    before = lessons.get(worded.key)
    earlier_refs = before.refs if before else sorted(known.refs) if known else ()
    if known and known.is_from_elsewhere:
        # With that lesson's key and words, it shares that lesson's card.
        worded = replace(worded, rule=known.rule, personal=True)
    elif known and (not rule or known.status != Status.PENDING):
        # An empty rule leaves the lesson in the words that it has.
        worded = before or replace(worded, rule="", title="", problem="")
    return replace(
        worded,
        refs=tuple(dict.fromkeys((*earlier_refs, *refs))),
        lasting=given.lasting or bool(before and before.lasting),
        sure=given.sure if given.items else worded.sure,
    )


def _new_key(rule: str, refs: Sequence[str], lessons: dict[str, EditorLesson]) -> str:
    """From its first evidence, not its words. One message can hold several lessons."""
    for key, lesson in lessons.items():
        if rule and normalised(lesson.rule) == normalised(rule):
            return key
    stem = hashlib.sha256("".join(refs[:1]).encode()).hexdigest()[:12]
    keys = (f"editor:{stem}:{number}" for number in range(len(lessons) + 1))
    return next(key for key in keys if key not in lessons)


def _same_by_evidence(
    rule: str, refs: Sequence[str], known: Sequence[KnownLesson], material: Material
) -> KnownLesson | None:
    """A known lesson that the editor gave again without saying so. One with a verdict wins."""
    failed = {failure.ref for failure in material.history.failures}

    def is_same(other: KnownLesson) -> bool:
        stated = not failed.issuperset(other.refs.intersection(refs))
        has_same_words = bool(rule) and normalised(rule) == normalised(other.rule)
        return has_same_words or same_fact(rule, {*refs}, other.rule, other.refs, stated=stated)

    same = filter(is_same, known)
    return min(same, key=lambda other: other.status == Status.PENDING, default=None)


def _objection(lesson: EditorLesson, material: Material) -> str:
    episodes = material.history.episodes(lesson.refs)
    if not episodes:
        return "it cites no episode"
    if not lesson.rule:
        return "it has no rule" if all(k.key != lesson.key for k in material.known) else ""
    return objection(finding_of(lesson, episodes), material.history)


def _with_safe_prose(lesson: EditorLesson, material: Material) -> EditorLesson:
    """The title and the cause are written to the file too. One that fails a check is left out."""

    def checked(text: str) -> str:
        as_a_rule = replace(lesson, rule=text, title="Title", problem="")
        return "" if not text or _objection(as_a_rule, material) else text

    return replace(lesson, title=checked(lesson.title), problem=checked(lesson.problem))
