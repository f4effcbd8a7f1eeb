"""Whether a sign worked: plain counts of sessions, before and since."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

from .duplicates import normalised
from .lesson import Evidence


@dataclass(frozen=True)
class TrackRecord:
    failed_before: int  # sessions before the sign that made the mistake
    tried_before: int  # those, and the ones that got it right
    recurred: int  # sessions with the sign that made the mistake
    held: int  # sessions with the sign that got it right first time


def track_record(
    evidence: Iterable[Evidence], with_sign: Collection[str], since: datetime | None
) -> TrackRecord:
    """`with_sign` are the sessions that had the sign loaded. Other later ones are not counted."""
    before: dict[str, bool] = {}
    after: dict[str, bool] = {}
    for seen in evidence:
        if seen.session in with_sign:
            after[seen.session] = seen.failed or after.get(seen.session, False)
        elif since is None or seen.at <= since:
            before[seen.session] = seen.failed or before.get(seen.session, False)
    recurred = sum(after.values())
    return TrackRecord(sum(before.values()), len(before), recurred, len(after) - recurred)


def was_loaded(solution: str, instructions: Iterable[str]) -> bool:
    """Looks for the sign's text: an agent strips our marker before it records what it loaded."""
    return any(normalised(solution) in normalised(text) for text in instructions)
