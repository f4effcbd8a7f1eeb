"""What a passage tells agents to do, and not to do, as far as that can be read exactly."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ..guards.derive import NotExact, derive
from ..guards.matcher import Matcher, below
from ..text.negation import CODE, is_negated, masked
from .finding import Fix
from .mentions import commands_in
from .passages import Passage

_TOP = "/project"  # A command in a file is run nowhere, so it is tried in a made-up checkout.
_CONDITION = re.compile(
    r"(?i)\b(?:if|when|whenever|unless|except|only|while|otherwise|fall ?back|in CI|on (?:CI"
    r"|Windows|Linux|macOS)|for (?:CI|Windows|Linux|macOS)|locally|in production)\b"
)
_ORDERS = re.compile(
    r"(?i)(?:^|[.:;,—–-] |\b(?:always|must|should|please|then|and) )\W*"
    r"(?:run|use|prefer|call|execute|install|build|test|start|format|lint|check|commit|push)\b"
)
PREFERS = re.compile(r"(?i)\bprefer(?= `)")
_LISTS_A_COMMAND = re.compile(r"\W*(?:[\w ]{1,30}\W{1,6})?`[^`]+`(?:\W*$| *[-–—:|(])")


def matcher_of(passage: Passage) -> Matcher | None:
    """What a guard for this passage would match, if a preference were a rule. None if nothing."""
    if passage.is_prose and not passage.has_children and not _has_a_condition_above(passage):
        with suppress(NotExact):
            return derive(PREFERS.sub("use", passage.text), passage.document.folder)
    return None


def recommended(passage: Passage) -> Iterator[str]:
    """The commands that it tells agents to run, as against those that it only speaks of."""
    text = passage.text
    if re.match(r"\W*Problem\W*:", text):  # A sign quotes the failing command there.
        return
    if passage.form == "code" or _ORDERS.search(masked(text)) or _LISTS_A_COMMAND.match(text):
        yield from (command.text for command in commands_in(passage) if command.is_recommended)


def is_conditional(passage: Passage) -> bool:
    said = passage.text.partition(" #")[2] if passage.form == "code" else masked(passage.text)
    return bool(_CONDITION.search(said)) or _has_a_condition_above(passage)


def breach(matcher: Matcher, command: str, folder: str) -> str:
    """The part of a command that the matcher forbids, if it is run in that folder."""
    return matcher.breach(command, (), f"{_TOP}/{folder}".rstrip("/"), lambda p: below(p, _TOP))


def replaced(passage: Passage, line: int, wrong: str, rule: str) -> Fix | None:
    """The line with the rule's right command, or option, in place of its wrong one."""
    pieces = [(code[0].strip("`"), is_negated(rule, *code.span())) for code in CODE.finditer(rule)]
    rights = [piece for piece, is_wrong in pieces if not is_wrong]
    wrongs = [piece for piece, is_wrong in pieces if is_wrong]
    text = passage.document.outline.lines[line]
    if not (rights and wrongs and wrong in text):
        return None
    old = rf"(?<!\S){re.escape(wrongs[0])}(?!\S)"
    if re.search(r"` (?:not|instead of|rather than) (?:plain )?`", rule.replace(",", "")):
        right = re.sub(old, lambda _: rights[0], wrong, count=1)
        wrapper = wrongs[0].removesuffix(rights[0])
        if right == wrong and wrapper.endswith(" ") and f"`{wrong}`" not in rule:
            # The rule shows one command without the wrapper, and the line has another.
            is_whole = any(command.text == wrong for command in commands_in(passage))
            right = wrong.removeprefix(wrapper) if is_whole else wrong
    elif wrongs[0].startswith("-") and "leave it out" in rule:
        right = re.sub(rf" {re.escape(wrongs[0])}(?:=\S+)?(?= -|$)", "", wrong, count=1)
    else:
        return None
    is_usable = right != wrong and "<" not in rights[0]
    return Fix(range(line, line + 1), (text.replace(wrong, right),)) if is_usable else None


def _has_a_condition_above(passage: Passage) -> bool:
    lead = passage.lead if passage.form == "code" or passage.lead.rstrip("*_")[-1:] == ":" else ""
    return bool(_CONDITION.search(masked(f"{''.join(passage.headings[-1:])} {lead}")))
