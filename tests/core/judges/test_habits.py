import pytest

from signkeeper.core.judges.gate import objection
from signkeeper.core.judges.statements import judge_statements
from tests.support.sessions import history, said, session

CHANGELOG = ["commit and update changelog", "update the CHANGELOG.md", "add it to the changelog"]


def typed(*messages):
    return history(*(session(said(text)) for text in messages))


def found(*messages):
    return list(judge_statements(typed(*messages)))


@pytest.mark.parametrize(
    ("messages", "subject"),
    [
        (CHANGELOG, "changelog"),
        (["also update the release notes"] * 3, "release notes"),
        (["update the docs accordingly", "also update README", "and update docs"], "README"),
        (["push and open a draft PR", "create draft pr", "open the PR as a draft"], "draft"),
        (["fix it but don't commit", "do not commit yet", "dont commit anything."], "not commit"),
        (["don't push"] * 3, "not push"),
    ],
)
def test_a_known_request_is_a_card_from_its_third_session(messages, subject):
    assert found(*messages[:2]) == []
    seen = typed(*messages)
    [finding] = judge_statements(seen)
    assert subject in finding.rule
    assert (finding.peak, objection(finding, seen)) == (80, "")


@pytest.mark.parametrize(
    "messages",
    [
        pytest.param([*CHANGELOG, "no need to update the changelog"], id="reversed"),
        pytest.param([*CHANGELOG, *["fix the build"] * 200], id="rare"),
        pytest.param(["update the README with a logo"] * 3, id="a task of its own"),
        pytest.param(["don't commit the fixtures"] * 3, id="narrower"),
    ],
)
def test_these_are_no_habit(messages):
    assert found(*messages) == []


def test_the_persons_own_rule_takes_the_habits_place():
    [finding] = found(*CHANGELOG, "From now on, update the changelog before each release.")
    assert "release" in finding.rule
