"""How long to put something off, as people type it: `1w`, `3 days`, `tomorrow` or `on Friday`."""

import re
from datetime import datetime, timedelta

from ..domain.errors import UserError

DAY = timedelta(days=1)
LONGEST = 366 * DAY

# A bare "m" is left out, since it may mean minutes or months.
_UNITS = {
    name: span
    for names, span in {
        "min mins minute minutes": timedelta(minutes=1),
        "h hr hrs hour hours": timedelta(hours=1),
        "d day days": DAY,
        "w wk wks week weeks": 7 * DAY,
        "fortnight": 14 * DAY,
        "mo mos month months": 30 * DAY,
        "y yr year years": 365 * DAY,
    }.items()
    for name in names.split()
}
_COUNTS = {"a": 1, "an": 1, "next": 1, "a couple of": 2, "a couple": 2, "a few": 3} | {
    word: number
    for number, word in enumerate(("one", "two", "three", "four", "five", "six", "seven"), 1)
}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_LEAD = re.compile(r"(?:in|for|after|until|till|on|by)\s+")
_COUNT_WORDS = "|".join(sorted(_COUNTS, key=len, reverse=True))
_PART = re.compile(rf"(?:([0-9]{{1,6}}(?:\.[0-9]+)?)\s*|({_COUNT_WORDS})\s+)([a-z]+)(?:,?\s+)?")


def duration(text: str, now: datetime) -> timedelta:
    """Raises `UserError` unless the whole text is a duration of up to a year."""
    span = duration_or_none(text, now)
    if span is None:
        raise UserError(f"“{text}” is not a time that I know. Give one like 3h, 2d, 1w or 1mo.")
    if not timedelta() < span <= LONGEST:
        raise UserError("Give a time between a minute and a year, like 1w. Or reject the card.")
    return span


def duration_or_none(text: str, now: datetime) -> timedelta | None:
    words = " ".join(text.casefold().strip(" .!").split())
    if lead := _LEAD.match(words):
        words = words[lead.end() :]
    if words in ("tomorrow", "tmrw"):
        return DAY
    for index, name in enumerate(_WEEKDAYS):
        if words.removeprefix("next ") in (name, name[:3]):
            return ((index - now.astimezone().weekday()) % 7 or 7) * DAY
    parts = _PART.findall(words)
    if not parts or _PART.sub("", words) or any(unit not in _UNITS for _, _, unit in parts):
        return None
    spans = (float(digits or _COUNTS[word]) * _UNITS[unit] for digits, word, unit in parts)
    return sum((min(span, 2 * LONGEST) for span in spans), timedelta())
