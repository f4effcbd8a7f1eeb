import pytest

from signkeeper.core.text.invisible import visible
from signkeeper.core.text.redact import redact, scrub

HIDDEN = (
    "\u00ad\u034f\u061c\u115f\u180e\u200b\u200c\u200d\u200e\u200f\u202e\u2060\u2066\u2800\u3164"
    "\ufe00\ufe0f\ufeff\uffa0\ufff9\U0001d173\U000e0041\U000e0100"
)


@pytest.mark.parametrize("character", HIDDEN, ids=lambda character: f"{ord(character):x}")
def test_an_invisible_character_goes_and_hides_no_secret(character):
    assert visible(f"Use{character} ta{character}bs.") == "Use tabs."
    assert redact(f"DB_PASS{character}WORD=hun{character}ter2") == "DB_PASSWORD=[redacted]"
    assert scrub(f"sword{character}fish", ["swordfish"]) == "[redacted]"


@pytest.mark.parametrize(
    "text",
    [
        "می\u200cخواهم",
        "क्\u200dष",
        "ශ්\u200dරී",
        "👩\u200d💻",
        "⚠\ufe0f",
        "❤\ufe0f\u200d🔥",
        "1\ufe0f\u20e3",
        "שלום",
    ],
    ids=ascii,
)
def test_what_a_word_or_an_emoji_needs_stays(text):
    assert visible(text) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("😀\ufe0f\ufe01\U000e0101", "😀"),
        ("😀\ufe0f\ufe0f", "😀"),
        ("می\u200c\u200d\u200cخواهم", "میخواهم"),
        ("🏴\U000e0067\U000e007f", "🏴"),
    ],
    ids=range(4),
)
def test_a_run_that_could_spell_something_goes_whole(text, shown):
    assert visible(text) == shown
