"""How sure we are of a lesson: a function of its evidence and the clock."""

from datetime import datetime, timedelta

# Integer hundredths, so that a threshold never turns on float rounding.
FIRST, FURTHER, CAP, DECAY = 50, 15, 95, 5
PROMOTED, FADED = 80, 30
QUIET_PERIOD = timedelta(days=30)


def earned(sessions: int, *, start: int = FIRST) -> int:
    """Confidence on the day of the last evidence."""
    return min(CAP, start + FURTHER * (sessions - 1)) if sessions else 0


def confidence(peak: int, *, last_evidence: datetime, now: datetime) -> int:
    """What is left today of what a lesson has earned."""
    # A transcript stamped in the future must not earn a bonus.
    quiet_periods = max(0, (now - last_evidence) // QUIET_PERIOD)
    return max(0, peak - DECAY * quiet_periods)
