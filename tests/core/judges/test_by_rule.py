from datetime import UTC, datetime

import pytest

from signkeeper.core.domain.episode import FailedCall, Success
from signkeeper.core.domain.finding import Finding, Kind
from signkeeper.core.judges.by_rule import counted
from signkeeper.core.judges.history import History

NOW = datetime(2026, 3, 2, tzinfo=UTC)
FAILED = ("wrap pnpm run test", "pnpm run test", "pytest -q", "pytest -q --no-cov")
HISTORY = History.of(
    [
        *(FailedCall(ref=text, session=text, at=NOW, text=text, error="no") for text in FAILED),
        Success(ref="r", session="fine", at=NOW, forms=("pnpm run test",)),
    ]
)


def finding(rule):
    return Finding(key="k", kind=Kind.DECISION, rule=rule, title="", problem="", evidence=())


@pytest.mark.parametrize(
    ("rule", "failed", "held"),
    [
        ("Run `pnpm run test`, not `wrap pnpm run test`.", ["wrap pnpm run test"], ["fine"]),
        ("Use `pytest --no-cov` instead of `pytest`.", ["pytest -q"], []),
        ("Never run `make clean`.", [], []),
    ],
)
def test_only_the_command_that_a_rule_turns_down_counts_against_it(rule, failed, held):
    found = counted(finding(rule), HISTORY)
    assert [seen.session for seen in found.evidence] == failed
    assert [seen.session for seen in found.clean] == held


def test_a_rule_that_turns_down_no_command_is_not_counted():
    assert counted(finding("Run `pnpm run test` before each commit."), HISTORY) is None
