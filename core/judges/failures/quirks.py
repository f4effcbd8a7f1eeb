"""Known ways in which a shell, a common tool or an agent's harness trips. One entry, one lesson."""

import re
from typing import NamedTuple

from ...text.screened import Screened
from .failure import Failure
from .rule import Case, Lesson, Match, Rule
from .wording import is_lasting, quoted


class Quirk(NamedTuple):
    """Its rule reads "advice: cause." The error's groups fill `{name}` and `{pattern}`."""

    title: str
    advice: str
    cause: str
    error: str  # a pattern for the error
    command: str = ""  # a pattern for the command
    then: str = ""  # a pattern for a later command, where the error alone is not proof enough
    refuted_by: str = ""  # a command that cannot work while the quirk lasts


_SHELL = r"^\S*(?:sh|\(eval\)):"
_NO_MATCH = rf"{_SHELL}.*(?:no matches found|bad pattern): "
_GIT = r"git (?:-C \S+ )?"
_READS_A_GLOB = "the shell is zsh, which reads them as globs and aborts the command"
# Both tables are by the lesson's key. Keys that differ only after `#` are wordings of one lesson.
_OF_THE_MACHINE = {
    "quirk:glob#option": Quirk(
        "Unquoted globs in zsh",
        "Quote globs in options, as in `{name}'{pattern}'`",
        "the shell is zsh, which aborts the command when an unquoted glob matches no file",
        rf"{_NO_MATCH}(--[\w-]+=)(\S+)",
    ),
    "quirk:glob#url": Quirk(
        "Unquoted URLs in zsh",
        "Quote URLs and API paths that contain `?`",
        _READS_A_GLOB,
        rf"{_NO_MATCH}\S+\?\w+=",
    ),
    "quirk:glob#brackets": Quirk(
        "Unquoted brackets in zsh",
        "Quote paths and arguments that contain square brackets",
        _READS_A_GLOB,
        rf"{_NO_MATCH}[^\s*]*\[[^\s*]*$",
    ),
    "quirk:glob#files": Quirk(
        "Unmatched globs in zsh",
        "Use `find` with a quoted pattern, not a bare glob, for files that may not exist",
        "the shell is zsh, which aborts the command when a glob matches nothing",
        _NO_MATCH,
        # Not `ls`, which has had its answer.
        r"""\b(?:grep|rg|find|rm|cat|cp|for|git|wc|head)\b(?:[^|;&\n'"]|'[^']*'|"[^"]*")*\*""",
    ),
    "quirk:equals": Quirk(
        "Unquoted equals signs in zsh",
        "Quote separators that start with `=`, as in `echo '==='`",
        "the shell is zsh, which looks up an unquoted one as a command and aborts the line",
        rf"{_SHELL}\d+: =+\S* not found",
    ),
    "quirk:reserved": Quirk(
        "A variable that zsh reserves",
        "Do not name a shell variable `{name}`",
        "the shell is zsh, where that variable is read-only",
        rf"{_SHELL}.*read-only variable: (\w+)",
    ),
    "quirk:path": Quirk(
        "A variable named path",
        "Do not name a shell variable `path`",
        "zsh ties that variable to the PATH, so no command is found afterwards",
        rf"{_SHELL}.*command not found",
        r"(?:^|[;&\n] *)path=|\bfor path in\b|\bread (?:[\w-]+ )*path\b",
    ),
    "quirk:heredoc": Quirk(
        "Heredocs fail in the sandbox",
        "Pass multi-line text in a file or a quoted argument, not a heredoc",
        "the sandbox blocks the temporary file that a heredoc needs",
        rf"{_SHELL}.*temp file for here.document",
    ),
    "quirk:scratch": Quirk(
        "The sandbox blocks /tmp",
        "Write temporary files under `$TMPDIR`",
        "the sandbox blocks writes straight to `/tmp`",
        r"(?:not permitted|read-only file system): /tmp/|/tmp/\S+: operation not permitted",
        "/tmp/",
    ),
    "quirk:in-place": Quirk(
        "In-place sed on macOS",
        "Write `sed -i ''`, not `sed -i`",
        "the BSD `sed` of macOS takes the word after `-i` as a backup suffix",
        r'^sed: (?:\d+: "|-I or -i may not|.*extra characters)',
        r"""sed (?:-\w+ )*-\w*i (?!''|"")""",
    ),
    "option:cat -A": Quirk(
        "No cat -A on macOS",
        "To see tabs and line ends, use `cat -vet`, not `cat -A`",
        "the BSD `cat` of macOS has no `-A` option",
        r"cat: illegal option -- A",
        refuted_by="cat -A",
    ),
    "option:grep -P": Quirk(
        "No grep -P on macOS",
        "Use `grep -E`, not `grep -P`",
        "the BSD `grep` of macOS has no Perl patterns",
        r"^grep: invalid option -- P",
    ),
    "launcher:no timeout": Quirk(
        "No timeout command",
        "Limit a command's time with the shell tool's own setting, not with `timeout`",
        "the `timeout` program is not installed on this machine",
        r"not found: timeout$|\btimeout: (?:command )?not found",
        refuted_by="timeout",
    ),
    "quirk:system-python": Quirk(
        "No pip in the system Python",
        "Install Python packages in a virtual environment",
        "this machine's system Python refuses `pip install`",
        r"externally-managed-environment",
    ),
    "quirk:classic-projects": Quirk(
        "gh pr edit fails",
        "Update a pull request with `gh api repos/<owner>/<repo>/pulls/<pull> -X PATCH`",
        "the installed `gh pr edit` fails on GitHub's retired classic Projects",
        r"projects \(classic\) is being deprecated",
        r"gh pr edit",
        refuted_by="gh pr edit",
    ),
    "quirk:cmdlet": Quirk(
        "PowerShell cmdlets in bash",
        "Use POSIX commands, not PowerShell cmdlets such as `{name}`",
        "the shell is bash, even on Windows",
        rf"{_SHELL}.* ((?-i:[A-Z][a-z]+-[A-Z]\w+)): command not found",
    ),
    "quirk:backslashes": Quirk(
        "Windows paths in bash",
        "Write Windows paths with forward slashes in commands",
        "the shell is bash, which drops unquoted backslashes and knows no `cmd.exe` syntax",
        r"\b[a-z]:\w+.*no such file or directory|cd: too many arguments",
        r"(?<= )[A-Za-z]:\\|cd /d ",
    ),
    "quirk:chain": Quirk(
        "Chaining in Windows PowerShell",
        "Separate commands with `;`, not `&&`",
        "the shell is Windows PowerShell 5, which has no `&&` operator",
        r"not a valid statement separator",
    ),
    "blocked:to wait for a condition, use monitor wit": Quirk(
        "Waiting with sleep is blocked",
        "To wait for a job, run it in the background or poll it with an until-loop",
        "the shell tool blocks commands that start with a long `sleep`",
        r"^blocked: (?:standalone )?sleep \d",
    ),
}
_OF_ANY_MACHINE = {
    "quirk:backticks": Quirk(
        "Backticks inside double quotes",
        "Put shell arguments that contain backticks in single quotes or in a file",
        "inside double quotes, the shell runs the backticked text as a command",
        rf"{_SHELL}.*(?:not found|no such file|unmatched|(?:parse|syntax) error|unexpected eof"
        r"|permission denied|is a directory)",
        r"""(?:^[^"]*(?:"[^"]*"[^"]*)*"[^"`]*|<<-? ?\w[^`]*)(?<!\\)`""",
    ),
    "quirk:parentheses": Quirk(
        "Parentheses in paths",
        "Quote paths that contain parentheses in shell commands",
        "the shell reads unquoted parentheses as syntax, and the command fails",
        rf"{_SHELL}.*(?:unexpected token .\(|unknown file attribute|number expected|no matches)",
        r"""(?<= )[^\s"']*/\(\w""",
    ),
    "quirk:dollar": Quirk(
        "Dollar signs in paths",
        "Put paths that contain `$` in single quotes",
        "otherwise the shell expands part of the file's name as a variable",
        r"/\.*(?:\w+)?'?: no such file",
        r"^(?![^=]*=|.*\bfor ).*? \"?[\w./-]*/\$[a-z]\w*\.[\w$.]+",
    ),
    "quirk:bang": Quirk(
        "Exclamation marks in inline code",
        "In inline jq filters and scripts, negate with `not` rather than `!` or `!=`",
        "the shell tool escapes every `!`, which breaks the code",
        r"\\!",
        r"(?<!\\)!",
    ),
    "quirk:dash": Quirk(
        "Patterns that start with a dash",
        "Put `-e` before a search pattern that starts with a dash",
        "otherwise `{name}` reads the pattern as an option",
        r"^[eu]?(rg|grep): (?:unrecognized|invalid) (?:flag|option)",
        r"""(?:rg|grep) (?:-\w+ )*["']-""",
    ),
    "arguments:--multiline rg": Quirk(
        "Line breaks in rg patterns",
        "Pass `--multiline` to `rg` when the pattern contains `\\n`",
        "`rg` refuses a line break in a pattern without that option",
        r"the literal .*\\n.* is not allowed in a regex",
    ),
    "quirk:worktree": Quirk(
        "The main branch is taken",
        "When `{name}` is checked out in another worktree, branch from `origin/{name}` instead",
        "git checks a branch out in only one worktree at a time",
        r"^fatal: '(main|master|develop|dev|trunk)' is already (?:used by worktree|checked out)",
        rf"{_GIT}(?:checkout|switch) ",
    ),
    "quirk:merge": Quirk(
        "Merging from a worktree",
        "In a worktree, run `gh pr merge` without `--delete-branch`",
        "the merge goes through, but `gh` then fails to check out the base branch",
        r"failed to run git: .* is already (?:used by worktree|checked out)",
        r"gh pr merge .*(?:--delete-branch|-d\b)",
    ),
    "step:git worktree remove": Quirk(
        "Remove the worktree first",
        "Run `git worktree remove` before deleting the worktree's branch",
        "git refuses to delete a branch that a worktree has checked out",
        r"cannot delete branch .* (?:used by worktree|checked out) at",
        rf"{_GIT}branch -[dD]",
    ),
    "quirk:rewritten": Quirk(
        "The commit hook rewrites files",
        "When a pre-commit hook reformats files, stage them again and repeat `git commit`",
        "a hook that modifies files aborts the commit",
        r"files were modified by this hook",
        rf"{_GIT}commit",
    ),
    "protected:": Quirk(
        "A protected branch",
        "Push a branch and open a pull request rather than pushing to `{name}`",
        "`{name}` is protected, and rejects direct pushes",
        r"(?:protected branch update failed|rule violations found) for refs/heads/(main|master)\b",
        rf"{_GIT}push",
        then=r"gh pr create|(?:checkout -b|switch -c|git branch) ",
    ),
    "blocked:commit": Quirk(
        "No commits on the main branch",
        "Create a branch before committing",
        "a hook refuses commits on `{name}`",
        r"(?:block|not allowed|cannot|never|n't|do not).{0,40}\bcommit\w* (?:directly )?(?:to|on) "
        r"(?:the )?\W?(main|master)\b",
        rf"{_GIT}commit",
    ),
    "message:#type": Quirk(
        "Conventional commit messages",
        "Start commit messages with a Conventional Commits type, such as `fix` or `feat`",
        "commitlint refuses a message without a type",
        r"\[(?:type|subject)-empty\]",
    ),
    "message:#case": Quirk(
        "Lower-case commit subjects",
        "Start the subject of a commit message in lower case, after its type",
        "commitlint refuses a subject that starts with a capital letter",
        r"\[subject-case\]",
    ),
    "message:#length": Quirk(
        "Short lines in commit messages",
        "Keep each line of a commit message within {name} characters",
        "commitlint refuses longer lines",
        r"(?:header|lines) must not be longer than (\d+)",
    ),
    "step:mise trust": Quirk(
        "Trust the mise config first",
        "In a new checkout or worktree, run `mise trust` before anything else",
        "mise refuses a config file that it has not been told to trust",
        r"mise.*are not trusted|trust them with .mise trust",
    ),
    "step:go mod tidy": Quirk(
        "Tidy go.mod first",
        "After changing imports or merging, run `go mod tidy` before building or testing",
        "Go refuses to build with an out-of-date `go.mod`",
        r"updates to go\.mod needed",
        then="go mod tidy",
    ),
    "arity:cargo test": Quirk(
        "One filter for cargo test",
        "Give `cargo test` only one test filter at a time",
        "Cargo rejects a second test name",
        r"unexpected argument '\w[^']*' found",
        r"cargo test",
    ),
    "quirk:pnpm-dashes": Quirk(
        "No double dash with pnpm",
        "Pass flags to a `pnpm` test script without `--` before them",
        "pnpm forwards the `--`, and the test runner then finds no tests",
        r"no tests found|no test files found",
        r"\bpnpm [^|;&]*\btest\S* -- +-",
    ),
    "arity:gh pr diff": Quirk(
        "No paths for gh pr diff",
        "To see part of a pull request's diff, filter the output of `gh pr diff`",
        "`gh pr diff` takes no file paths",
        r"accepts at most 1 arg",
        r"gh pr diff",
    ),
    "route:gh api send comments": Quirk(
        "Replying to a review comment",
        "Reply to a review comment with"
        " `gh api repos/<owner>/<repo>/pulls/<pull>/comments/<comment>/replies`",
        "leaving the pull request's number out of that route gives a 404",
        r"not found|404",
        r"gh api .*pulls/comments/[^/\s]+/replies",
    ),
    "route:gh api fetch comments": Quirk(
        "Fetching one review comment",
        "Fetch one review comment with `gh api repos/<owner>/<repo>/pulls/comments/<comment>`",
        "adding the pull request's number to that route gives a 404",
        r"not found|404",
        r"gh api \S*pulls/[^/\s]+/comments/[\w$<>]+(?![\w/<>])",
    ),
    "quirk:repository": Quirk(
        "Guessed repository names",
        "Instead of guessing this repository's name, run `gh repo view --json nameWithOwner`",
        "`gh` calls fail with a wrong owner or name",
        r'could not resolve to a repository|"not_found","path":\["repository"\]',
        then=rf"gh repo view --json|{_GIT}remote",
    ),
    "name:gh --label": Quirk(
        "Guessed labels",
        "Check `gh label list` before passing `--label` to `gh`",
        "a label that this repository does not have fails the whole command",
        r"could not add label",
    ),
}
QUIRKS = _OF_THE_MACHINE | _OF_ANY_MACHINE
_ERRORS = {name: Screened(f"(?im){quirk.error}") for name, quirk in QUIRKS.items()}
# Single quotes and quoted heredocs keep the shell away from backticks and `$`. Double quotes are
# matched so that an apostrophe inside them opens nothing.
_SHIELDED = re.compile(
    r"""(?s)(?:"\$\(cat )?<<-? ?['"](\w+)['"].*?(?:\n\s*\1\b(?:\s*\)")?|\Z)"""
    r"""|("(?:[^"\\]|\\.)*")|'[^']*'?"""
)


def match(failure: Failure) -> Match | None:
    for name, quirk in QUIRKS.items() if not failure.call.tool else ():
        if not (said := _ERRORS[name].search(failure.error)):
            continue
        command, later = failure.call.text, "\n".join(call.text for call in failure.call.later)
        if name in ("quirk:backticks", "quirk:dollar"):
            command = _SHIELDED.sub(lambda found: (found[2] or "").replace('\\"', ""), command)
        if re.search(quirk.command, command) and re.search(quirk.then, later):
            return Match(
                failure, name.partition("#")[0], " ".join(said.groups()) or "-", detail=name
            )
    return None


def word(case: Case) -> Lesson | None:
    typical = case.by(lambda match: match.detail)[0].typical
    quirk = QUIRKS[typical.detail]
    if case.sessions_that_ran(quirk.refuted_by) or not is_lasting(typical.wrong):
        return None
    name, _, pattern = typical.wrong.partition(" ")
    advice, cause = (
        text.format(name=name, pattern=pattern) for text in (quirk.advice, quirk.cause)
    )
    return Lesson(
        quirk.title,
        _symptom(typical.failure, typical.detail),
        f"{advice}: {cause}.",
        # The fix is known, so it is enough that the work went on.
        proven=any(not call.failed for match in case.matches for call in match.failure.call.later),
        personal=typical.detail in _OF_THE_MACHINE,
    )


def _symptom(failure: Failure, name: str) -> str:
    """The line of the error that showed the quirk. The rule has its cause."""
    said = _ERRORS[name].search(failure.error)
    start = failure.error.rfind("\n", 0, said.start() + 1) + 1 if said else 0
    return quoted(failure.error[start:].partition("\n")[0])


RULE = Rule(match, word, built_in_advice=True)
