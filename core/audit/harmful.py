"""Harmful lines: they tell agents to do what keeps failing."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from posixpath import basename

from msgspec import structs

from ..domain.confidence import PROMOTED
from ..domain.duplicates import normalised
from ..domain.finding import Kind, Sighting
from ..domain.lesson import Lesson
from ..guards.derive import NotExact, derive
from ..guards.matcher import Matcher, Pattern
from ..judges.failures.wording import complaint
from ..judges.history import History
from ..judges.memo import Memo
from ..text.clip import clip
from ..text.error_kinds import categorize
from ..text.negation import is_negated
from ..text.shell import parse
from .advice import breach, recommended, replaced
from .finding import OFTEN, Fix, Flaw, LineFinding, may_hold_another_rule, removal, with_sentence
from .mentions import commands_in, mentions_in
from .passages import Document, Passage

_NO_SUCH_PATH = re.compile(r"(?i)\bthere is no `([\w./-]*[./][\w./-]*)`(?: folder| file)?[;.]")
# "Always prefix commands with `x`" recommends every command that starts with x.
_PREFIX = re.compile(
    r"(?i)\b(?:(?:prefix|wrap|precede) (?:\w+ ){0,3}commands? (?:with|in)"
    r"|(?:run )?(?:all|every) (?:\w+ )?commands? (?:through|via|with)) `([^`]+)`"
)


def against_lesson(
    documents: Sequence[Document], lesson: Lesson, memo: Memo | None = None
) -> list[LineFinding]:
    """The lines that recommend what a lesson has found to fail."""
    if not may_expose_a_line(lesson):
        return []
    rule, found = lesson.finding.rule, []
    cues, path = (memo or Memo()).call(cues_of, rule), _missing_path(lesson)

    def has_cue(part: Document | Passage) -> bool:
        return any(map(part.text.__contains__, cues))

    for document in documents:
        # What fails on one machine is no reason to change the team's line, nor the reverse.
        may_edit = lesson.finding.personal == (document.scope in ("personal", "global"))
        passages = filter(has_cue, document.passages) if has_cue(document) else ()
        lines = [each for p in passages for each in _against(p, _failing_commands(rule), rule)]
        lines += _naming(document, path, rule) if path and document.scope != "global" else ()
        for each in lines:
            if each.line not in document.signs:
                found.append(replace(each, lesson=lesson.id, fix=each.fix if may_edit else None))
    return found


def may_expose_a_line(lesson: Lesson) -> bool:
    """If it cannot, no file needs to be read."""
    finding = lesson.finding
    is_sure = lesson.is_offered and finding.proven and lesson.peak >= PROMOTED
    return is_sure and finding.kind == Kind.GOTCHA and not lesson.submitted


def cues_of(rule: str) -> list[str]:
    """A line can recommend a command that the rule forbids only if it holds one of these."""
    ways = _failing_commands(rule).commands
    return [cue for way in ways for cue in (basename(way.program), *way.variables)]


@lru_cache(maxsize=1024)
def _failing_commands(rule: str) -> Matcher:
    with suppress(NotExact):
        # What failed as it was typed may work behind `npx` or `uv run`.
        return structs.replace(derive(rule), is_about_path=True)
    return Matcher()


def _missing_path(lesson: Lesson) -> str:
    named = _NO_SUCH_PATH.search(lesson.finding.rule)
    is_missing = named and not os.path.lexists(lesson.project.root / named[1])
    return named[1].rstrip("/") if named and is_missing else ""


def _naming(document: Document, path: str, rule: str) -> Iterator[LineFinding]:
    """The lines that send agents to a path which they then fail to find."""
    right = re.match(r"Use `([^`\s]+)`;", rule)
    for passage, mention in mentions_in(document):
        name, quoted = mention.path.removeprefix("./").rstrip("/"), f"`{mention.written}`"
        is_it = (name == path and not document.folder) or (
            "/" in name and path.endswith(f"/{name}")
        )
        at = passage.text.find(quoted)
        if is_it and at >= 0 and not is_negated(passage.text, at, at + len(quoted)):
            line = passage.line_with(quoted)
            fix = _removal(passage) if at < 3 else None
            if right:
                text = document.outline.lines[line].replace(quoted, f"`{right[1]}`")
                fix = Fix(range(line, line + 1), (text,))
            # The rest of the rule tells where other files were then, which may no longer be so.
            why = f"It sends agents to {quoted}, which they keep failing to find."
            why += f" Use `{right[1]}`." if right else ""
            yield LineFinding(
                kind=Flaw.HARMFUL, passage=passage, line=line, why=why, fix=fix, exception=rule
            )


def _against(passage: Passage, matcher: Matcher, rule: str) -> Iterator[LineFinding]:
    folder = passage.document.folder
    commands = [(c, breach(matcher, c.text, c.folder or folder)) for c in commands_in(passage)]
    if any(wrong and not command.is_recommended for command, wrong in commands):
        return  # It warns of that command itself.
    if normalised(rule) in normalised(passage.text.replace("\\|", "|")):
        return  # It has been given the rule.
    advised = set(recommended(passage))
    wrong = next((wrong for command, wrong in commands if wrong and command.text in advised), "")
    if wrong and any(pattern.at_root for pattern in matcher.commands):
        return  # The advice may be meant for a folder in which the command works.
    prefix = _PREFIX.search(passage.text)
    if not wrong and prefix and not is_negated(passage.text, prefix.start(1) - 1, prefix.end()):
        ways = map(str, matcher.commands)
        wrong = next((way for way in ways if way.startswith(f"{prefix[1].strip()} ")), "")
    if not wrong:
        return
    line = passage.line_with(wrong)
    fix = replaced(passage, line, wrong, rule) or _qualified(passage, rule)
    yield LineFinding(
        kind=Flaw.HARMFUL,
        passage=passage,
        line=line,
        why=f"It has agents run `{wrong}`, which keeps failing. {rule}",
        fix=fix,
        exception=rule,
    )


def _removal(passage: Passage) -> Fix | None:
    is_about_one_thing = len([*commands_in(passage)]) == 1
    says_more = passage.is_prose and may_hold_another_rule(passage.text)
    return removal(passage) if is_about_one_thing and not says_more else None


def _qualified(passage: Passage, rule: str) -> Fix | None:
    """The passage with the rule added, where the right command cannot be worked out."""
    sentence = f"But {rule[0].lower()}{rule[1:]}"
    if passage.is_prose:
        return with_sentence(passage, sentence)
    text = passage.document.outline.lines[passage.lines.start].rstrip()
    if passage.form == "row":
        cells, end = (text[:-1].rstrip(), " |") if text.endswith("|") else (text, "")
        escaped = sentence.replace("|", "\\|")
        return Fix(passage.lines, (f"{cells} ({escaped}){end}",))
    if passage.form == "code" and not text.endswith("\\"):
        return Fix(passage.lines, (f"{text}  # {sentence}",))
    return None


def never_working(
    documents: Sequence[Document], history: History
) -> list[tuple[LineFinding, Matcher]]:
    """Lines whose very command was refused as wrong usage, though no fix has been seen.

    Each comes with the matcher that will show whether the command has worked since.
    """
    refused: dict[tuple[str, ...], list[Sighting]] = defaultdict(list)
    for failure in history.failures:
        if failure.tool or failure.folder or categorize(failure.error) != "usage":
            continue
        for segment in parse(failure.text)[:1]:
            # The error has to name a part of the command, and a missing program is one machine's.
            names_it = any(word in failure.error for word in segment.words[1:])
            if names_it and "command not found" not in failure.error:
                quote = clip(complaint(failure.error), 160)
                sighting = Sighting(failure.session, failure.ref, failure.at, quote)
                refused[segment.words].append(sighting)
    often = {w: seen for w, seen in refused.items() if len({s.session for s in seen}) >= OFTEN}
    found = []
    for passage in (p for d in documents if often and not d.folder for p in d.passages):
        for command in recommended(passage):
            words = next((segment.words for segment in parse(command)), ())
            if seen := often.get(words):
                finding = LineFinding(
                    kind=Flaw.HARMFUL,
                    passage=passage,
                    line=passage.line_with(command),
                    why=f"It has agents run `{command}`, which keeps failing.",
                    fix=_removal(passage),
                    exception=f"Do not run `{command}`: it fails.",
                    evidence=tuple(seen),
                )
                found.append((finding, Matcher((Pattern.of(words),))))
    return found
