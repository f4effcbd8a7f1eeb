from datetime import datetime, timedelta

import pytest

from signkeeper.core.domain.errors import UserError
from signkeeper.core.text.durations import duration

WEDNESDAY = datetime(2025, 6, 4, 12).astimezone()


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("1w", 168),
        ("3h", 3),
        ("90 min", 1.5),
        ("1w2d", 216),
        ("in 2 Days", 48),
        ("for a week.", 168),
        ("next month", 720),
        ("a couple of weeks", 336),
        ("tomorrow", 24),
        ("until Friday", 48),
        ("wed", 168),
    ],
)
def test_a_duration_is_read(text, hours):
    assert duration(text, WEDNESDAY) == timedelta(hours=hours)


@pytest.mark.parametrize("text", ["", "3", "1m", "soon", "1w or so", "0d", "2y", "999999y"])
def test_what_is_no_usable_duration_is_refused(text):
    with pytest.raises(UserError, match="like"):
        duration(text, WEDNESDAY)
