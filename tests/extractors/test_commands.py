import pytest

from signkeeper.core.extractors.commands import EXTRACTOR
from tests.support.sessions import findings, ran, session


@pytest.mark.parametrize(
    ("wrong", "error", "right"),
    [
        ("wrap bun run test", "error: unrecognized subcommand 'bun'", "bun run test"),
        ("npm test", 'npm error Missing script: "test"', "make test"),
        ("npm test", "sh: jest: command not found", "pnpm test"),
        ("forge diff --stat", "unknown flag: --stat", "forge diff --name-only"),
    ],
)
def test_the_rule_names_the_command_that_worked(wrong, error, right):
    sessions = [session(ran(wrong, error, code=1), ran(right)) for _ in range(3)]
    (found,) = findings(EXTRACTOR, *sessions)
    assert f"`{right}`" in found.rule
    assert found.proven
    assert len(found.evidence) == 3
