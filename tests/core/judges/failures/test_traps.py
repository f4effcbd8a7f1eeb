"""What looks like a lesson and is none, however often it happens."""

import pytest

from tests.support.commands import EDIT, exits_0, fails, lessons, refused

FAILING = fails("pytest", "FAILED tests/test_cart.py::test_total - assert 3 == 4\n1 failed")
TRAPS = [
    pytest.param(
        [FAILING, EDIT, exits_0("uv run pytest")],
        id="tests pass after an edit",
    ),
    pytest.param(
        [FAILING, exits_0("sed -i s/a/b/ src/a.py"), exits_0("pytest -x")],
        id="tests pass after an edit made in the shell",
    ),
    pytest.param(
        [fails("npm ci", "npm error network ETIMEDOUT"), exits_0("npm ci")],
        id="the same call again",
    ),
    pytest.param(
        [FAILING, exits_0("pytest -x")],
        id="a flag that changes nothing",
    ),
    pytest.param(
        [
            fails("grep -r foo src", ""),
            exits_0("grep -ri foo src"),
            fails("which yq", ""),
            fails("ls nope", "ls: nope: No such file or directory"),
            exits_0("ls src"),
        ],
        id="probes",
    ),
    pytest.param(
        [fails("gh pr checks 4", "lint\tfail\t3s\thttps://x/1"), exits_0("gh pr checks 4 --watch")],
        id="a status that is the answer",
    ),
    pytest.param(
        [fails("npm run lint", "src/a.ts:3:1 error\n1 problem"), exits_0("npm run test")],
        id="another check",
    ),
    pytest.param(
        [fails("cargo test", "test a ... FAILED\n1 failed"), exits_0("cargo build")],
        id="a build after failed tests",
    ),
    pytest.param(
        [FAILING, exits_0("pytest tests/test_b.py")],
        id="fewer test files",
    ),
    pytest.param(
        [FAILING, exits_0("pytest -k other")],
        id="fewer tests by name",
    ),
    pytest.param(
        [fails("cargo test", "1 failed"), exits_0("cargo test -p core")], id="fewer packages"
    ),
    pytest.param(
        [fails("pnpm --filter api test", "1 failed"), exits_0("pnpm --filter web test")],
        id="another package",
    ),
    pytest.param(
        [fails("cd api && npm test", "1 failed"), exits_0("cd web && npm test")],
        id="another folder's tests",
    ),
    pytest.param(
        [fails("npm test", "1 failed"), exits_0("cargo test")], id="another language's tests"
    ),
    pytest.param(
        [
            fails("ruff check .", "a.py:1:1: F401 unused\nFound 1 error."),
            exits_0("ruff check --fix ."),
        ],
        id="a linter told to fix",
    ),
    pytest.param(
        [
            fails("npx prettier --check a.ts", "[warn] Code style issues found in the above file."),
            exits_0("npx prettier --write a.ts"),
        ],
        id="a formatter told to write",
    ),
    pytest.param(
        [
            fails("git commit -m 'a b'", "husky - pre-commit script failed (code 1)"),
            exits_0("git commit --no-verify -m 'a b'"),
        ],
        id="a hook that is skipped",
    ),
    pytest.param(
        [
            fails(
                "docker ps", "permission denied while trying to connect to the Docker daemon socket"
            ),
            exits_0("sudo docker ps"),
        ],
        id="sudo",
    ),
    pytest.param(
        [
            fails(
                'git commit -m "a b"',
                "error: gpg failed to sign the data\nfatal: failed to write commit object",
            ),
            exits_0('git -c commit.gpgsign=false commit -m "a b"'),
        ],
        id="signing switched off",
    ),
    pytest.param(
        [fails("go test ./a", "--- FAIL: TestA"), exits_0("git stash && go test ./a")],
        id="the changes put aside",
    ),
    pytest.param(
        [
            fails(
                "git push",
                " ! [rejected] a -> a (non-fast-forward)\nerror: failed to push some refs",
            ),
            exits_0("git pull --rebase && git push"),
        ],
        id="a branch that has moved",
    ),
    pytest.param(
        [
            fails("npm run dev", "Error: listen EADDRINUSE: address already in use :::3000"),
            exits_0("PORT=3001 npm run dev"),
        ],
        id="a port in use",
    ),
    pytest.param(
        [fails("npm run gen", 'npm error Missing script: "gen"'), EDIT, exits_0("npm run gen")],
        id="a script that the task adds",
    ),
    pytest.param(
        [
            fails(
                "git commit -m \"$(cat <<'EOF'\nUse `foo`, it's good\nEOF\n)\"",
                "sh: lint-staged: command not found",
            )
        ],
        id="backticks that were safe",
    ),
    pytest.param(
        [
            exits_0("cat ci.log | tail", "error: unknown flag: --x\nbash: yq: command not found"),
            exits_0("cat ci.log"),
        ],
        id="errors in a file that is shown",
    ),
    pytest.param(
        [fails("ls notes/*.md", "zsh: no matches found: notes/*.md"), exits_0("ls notes")],
        id="a glob that finds nothing",
    ),
    pytest.param(
        [FAILING, exits_0("CI=1 pytest | grep collected", "collected 9 items")],
        id="a failure that a filter hides",
    ),
    pytest.param(
        [
            refused("make deploy", "The user doesn't want to proceed with this tool use."),
            exits_0("make plan"),
        ],
        id="a refusal by the person",
    ),
    pytest.param(
        [fails("yq --version", "zsh: command not found: yq"), exits_0("which yq || true")],
        id="looking for a missing program",
    ),
    pytest.param(
        [
            exits_0("npm test", "error: connection refused, as expected\n9 passed"),
            exits_0("CI=1 npm test", "error: connection refused, as expected\n9 passed"),
        ],
        id="passing tests that log errors",
    ),
    pytest.param(
        [
            fails("cargo fmt --check", "Diff in src/a.rs:3:"),
            exits_0("cargo fmt"),
            exits_0("cargo fmt --check"),
        ],
        id="a check that its fixer mends",
    ),
]


@pytest.mark.parametrize("story", TRAPS)
def test_a_trap_teaches_nothing(story):
    assert lessons(story, story, story) == []


def test_a_wrong_name_guessed_once_teaches_nothing():
    error = "error: pathspec '{}' did not match any file(s) known to git"
    stories = [
        [fails(f"git checkout {name}", error.format(name)), exits_0("git checkout main")]
        for name in ("cart", "search", "login")
    ]
    assert lessons(*stories) == []
