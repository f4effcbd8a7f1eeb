"""Whether a sign worked: plain counts of sessions, before and since."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

from .duplicates import normalised
from .lesson import Evidence


@dataclass(frozen=True)
class TrackRecord:
    failed_before: int
    tried_before: int
    recurred: int
    held: int


def track_record(
    evidence: Iterable[Evidence], exposed: Collection[str], since: datetime | None
) -> TrackRecord:
    """A later session that never had the sign is in neither count."""
    before: dict[str, bool] = {}
    after: dict[str, bool] = {}
    for seen in evidence:
        if seen.session in exposed:
            after[seen.session] = seen.failed or after.get(seen.session, False)
        elif since is None or seen.at <= since:
            before[seen.session] = seen.failed or before.get(seen.session, False)
    recurred = sum(after.values())
    return TrackRecord(sum(before.values()), len(before), recurred, len(after) - recurred)


def was_loaded(solution: str, instructions: Iterable[str]) -> bool:
    """By its text, since the agent strips our marker before it records what it loaded."""
    return any(normalised(solution) in normalised(text) for text in instructions)
