"""The parts of a command, and what sort of work it does, judged by its words alone."""

import re
from collections.abc import Sequence

from ..shell import Segment

Words = Sequence[str]


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# They have no subcommands, and their exit status is often just their answer.
VIEWERS = _set(
    "cat head tail less grep egrep fgrep rg ag sed awk cut sort uniq tr wc nl ls tree find fd stat"
    " file du df diff cmp comm jq yq od xxd hexdump base64 echo printf pwd date which where type"
    " test [ true false sleep wait ps pgrep lsof tee xargs read basename dirname realpath readlink"
    " printenv column strings dir findstr Get-Content Get-ChildItem Select-String Select-Object"
)
# They serve the command after them, and are seldom the one that failed.
CHORES = _set(
    "cd pushd popd export unset set local source . mkdir rm rmdir cp mv ln touch chmod kill pkill"
    " exit return break continue"
)
_INTERPRETERS = re.compile(r"(python[\d.]*|py|node|bun|deno|tsx|ruby|php|perl|bash|sh|zsh|pwsh)$")
_SCRIPT = re.compile(r"[\w./~-]+\.(py|[cm]?[jt]s|rb|php|pl|sh|ps1)$")
_LOOKING = _set(
    "view list ls show status diff log logs get help version info describe inspect search grep"
    " blame branch rev-parse ls-files remote ps doc why checks which"
)
# After one of these come its objects, not further subcommands.
_VERBS = _LOOKING - {"remote"} | _set(
    "add build check checkout clone close comment commit create delete down edit fetch install"
    " lint merge open pull push rebase remove reset restore rm send start stop switch tag test up"
    " update vet api"
)
_RUNS = _set("run exec x dlx -m")
_NAME = re.compile(r"[a-z][a-zA-Z0-9]*([:_-][a-zA-Z][a-zA-Z0-9]*){0,2}$|:[\w:-]+$")
_FLAG = re.compile(r"--?[A-Za-z][\w.:-]*(=|$)")
# Options that come before the subcommand and say where it runs.
PLACING = _set("-C -F -f -w -c -p --filter --prefix --cwd --dir --directory --workspace --project")
_WEAKENING = re.compile(
    r"(^| )(sudo|doas|--no-verify|--no-gpg-sign|--force\S*|--admin|--insecure|--ignore\S*"
    r"|--exclude\S*|--deselect|--no-check\S*|--no-strict\S*|--break-system-packages|--unsafe\S*"
    r"|--pass-?with-?no-?tests|--allow-(dirty|empty)|--update-?snapshots?|--exit-zero"
    r"|--dangerously\S*|--accept-data-loss|\S*skip\S*|HUSKY=0|LEFTHOOK=0|\S*NO_?VERIFY\S*"
    r"|\S*REJECT_UNAUTHORIZED\S*|\S*(hooksPath|gpgsign|sslVerify)=\S*|\S*ALLOW_\S*=\S*)( |$)",
    re.IGNORECASE,
)
_WEAKENING_LETTERS = {"git": "-f -D -n", "curl": "-k", "gradle": "-x", "gradlew": "-x"}
_REWRITING = _set("checkout switch stash restore reset revert merge rebase pull apply cherry-pick")


def is_flag(word: str) -> bool:
    return word.startswith("-") and _FLAG.match(word) is not None


def name_of(word: str) -> str:
    """A flag without its value, or a program without its folder."""
    return word.partition("=")[0] if is_flag(word) else word.rpartition("/")[2]


def head_of(words: Words) -> list[str]:
    """The program and its subcommands: `gh pr diff` of `gh pr diff 12 --stat`."""
    head, program = [words[0]], name_of(words[0])
    if program in VIEWERS or program in CHORES:
        return head
    room, rest = 2, iter(words[1:])
    for word in rest:
        first = len(head) == 1
        if first and _INTERPRETERS.match(program) and (word == "-m" or _SCRIPT.match(word)):
            head.append(word)
        elif first and word in PLACING:
            next(rest, None)
        elif first and (word == "--no-pager" or word.partition("=")[0] in PLACING):
            continue
        elif _NAME.match(word):
            head.append(word)
            room -= word not in _RUNS
            if word in _VERBS or not room:
                break
        else:
            break
    return head


def arguments_of(words: Words) -> list[str]:
    """All but the head, with `--flag=value` as two words."""
    rest = list(words)
    for word in head_of(words):
        rest.remove(word)
    return [part for word in rest for part in (word.split("=", 1) if is_flag(word) else [word])]


def operands_of(words: Words) -> list[str]:
    return [word for word in arguments_of(words) if not word.startswith("-")]


def only_looks(words: Words) -> bool:
    return name_of(words[0]) in VIEWERS or head_of(words)[-1] in _LOOKING or asks_for_help(words)


def asks_for_help(words: Words) -> bool:
    return "--help" in words or "--version" in words or words[-1] in ("-h", "help", "version")


def is_work(segment: Segment) -> bool:
    return segment.program not in VIEWERS and segment.program not in CHORES


def weakens_a_check(program: str, added: str) -> bool:
    letters = _WEAKENING_LETTERS.get(program, "").split()
    return bool(_WEAKENING.search(added)) or any(word in letters for word in added.split())


def changes_sources(segment: Segment) -> bool:
    """Whether it is an edit made through the shell."""
    if any(not is_scratch(path) for path in segment.writes):
        return True
    program, words = segment.program, segment.words
    if program in ("sed", "perl"):
        return any(re.match(r"-[0a-z]*i", word) for word in words)
    if program == "git":
        return head_of(words)[-1] in _REWRITING or "stash" in words
    if _INTERPRETERS.match(program):
        return words[1:] in ((), ("-",)) or any("write" in word for word in words)
    return program in ("patch", "apply_patch", "mv")


def is_scratch(path: str) -> bool:
    """Whether writing there leaves the project's behaviour as it was."""
    return path.endswith((".log", ".md", ".out")) or path.startswith(
        ("/tmp/", "/private/", "/var/folders/", "/dev/", "$TMPDIR")
    )
