"""Whether a sign worked: plain counts of sessions, before and since."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from .duplicates import normalised
from .lesson import Evidence


class Attempt(NamedTuple):
    """One session that made the mistake, or got it right."""

    at: datetime
    failed: bool


@dataclass(frozen=True)
class TrackRecord:
    failed_before: int  # sessions before the sign that made the mistake
    tried_before: int  # those, and the ones that got it right
    recurred: int  # sessions with the sign that made the mistake
    held: int  # sessions with the sign that got it right first time
    blocked: int = 0  # calls that the sign's guard denied
    # The same sessions one by one, oldest first.
    before: tuple[Attempt, ...] = field(default=(), compare=False)
    since: tuple[Attempt, ...] = field(default=(), compare=False)


def track_record(
    evidence: Iterable[Evidence],
    with_sign: Collection[str],
    since: datetime | None,
    blocks: Mapping[str, int],
) -> TrackRecord:
    """`with_sign` are the sessions that had the sign loaded. Other later ones are not counted.

    `blocks` counts the denied calls by session. Such a session did not get it right first time.
    """
    evidence = (seen for seen in evidence if seen.failed or seen.session not in blocks)
    before: dict[str, Attempt] = {}
    after: dict[str, Attempt] = {}
    # A session's last failure, if it has one, is the one that stays.
    for seen in sorted(evidence, key=lambda seen: (seen.failed, seen.at)):
        if seen.session in with_sign:
            after[seen.session] = Attempt(seen.at, seen.failed)
        elif since is None or seen.at <= since:
            before[seen.session] = Attempt(seen.at, seen.failed)
    recurred = sum(attempt.failed for attempt in after.values())
    return TrackRecord(
        failed_before=sum(attempt.failed for attempt in before.values()),
        tried_before=len(before),
        recurred=recurred,
        held=len(after) - recurred,
        blocked=sum(blocks.values()),
        before=tuple(sorted(before.values())),
        since=tuple(sorted(after.values())),
    )


def was_loaded(solution: str, instructions: Iterable[str]) -> bool:
    """Looks for the sign's text: an agent strips our marker before it records what it loaded."""
    return any(normalised(solution) in normalised(text) for text in instructions)
