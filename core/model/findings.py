"""From a model's checked statements to lessons. What recurs is counted here, not by the model."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from ..domain.duplicates import normalised
from ..domain.finding import Finding, Kind, Sighting
from ..extractors.stated import wording
from ..extractors.stated.languages import detect
from ..extractors.stated.polarity import Stance, agreed, opposed, stance
from ..store.model import Excerpt, Statement

PROBLEM = "This was said in a conversation, which later sessions do not see."
# A longer message that comes again word for word was sent by a script, or for a second try.
LONGEST_RETYPED = 80


def findings(
    stated: Iterable[tuple[Excerpt, Statement]],
    forks: Mapping[str, str],
    found: Mapping[str, Sequence[Finding]],
) -> list[Finding]:
    """Those that the extractors have not `found`, and that nobody has taken back since."""
    others = [one for own in found.values() for one in own if one.kind == Kind.DECISION]
    proposed = [_finding(words, said, forks) for words, said in _by_words(stated).items()]
    rivals = [(_stance(one), _last_said(one)) for one in (*others, *proposed)]
    known = [_stance(one) for one in others]
    kept = []
    for finding in proposed:
        taken, last = _stance(finding), _last_said(finding)
        reversed_since = any(at > last and opposed(taken, rival) for rival, at in rivals)
        if not reversed_since and not any(agreed(taken, other) for other in known):
            known.append(taken)
            kept.append(finding)
    return kept


def _by_words(
    stated: Iterable[tuple[Excerpt, Statement]],
) -> dict[str, list[tuple[Excerpt, Statement]]]:
    """By the person's words, never the model's, which could make any two messages the same."""
    groups: defaultdict[str, dict[str, tuple[Excerpt, Statement]]] = defaultdict(dict)
    for excerpt, statement in sorted(stated, key=lambda pair: (pair[0].at, pair[0].ref)):
        message = excerpt.text if len(excerpt.text) > LONGEST_RETYPED else excerpt.ref
        groups[normalised(statement.quote)].setdefault(message, (excerpt, statement))
    return {words: list(said.values()) for words, said in groups.items()}


def _finding(
    words: str, said: Sequence[tuple[Excerpt, Statement]], forks: Mapping[str, str]
) -> Finding:
    first = said[0][1]
    return Finding(
        key=f"model:{words}",
        kind=Kind.DECISION,
        rule=first.rule,
        title=wording.title(first.rule.rstrip(".。"), detect(first.quote)),
        problem=PROBLEM,
        evidence=tuple(
            Sighting(forks.get(seen.session, seen.session), seen.ref, seen.at, statement.quote)
            for seen, statement in said
        ),
        folder=wording.folder(first.rule),
    )


def _stance(finding: Finding) -> Stance:
    return stance(finding.rule, detect(finding.rule))


def _last_said(finding: Finding) -> datetime:
    return max(seen.at for seen in finding.evidence)
