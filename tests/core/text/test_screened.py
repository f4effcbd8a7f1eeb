import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from signkeeper.core.text.screened import Screened

CUES = {
    r"(?i)no such file|command (\S+) not found": {"no such file", " not found"},
    r"(?:unknown|invalid) (?:flag|option)s?": {"unknown", "invalid"},
    r"(?m)^(?:fatal: )?Missing(?! you)": {"missing"},
    r"(?i)(?<=no )straße|пароль": {"strasse", "пароль"},
    r"denied|\d+": {"denied", ""},
    r"(?:error)*": {""},
}


@pytest.mark.parametrize(("pattern", "cues"), CUES.items())
def test_the_cues_are_the_most_telling_text_that_a_match_needs(pattern, cues):
    assert Screened(pattern).cues == cues


@given(st.data(), st.sampled_from(list(CUES)), st.integers(0, 60))
def test_it_finds_what_the_pattern_finds(data, pattern, end):
    text = data.draw(st.from_regex(pattern) | st.text())
    found = Screened(pattern).search(text, end), re.compile(pattern).search(text, 0, end)
    assert len({match and match.regs for match in found}) == 1


@pytest.mark.parametrize("text", ["NO SUCH FİLE", "no ſuch fıle"])
def test_odd_letters_that_match_in_any_case_are_not_screened_out(text):
    assert Screened("(?i)no such file").search(text)
