"""The plain judge of failures. It words a lesson only where it is sure of the cause and the fix.

Each rule is one module, with its match, its key and its wording; `rule.py` has what they share.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ...domain.episode import FailedCall
from ...domain.finding import Finding, Kind, Sighting
from ...extractors.containment import each_that_works
from ...extractors.evidence import ACTIONS
from ..held import held_in
from ..history import History
from . import (
    arguments,
    field,
    folder,
    ignored,
    launcher,
    option,
    paths,
    quirks,
    refused,
    sandbox,
    script,
    step,
    tabs,
    tools,
    value,
    variable,
)
from .failure import Failure
from .rule import Case, Lesson, Match, Rule, sessions_of
from .signature import signature
from .wording import complaint

LONGEST_RULE = 200  # characters

# A failure serves one lesson, that of the first rule to word one. The surest come first.
RULES = (
    quirks.RULE,
    refused.RULE,
    ignored.RULE,
    sandbox.RULE,
    folder.RULE,
    field.RULE,
    launcher.RULE,
    script.RULE,
    option.RULE,
    value.RULE,
    variable.RULE,
    step.RULE,
    arguments.RULE,
    paths.MISSING_FOLDER,
    paths.MISSING_FILE,
    tools.RULE,
    tabs.RULE,
)


class Examined(NamedTuple):
    """What can be told from one failure alone. It is most of the work, so the memo keeps it."""

    signature: str
    is_about_the_code: bool
    matches: dict[int, tuple[str, ...]]  # by place in `RULES`: a `Match` without its failure


def examine(call: FailedCall) -> Examined:
    failure = Failure(call)

    def matched(place: int) -> tuple[int, Match | None]:
        return place, RULES[place].match(failure)

    found = each_that_works(matched, range(len(RULES)))
    matches: dict[int, tuple[str, ...]] = {place: match[1:] for place, match in found if match}
    return Examined(signature(call), failure.is_about_the_code, matches)


def judge_failures(history: History) -> Iterator[Finding]:
    def examined(call: FailedCall) -> tuple[Failure, Examined]:
        return Failure(call, history.memo), history.about(call, examine)

    unexplained = dict(each_that_works(examined, history.failures))
    lessons: dict[str, tuple[Rule, Lesson]] = {}
    for place, rule in enumerate(RULES):
        for key, lesson in _lessons(rule, _matches(place, unexplained), history):
            for match in lesson.matches:
                unexplained.pop(match.failure, None)
            # A later rule that finds the same fact only adds to its evidence.
            first, worded = lessons.get(key, (rule, lesson._replace(matches=())))
            lessons[key] = first, worded._replace(matches=[*worded.matches, *lesson.matches])
    for key, (rule, lesson) in lessons.items():
        yield _finding(key, lesson, rule, history)


def _lessons(rule: Rule, matches: Sequence[Match], history: History) -> list[tuple[str, Lesson]]:
    def worded(keyed: tuple[str, list[Match]]) -> tuple[str, Lesson] | None:
        key, matches = keyed
        if sessions_of(matches) < rule.min_sessions:
            return None
        lesson = rule.word(Case(matches, history))
        if not lesson or len(lesson.rule) >= LONGEST_RULE or "redacted" in lesson.rule.lower():
            return None
        lesson = lesson._replace(matches=lesson.matches or matches)
        return (key, lesson) if sessions_of(lesson.matches) >= rule.min_sessions else None

    return list(filter(None, each_that_works(worded, _by_key(matches, history).items())))


def _matches(place: int, failures: Mapping[Failure, Examined]) -> list[Match]:
    """Those of the rule at that place in `RULES`, oldest first."""
    matches = [
        Match(failure, *examined.matches[place])
        for failure, examined in failures.items()
        if place in examined.matches
    ]
    matches += _recurrences(matches, failures)
    return sorted(matches, key=lambda match: match.failure.call.at)


def _recurrences(matches: Sequence[Match], failures: Mapping[Failure, Examined]) -> list[Match]:
    """The very same mistake, where the session gave up or found another way."""
    fixed = ((failures[match.failure], match) for match in matches if match.right)
    known = {seen.signature: match for seen, match in fixed if not seen.is_about_the_code}
    if not known:
        return []
    matched = {match.failure for match in matches}
    return [
        known[examined.signature]._replace(failure=failure, right="")
        for failure, examined in failures.items()
        if examined.signature in known and failure not in matched
    ]


def _by_key(matches: Sequence[Match], history: History) -> dict[str, list[Match]]:
    keys = {}
    for case in Case(matches, history).by(lambda match: match.cause):
        if case.matches:
            best = case.commonest(lambda match: match.key if match.right else "")
            keys[case.matches[0].cause] = best[0] if best else case.matches[0].key
    by_key = defaultdict(list)
    for match in matches:
        key = keys.get(match.cause, match.key)
        by_key[key].append(match if key == match.key else match._replace(right=""))
    return by_key


def _finding(key: str, lesson: Lesson, rule: Rule, history: History) -> Finding:
    failures = sorted((match.failure for match in lesson.matches), key=lambda f: f.call.at)
    calls = [failure.call for failure in failures]
    return Finding(
        key=key,
        kind=Kind.GOTCHA,
        rule=lesson.rule,
        title=lesson.title.replace("@", ""),  # outside backticks, `@scope/name` is an import
        problem=lesson.problem,
        evidence=tuple(
            Sighting(f.call.session, f.call.ref, f.call.at, complaint(f.error)[:160])
            for f in failures
        ),
        clean=held_in(lesson.rule, calls, history),
        proven=lesson.proven,
        category=rule.category,
        file_patterns=(lesson.files,) if lesson.files else (),
        actions=(ACTIONS.get(calls[0].action, "RUN"),),
        personal=lesson.personal,
        warning=lesson.warning,
        built_in_advice=rule.built_in_advice,
    )
