"""Two lines that say the same, or the opposite. Both must reach one agent together.

Sameness is judged by structure and never by resemblance, for the reason in `domain/duplicates.py`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..domain.duplicates import normalised
from ..guards.matcher import Matcher
from ..text.clip import clip
from ..text.negation import masked
from .advice import breach, is_conditional, matcher_of, recommended, replaced
from .finding import Flaw, LineFinding, may_hold_another_rule, removal
from .passages import Document, Passage

SHORTEST_RULE, SHORTEST_FACT = 3, 12  # words; less than that may be repeated for good reason
_IS_A_RULE = re.compile(
    r"(?i)\b(?:always|never|must|do not|don't)\b|^\W*(?:\w+\W*: \W*)?"
    r"(?:use|run|prefer|avoid|keep|write|follow|make sure|ensure|commit|add|update|put)\b"
)
_EMPHASIS = re.compile(r"^(?:important|note|critical|remember):? ")
_BAN = re.compile(r"^(?:you )?(?:never|do not|don't|must not|must never) ")
_CHOICE = re.compile(r"(?:use|prefer) (.+?) (?:not|never|instead of|rather than|over) (.+)")
_BARE_CHOICE = re.compile(r"(?<=[Uu]se )(\w+),? (?:not|instead of|rather than) (\w+)")
_POINTS_AT_ITS_PLACE = re.compile(r"(?i)\b(?:here|below|above|following|these|this (?!repo|proj))")


def pairs(documents: Sequence[Document]) -> Iterator[LineFinding]:
    # The user's file for all projects may repeat or be overruled by any one of them.
    passages = [p for d in documents if d.scope != "global" for p in d.passages]
    matchers = {passage: matcher for passage in passages if (matcher := matcher_of(passage))}
    yield from _duplicates(passages, matchers)
    yield from _opposite_words(passages)
    yield from _opposite_commands(passages, matchers)


def duplicate(passage: Passage, kept: Passage) -> LineFinding:
    return LineFinding(
        kind=Flaw.DUPLICATE,
        passage=passage,
        line=passage.lines.start,
        why=f"{kept.place} says the same: “{clip(kept.text, 160)}”",
        fix=removal(passage),
        other=kept,
    )


def conflict(passage: Passage, other: Passage) -> LineFinding:
    return LineFinding(
        kind=Flaw.CONFLICT,
        passage=passage,
        line=passage.lines.start,
        why=f"{other.place} says the opposite: “{clip(other.text.strip(), 160)}”",
        fix=removal(passage),
        exception=other.text if other.is_prose else "",
        other=other,
    )


def makes_needless(kept: Passage, passage: Passage) -> bool:
    """Whether everyone who reads `passage` also reads `kept`."""
    first, second = kept.document, passage.document
    if first is second:
        return True
    is_above = first.always_loaded or (
        bool(first.folder) and f"{second.folder}/".startswith(f"{first.folder}/")
    )
    is_shared = first.scope != "personal" or second.scope == "personal"
    return is_above and is_shared and bool(second.agents) and second.agents <= first.agents


def can_conflict(one: Passage, other: Passage) -> bool:
    """A subfolder's file may overrule the project's."""
    first, second = one.document, other.document
    together = first.always_loaded and second.always_loaded and first.agents & second.agents
    return one is not other and (first is second or bool(together))


def _words(passage: Passage) -> str:
    return _EMPHASIS.sub("", normalised(passage.text))


def _duplicates(passages: list[Passage], matchers: dict[Passage, Matcher]) -> Iterator[LineFinding]:
    alike: dict[object, list[Passage]] = defaultdict(list)
    for passage in filter(_stands_alone, passages):
        words = _BAN.sub("never ", _words(passage))
        is_a_rule = _IS_A_RULE.search(masked(passage.text))
        if len(passage.text.split()) >= (SHORTEST_RULE if is_a_rule else SHORTEST_FACT):
            alike[words].append(passage)
        if passage in matchers and not re.search(r"[.:;] \w", masked(passage.text)):
            alike[matchers[passage], frozenset(recommended(passage))].append(passage)
    for group in alike.values():
        # Of two copies, the one to keep is the one that the user could not take out.
        group.sort(key=lambda passage: not passage.document.tool_at(passage.lines.start))
        needless: list[Passage] = []
        for passage in reversed(group[:50]):
            others = (each for each in group if each is not passage and each not in needless)
            kept = (
                e for e in others if makes_needless(e, passage) and not _are_parallel(e, passage)
            )
            if first := next(kept, None):
                needless.append(passage)
                yield duplicate(passage, first)


def _stands_alone(passage: Passage) -> bool:
    """A step of a procedure, or a line under "When X:", means something else in each place."""
    marker = passage.document.outline.lines[passage.lines.start].lstrip()
    is_a_step = passage.form == "item" and (marker[:1].isdigit() or passage.text.startswith("["))
    is_under_a_lead = passage.lead.rstrip("*_").endswith(":")
    return passage.is_prose and not (
        passage.has_children
        or is_a_step
        or (is_under_a_lead and is_conditional(passage))
        or _POINTS_AT_ITS_PLACE.search(masked(passage.text))
    )


def _are_parallel(one: Passage, other: Passage) -> bool:
    """As under "Frontend" and "Backend", where each section has to say it for itself."""
    if one.document is not other.document or (one.headings, one.lead) == (
        other.headings,
        other.lead,
    ):
        return False
    is_general = re.search(r"(?i)\b(?:always|never)\b|`", one.text) and _IS_A_RULE.search(one.text)
    are_siblings = len(one.headings) > 2 and one.headings[:-1] == other.headings[:-1]
    has_lead = any(each.lead.rstrip("*_").endswith(":") for each in (one, other))
    return not is_general and (are_siblings or has_lead)


def _opposite_words(passages: list[Passage]) -> Iterator[LineFinding]:
    """ "Always X" and "never X"; "use A, not B" and "use B, not A"."""
    said: dict[tuple[str, ...], list[Passage]] = defaultdict(list)
    for passage in filter(_stands_alone, passages):
        words = _words(passage)
        if choice := _CHOICE.fullmatch(words):
            own, opposite = (choice[1], choice[2]), (choice[2], choice[1])
        else:
            action = _BAN.sub("", words)
            own, opposite = ("", action), (action, "")
            own, opposite = (own, opposite) if action != words else (opposite, own)
        for other in said[opposite]:
            if can_conflict(passage, other) and not _may_differ(passage, other):
                yield conflict(passage, other)
        if " " in words and not re.search(r"(?i)\b(?:not|never|don't|avoid)\b", passage.lead[-60:]):
            said[own].append(passage)


def _may_differ(one: Passage, other: Passage) -> bool:
    """Sections about different parts of the project may each have their own rule."""
    part = r"(?i)\b(?:front-?end|back-?end|server|client|mobile|web|legacy|python|rust|go)\b|[/`]"
    differ = set(one.headings) ^ set(other.headings)
    return one.document is other.document and any(re.search(part, title) for title in differ)


def _opposite_commands(
    passages: list[Passage], matchers: dict[Passage, Matcher]
) -> Iterator[LineFinding]:
    """One line forbids a command that another tells agents to run."""
    bans = {passage: matcher for passage, matcher in matchers.items() if matcher.commands}
    reported = set()
    for passage in reversed(passages) if bans else ():
        for command in () if is_conditional(passage) else recommended(passage):
            for ban, matcher in bans.items():
                is_open = can_conflict(passage, ban) and (ban, passage) not in reported
                wrong = is_open and breach(matcher, command, passage.document.folder)
                if wrong and not _may_differ(passage, ban):
                    reported.add((passage, ban))
                    yield _against_ban(passage, wrong, ban, is_a_ban_too=passage in bans)


def _against_ban(passage: Passage, wrong: str, ban: Passage, *, is_a_ban_too: bool) -> LineFinding:
    """If the ban names the right way, the line gets that, and keeps what else it says."""
    found, line = conflict(passage, ban), passage.line_with(wrong)
    if is_a_ban_too:
        return found
    rule = _BARE_CHOICE.sub(r"`\1`, not `\2`", ban.text)
    if fix := replaced(passage, line, wrong, rule):
        return replace(found, line=line, fix=fix)
    return replace(found, fix=None) if may_hold_another_rule(passage.text) else found
