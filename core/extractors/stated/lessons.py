"""Join one project's remarks into lessons: one for each fact, and none that was taken back."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from ...domain.finding import Finding, Kind, Sighting
from . import wording
from .clauses import gist
from .corrections import corrections
from .fitness import objection
from .habits import Habit, Strength, habits
from .languages import language
from .lasting import Force
from .polarity import Stance, agreed, opposed, stance
from .remarks import Remark
from .terms import terms

# People retype a short request in the same words, and a long one never.
_SHORT_MESSAGE, _LONG_MESSAGE = 50, 160
_SECOND_TRY = timedelta(days=1)


@dataclass
class _Lesson:
    key: str
    stance: Stance
    rule: str
    title: str
    words: Remark  # whose wording the rule has
    remarks: list[Remark]
    habit: Habit | None = None
    statements: list[Remark] = field(default_factory=list)

    @property
    def is_firm_habit(self) -> bool:
        return self.habit is not None and self.habit.strength is Strength.FIRM


class _ByTerm:
    """Finds what shares a term with a stance, without comparing everything with everything."""

    def __init__(self) -> None:
        self._places: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, place: int, taken: Stance) -> None:
        for term in taken.terms:
            self._places[term].append(place)

    def near(self, taken: Stance) -> list[int]:
        return sorted({place for term in taken.terms for place in self._places.get(term, ())})


def conclude(notes: Sequence[Remark]) -> Iterator[Finding]:
    heard = list(_unscripted(sorted(notes, key=lambda remark: remark.at)))
    remarks = [remark for remark in heard if not remark.reaction]
    lessons = [lesson for habit in habits(remarks) if (lesson := _from_habit(habit))]
    _add_statements(lessons, [remark for remark in remarks if remark.force > Force.ASKED])
    _add_corrections(lessons, heard)
    index = _index(lesson.stance for lesson in lessons)
    _add_echoes(lessons, remarks, index)
    for lesson in lessons:
        rivals = [lessons[place] for place in index.near(lesson.stance)]
        if standing := _since_last_reversal(lesson, rivals):
            yield _finding(lesson, standing)


def _unscripted(remarks: Sequence[Remark]) -> Iterator[Remark]:
    """A message that was only sent again, by a script or for a second try, counts once."""
    last: dict[int, Remark] = {}
    for remark in remarks:
        seen = last.get(remark.checksum, remark)
        retried = remark.length > _SHORT_MESSAGE and remark.at - seen.at < _SECOND_TRY
        if seen.ref == remark.ref or not (retried or remark.length > _LONG_MESSAGE):
            last[remark.checksum] = remark
            yield remark


def _from_habit(habit: Habit) -> _Lesson | None:
    if (best := wording.best_request(habit)) is None:
        return None
    return _Lesson(
        key=f"{habit.sort}:{habit.word}",
        stance=stance(best.gist, language(best.remark.language)),
        rule=wording.habit_rule(habit, best),
        title=wording.habit_title(habit, best),
        words=best.remark,
        remarks=[request.remark for request in habit.requests],
        habit=habit,
    )


def _add_statements(lessons: list[_Lesson], statements: list[Remark]) -> None:
    """Add each statement to the lesson that it repeats, or else as a lesson of its own."""
    index = _index(lesson.stance for lesson in lessons)
    served = {
        request.remark: lesson
        for lesson in reversed(lessons)
        if lesson.habit
        for request in lesson.habit.bare
    }
    for remark in statements:
        tongue = language(remark.language)
        if objection(remark.text, tongue):
            continue
        taken = _stance(remark)
        near = (lessons[place] for place in index.near(taken))
        lesson = served.get(remark) or next(
            (one for one in near if agreed(one.stance, taken)), None
        )
        rule, title = wording.sentence(remark.text, tongue), wording.title(remark.text, tongue)
        if lesson is None:
            lesson = _Lesson(_key(taken, rule), taken, rule, title, remark, [])
            index.add(len(lessons), taken)
            lessons.append(lesson)
        elif _says_it_better(remark, lesson):
            lesson.rule, lesson.title, lesson.words = rule, title, remark
        if lesson.habit and not lesson.statements and _came_first(remark, lesson.remarks):
            lesson.key = _key(taken, rule)
        lesson.statements.append(remark)
        lesson.remarks.append(remark)


def _add_corrections(lessons: list[_Lesson], remarks: list[Remark]) -> None:
    """Add each recurring correction, unless it is a lesson already."""
    cited = {remark.ref for lesson in lessons for remark in lesson.remarks}
    known = {term for lesson in lessons for term in lesson.stance.terms}
    for found in corrections(remarks):
        if found.words <= known or any(remark.ref in cited for remark in found.remarks):
            continue
        tongue = language(found.source.language)
        rule, title = wording.sentence(found.rule, tongue), wording.title(found.rule, tongue)
        taken = stance(rule.removesuffix(tongue.full_stop), tongue)
        key = _key(taken, rule)
        lessons.append(_Lesson(key, taken, rule, title, found.source, list(found.remarks)))


def _says_it_better(statement: Remark, lesson: _Lesson) -> bool:
    """True for a habit's first statement if it is the fuller wording, and not a narrower rule."""
    if lesson.statements or len(statement.text) <= len(lesson.words.text):
        return False
    return not (lesson.is_firm_habit and _has_aside(statement))


def _has_aside(remark: Remark) -> bool:
    return gist(remark.text, language(remark.language)) != remark.text


def _came_first(statement: Remark, requests: list[Remark]) -> bool:
    """True if the statement was a lesson, with a key to keep, before the habit could be one."""
    return len({remark.session for remark in requests if remark.at < statement.at}) < 2


def _add_echoes(lessons: list[_Lesson], remarks: list[Remark], index: _ByTerm) -> None:
    """A plain request for what was once stated as a rule shows that it had to be said again."""
    for remark in remarks:
        if remark.force is Force.ASKED:
            taken = _stance(remark)
            for place in index.near(taken):
                if lessons[place].statements and agreed(lessons[place].stance, taken):
                    lessons[place].remarks.append(remark)


def _since_last_reversal(lesson: _Lesson, rivals: list[_Lesson]) -> list[Remark]:
    """The evidence that came after the last word against the lesson."""
    against = [_last_word(rival) for rival in rivals if _conflict(lesson, rival)]
    remarks = sorted(set(lesson.remarks), key=lambda remark: (remark.at, remark.ref, remark.slot))
    if not against:
        return remarks
    if _last_word(lesson) <= max(against):
        return []
    return [remark for remark in remarks if remark.at > max(against)]


def _conflict(one: _Lesson, other: _Lesson) -> bool:
    if opposed(one.stance, other.stance):
        return True
    # "Use tabs for indentation" and "use spaces for indentation": two means to one end.
    first, second = (terms(it.words.text, language(it.words.language)) for it in (one, other))
    return (
        first.act == second.act == "use"
        and not (one.stance.refused or other.stance.refused)
        and first.own[:1] != second.own[:1]
        and first.own[1:] == second.own[1:] != ()
        and _has_aside(one.words)
        and _has_aside(other.words)
    )


def _last_word(lesson: _Lesson) -> datetime:
    """When it was last stated as a rule, or asked for twice: once may be an exception."""
    if lesson.statements:
        return lesson.statements[-1].at
    by_session = {remark.session: remark.at for remark in lesson.remarks}
    return sorted(by_session.values())[-2]


def _finding(lesson: _Lesson, remarks: list[Remark]) -> Finding:
    stated = [remark for remark in lesson.statements if remark in remarks]
    # Once the agent has written it into the instruction file, a card would only repeat the file.
    filed = bool(stated) and stated[-1].filed and stated[-1].session == remarks[-1].session
    explicit = not filed and any(remark.force is Force.EXPLICIT for remark in stated)
    clean = wording.is_clean(lesson.rule, language(lesson.words.language))
    by_message = {remark.ref: remark for remark in reversed(remarks)}
    return Finding(
        key=f"stated:{lesson.key}",
        kind=Kind.DECISION,
        rule=lesson.rule,
        title=lesson.title,
        problem=wording.problem(lesson.habit, stated),
        evidence=tuple(
            Sighting(remark.session, remark.ref, remark.at, " ".join(remark.text.splitlines()))
            for remark in sorted(by_message.values(), key=lambda remark: remark.at)
        ),
        proven=not filed and clean and (bool(stated) or lesson.is_firm_habit),
        explicit=explicit,
        folder=wording.folder(lesson.rule),
        warning=wording.FILED if filed else "",
    )


def _index(stances: Iterable[Stance]) -> _ByTerm:
    index = _ByTerm()
    for place, taken in enumerate(stances):
        index.add(place, taken)
    return index


def _stance(remark: Remark) -> Stance:
    """Its stance without its reason, unless that leaves too little to tell it from others."""
    tongue = language(remark.language)
    short = stance(gist(remark.text, tongue), tongue)
    return short if len(short.terms) > 1 else stance(remark.text, tongue)


def _key(taken: Stance, rule: str) -> str:
    signed = [*sorted(taken.wanted), *(f"-{term}" for term in sorted(taken.refused))]
    return f"{taken.act or 'rule'}:{' '.join(signed) or rule.lower()}"
