"""The checks that any proposed rule can be put through."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from signkeeper.core.extractors.stated import EXTRACTOR, languages
from signkeeper.core.extractors.stated.fitness import objection
from signkeeper.core.extractors.stated.languages import Cue, detect, language
from signkeeper.core.extractors.stated.polarity import is_negative, opposed, stance
from signkeeper.core.text.typed import typed_lines
from tests.support.sessions import findings, said, session

CODES = sorted(path.stem for path in Path(languages.__file__).with_name("words").glob("*.toml"))


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        ("two things\n- use uv\n2. never push", ["two things", "use uv", "never push"]),
        ("look\n```\nnever do this\n```\nthanks", ["look", "thanks"]),
        ("> always use locks\nis that right?", ["is that right?"]),
        ("$ make\nerror: never call this\napp.py:3 bad\nwhy?", ["why?"]),
        ("I got this feedback: never use globals.\nAlways lock.", ["I got this feedback:"]),
        ("do this\n## Goal\nAlways lock.\n## Steps\nNever block.", ["do this"]),
        ("Leak in pool\nHigh Severity\nAlways close the handle.", []),
        ("You are the release agent. Never ask questions.", []),
        ("Never block. " * 200, []),
        ("remember this:\nnever push", ["remember this:", "never push"]),
    ],
    ids=lambda value: str(value)[:24],
)
def test_pasted_material_is_not_typed(message, typed):
    assert typed_lines(message) == typed


@pytest.mark.parametrize(
    ("text", "negative"),
    [
        ("Use mocks.", False),
        ("Never use mocks.", True),
        ("Avoid mocks.", True),
        ("Use fakes, not mocks.", False),
        ("Do not use mocks, use fakes.", False),
        ("No uses mocks en las pruebas.", True),
        ("モックを使わないでください", True),
        ("不要使用 mock", True),
        ("使用特别的 mock", False),
    ],
)
def test_a_prohibition_is_told_from_a_request(text, negative):
    assert is_negative(text) is negative


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("use mocks", "never use mocks", True),
        ("use mocks", "use fakes instead of mocks", True),
        ("use mocks", "always use mocks", False),
        ("use mocks", "never use globals", False),
        ("npmを使って", "npmではなくbunを使って", True),
    ],
)
def test_opposites_are_recognised(one, other, expected):
    assert opposed(stance(one, detect(one)), stance(other, detect(other))) is expected


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ("Run the linter before committing.", ""),
        ("Never use --no-verify.", ""),
        ("Never skip the tests.", ""),
        ("Never push without running the tests.", ""),
        ("Run the tests without colour.", ""),
        ("Use git push --force-with-lease.", ""),
        ("Run the linter. " * 20, "short"),
        ("Read /Users/dev/notes.md first.", "path"),
        ("Revert 3fa9c12 first.", "id"),
        ("Follow the pattern of PR #41.", "id"),
        ("Use the mock server for now.", "task in hand"),
        ("Always do it like this.", "points"),
        ("Commit with --no-verify.", "weakens"),
        ("Install with sudo.", "weakens"),
        ("Skip the tests.", "weakens"),
        ("Do not run the linter.", "weakens"),
        ("Do not write tests.", "weakens"),
        ("Run `make a", "breaks off"),
        ("Fix the code.", "nothing"),
    ],
)
def test_an_unfit_rule_is_given_its_reason(rule, reason):
    assert reason in objection(rule)
    assert bool(objection(rule)) is bool(reason)


@pytest.mark.parametrize("code", CODES)
def test_every_word_list_loads(code):
    words = language(code)
    assert not [cue for cue in Cue if words.has(cue, "")]
    assert words.polish.applied(words.rewrites.applied("xyzzy")) == "xyzzy"
    assert all("{}" in template for template in words.occasions.values())


PIECES = "always |never |use |, |and |add to CLAUDE.md: |from now on |. |\n|İ|して|不要|{}|\\1|x"


@given(st.lists(st.sampled_from(PIECES.split("|")) | st.text(max_size=4)).map("".join))
def test_any_text_gives_only_short_single_lines(text):
    for finding in findings(EXTRACTOR, *(session(said(text)) for _ in range(3))):
        assert 0 < len(finding.rule) < 200
        assert finding.title
        assert "\n" not in finding.rule
