"""One command as a guard sees it: in one spelling, and with what its wrappers and runners start."""

import re
from collections.abc import Iterable, Iterator, Sequence
from posixpath import basename
from typing import NamedTuple, Self

from ..text.command import PLACING, head_of, is_flag, word_set
from ..text.shell import parse

ANY = "…"  # in a pattern, it stands for any text within one word

# Programs that run the rest of their line, each with its options that take a value.
_WRAPPERS = {
    "command": "",
    "env": "-u -C",
    "exec": "",
    "nice": "-n",
    "nohup": "",
    "rtk": "",
    "sudo": "-u -g",
    "time": "-f -o",
    "timeout": "-k -s",
    "xargs": "-I -n -P -L -d -a",
}
# A runner finds the program itself, so what it starts may not be the one on the PATH.
_RUNNER = re.compile(
    r"(?:npx|pnpx|bunx|uvx|(?:npm|pnpm|yarn|bundle) exec|(?:pnpm|yarn) dlx|python[\d.]* -m"
    r"|(?:uv|poetry|pipenv|pdm) run)(?: -y| --yes| --)* (?=\w)"
    # Any other word here may be the name of a script.
    r"|(?:pnpm|yarn) (?=(?:vitest|jest|mocha|tsc|eslint|prettier|biome|playwright|prisma) )"
)
# For these, `-rf` is `-r -f`. For others, such as `go` and `find`, it may be one option.
JOINS_FLAGS = word_set("cat chmod chown cp curl docker git grep ls mv perl rg rm sed tar")
# After one of these letters, the rest of the word is a value: `-uno` has no `-n`.
_TAKES_THE_REST = {
    ("curl",): "XHAFTdeou",
    ("docker",): "euw",
    ("git",): "BGSXbeo",
    ("git", "commit"): "CFScmtu",
    ("git", "status"): "u",
    ("grep",): "ef",
    ("perl",): "IMem",
    ("rg",): "Tegt",
    ("sed",): "e",
}
# Other spellings of an option, by the start of the command.
_SPELLINGS = {
    ("docker", "compose"): {"--volumes": "-v"},
    ("docker-compose",): {"--volumes": "-v"},
    ("git", "add"): {"--all": "-A", "-n": "--dry-run"},
    ("git", "clean"): {"-f": "--force", "-n": "--dry-run"},
    ("git", "commit"): {"-n": "--no-verify", "--all": "-a"},
    ("git", "push"): {"-f": "--force", "+": "--force", "-n": "--dry-run"},  # as in `+main`
    ("npm",): {"-g": "--global"},
    ("rm",): {"-R": "-r", "--recursive": "-r", "--force": "-f"},
}
_SHORT_SUBCOMMANDS = {("npm", "i"): "install", ("npm", "t"): "test", ("pnpm", "i"): "install"}
_TAKES_TEXT = {"git": ("-m", "--message", "--grep"), "grep": ("-e",), "rg": ("-e",)}
_COMPOSE_OPTIONS = word_set("-f --file -p --project-name --profile --env-file")
_VARIABLE = re.compile(r"[A-Za-z_]\w*=")


class Command(NamedTuple):
    """One program with its arguments, in one spelling."""

    program: str
    operands: list[str]  # its subcommands too, and the values that follow options
    flags: list[str]  # one that comes before the subcommand has its value: `-C=folder`
    variables: list[str]  # NAME=value
    placed: bool  # an option such as `-C` came before the subcommand
    values: dict[str, str]  # the word after each long option
    by_runner: bool = False

    @classmethod
    def of(cls, words: Sequence[str], variables: Iterable[str] = ()) -> Self:
        program, rest = words[0].removeprefix("./"), list(words[1:])
        name = basename(program)
        operands: list[str] = []
        flags: list[str] = []
        values: dict[str, str] = {}
        placed = False
        while rest:
            word = rest.pop(0)
            if word == "--":
                operands += [word, *rest]
                break
            if not is_flag(word):
                operands.append(word if operands else _SHORT_SUBCOMMANDS.get((name, word), word))
                continue
            following = rest[0] if rest else ANY
            if not operands and word.partition("=")[0] in PLACING and _has_subcommands(name):
                placed = True
                if "=" not in word and not is_flag(following):
                    word, rest = f"{word}={following}", rest[1:]
            flags += _taken_apart(word, name, operands)
            if len(flags[-1]) > 2:
                values[word] = following
            if flags[-1] in _TAKES_TEXT.get(name, ()):
                del rest[:1]
        usual = spellings(name, operands)
        flags = [usual.get(flag, flag) for flag in flags]
        return cls(program, operands, flags, list(variables), placed, values)


def unwrapped(words: Sequence[str], variables: list[str]) -> Iterator[Command]:
    """The command as it was typed, and then each command that it amounts to."""
    yield (command := Command.of(words, variables))
    name, rest = basename(words[0]), list(words[1:])
    runner = _RUNNER.match(f"{' '.join([name, *rest])} ")
    started = ["pip", *rest] if name == "pip3" else words[runner[0].count(" ") :] if runner else []
    if started:
        yield from (inner._replace(by_runner=True) for inner in unwrapped(started, variables))
    elif name == "find" and (action := next((w for w in rest if w in ("-exec", "-execdir")), "")):
        if inner := rest[rest.index(action) + 1 :]:
            yield from unwrapped(inner, variables)
    elif [name, *command.operands[:1]] == ["git", "push"]:
        branches = [re.sub(r"^\+?(?:[^:]+:)?(?:refs/heads/)?", "", w) for w in command.operands]
        forced = ["--force" for word in command.operands if word.startswith("+")]
        yield command._replace(operands=branches, flags=command.flags + forced)
    elif [name, *rest[:1]] == ["docker", "compose"] and _COMPOSE_OPTIONS & {*rest[1:2]}:
        yield from unwrapped([words[0], "compose", *rest[3:]], variables)
    elif name in _WRAPPERS and not (name == "command" and rest[:1] in (["-v"], ["-V"])):
        yield from _wrapped(name, rest[1:] if rest[:1] == ["proxy"] else rest, variables)


def spellings(program: str, operands: Sequence[str]) -> dict[str, str]:
    return _SPELLINGS.get((program, *operands[:1])) or _SPELLINGS.get((program,), {})


def other_words(program: str, operands: Sequence[str]) -> dict[str, str]:
    """Every word of this command that is read as another."""
    short = {a: b for (name, a), b in _SHORT_SUBCOMMANDS.items() if name == program}
    return spellings(program, operands) | short | {"pip3": "pip"}


def _wrapped(wrapper: str, rest: list[str], variables: list[str]) -> Iterator[Command]:
    while rest and (rest[0].startswith("-") or rest[0][:1].isdigit() or _VARIABLE.match(rest[0])):
        word = rest.pop(0)
        if word in _WRAPPERS[wrapper].split():
            del rest[:1]
        elif _VARIABLE.match(word):
            variables = [*variables, word]
    if len(rest) == 3 and rest[0] in ("sh", "bash", "zsh") and rest[1] in ("-c", "-lc"):
        for segment in parse(rest[2]):
            if segment.program == "cd":
                break  # The rest may run outside the project.
            yield from unwrapped(segment.words, [*variables, *segment.env])
    elif rest:
        yield from unwrapped(rest, variables)


def _taken_apart(flag: str, program: str, operands: Sequence[str]) -> list[str]:
    """`-a` and `-mfix` of `-amfix`."""
    if program not in JOINS_FLAGS or not re.fullmatch(r"-[A-Za-z]{2,}", flag):
        return [flag]
    takers = _TAKES_THE_REST.get((program, *operands[:1])) or _TAKES_THE_REST.get((program,), "")
    last = next((at for at, letter in enumerate(flag) if letter in takers), len(flag) - 1)
    return [f"-{letters}" for letters in (*flag[1:last], flag[last:])]


def _has_subcommands(program: str) -> bool:
    return len(head_of([program, "subcommand"])) > 1
