"""The parts of a command: its head, flags and operands."""

import re
from collections.abc import Sequence
from functools import lru_cache

Words = Sequence[str]

_LONGEST_HEAD = 9  # words, with the options among them


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# They have no subcommands, and their exit status is often just their answer.
VIEWERS = word_set(
    "cat head tail less grep egrep fgrep rg ag sed awk cut sort uniq tr wc nl ls tree find fd stat"
    " file du df diff cmp comm jq yq od xxd hexdump base64 echo printf pwd date which where type"
    " test [ true false sleep wait ps pgrep lsof tee xargs read basename dirname realpath readlink"
    " printenv column strings dir findstr Get-Content Get-ChildItem Select-String Select-Object"
)
# They serve the command after them, and are seldom the one that failed.
CHORES = word_set(
    "cd pushd popd export unset set local declare source . eval mkdir rm rmdir cp mv ln touch chmod"
    " kill pkill exit return break continue"
)
LOOKING = word_set(
    "view list ls show status diff log logs get help version info describe inspect search grep"
    " blame branch rev capture ps doc why checks which rev-parse ls-files check-ignore"
)
# After one of these come its objects, not further subcommands.
_VERBS = LOOKING | word_set(
    "add api build check checkout clone close comment commit create delete down edit fetch install"
    " lint merge open pull push rebase remove reset restore rm send start stop switch tag test up"
    " update vet wait"
)
# A runner's word for "what follows is the real command".
RUNS = word_set("run exec x dlx -m --")
TASK_RUNNERS = word_set("make just task mise rake npm pnpm yarn bun")
_NAMES_A_TASK = RUNS | TASK_RUNNERS
# Options that come before the subcommand, and take a value.
PLACING = word_set(
    "-C -F -f -w -c -p -pl --filter --prefix --cwd --dir --directory --workspace --project"
)
_FOLDERS = word_set("src lib tests app apps packages scripts pkg cmd internal examples")
INTERPRETER = re.compile(r"(python[\d.]*|py|node|bun|deno|tsx|ruby|php|perl|bash|sh|zsh|pwsh)$")
SCRIPT = re.compile(r"[\w./~-]+\.(py|[cm]?[jt]s|rb|php|pl|sh|ps1)$")
_NAME = re.compile(r"[a-z][a-zA-Z0-9]*([:_-][a-zA-Z][a-zA-Z0-9]*){0,2}$|:[\w:-]+$")
_FLAG = re.compile(r"--?[A-Za-z][\w.:-]*(=|$)")
_ROUTE_ID = re.compile(r"(?<=/)(([a-z]+?)s?)/(?:\d+|\$\{?\w+\}?)(?=[/?]|$)")
_PURPOSES = {
    "format": r"fmt|format|prettier|\bblack\b|spotless|\bfix\b|--write",
    "types": r"type.?check|check.?types|\btypes\b|\btsc\b|mypy|pyright",
    "lint": r"lint|\bruff\b|clippy|biome|rubocop|flake8",
    "test": r"test|\br?spec\b|jest|phpunit|mocha",
    "install": r"\b(install|sync|restore)\b|^\w+ (i|ci)\b|^(yarn|bundle)$|\b(deps|pub).get",
    "generate": r"\bgen(erate)?\b|codegen",
    "build": r"build|compile|assemble",
}


def is_flag(word: str) -> bool:
    return word[:1] == "-" and _FLAG.match(word) is not None


def is_route(word: str) -> bool:
    return (
        word.count("/") >= 2
        and re.fullmatch(r"[\w:${}-][\w/:.${}-]+(\?\S*)?|/[\w/-]+", word) is not None
    )


def general_route(route: str) -> str:
    """`pulls/<pull>/files` for `pulls/12/files`."""
    return _ROUTE_ID.sub(r"\1/<\2>", route)


def is_text(word: str) -> bool:
    """A message, a pattern or inline code."""
    return " " in word or "\n" in word


def name_of(word: str) -> str:
    """A flag without its value, or a program without its folder."""
    return word.partition("=")[0] if is_flag(word) else word.rpartition("/")[2]


def head_of(words: Words) -> list[str]:
    """The program and its subcommands: `gh pr diff` of `gh pr diff 12 --stat`."""
    return _head_of(*words[:_LONGEST_HEAD]).copy()


@lru_cache(maxsize=512)
def _head_of(*words: str) -> list[str]:
    head, program = [words[0]], words[0].rpartition("/")[2]
    if program in VIEWERS or program in CHORES:
        return head
    room, rest = 3 if program in ("npx", "bunx", "uvx") else 2, iter(words[1:])
    for word in rest:
        first = len(head) == 1
        if INTERPRETER.match(head[-1].rpartition("/")[2]) and (word == "-m" or SCRIPT.match(word)):
            head.append(word)
        elif first and word in PLACING:
            next(rest, None)
        elif first and (word == "--no-pager" or (is_flag(word) and "=" in word)):
            continue
        elif _NAME.match(word) and (word not in _FOLDERS or head[-1] in _NAMES_A_TASK):
            head.append(word)
            room -= word not in RUNS
            runs_tests = word == "run" and head[-2].endswith("test")  # a filter follows
            if word in _VERBS or word in VIEWERS or runs_tests or not room:
                break
        else:
            break
    return head


def is_same_command(one: Words, other: Words) -> bool:
    """Whether they have one head, though an option among its words may hide the rest of it."""
    if one[0] != other[0]:
        return False
    short, long = sorted((head_of(one), head_of(other)), key=len)
    return short == long[: len(short)] and all(word in one and word in other for word in long)


def arguments_of(words: Words) -> list[str]:
    """All but the head, with `--flag=value` as two words."""
    rest = list(words)
    for word in head_of(words):
        rest.remove(word)
    return values_apart(rest)


def values_apart(words: Words) -> list[str]:
    return [part for word in words for part in (word.split("=", 1) if is_flag(word) else [word])]


def operands_of(words: Words) -> list[str]:
    return [word for word in arguments_of(words) if not word.startswith("-")]


def purpose_of(command: str) -> str:
    """Which everyday job a command does, whichever tool does it; empty for any other."""
    command = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", command).lower()  # `generateSources`
    return next((name for name, words in _PURPOSES.items() if re.search(words, command)), "")
