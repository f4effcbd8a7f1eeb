# ruff: noqa: E501 - a story reads best on one line

import pytest

from signkeeper.core.judges.failures.quirks import QUIRKS
from tests.support.commands import assert_teaches, exits_0, fails

# For each quirk: the command, its error, and what the rule must hold.
# fmt: off
STORIES = {
    "quirk:glob#option": ("grep -r a --include=*.go", "zsh: no matches found: --include=*.go", "`--include='*.go'`"),
    "quirk:glob#url": ("gh api a/b?ref=x", "(eval):1: no matches found: a/b?ref=x", "`?`"),
    "quirk:glob#brackets": ("git add app/[id].tsx", "zsh: no matches found: app/[id].tsx", "brackets"),
    "quirk:glob#files": ("grep -n 'a b' docs/*.md", "zsh: no matches found: docs/*.md", "`find`"),
    "quirk:equals": ("make; echo ===", "(eval):1: == not found", "`echo '==='`"),
    "quirk:reserved": ("make; status=$?", "zsh:1: read-only variable: status", "`status`"),
    "quirk:path": ("for path in a; do wc $path; done", "zsh:1: command not found: wc", "`path`"),
    "quirk:heredoc": ("cat <<E\na\nE", "zsh:1: can't create temp file for here document", "heredoc"),
    "quirk:scratch": ("make > /tmp/a", "zsh:1: operation not permitted: /tmp/a", "`$TMPDIR`"),
    "quirk:in-place": ("sed -i s/a/b/ a.py", 'sed: 1: "a.py": command a expects', "`sed -i ''`"),
    "option:cat -A": ("cat -A a.go", "cat: illegal option -- A", "`cat -vet`"),
    "option:grep -P": ("grep -oP a b", "grep: invalid option -- P", "`grep -E`"),
    "launcher:no timeout": ("timeout 9 make", "zsh: command not found: timeout", "`timeout`"),
    "quirk:system-python": ("pip install a", "error: externally-managed-environment", "virtual"),
    "quirk:classic-projects": ("gh pr edit 3", "Projects (classic) is being deprecated", "PATCH"),
    "quirk:cmdlet": ("Get-Item a", "bash: Get-Item: command not found", "`Get-Item`"),
    "quirk:backslashes": (r"cd C:\app\web", "bash: cd: C:appweb: No such file or directory", "forward"),
    "quirk:chain": ("a && b", "The token '&&' is not a valid statement separator", "`;`"),
    "quirk:backticks": ('rg "see `total`"', "zsh:1: command not found: total", "single quotes"),
    "quirk:parentheses": ("cat app/(shop)/a.ts", "bash: syntax error near unexpected token `('", "parentheses"),
    "quirk:dollar": ("cat routes/$id.tsx", "cat: routes/.tsx: No such file or directory", "`$`"),
    "quirk:bang": ("jq '.a != 1' a.json", "jq: error: syntax error in .a \\!= 1", "`!=`"),
    "quirk:dash": ("rg -n '--fast' src", "rg: unrecognized flag --fast", "`-e`"),
    "arguments:--multiline rg": ("rg 'a\\nb'", 'rg: the literal "\\n" is not allowed in a regex', "`--multiline`"),
    "blocked:to wait for a condition, use monitor wit": ("sleep 60; make", "Blocked: sleep 60 followed by: make", "background"),
    "quirk:worktree": ("git checkout main", "fatal: 'main' is already used by worktree at '/a'", "`origin/main`"),
    "quirk:merge": ("gh pr merge -d", "failed to run git: fatal: 'main' is already used by worktree", "`--delete-branch`"),
    "step:git worktree remove": ("git branch -d a", "error: cannot delete branch 'a' used by worktree at '/a'", "`git worktree remove`"),
    "quirk:rewritten": ("git commit -m a", "- files were modified by this hook", "stage them again"),
    "protected:": ("git push", "GH006: Protected branch update failed for refs/heads/main.", "pull request"),
    "blocked:commit": ("git commit -m a", "hook: Do not commit on main.", "branch"),
    "message:#type": ("git commit -m a", "type may not be empty [type-empty]", "`fix`"),
    "message:#case": ("git commit -m 'fix: A'", "subject must not be sentence-case [subject-case]", "lower case"),
    "message:#length": ("git commit -m a", "header must not be longer than 72 characters", "72"),
    "step:mise trust": ("mise run lint", "mise ERROR Config files in mise.toml are not trusted.", "`mise trust`"),
    "step:go mod tidy": ("go vet", "go: updates to go.mod needed", "`go mod tidy`"),
    "arity:cargo test": ("cargo test a_b c_d", "error: unexpected argument 'c_d' found", "one test filter"),
    "quirk:pnpm-dashes": ("pnpm test -- --ci", "No tests found", "without `--`"),
    "arity:gh pr diff": ("gh pr diff 3 -- a.go", "accepts at most 1 arg(s), received 2", "filter"),
    "route:gh api send comments": ("gh api repos/a/b/pulls/comments/7/replies", "HTTP 404", "pulls/<pull>/comments"),
    "route:gh api fetch comments": ("gh api repos/a/b/pulls/3/comments/7", "HTTP 404", "pulls/comments/"),
    "quirk:repository": ("gh pr list -R a/b", "Could not resolve to a Repository", "nameWithOwner"),
    "name:gh --label": ("gh issue create -l x", "could not add label: 'x' not found", "`gh label list`"),
}
# fmt: on
WORK_GOES_ON = exits_0("go mod tidy; git remote -v; gh pr create")


@pytest.mark.parametrize("name", QUIRKS)
def test_each_quirk_is_one_lesson(name):
    command, error, holds = STORIES[name]
    found = assert_teaches([fails(command, error), WORK_GOES_ON], holds)
    assert found.key == name.partition("#")[0]
