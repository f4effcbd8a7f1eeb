from datetime import UTC, datetime, timedelta

import pytest

from signkeeper.core.domain.confidence import confidence, earned

NOW = datetime(2026, 6, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("start", "sessions", "quiet_days", "expected"),
    [
        (50, 0, 0, 0),
        (50, 1, 0, 50),
        (50, 3, 29, 80),
        (50, 3, 30, 75),
        (50, 40, 0, 95),
        (50, 40, 90, 80),
        (80, 1, 0, 80),
        (80, 3, 0, 95),
        (50, 1, 2000, 0),
        (50, 1, -40, 50),
    ],
)
def test_it_grows_with_sessions_and_fades_with_silence(start, sessions, quiet_days, expected):
    last = NOW - timedelta(days=quiet_days)
    assert confidence(earned(sessions, start=start), last_evidence=last, now=NOW) == expected
