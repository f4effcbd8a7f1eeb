"""The editor's lessons as findings, joined with the plain judge's. Code does all the counting."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from ...domain.editor_state import EditorLesson
from ...domain.episode import Episode, FailedCall, TypedMessage
from ...domain.finding import Finding, Kind, Sighting
from ...text.clip import clip
from ...text.similarity import terms
from ..gate import warning_for
from ..held import held_in
from ..history import History
from ..same import same_fact
from ..statements import folder_of, says_it_should_last
from .digest import Item

LONGEST_QUOTE = 300
COSTLY = 10  # sessions; a failure in so many is worth a card, even if the editor doubted it
# A long prompt that a script sends again and again could give a card for each of its lines.
LONG_PROMPT, CARDS_PER_PROMPT = 1200, 2
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n")


def finding_of(lesson: EditorLesson, episodes: Sequence[Episode]) -> Finding:
    failures = [episode for episode in episodes if isinstance(episode, FailedCall)]
    messages = [episode for episode in episodes if isinstance(episode, TypedMessage)]
    is_stated = len(messages) > len(failures)
    is_lasting = lesson.lasting and bool(messages)
    recurs = len({episode.session for episode in episodes}) > 1
    # The editor's word is not enough: the person's must say so too, or be said twice.
    said_twice = len({message.session for message in messages}) > 1
    is_explicit = said_twice or any(m.memorised or says_it_should_last(m.text) for m in messages)
    has_fix = bool(messages) or any(not call.failed for f in failures for call in f.later)
    return Finding(
        key=lesson.key,
        kind=Kind.DECISION if is_stated else Kind.GOTCHA,
        rule=lesson.rule,
        title=lesson.title,
        problem=lesson.problem,
        evidence=sightings(episodes, lesson.rule),
        offered=is_lasting or recurs,
        proven=has_fix and (lesson.sure or len({f.session for f in failures}) >= COSTLY),
        explicit=is_lasting and is_explicit,
        category="" if is_stated else "command",
        actions=() if is_stated else ("RUN",),
        folder=folder_of(lesson.rule) if is_stated else "",
        personal=lesson.personal,
        warning=warning_for(lesson.rule),
    )


def sightings(episodes: Iterable[Episode], rule: str) -> tuple[Sighting, ...]:
    in_order = sorted(episodes, key=lambda episode: episode.at)
    return tuple(Sighting(e.session, e.ref, e.at, _quote(e, rule)) for e in in_order)


def _quote(episode: Episode, rule: str) -> str:
    if isinstance(episode, FailedCall):
        return clip(episode.error.strip().partition("\n")[0], LONGEST_QUOTE)
    if len(episode.text) <= LONGEST_QUOTE:
        return " ".join(episode.text.split())
    words = terms(rule)
    nearest = max(_SENTENCE_END.split(episode.text), key=lambda part: len(words & terms(part)))
    return clip(nearest, LONGEST_QUOTE)


class Recurrences:
    """Finds the episodes that repeat a lesson's evidence, so that no model need read them."""

    def __init__(self, items: Iterable[Item], history: History) -> None:
        self.history = history
        self._items: dict[str, list[Item]] = {}
        for item in items:
            for ref in item.refs:
                self._items.setdefault(ref, []).append(item)

    def episodes(self, refs: Iterable[str]) -> list[Episode]:
        """The episodes with these refs, and all that are the same as one of them."""
        refs = dict.fromkeys(refs)
        items = {id(item): item for ref in refs for item in self._items.get(ref, ())}
        found = [episode for item in items.values() for episode in item.episodes]
        return found + self.history.episodes(ref for ref in refs if ref not in self._items)

    def extended(self, finding: Finding, refs: Iterable[str]) -> Finding:
        """With the evidence of those episodes too, and the sessions in which the rule held."""
        episodes = self.episodes(refs)
        evidence = {seen.ref: seen for seen in sightings(episodes, finding.rule)}
        evidence |= {seen.ref: seen for seen in finding.evidence}
        failures = [episode for episode in episodes if isinstance(episode, FailedCall)]
        held = finding.clean or held_in(finding.rule, failures, self.history)
        failing = {seen.session for seen in evidence.values()}
        return replace(
            finding,
            evidence=tuple(sorted(evidence.values(), key=lambda seen: seen.at)),
            clean=tuple(seen for seen in held if seen.session not in failing),
        )


def joined(
    lessons: Sequence[EditorLesson], plain: Sequence[Finding], recurrences: Recurrences
) -> tuple[list[Finding], Mapping[str, Finding | None]]:
    """The editor's findings, and by key what becomes of the plain findings that they concern.

    A plain finding about the same fact gives way (None). If the editor kept its words, it only
    gains evidence.
    """
    own_keys = {lesson.key for lesson in lessons}
    findings: list[Finding] = []
    changed: dict[str, Finding | None] = {}
    from_prompt: Counter[str] = Counter()
    for lesson in lessons:
        twins = [finding for finding in plain if finding.key == lesson.key]
        if not lesson.rule:
            changed |= {twin.key: recurrences.extended(twin, lesson.refs) for twin in twins}
            continue
        refs = {episode.ref for episode in recurrences.episodes(lesson.refs)}
        twins += [f for f in plain if f.key not in own_keys and _is_twin(f, lesson.rule, refs)]
        changed |= {twin.key: None for twin in twins}
        # The plain judge sees a recurrence at once, and also one that looks different.
        all_refs = [*lesson.refs, *(seen.ref for twin in twins for seen in twin.evidence)]
        if not (episodes := recurrences.episodes(all_refs)):
            continue
        finding = finding_of(lesson, episodes)
        finding = replace(
            finding,
            offered=finding.offered or bool(twins),
            explicit=finding.explicit or any(twin.explicit for twin in twins),
            clean=twins[0].clean if twins else (),
        )
        if all(isinstance(e, TypedMessage) and len(e.text) > LONG_PROMPT for e in episodes):
            from_prompt.update(refs)
            is_one_of_few = min(map(from_prompt.__getitem__, refs), default=0) <= CARDS_PER_PROMPT
            finding = replace(finding, proven=finding.proven and is_one_of_few)
        findings.append(recurrences.extended(finding, all_refs))
    return findings, changed


def _is_twin(finding: Finding, rule: str, refs: set[str]) -> bool:
    theirs = {seen.ref for seen in finding.evidence}
    return same_fact(rule, refs, finding.rule, theirs, stated=finding.kind == Kind.DECISION)
