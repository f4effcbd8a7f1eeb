"""One correction that was made in several sessions, in whatever words."""

import pytest

from signkeeper.core.extractors.stated import EXTRACTOR
from tests.support.sessions import edited, findings, said, session


def found(*messages):
    return findings(EXTRACTOR, *(session(edited("app.py"), said(text)) for text in messages))


@pytest.mark.parametrize(
    ("first", "second", "rule"),
    [
        ("no globals in handlers", "you added a global again", "No globals in handlers."),
        (
            "don't touch the vendor folder",
            "you edited vendor/ again",
            "Do not touch the vendor folder.",
        ),
        ("use pathlib", "os.path again, pathlib please", "Use pathlib."),
        (
            "Not sleep_ms. Inject FakeClock.",
            "replace the timer with FakeClock",
            "Do not use sleep_ms; inject FakeClock.",
        ),
        ("I hate nested ternaries", "remove the nested ternary", "Avoid nested ternaries."),
        ("add the SPDX notice", "you forgot the SPDX notice", "Add the SPDX notice."),
        ("squash before merging", "please squash before you merge", "Squash before you merge."),
        ("não use puts, use o logger", "você usou puts de novo", "Não use puts, use o logger."),
        ("组件不要用默认导出", "又是默认导出，改成具名导出", "组件不要用默认导出。"),
    ],
)
def test_a_correction_made_twice_is_listed_and_is_no_card(first, second, rule):
    [finding] = found(first, second)
    assert (finding.rule, finding.proven, len(finding.evidence)) == (rule, False, 2)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        pytest.param("use tabs, not spaces", "use spaces, not tabs", id="opposites"),
        pytest.param("don't use stubs", "you forgot the stubs", id="refused, then missed"),
        pytest.param("don't use stubs", "use stubs", id="refused, then asked for"),
        pytest.param("the importer is failing again", "fix the importer", id="a topic"),
        pytest.param("why is the parser slow?", "why did you change the parser?", id="questions"),
        pytest.param("don't reindex yet", "you reindexed again", id="for one task"),
        pytest.param(
            "no shadows on buttons", "the shadow is back on the button again", id="a feature"
        ),
        pytest.param("run the seeder", "run the seeder again", id="again, as an order"),
        pytest.param("don't do that", "no don't do that", id="nothing named"),
    ],
)
def test_shared_words_alone_are_no_correction(first, second):
    assert found(first, second) == []


def test_a_word_that_the_project_uses_everywhere_joins_nothing():
    tasks = [f"document global {name}" for name in ("locks", "timers", "pools", "flags")]
    assert found("no globals in handlers", "you added a global again", *tasks) == []


def test_one_session_is_not_enough():
    steps = edited("app.py"), said("no globals in handlers"), said("you added a global again")
    assert findings(EXTRACTOR, session(*steps)) == []


def test_a_correction_that_was_stated_as_a_rule_is_one_lesson():
    [finding] = found("never use globals", "you added a global again", "no globals please")
    assert finding.rule == "Never use globals."


@pytest.mark.parametrize(
    ("message", "rule"),
    [
        ("always be concise", "Always be concise."),
        ("we use vitest here", "Use vitest."),
        ("unsafe blocks always need a note", "Unsafe blocks always need a note."),
    ],
)
def test_after_the_agents_work_plainer_words_make_a_rule(message, rule):
    assert findings(EXTRACTOR, session(said(message))) == []
    assert [finding.rule for finding in found(message)] == [rule]
