"""Ways in which a shell or a standard tool trips over a line. Each is one lesson."""

import re
from functools import cache
from typing import NamedTuple

from ...text.shell import Segment
from .intent import is_work


class Quirk(NamedTuple):
    cue: str  # plain text in the complaint
    error: str  # a pattern for the complaint; its group, if it has one, is the culprit
    cause: str  # a pattern for the culprit, in the command less the text that is safely quoted
    safe: tuple[str, str]  # plain text in, and a pattern for, a command that does it safely
    title: str
    rule: str  # may name `{heads}`, `{culprit}` and `{example}`
    personal: bool = False


_MOST_READ = 5000  # characters of a command
_SHELL = r"^\S*(?:sh|\(eval\)):"
QUIRKS = {
    "backticks": Quirk(
        "",
        rf"{_SHELL}.*(?:not found|no such file|unmatched|parse error|syntax error|unexpected eof"
        r"|permission denied|is a directory)",
        r"""(?:^[^"]*(?:"[^"]*"[^"]*)*"[^"`]*|<<-? ?\w[^`]*)(?<!\\)(`[^`\n]*)""",
        ("`", r"'[^'\"\n]*`|<<-? ?'[^`]*`"),
        "Backticks inside double quotes",
        "Put text that holds backticks in single quotes or a file when passing it to {heads}:"
        " inside double quotes the shell runs it as a command.",
    ),
    "glob": Quirk(
        "",
        rf"{_SHELL}.*(?:no matches found|bad pattern): (.+)",
        r"[*?\[(]",
        ("=", r"""=['"][^'"\s]*\*|\?\w+=[^'"\s]*['"]"""),
        "Unquoted patterns in zsh",
        "Quote arguments that hold `*`, `?` or `[`{example}: zsh aborts a command whose glob"
        " matches nothing.",
        personal=True,
    ),
    "cmdlet": Quirk(
        "",
        rf"{_SHELL}.* ((?-i:[A-Z][a-z]+-[A-Z]\w+)): command not found",
        "",
        ("-Command", r"(?:powershell|pwsh)\b"),
        "PowerShell cmdlets in bash",
        "Use POSIX commands, or `powershell -Command`, in place of cmdlets such as `{culprit}`:"
        " the shell is bash.",
        personal=True,
    ),
    "parentheses": Quirk(
        "",
        rf"{_SHELL}.*(?:unexpected token .\(|unknown file attribute|number expected)",
        r"""(?<= )[^\s"]*/\(\w[^\s"]*""",
        ("/(", r"""['"][^'"\s]*/\("""),
        "Parentheses in paths",
        "Quote paths that hold parentheses{example}: the shell reads them as syntax.",
    ),
    "dollar": Quirk(
        "such file",
        r"/\.*(?:\w+)?'?: no such file",
        r"^(?![^=]*=|.*\bfor ).*? ([\w./]*/\$[a-z]\w*\.[\w$.]+)",
        ("/$", r"'[^'\s]*/\$"),
        "`$` in paths",
        "Single-quote paths that hold `$`{example}: the shell expands it as a variable.",
    ),
    "bang": Quirk(
        "\\!",
        r"\\!",
        r"(?<!\\)!=?",
        ("not", r"\| ?not\b"),
        "`!` in inline code",
        "Avoid `!` and `!=` in inline code for {heads}, since the shell tool turns `!` into `\\!`:"
        " negate in another way, or put the code in a file.",
    ),
    "reserved": Quirk(
        "",
        rf"{_SHELL}.*read-only variable: (\w+)",
        "",
        ("$?", r"\b\w+=\$\?"),
        "A variable that zsh reserves",
        "Do not name a shell variable `{culprit}`, which is read-only in zsh: use another name,"
        " such as `rc`.",
        personal=True,
    ),
    "path": Quirk(
        "",
        rf"{_SHELL}.*command not found",
        r"(?:^|[;&\n] *)path=|\bfor path in\b|\bread (?:[\w-]+ )*path\b",
        ("for ", r"\bfor \w+ in\b"),
        "A variable named `path` in zsh",
        "Do not name a shell variable `path`: zsh ties it to `PATH`, so no command is found"
        " after it.",
        personal=True,
    ),
    "equals": Quirk(
        "",
        rf"{_SHELL}\d+: =+\S* not found",
        r"(?<= )==\S*",
        ("==", r"""echo ['"]=="""),
        "Unquoted `==` in zsh",
        "Quote words that start with `=`, as in `echo '==='`: zsh looks them up as commands.",
        personal=True,
    ),
    "heredoc": Quirk(
        "",
        rf"{_SHELL}.*(?:temp file for here.document|unexpected eof while looking)",
        r"<<",
        ("-file", r"--(?:body-)?file"),
        "Heredocs fail",
        "Pass text to {heads} in a file or a plain quoted argument: heredocs fail in this shell.",
        personal=True,
    ),
    "scratch": Quirk(
        "",
        rf"{_SHELL}.*(?:not permitted|read-only file system): /tmp/",
        r"/tmp/",
        ("$TMPDIR", r"> ?.?\$TMPDIR"),
        "The sandbox blocks `/tmp`",
        "Write temporary files under `$TMPDIR`: the sandbox blocks writes straight to `/tmp`.",
        personal=True,
    ),
    "dash": Quirk(
        "unrecognized ",
        r"^e?(?:rg|grep): unrecognized (?:flag|option)",
        r"""(?<= )["']-[^"']*""",
        ("- ", r""" -- ['"]-"""),
        "Patterns that start with a dash",
        "Put `-e` or `--` before a pattern that starts with a dash, or {heads} reads it as a flag.",
    ),
    "format": Quirk(
        "printf: ",
        r"printf: -\S*: invalid option",
        r"""(?<=printf )["']-""",
        ("printf", r"""printf (?:-- |["']%s)"""),
        "A `printf` format that starts with a dash",
        "Write `printf -- '---'` or `printf '%s\\n' '---'`: a format that starts with a dash is"
        " read as an option.",
    ),
    "in-place": Quirk(
        "sed: ",
        r'^sed: (?:\d+: "|-I or -i may not|.*extra characters)',
        r"""sed (?:-\w+ )*-\w*i (?!''|"")""",
        ("sed -i", r"""sed -i (?:''|"")"""),
        "`sed -i` on macOS",
        "Write `sed -i ''`, not `sed -i`: this is BSD sed, which takes the next word as a suffix.",
        personal=True,
    ),
    "worktree": Quirk(
        "is already ",
        r"'(main|master|develop|trunk)' is already (?:used by worktree|checked out)",
        r"git (?:-C \S+ )?(?:checkout|switch) ",
        ("origin/", r"(?:checkout -b|switch -c) \S+ origin/"),
        "The main branch is in another worktree",
        "In a worktree, do not check out `{culprit}`, which another one holds: fetch, then branch"
        " from `origin/{culprit}`.",
    ),
    "merge": Quirk(
        "is already ",
        r"failed to run git: .* is already (?:used by worktree|checked out)",
        r"gh pr (merge) .*(?:--delete-branch|-d\b)",
        ("gh pr merge", r"gh pr merge (?!.*(?:--delete-branch|-d\b))"),
        "Merging from a worktree",
        "In a worktree, run `gh pr merge` without `--delete-branch`: the merge goes through, and"
        " then its local clean-up fails.",
    ),
    "rewritten": Quirk(
        "modified by this hook",
        r"files were modified by this hook",
        r"git (?:-C \S+ )?(commit)",
        ("pre-commit", r"pre-commit run"),
        "The commit hook rewrites files",
        "Run `pre-commit run` and stage what it reformats before `git commit`: a hook that"
        " modifies files fails the commit.",
    ),
    "backslashes": Quirk(
        "such file",
        r"\b[a-z]:\w+.*no such file or directory|cd: too many arguments",
        r"(?<= )[A-Za-z]:\\\S*|cd /d ",
        (":/", r""" ["']?[A-Za-z]:/"""),
        "Windows paths in bash",
        "Write Windows paths with forward slashes or in quotes, and `cd` without `/d`: the shell is"
        " bash, which drops bare backslashes.",
        personal=True,
    ),
    "chain": Quirk(
        "statement separator",
        r"not a valid statement separator",
        r"&&",
        ("$env:", r"; "),
        "`&&` in Windows PowerShell",
        "Separate commands with `;`, not `&&`: the shell is Windows PowerShell 5.",
        personal=True,
    ),
}
_CUES = {"sh:", "(eval):", *(quirk.cue for quirk in QUIRKS.values() if quirk.cue)}
# Single quotes and quoted heredocs keep the shell away from these. Double quotes are matched so
# that an apostrophe inside them opens nothing.
_SHIELDED = re.compile(
    r"""(?:"\$\(cat )?<<-? ?['"](\w+)['"].*?\n\s*\1\b(?:\s*\)")?|("(?:[^"\\]|\\.)*")|'[^']*'""",
    re.DOTALL,
)


class Tripped(NamedTuple):
    name: str
    culprit: str
    line: str


def find_quirk(command: str, output: str) -> Tripped | None:
    cues = [cue for cue in _CUES if cue in output]
    if not cues:
        return None
    lines = [line.strip()[:300] for line in output.split("\n") if any(c in line for c in cues)][:8]
    for name, quirk in QUIRKS.items():
        for line in lines:
            if not (said := re.search(quirk.error, line, re.IGNORECASE)):
                continue
            if cause := re.search(quirk.cause, _exposed(name, command[:_MOST_READ])):
                culprit = said[1] if said.lastindex else cause[cause.lastindex or 0]
                return Tripped(name, culprit, line)
    return None


def safe_ways(command: str) -> list[str]:
    """A mark for each quirk that the command comes near, and avoids."""
    return [
        mark
        for mark, cue, pattern in _safe_patterns()
        if cue in command and pattern.search(command)
    ]


@cache
def _safe_patterns() -> list[tuple[str, str, re.Pattern[str]]]:
    return [(f"@{name}", q.safe[0], re.compile(q.safe[1])) for name, q in QUIRKS.items()]


def is_probe(tripped: Tripped, segment: Segment) -> bool:
    """Whether it is a real glob, which found no file."""
    is_literal = re.search(r"^[-@]|\?\w+=|[\[(]", tripped.culprit)
    is_for_files = not is_work(segment) or "/" in tripped.culprit
    return tripped.name == "glob" and is_for_files and not is_literal


def _exposed(name: str, command: str) -> str:
    if name not in ("backticks", "dollar"):
        return command
    return _SHIELDED.sub(lambda found: (found[2] or "").replace('\\"', ""), command)
