"""One command as a guard sees it: in one spelling, and with what its wrappers and runners start."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from posixpath import basename
from typing import NamedTuple, Self

from ..text.command import PLACING, head_of, is_flag, word_set
from ..text.shell import parse

ANY = "…"  # in a pattern, it stands for any text within one word

# Programs that run the rest of their line, each with its options that take a value.
_WRAPPERS = {
    "caffeinate": "-t -w",
    "command": "",
    "cross-env": "",
    "doas": "-u",
    "env": "-u -C",
    "exec": "",
    "nice": "-n",
    "nohup": "",
    "rtk": "",
    "setsid": "",
    "stdbuf": "-i -o -e",
    "sudo": "-u -g",
    "time": "-f -o",
    "timeout": "-k -s",
    "xargs": "-I -n -P -L -d -a",
}
# A runner finds the program itself, so what it starts may not be the one on the PATH.
_OPTIONS = (
    r"(?>(?: (?:--(?:with|from|package|python|extra|group|filter|workspace)|-[pFw]) \S+"
    r"| (?!--(?:dir|directory|project|prefix|cwd)\b|-C )-\S*+)*)"
)
_RUNNER = re.compile(
    rf"(?:npx|pnpx|bunx|bun x|uvx|uv tool run|(?:npm|pnpm|yarn|bundle){_OPTIONS} (?:exec|dlx)"
    rf"|python[\d.]*(?: -[BIOu])* -m|(?:uv|poetry|pipenv|pipx|pdm) run){_OPTIONS} (?=\w)"
    r"|(?:mise (?:exec|x)|dotenv|(?:dotenvx|op|doppler) run)(?: \S+)*? -- |direnv exec \S+ "
    # Any other word here may be the name of a script.
    rf"|(?:pnpm|yarn|bun){_OPTIONS} "
    r"(?=(?:vitest|jest|mocha|tsc|eslint|prettier|biome|playwright|prisma) )"
)
# Another name of a program: `pip3`, `vitest@latest`, or the project's own copy.
_OTHER_NAME = re.compile(r"(pip)3[\d.]*|(\w[\w-]*)@\S+|\S*(?:node_modules/\.|venv/)bin/([\w.-]+)")
_RTK_MODES = word_set("proxy err test summary")  # each is followed by a whole command
_FIND_ACTIONS = word_set("-exec -execdir -ok -okdir")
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
_SPELLINGS: dict[tuple[str, ...], dict[str, str]] = {
    ("docker", "compose"): {"--volumes": "-v"},
    ("docker-compose",): {"--volumes": "-v"},
    ("git", "add"): {"--all": "-A", "-n": "--dry-run"},
    ("git", "clean"): {"-f": "--force", "-n": "--dry-run"},
    ("git", "commit"): {"-n": "--no-verify", "--all": "-a"},
    ("git", "push"): {"-f": "--force", "+": "--force", "-n": "--dry-run"},  # as in `+main`
    ("npm",): {"-g": "--global", "-v": "--version"},
    **{(program,): {"-v": "--version"} for program in ("node", "pnpm", "yarn", "bun")},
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
    runner: str = ""  # the program that was typed, if that found this one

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
    if started := _started(name, words):
        yield from (inner._replace(runner=name) for inner in unwrapped(started, variables))
    elif name == "find":
        for at in (at for at, word in enumerate(rest, 1) if word in _FIND_ACTIONS):
            if inner := list(takewhile(lambda word: word not in (";", "\\;", "+"), rest[at:])):
                yield from unwrapped(inner, variables)
    elif [name, *command.operands[:1]] == ["git", "push"]:
        branches = [re.sub(r"^\+?(?:[^:]+:)?(?:refs/heads/)?", "", w) for w in command.operands]
        forced = ["--force" for word in command.operands if word.startswith("+")]
        yield command._replace(operands=branches, flags=command.flags + forced)
    elif [name, *rest[:1]] == ["docker", "compose"] and _COMPOSE_OPTIONS & {*rest[1:2]}:
        yield from unwrapped([words[0], "compose", *rest[3:]], variables)
    elif name in _WRAPPERS and not (name == "command" and rest[:1] in (["-v"], ["-V"])):
        has_mode = name == "rtk" and not _RTK_MODES.isdisjoint(rest[:1])
        yield from _wrapped(name, rest[1:] if has_mode else rest, variables)


def spellings(program: str, operands: Sequence[str]) -> dict[str, str]:
    return _SPELLINGS.get((program, *operands[:1])) or _SPELLINGS.get((program,), {})


def other_words(program: str, operands: Sequence[str]) -> dict[str, str]:
    """Every word of this command that is read as another."""
    short = {a: b for (name, a), b in _SHORT_SUBCOMMANDS.items() if name == program}
    return spellings(program, operands) | short | {"pip3": "pip"}


def other_spellings(flag: str) -> Iterator[str]:
    """The commands that have another spelling of this option, each with that spelling."""
    for start, known in _SPELLINGS.items():
        yield from (" ".join([*start, other]) for other, usual in known.items() if usual == flag)


def _started(name: str, words: Sequence[str]) -> list[str]:
    if other := _OTHER_NAME.fullmatch(words[0]) or _OTHER_NAME.fullmatch(name):
        return [next(filter(None, other.groups())), *words[1:]]
    if name == "docker-compose":
        return ["docker", "compose", *words[1:]]
    line = " ".join(word.replace(" ", "_") or "_" for word in (name, *words[1:]))
    return list(words[runner[0].count(" ") :]) if (runner := _RUNNER.match(f"{line} ")) else []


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
