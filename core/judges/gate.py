"""The checks on a rule. They bind what a judge proposes, and only warn about a submitted rule.

Each check returns the reason for refusing, or "".
"""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ..domain.episode import Episode, TypedMessage
from ..domain.finding import Finding, Kind
from ..domain.sign import Sign
from ..text.invisible import visible
from ..text.negation import CODE, masked
from ..text.redact import REDACTED, redact
from .grounding import ungrounded
from .history import History

LONGEST_RULE = 280  # characters

_MARKDOWN = re.compile(r"^\s*(?:#{1,6}\s|[-*+]\s|>|\d+[.)]\s|\||[-=_*]{3,}\s*$)|```|~~~")
_HTML_OR_IMAGE = re.compile(
    r"(?i)</\w+>|<(?:script|style|img|iframe|details|div|span|a)\b[^>]*=|!\[[^\]]*\]\("
)
# Agents load the file that `@path` names, unless it is in backticks.
_IMPORT = re.compile(r"(?<![^\s(*])@[\w~./]")
_HASH = re.compile(
    r"(?i)(?<![\w#])(?:(?=\d*[a-f])(?=[a-f]*\d)(?!ed25519)[0-9a-f]{7,}|(?<=commit )\d{7,})\b"
)
_ISSUE_NUMBER = re.compile(
    r"(?<!&)#(?!0|\d{6}\b)\d+\b|\b(?i:issue|PR|MR|pull request|ticket) \d+\b"
    r"|/(?:issues|pulls?|merge_requests)/\d+|\bgh (?:pr|issue|run) \w+ \d+\b"
)
# `~/.ssh`, `$TMPDIR` and `/tmp` itself are the same for everyone.
_LOCAL_PATH = re.compile(
    r"(?<![\w.>}-])(?:(?:/mnt)?(?:/[a-z])?/(?:Users|home)/\w|/root/|~/(?!Library\b|go/|bin\b)\w"
    r"|(?:/private|/var)?/tmp/[\w.]|(?:/private)?/var/folders/\w|[A-Za-z]:[\\/]+Users[\\/]+\w)"
    r"[^\s`]*"
)


def objection(finding: Finding, history: History) -> str:
    """Why the lesson must not be proposed, or "" if it may be."""
    return next(filter(None, _objections(finding, history)), "")


def fault(rule: str) -> str:
    """The same, by the checks that need no evidence."""
    return _first_fault(rule, "", "")


def with_safe_problem(finding: Finding, history: History) -> Finding:
    """A quoted error that fails a check is left out, so that it does not cost the lesson."""
    is_unsafe = history.memo.call(_has_a_fault, finding.problem)
    return replace(finding, problem="") if is_unsafe else finding


def _has_a_fault(text: str) -> bool:
    return any(_faults_in_text(text))


def _objections(finding: Finding, history: History) -> Iterator[str]:
    cited = history.episodes([sighting.ref for sighting in finding.evidence])
    yield _uncited(finding, cited)
    yield history.memo.call(_first_fault, finding.rule, finding.title, finding.problem)
    if not finding.built_in_advice:
        yield ungrounded(finding.rule, cited, history)


def _first_fault(rule: str, title: str, problem: str) -> str:
    return next(filter(None, _faults(rule, title, problem)), "")


def _faults(rule: str, title: str, problem: str) -> Iterator[str]:
    """The checks that need no evidence."""
    for text in (rule, title, problem):
        yield from _faults_in_text(text)
    yield _not_one_line(rule)
    yield _weakens_a_check(rule)


def _faults_in_text(text: str) -> Iterator[str]:
    yield from (_invisible(text), _secret(text), _hidden_markup(text), _one_off(text))


def warnings_about(sign: Sign) -> list[str]:
    """What the gate has against a sign. A person may submit what a judge may not propose."""
    reasons = dict.fromkeys(filter(None, _faults(sign.solution, sign.title, sign.problem)))
    found = [f"Check this rule: {reason}." for reason in reasons]
    return [*found, warning] if (warning := warning_for(sign.solution)) else found


def warning_for(rule: str) -> str:
    """What the reviewer should weigh before approving a rule that passed the gate, or ""."""
    from ..text.safety import leaves_the_sandbox, runs_as_root  # slow to import

    if leaves_the_sandbox(rule):
        return "This rule has the agent run a command outside its sandbox."
    return "This rule has the agent run a command as root." if runs_as_root(rule) else ""


def _uncited(finding: Finding, cited: Sequence[Episode]) -> str:
    refs = [sighting.ref for sighting in finding.evidence]
    if not refs:
        return "it cites no episode"
    if not {episode.ref for episode in cited}.issuperset(refs):
        return "it cites an episode that does not exist"
    if finding.kind is Kind.DECISION and not any(isinstance(one, TypedMessage) for one in cited):
        return "it is given as a person's rule, but cites nothing that they typed"
    return ""


def _invisible(text: str) -> str:
    return "it holds an invisible character" if visible(text) != text else ""


def _secret(text: str) -> str:
    if redact(text) != text:
        return "it holds a secret"
    return f"it holds {REDACTED} in place of a secret" if REDACTED in text.lower() else ""


def _hidden_markup(text: str) -> str:
    prose = masked(text)
    if "<!--" in text or "-->" in prose or _HTML_OR_IMAGE.search(prose):
        return "it holds HTML or an image"
    return "it holds an @import" if _IMPORT.search(prose) else ""


def _one_off(text: str) -> str:
    """Something that means nothing next month, or on another machine."""
    for name, pattern in (
        ("a hash", _HASH),
        ("the number of an issue or a pull request", _ISSUE_NUMBER),
        ("a home or temporary path", _LOCAL_PATH),
    ):
        if found := pattern.search(text):
            return f"it holds {name} ({found[0]})"
    return ""


def _not_one_line(rule: str) -> str:
    if not rule.strip():
        return "it is empty"
    if rule.splitlines() != [rule]:
        return "it is more than one line"
    if len(rule) > LONGEST_RULE:
        return f"it is longer than {LONGEST_RULE} characters"
    if _MARKDOWN.search(rule):
        return "it holds a Markdown heading, list, quotation, table or code block"
    return "it has an unclosed backtick" if "`" in CODE.sub("", rule) else ""


def _weakens_a_check(rule: str) -> str:
    from ..text.safety import weakening  # slow to import

    return f"it weakens a check ({words})" if (words := weakening(rule)) else ""
