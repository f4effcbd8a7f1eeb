"""Which commands a card shows for a failure."""

from datetime import UTC, datetime

import pytest

from signkeeper.core.domain.episode import FailedCall, LaterCall
from signkeeper.core.judges.examples import example_of

DEEP = "deep/" * 20 + "deep"
FILES = " ".join(f"src/module_{n}.py" for n in range(9))


def example(rule, text, *later, **call):
    calls = tuple(LaterCall(text=each) if isinstance(each, str) else each for each in later)
    now = datetime.now(UTC)
    failure = FailedCall(ref="r", session="s", at=now, text=text, error="", later=calls, **call)
    return example_of(failure, rule)


@pytest.mark.parametrize(
    ("rule", "calls", "failed", "worked"),
    [
        pytest.param(
            "Run `make test`, not `npm test`.",
            ["cd api && npm test 2>&1 | tail -5", "ls", "git status && make test"],
            "npm test",
            "make test",
            id="the part of each line that matters",
        ),
        pytest.param(
            "Run `make test`, not `npm test`.",
            ["npm test", "git status", LaterCall(text="make test", failed=True)],
            "npm test",
            "",
            id="nothing was seen to work",
        ),
        pytest.param(
            "`tidy check` has no `--fast` option; leave it out.",
            ["echo 'a && b'; tidy check --fast", "tidy check"],
            "tidy check --fast",
            "tidy check",
            id="a flag is left out",
        ),
        pytest.param(
            "If `git commit` fails, empty `tmp/clones/`.",
            ["git commit", "ls tmp/clones/"],
            "git commit",
            "",
            id="looking is no fix",
        ),
        pytest.param(
            "Leave `web/dist` out of `git add`.",
            [f"git add {FILES} web/dist/app.js", f"git add {FILES}"],
            "git add … web/dist/app.js",
            "git add …",
            id="a long command keeps what the rule names",
        ),
        pytest.param(
            "Use `python3`, not `python`.",
            [f"python {DEEP}/fetch.py", f"python3 {DEEP}/fetch.py"],
            "python …/deep/deep/deep/deep/deep/deep/deep/fetch.py",
            "python3 …/deep/deep/deep/deep/deep/deep/deep/fetch.py",
            id="a long path keeps its end",
        ),
        pytest.param(
            "Run `tidy check` without `--fast`.",
            [f"tidy check {FILES} --fast --rules=a", f"tidy check {FILES} --rules=b"],
            "tidy check … --fast --rules=a",
            "tidy check … --rules=b",
            id="what differs is kept, however late it comes",
        ),
        pytest.param(
            "Use `cat -vet`, not `cat -A`.",
            [f"sed -n 1p {FILES} | cat -A", f"sed -n 1p {FILES} | cat -vet"],
            "sed -n 1p … | cat -A",
            "sed -n 1p … | cat -vet",
            id="a pipe stays with the command after it",
        ),
        pytest.param(
            "Go back to the repository root, or `git add` fails.",
            ["git add web/a.ts", "cd . && git add web/a.ts"],
            "git add web/a.ts",
            "cd <root> && git add web/a.ts",
            id="the fix is a change of folder",
        ),
        pytest.param(
            "Negate with `not`, not `!=`.",
            [f"gh api x --jq '{'.a | ' * 20}select(.b != 1)'"],
            "gh api x --jq … | .a | .a | .a | .a | .a | select(.b != 1)'",
            "",
            id="a long argument keeps the part that the rule names",
        ),
    ],
)
def test_an_example_has_the_failed_command_and_its_fix(rule, calls, failed, worked):
    found = example(rule, *calls)
    assert (found.failed, found.worked) == (failed, worked)


def test_the_same_command_may_work_outside_the_sandbox():
    again = LaterCall(text="gh pr list", unsandboxed=True)
    found = example("Run `gh` outside the sandbox.", "gh pr list", again)
    assert (found.worked, found.unsandboxed) == ("gh pr list", True)
