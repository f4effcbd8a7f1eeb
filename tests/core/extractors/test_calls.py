"""Which calls are gathered as failures, and what is kept with them."""

import pytest

from signkeeper.core.domain.session import Action, Outcome
from tests.support.sessions import ROOT, call, edited, history, ran, session


def failures(*steps):
    return history(session(*steps)).failures


def refused(command, output):
    return call(Action.SHELL, "Bash", command=command, output=output, outcome=Outcome.REFUSED)


@pytest.mark.parametrize(
    ("step", "error"),
    [
        (ran("make docs", "make: *** No rule to make target 'docs'.", code=2), "No rule"),
        (ran("zig biuld 2>&1 | tail -3", "error: unknown command: biuld"), "unknown command"),
        (ran("python x.py 2>&1 | tail", "/bin/bash: line 1: python: command not found"), "python"),
        (ran("cat a.txt; echo done", "cat: a.txt: No such file or directory\ndone"), "a.txt"),
        (ran("pytest | tail -3", "FAILED test_a.py::test_b\n1 failed, 2 passed"), "test_b"),
        (ran("cargo test cart", "ok. 0 passed; 0 failed; 0 ignored; 9 filtered out"), "0 passed"),
        (call(Action.SHELL, "exec", command="pytest", output="1 failed, 2 passed"), "1 failed"),
        (refused("rm -rf out", "Permission to use Bash with command rm has been denied."), "rm"),
        (refused("npm i", "PreToolUse:Bash hook error: use pnpm"), "use pnpm"),
    ],
)
def test_a_failure_is_gathered_whatever_its_status(step, error):
    [failure] = failures(step)
    assert error in failure.error


@pytest.mark.parametrize(
    "step",
    [
        ran("cat notes.md", "# Notes\nOn error: unknown option, see the manual."),
        ran("grep -rn error src | head", "src/a.py:3: error: command not found"),
        ran("tail -3 ci.log | cat", "building\n2 failed, 1 passed"),
        ran("git log -1", "Date:   Mon Feb 9\n\n    fix: tests failed"),
        ran("tool --help | head", "Usage: tool [OPTIONS]"),
        ran("pytest", "error: the fake server is down\n9 passed"),
        ran("grep -q cart src/a.py", code=1),
        ran("ls docs 2>&1 || echo none", "ls: docs: No such file or directory\nnone"),
        refused("git push", "The user doesn't want to proceed with this tool use."),
        call(Action.EDIT, "Edit", failed=True, output="File has not been read yet."),
    ],
)
def test_these_are_no_failures(step):
    assert failures(step) == []


def test_the_retry_is_kept_however_much_was_looked_at_first():
    looks = [ran(f"cat part{n}.txt", "text") for n in range(8)]
    wrong = ran("pytest -q", "sh: pytest: command not found", code=127)
    [failure] = failures(wrong, *looks, edited("a.py"), ran("uv run pytest -q", "3 passed"))
    assert (failure.later[-1].text, failure.later[-1].edits) == ("uv run pytest -q", 1)


def test_a_long_message_is_cut_so_that_the_commands_after_it_are_kept():
    command = f'git commit -m "{"A long story. " * 80}" && git push --al'
    [failure] = failures(ran(command, "error: unknown option `al'", code=129))
    assert failure.text.endswith('…" && git push --al')


def test_what_worked_is_noted_once_a_session():
    steps = [ran("CI=1 go test -v ./a"), ran("CI=1 go test -v ./b"), ran(f"cat {ROOT}/a/b.go")]
    successes = history(session(*steps)).successes
    assert [form for success in successes for form in success.forms] == ["go test -v CI=", "cat"]
    assert [path for success in successes for path in success.paths] == ["a/b.go"]
