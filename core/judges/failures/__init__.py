"""The plain judge of failures. It words a lesson only where it is sure of the cause and the fix.

Each rule is one module, with its match, its key and its wording; `rule.py` has what they share.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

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


def judge_failures(history: History) -> Iterator[Finding]:
    unexplained = list(each_that_works(Failure, history.failures))
    lessons: dict[str, tuple[Rule, Lesson]] = {}
    for rule in RULES:
        for key, lesson in _lessons(rule, unexplained, history):
            explained = {match.failure for match in lesson.matches}
            unexplained = [failure for failure in unexplained if failure not in explained]
            # A later rule that finds the same fact only adds to its evidence.
            first, worded = lessons.get(key, (rule, lesson._replace(matches=())))
            lessons[key] = first, worded._replace(matches=[*worded.matches, *lesson.matches])
    for key, (rule, lesson) in lessons.items():
        yield _finding(key, lesson, rule, history)


def _lessons(rule: Rule, failures: Sequence[Failure], history: History) -> list[tuple[str, Lesson]]:
    def worded(keyed: tuple[str, list[Match]]) -> tuple[str, Lesson] | None:
        key, matches = keyed
        if sessions_of(matches) < rule.min_sessions:
            return None
        lesson = rule.word(Case(matches, history))
        if not lesson or len(lesson.rule) >= LONGEST_RULE or "redacted" in lesson.rule.lower():
            return None
        lesson = lesson._replace(matches=lesson.matches or matches)
        return (key, lesson) if sessions_of(lesson.matches) >= rule.min_sessions else None

    matches = list(filter(None, each_that_works(rule.match, failures)))
    matches += _recurrences(matches, failures)
    matches.sort(key=lambda match: match.failure.call.at)
    return list(filter(None, each_that_works(worded, _by_key(matches, history).items())))


def _recurrences(matches: Sequence[Match], failures: Sequence[Failure]) -> list[Match]:
    """The very same mistake, where the session gave up or found another way."""
    fixed = (match for match in matches if match.right and not match.failure.is_about_the_code)
    known = {match.failure.signature: match for match in fixed}
    matched = {match.failure for match in matches}
    return [
        known[failure.signature]._replace(failure=failure, right="")
        for failure in failures
        if known and failure not in matched and failure.signature in known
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
            Sighting(f.call.session, f.call.ref, f.call.at, complaint(f)[:160]) for f in failures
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
