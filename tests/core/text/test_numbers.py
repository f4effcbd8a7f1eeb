import pytest

from signkeeper.core.domain.errors import UserError
from signkeeper.core.text.numbers import first_number, leading_numbers, only_numbers


@pytest.mark.parametrize(
    ("text", "numbers", "rest", "is_ambiguous"),
    [
        ("12", (12,), "", False),
        ("9 11", (9, 11), "", False),
        ("#9, #11 and 14.", (9, 11, 14), "", False),
        ("9,11", (9, 11), "", False),
        ("9-11 10 2", (9, 10, 11, 2), "", False),
        ("9 too obvious", (9,), "too obvious", False),
        ("9 11: out of date", (9, 11), "out of date", False),
        ("9, 11 out of date", (9, 11), "out of date", False),
        ("9 #11 out of date", (9, 11), "out of date", False),
        ("12 3 sessions prove nothing", (12, 3), "sessions prove nothing", True),
        ("12: 3 sessions prove nothing", (12,), "3 sessions prove nothing", False),
        ("11 1w", (11,), "1w", False),
        ("12 3.11 is gone", (12,), "3.11 is gone", False),
        ("12 --force is fine", (12,), "--force is fine", False),
        ("12 .env is gone", (12,), ".env is gone", False),
        ("forge", (), "forge", False),
        ("9" * 30, (), "9" * 30, False),
    ],
)
def test_numbers_are_split_from_the_text_after_them(text, numbers, rest, is_ambiguous):
    assert leading_numbers(text) == (numbers, rest, is_ambiguous)


def test_a_wording_may_begin_with_a_number():
    assert first_number("12 2 spaces, not tabs") == ((12,), "2 spaces, not tabs", False)


@pytest.mark.parametrize("text", ["", "9 eleven", "12-9", "9-1200"])
def test_anything_but_numbers_is_refused(text):
    with pytest.raises(UserError, match="Give"):
        only_numbers(text)
