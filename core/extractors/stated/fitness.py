"""Whether a line is fit to be a rule: true next month, for anyone, and harmless."""

import re

from ...text.redact import redact
from .clauses import breaks
from .languages import Cue, Language, detect
from .polarity import sides, stance
from .terms import terms

LONGEST_RULE = 200

_ONE_OFF = re.compile(
    r"""
    /(?:Users|home|tmp|private|var/folders)/ | ~/ | \b[A-Z]:[\\/]
    | \b(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7,}\b | \d{6,}           # a hash or an id
    | \#\d | \b(?:pulls?|issues?|PR|MR|lines?|phase|task)[ /]?\d | \b[A-Z]{2,}-\d{2,}\b(?<!SHA-256)
    | \.\w{1,4}:\d | \w@\w+\.\w | (?i:redacted) | \[Image | \[Pasted
    """,
    re.X,
)
_WEAKENING = re.compile(
    r"--no-verify|--force\b(?!-with-lease)|push -f\b|force[- ]?push|\bsudo\b|chmod (?:-R )?777"
    r"|--dangerously|--insecure|--no-gpg-sign|--admin\b|ts-(?:ignore|nocheck)|eslint-disable"
    r"|nolint|noqa|skip[ -]ci",
    re.I,
)
_CHECKS = frozenset({"test", "lint", "hook", "typecheck", "pre-commit", "warn", "verific"})
_CHECKING = ("run", "verify", "review")


def objection(rule: str, language: Language | None = None) -> str:
    """Why `rule` must not be proposed; empty if it may be."""
    language = language or detect(rule)
    if len(rule) >= LONGEST_RULE or "\n" in rule:
        return "it is not one short line"
    if rule.count("`") % 2:
        return "it breaks off inside a piece of code"
    if _ONE_OFF.search(rule) or redact(rule) != rule:
        return "it holds a path, an id or a secret"
    if language.has(Cue.PASSING, rule):
        return "it is for the task in hand"
    if language.has(Cue.POINTING, rule):
        return "it points at something that it does not name"
    if weakens_a_check(rule, language):
        return "it weakens a check"
    if not stance(rule, language).terms and not language.has(Cue.ALWAYS, rule):
        return "it names nothing"
    return ""


def standalone(rule: str, language: Language) -> str:
    """`rule` without a closing remark that spoils it: "never squash[, this lost my work]"."""
    if not objection(rule, language) or language.has(Cue.PASSING, rule):
        return rule
    if weakens_a_check(rule, language):
        return rule
    for end, _ in reversed(breaks(rule, language)):
        if language.has(Cue.EXCEPTION, rule[end:]):
            break
        if len(rule[:end].split()) > 2 and not objection(rule[:end], language):
            return rule[:end].rstrip()
    return rule


def weakens_a_check(rule: str, language: Language) -> bool:
    wanted, refused = sides(rule, language)
    if _WEAKENING.search(wanted):
        return True
    if skipping := language.pattern(Cue.SKIPPING).search(wanted):
        skipped = wanted if language.verb_last else wanted[skipping.start() :]
        return _names_a_check(skipped, language)
    # "Never push without running the tests" and "never skip the tests" strengthen one.
    if wanted or language.has(Cue.SKIPPING, refused):
        return False
    found = terms(refused, language)
    no_tests = found.act == "make" and found.own == ("test",)
    return no_tests or (found.act in _CHECKING and _names_a_check(refused, language))


def _names_a_check(text: str, language: Language) -> bool:
    return bool(_CHECKS.intersection(terms(text, language).own) or re.search(r"\bCI\b", text))
