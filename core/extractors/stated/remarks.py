"""Note, from one session, the short clauses that could become a rule."""

from collections.abc import Iterator
from typing import NamedTuple
from zlib import crc32

from ...domain.finding import Note
from ...domain.session import Channel, Session
from ...text.typed import typed_lines
from .clauses import gist, is_order, is_question, orders, plain, sentences, trimmed
from .fitness import LONGEST_RULE, objection
from .languages import UNKNOWN, Cue, Language, detect
from .lasting import Force, Setting, expectation, may_last, memo, statement
from .polarity import is_negative, stance
from .terms import TASKS, Terms, terms, topics
from .turns import Turn, turns

_MOST_TERMS = 6  # a request with more is a task of its own
_MOST_IN_A_HALF = 2
_LONGEST_REFRAIN = 80
_REACTION_LENGTHS = range(4, 160)
_GLANCE = 200  # characters of the previous message that may say what work is in hand


class Remark(Note, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    text: str  # one order or rule, without its courtesies
    language: str = "en"
    force: Force = Force.ASKED
    rider: bool = False  # worded as an addition to the task: "also", "before you commit"
    afterthought: bool = False  # it came after another request, or after the agent's edits
    correction: bool = False
    topics: tuple[str, ...] = ()  # the everyday work that it came with
    filed: bool = False  # the agent then wrote to an instruction file
    reaction: bool = False  # `text` is all of a short message about what the agent just did
    checksum: int = 0  # of the message, to know it when it is sent again
    length: int = 0  # of the message


class _Clause(NamedTuple):
    text: str
    force: Force = Force.ASKED
    rider: bool = False
    afterthought: bool = False
    reaction: bool = False


def observe(session: Session, _root: str) -> Iterator[Remark]:
    for turn in turns(session):
        said = [part for line in typed_lines(turn.message.text) for part in sentences(line)]
        if said:
            yield from _remarks(said, turn, session.id)


def _remarks(said: list[str], turn: Turn, session: str) -> Iterator[Remark]:
    whole = " ".join(said)
    language = detect(whole)
    strongest: dict[str, _Clause] = {}
    for clause in _paired(list(_clauses(said, language, turn)), language):
        if len(clause.text) < LONGEST_RULE:
            strongest[clause.text] = max(clause, strongest.get(clause.text, clause))
    clauses = list(strongest.values())
    if _is_reaction(said, language, turn):
        clauses.append(_Clause("\n".join(said), reaction=True))
    for slot, clause in enumerate(clauses):
        lasting = clause.force > Force.ASKED
        yield Remark(
            ref=turn.message.ref,
            slot=slot,
            session=session,
            at=turn.message.at,
            text=clause.text,
            language=language.code,
            force=clause.force,
            rider=clause.rider,
            afterthought=clause.afterthought or turn.follows_edits,
            correction=lasting and _setting(said, language, turn) is Setting.CORRECTING,
            topics=() if clause.reaction else _topics(whole, language, turn),
            reaction=clause.reaction,
            filed=lasting and turn.was_filed,
            checksum=crc32(whole.encode(errors="replace")),
            length=len(whole),
        )


def _is_reaction(said: list[str], language: Language, turn: Turn) -> bool:
    """True for a short message after the agent's work, unless it only asks to be told something."""
    if (
        language.code == UNKNOWN
        or not turn.before
        or len(turn.message.text) not in _REACTION_LENGTHS
    ):
        return False
    return not is_question(said[-1], language) or language.has(Cue.COMPLAINT, " ".join(said))


def _topics(whole: str, language: Language, turn: Turn) -> tuple[str, ...]:
    return topics(whole, language) or topics(turn.earlier[:_GLANCE], language)


def _clauses(said: list[str], language: Language, turn: Turn) -> Iterator[_Clause]:
    if language.code == UNKNOWN:
        yield from _refrain(said, language)
        return
    in_memo = False
    for place, sentence in enumerate(said):
        if is_question(sentence, language):
            continue
        if in_memo or may_last(sentence, language):
            before = said[place - 1] if place else ""
            rule = memo(sentence, before, language, continued=in_memo)
            if in_memo := rule is not None:
                yield from [_Clause(rule, Force.EXPLICIT)] if rule else []
                continue
            if stated := statement(sentence, language, _setting(said, language, turn)):
                beside = [*said[place + 1 : place + 2], *said[place - 1 : place]]
                rule = _completed(stated.rule, beside, language)
                yield _Clause(rule, Force.EXPLICIT if turn.was_memorised else stated.force)
                continue
        requests = [*_requests(sentence, language, turn, place), *_means(sentence, language)]
        if requests and not language.has(Cue.PASSING, sentence):
            yield from requests


def _completed(rule: str, beside: list[str], language: Language) -> str:
    """With the short sentence that says what it replaces: "Always use uv. Not pip"."""
    for sentence in beside:
        words, half = trimmed(sentence, language), plain(sentence, language)
        refusing = is_negative(half, language) and not is_negative(rule, language)
        # "Do not push" may be about something else; a sentence with no verb of its own is not.
        dependent = not is_order(words, language)
        short = 0 < len(terms(half, language).own) <= _MOST_IN_A_HALF
        opens = language.pattern(Cue.NEGATION).match(words)
        if opens and refusing and dependent and short and not objection(half, language):
            return f"{rule}; {half[0].lower()}{half[1:]}"
    return rule


def _paired(clauses: list[_Clause], language: Language) -> list[_Clause]:
    """Join "Never use npm. Use pnpm.", which is one rule."""
    joined: list[_Clause] = []
    for clause in clauses:
        if joined and language.spaced and (force := max(clause.force, joined[-1].force)):
            first, second = (stance(one.text, language) for one in (joined[-1], clause))
            halves = not (first.wanted and first.refused) and not (second.wanted and second.refused)
            if (
                halves
                and first.act == second.act == "use"
                and bool(first.wanted) != bool(second.wanted)
            ):
                text = f"{joined.pop().text}, {clause.text[0].lower()}{clause.text[1:]}"
                clause = _Clause(text, force)
        joined.append(clause)
    return joined


def _requests(sentence: str, language: Language, turn: Turn, place: int) -> Iterator[_Clause]:
    wishes = orders(sentence, language) or filter(None, [expectation(sentence, language)])
    asked = {order: terms(gist(order, language), language) for order in wishes}
    for index, (order, task) in enumerate(asked.items()):
        if len(task.own) > _MOST_TERMS:
            continue
        _, wanted, refused = stance(order, language)
        if task.act in TASKS and wanted and task.concepts.isdisjoint(("use", "reply", "first")):
            continue
        # "Use pnpm, not npm", just after the agent ran npm, is about more than this one call.
        means = task.act in ("use", "run")
        replacing = means and wanted and refused and turn.just_ran(refused)
        if replacing or ((means or refused) and task.own and turn.was_memorised):
            yield _Clause(order, Force.LASTING)
        elif task.own or refused or "first" in task.concepts:
            committing = any(_commits(other) for other in asked.values())
            rider = committing or language.has(Cue.RIDER, sentence)
            yield _Clause(order, rider=rider, afterthought=place + index > 0)


def _commits(task: Terms) -> bool:
    return task.act == "commit" or (task.act == "make" and "commit" in task.concepts)


def _means(sentence: str, language: Language) -> Iterator[_Clause]:
    """The tools that a request names in passing: "find the leak using the profiler"."""
    for means in language.pattern(Cue.MEANS).finditer(sentence):
        if not language.has(Cue.NEGATION, sentence[: means.end()]):
            start, end = means.span(means.lastindex or 0)
            order = language.occasions["means"].format(sentence[start:end])
            yield _Clause(order, afterthought=terms(sentence, language).act != "use")


def _refrain(said: list[str], language: Language) -> Iterator[_Clause]:
    """With no word list, all that can be seen is a short sentence added to the end of a task."""
    last = said[-1]
    if len(said) > 1 and len(last) <= _LONGEST_REFRAIN and not is_question(last, language):
        yield _Clause(trimmed(last, language), rider=True)


def _setting(said: list[str], language: Language, turn: Turn) -> Setting:
    refusing = turn.message.channel is Channel.REFUSAL
    if refusing or any(language.has(Cue.REPROACH, sentence) for sentence in said):
        return Setting.CORRECTING
    return Setting.REACTING if turn.before else Setting.OPENING
