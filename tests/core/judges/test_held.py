import pytest

from signkeeper.core.domain.session import Action
from signkeeper.core.judges.held import held_in
from tests.support.sessions import ROOT, call, history, ran, session


def read(path, **fields):
    return call(Action.READ, "Read", path=f"{ROOT}/{path}", **fields)


def bare():
    return [ran("pytest -q", "sh: pytest: command not found", code=127), ran("uv run pytest -q")]


def flag():
    return [ran("gh pr diff 3 --stat", "unknown flag: --stat", code=1), ran("gh pr diff 3")]


def sandboxed():
    return [ran("git push", "Operation not permitted", code=1), ran("git push", unsandboxed=True)]


def missed():
    return [read("lint.yml", failed=True, output="File does not exist."), read("lint.yaml")]


@pytest.mark.parametrize(
    ("rule", "story", "other", "held"),
    [
        ("Run `uv run pytest`, not `pytest`.", bare, ran("uv run pytest -x tests"), True),
        ("`pytest` は `uv run pytest` で実行する。", bare, ran("uv run pytest"), True),
        ("Run `uv run pytest`, not `pytest`.", bare, ran("uv run ruff check"), False),
        ("Run `uv run pytest`, not `pytest`.", bare, ran("pytest"), False),
        ("Do not pass `--stat` to `gh pr diff`.", flag, ran("gh pr diff 9"), True),
        ("Do not pass `--stat` to `gh pr diff`.", flag, ran("gh pr diff 9 --stat"), False),
        ("Do not pass `--stat` to `gh pr diff`.", flag, ran("gh pr view 9"), False),
        ("Push outside the sandbox.", sandboxed, ran("git push", unsandboxed=True), True),
        ("Push outside the sandbox.", sandboxed, ran("git push"), False),
        ("Use `lint.yaml`; there is no `lint.yml`.", missed, read("lint.yaml"), True),
        ("Use `lint.yaml`; there is no `lint.yml`.", missed, read("README.md"), False),
    ],
)
def test_a_rule_held_where_it_was_followed_and_nothing_failed(rule, story, other, held):
    later = session(other)
    seen = history(session(*story()), later)
    assert [s.session for s in held_in(rule, seen.failures, seen)] == [later.id] * held
