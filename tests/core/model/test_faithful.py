import pytest
from hypothesis import given
from hypothesis import strategies as st

from signkeeper.core.model import proposing, rewording
from signkeeper.core.model.faithful import rule_fault
from signkeeper.core.model.question import Reply
from signkeeper.core.store.model import Excerpt
from tests.support.sessions import START

PAIR = "Run `zap test --all`, not `wrap zap test`."
ORDER = "Run `zap gen` before `zap build`."
PATH = "Copy conf/base.yml to conf/local.yml."
BARE = "When making a change, use quill for the docs."


def outcome(plain, answer):
    return rewording.reworded(Reply({"rule": answer}, 1), plain)


@pytest.mark.parametrize(
    ("plain", "answer"),
    [
        (PAIR, "Use `zap test --all` instead of `wrap zap test`."),
        (PAIR, "Do not run `wrap zap test`; use `zap test --all`."),
        (PAIR, "Instead of `wrap zap test`, run `zap test --all`."),
        (ORDER, "Before `zap build`, run `zap gen`."),
        (PATH, "Copy `conf/base.yml` to `conf/local.yml`."),
        (BARE, "Use `quill` for the docs when you make a change."),
    ],
)
def test_a_rewording_that_says_the_same_is_taken(plain, answer):
    assert outcome(plain, answer) == answer


@pytest.mark.parametrize(
    ("plain", "answer"),
    [
        pytest.param(PAIR, "Run `zap test --all`.", id="drops a command"),
        pytest.param(PAIR, "Run `zap test`, not `wrap zap test`.", id="drops a flag"),
        pytest.param(PAIR, "Run `zap test --ALL`, not `wrap zap test`.", id="changes a flag"),
        pytest.param(PAIR, "Run zap test --all, not wrap zap test.", id="drops the backticks"),
        pytest.param(PAIR, "Run `zap test --all` -f, not `wrap zap test`.", id="adds a flag"),
        pytest.param(PAIR, f"{PAIR} Then run `zap wipe`.", id="adds a command"),
        pytest.param(PAIR, f"{PAIR} Then reboot.", id="adds a bare command"),
        pytest.param(PAIR, f"{PAIR} See @notes.md.", id="adds a path"),
        pytest.param(PAIR, "Run `zap test --all` or `wrap zap test`.", id="drops the negation"),
        pytest.param(PAIR, "Never run `zap test --all` or `wrap zap test`.", id="widens it"),
        pytest.param(PAIR, f"{PAIR} Or don't.", id="adds a negation"),
        pytest.param(PAIR, "Run `wrap zap test`, not `zap test --all`.", id="swaps the sides"),
        pytest.param(PAIR, "Do not run `zap test --all`; use `wrap zap test`.", id="moves it"),
        pytest.param(PAIR, "Instead of `zap test --all`, run `wrap zap test`.", id="instead"),
        pytest.param(ORDER, "Run `zap gen` after `zap build`.", id="after for before"),
        pytest.param(ORDER, "Before `zap gen`, run `zap build`.", id="swaps the steps"),
        pytest.param(PATH, "Copy conf/local.yml to conf/base.yml.", id="swaps two paths"),
        pytest.param(PATH, "Copy base.yml to conf/local.yml.", id="shortens a path"),
        pytest.param(BARE, "When making a change, use slate for the docs.", id="another tool"),
        pytest.param(BARE, "Use quill for the docs.", id="drops the occasion"),
        pytest.param(PAIR, PAIR.replace(", ", ",\n"), id="two lines"),
        pytest.param(PAIR, f"{PAIR} <!--", id="markup"),
        pytest.param(PAIR, PAIR + " So" * 80, id="too long"),
        pytest.param(PAIR, "", id="empty"),
    ],
)
def test_otherwise_the_plain_wording_stands(plain, answer):
    assert outcome(plain, answer) == plain


@pytest.mark.parametrize(
    ("quote", "rule"),
    [
        ("we use quill here, not slate", "Use `quill`, not `slate`."),
        ("dont use slate", "Do not use slate."),
        ("don't forget to run the linter", "Run the linter."),
        ("please run zap check before you push", "Run `zap check` before pushing."),
        ("oh and amounts are in cents, because floats drift", "Amounts are in cents."),
        ("the seed data is shared so never reset the seed data", "Never reset the seed data."),
        ("bitte nutze quill, nicht slate", "Nutze `quill`, nicht `slate`."),
        ("slateは使わないでください", "slateは使わない"),
    ],
)
def test_a_rule_may_tidy_its_quote_and_leave_out_an_aside(quote, rule):
    assert rule_fault(rule, quote) == ""


@pytest.mark.parametrize(
    ("quote", "rule", "fault"),
    [
        ("we use quill here", "Use slate.", "words of its own"),
        ("run zap check before you push", "Run `zap check --fix` before pushing.", "of its own"),
        ("fixtures live in the data folder", "Fixtures live in tests/data.", "of its own"),
        ("never use slate", "Use slate.", "turns"),
        ("we use quill", "Do not use quill.", "turns"),
        ("slate should not be used", "Use slate.", "turns"),
        ("never use slate, chalk or ink", "Never use slate; use chalk or ink.", "turns"),
        ("don't forget to run the linter", "Do not run the linter.", "turns"),
        ("use tabs for yaml and spaces for toml", "Use spaces for yaml, tabs for toml.", "turns"),
        ("nutze quill, nicht slate", "Nutze slate, nicht quill.", "turns"),
        ("slateは使わないでください", "slateを使う", "turns"),
        ("use quill, not slate", "Use quill.", "leaves"),
        ("never commit secrets", "Never commit.", "leaves"),
        ("never push without tests", "Never push.", "leaves"),
        ("we want no mocks in tests", "Use mocks in tests.", "leaves"),
        ("use anything but slate", "Use slate.", "leaves"),
        ("i hate mocks", "Use mocks.", "leaves"),
    ],
)
def test_a_rule_adds_nothing_and_keeps_its_polarity(quote, rule, fault):
    assert fault in rule_fault(rule, quote)


@given(st.lists(st.sampled_from([*PAIR.split(), *"`@\\(*.,;。\n", "never", "so"]) | st.text()))
def test_whatever_it_answers_gives_both_commands_or_nothing(pieces):
    answer, batch = " ".join(pieces), [Excerpt(ref="r", session="s", at=START, text=PAIR)]
    reply = Reply({"lessons": [{"quote": PAIR, "rule": answer}]}, 1)
    rules = [found.rule for found in proposing.statements(reply, batch)[PAIR]]
    assert "`zap test --all`" in outcome(PAIR, answer)
    assert all("wrap zap test" in rule for rule in (outcome(PAIR, answer), *rules))
