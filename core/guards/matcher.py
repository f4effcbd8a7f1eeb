"""What a guard matches: commands that must not be run that way, and files that must not be edited.

`derive.py` makes a `Matcher` from a rule's text. The hook and the trial against history both
apply it through `Matcher.breach`, so the trial shows exactly what the hook would have done.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from posixpath import basename, dirname
from typing import NamedTuple, Self

from msgspec import Struct

from ..text.command import PLACING, VIEWERS, head_of, is_flag, is_text, word_set
from ..text.shell import Segment, parse, resolve
from .words import split

ANY = "…"  # in a pattern, it stands for any text within one word

# An absolute path as seen from the top of the guarded project, or None if it is outside.
Relative = Callable[[str], str | None]

# Programs that run the rest of their line, each with its options that take a value.
_WRAPPERS = {
    "command": "",
    "env": "-u -C",
    "exec": "",
    "nice": "-n",
    "nohup": "",
    "sudo": "-u -g",
    "time": "-f -o",
    "timeout": "-k -s",
    "xargs": "-I -n -P -L -d -a",
}
_SYSTEM_FOLDERS = word_set("/bin /sbin /usr/bin /usr/sbin /usr/local/bin /opt/homebrew/bin")
# For these, `-rf` is `-r -f`. For others, such as `go` and `find`, it may be one option.
_JOINS_FLAGS = word_set("cat chmod chown cp curl docker git grep ls mv perl rg rm sed tar")
# Other spellings of a word, by the start of the command.
_SPELLINGS = {
    ("git", "add"): {"--all": "-A"},
    ("git", "clean"): {"-f": "--force"},
    ("git", "commit"): {"-n": "--no-verify", "--all": "-a"},
    ("git", "push"): {"-f": "--force"},
    ("npm",): {"-g": "--global"},
    ("rm",): {"-R": "-r", "--recursive": "-r", "--force": "-f"},
}
_SHORT_SUBCOMMANDS = {("npm", "i"): "install", ("npm", "t"): "test", ("pnpm", "i"): "install"}
_TAKES_TEXT = {"git": ("-m", "--message", "--grep"), "grep": ("-e",), "rg": ("-e",)}
# What these print was written by the agent. Any other program's output may be a generator's.
_PRINTS_TEXT = word_set("cat echo printf sed awk")
_VARIABLE = re.compile(r"[A-Za-z_]\w*=")


class Command(NamedTuple):
    """One program with its arguments, in one spelling."""

    program: str
    operands: list[str]  # its subcommands too, and the values that follow options
    flags: list[str]  # one that comes before the subcommand has its value: `-C=folder`
    variables: list[str]  # NAME=value
    placed: bool  # an option such as `-C` came before the subcommand
    values: dict[str, str]  # the word after each long option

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
            is_joined = name in _JOINS_FLAGS and re.fullmatch(r"-[A-Za-z]{2,}", word)
            flags += [f"-{letter}" for letter in word[1:]] if is_joined else [word]
            if len(flags[-1]) > 2:
                values[word] = following
            if flags[-1] in _TAKES_TEXT.get(name, ()):
                del rest[:1]
        spellings = _spellings(name, operands)
        flags = [spellings.get(flag, flag) for flag in flags]
        return cls(program, operands, flags, list(variables), placed, values)


class Pattern(Struct, frozen=True, omit_defaults=True):
    """A way to run a command. A command matches if it has all of this, whatever else it has."""

    program: str  # empty for any program
    subcommands: tuple[str, ...] = ()  # its first operands
    operands: tuple[str, ...] = ()  # later ones, in this order
    flags: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    at_root: bool = False  # only when it is run at the top of the project

    @classmethod
    def of(cls, words: Sequence[str], variables: Iterable[str] = ()) -> Self:
        command = Command.of(words, variables)
        depth = sum(not is_flag(word) for word in head_of(words)[1:])
        first, later = command.operands[:depth], command.operands[depth:]
        return cls(command.program, (*first,), (*later,), (*command.flags,), (*command.variables,))

    def __str__(self) -> str:
        early = [flag for flag in self.flags if "=" in flag and flag.partition("=")[0] in PLACING]
        words = [*self.variables, self.program, *(flag.replace("=", " ", 1) for flag in early)]
        words += [*self.subcommands, *(flag for flag in self.flags if flag not in early)]
        return " ".join([*filter(None, words), *(word or "''" for word in self.operands)])

    def matches(self, command: Command) -> bool:
        depth = len(self.subcommands)
        later = iter(command.operands[depth:])
        return (
            self._is_program(command.program)
            and len(command.operands) >= depth
            and all(map(_fits, self.subcommands, command.operands))
            and all(any(_fits(operand, word) for word in later) for operand in self.operands)
            and all(_has_flag(command, flag) for flag in self.flags)
            and all(any(_fits(v, given) for given in command.variables) for v in self.variables)
        )

    def needed_words(self) -> Iterator[str]:
        name = basename(self.program)
        short = {a: b for (program, a), b in _SHORT_SUBCOMMANDS.items() if program == name}
        others = (_spellings(name, self.subcommands) | short).items()
        parts = (self.program, *self.subcommands, *self.operands, *self.flags, *self.variables)
        for word in _whole_words(" ".join(parts)):
            yield "|".join([word, *(other for other, usual in others if usual == word)])

    def _is_program(self, program: str) -> bool:
        if not self.program:
            return basename(program) not in VIEWERS
        is_installed = dirname(program) in _SYSTEM_FOLDERS
        return self.program == program or (is_installed and self.program == basename(program))


class Matcher(Struct, frozen=True, omit_defaults=True):
    commands: tuple[Pattern, ...] = ()
    unless: tuple[Pattern, ...] = ()  # the right ways, where they resemble a wrong one
    # `dist/` is all that is in that folder, and `*.lock` is such a name in any folder.
    files: tuple[str, ...] = ()
    folder: str = ""  # the rule holds only in this folder of the project, and its paths start there

    def breach(self, command: str, edited: Iterable[str], cwd: str, relative: Relative) -> str:
        """The part of a call that breaks the rule, or "". The call is a command, or an edit."""
        paths = [resolve(path, cwd) for path in edited]
        for step in _steps(command, cwd) if command else ():
            if self._forbids(step, relative):
                return " ".join([*step.segment.env, *step.segment.raw])
            if self.files:
                paths += (resolve(path, step.folder) for path in _written(step))
        inside = (self._inside(path, relative) for path in paths if self.files)
        return next((path for path in inside if path and self._protects(path)), "")

    def needed_words(self) -> list[tuple[bool, str]]:
        """A call can break the rule only if it has all the words of one of these.

        Each comes with whether it is a file's, whose words may be in the working folder instead.
        """
        commands = [(False, " ".join(pattern.needed_words())) for pattern in self.commands]
        globs = (glob.replace("*", ANY) for glob in self.files)
        return commands + [(True, " ".join(_whole_words(glob))) for glob in globs]

    def _forbids(self, step: "_Step", relative: Relative) -> bool:
        patterns = [p for p in self.commands if any(map(p.matches, step.commands))]
        if not patterns or "--help" in step.commands[-1].flags:
            return False
        if any(right.matches(command) for right in self.unless for command in step.commands):
            return False
        inside = self._inside(step.folder, relative)
        is_at_root = inside == "" and step.is_folder_known and not step.commands[-1].placed
        return inside is not None and any(is_at_root or not p.at_root for p in patterns)

    def _inside(self, path: str, relative: Relative) -> str | None:
        inside = relative(path)
        return inside if inside is None or not self.folder else below(inside, self.folder)

    def _protects(self, path: str) -> bool:
        return any(_is_within(path.split("/"), _parts(glob)) for glob in self.files)


def below(path: str, folder: str) -> str | None:
    """The path from the folder down, or None if it is not in that folder."""
    prefix = folder.rstrip("/") + "/"
    return path[len(prefix) :] if f"{path}/".startswith(prefix) else None


class _Step(NamedTuple):
    """One simple command of a line."""

    segment: Segment
    commands: list[Command]  # as it was typed, and then without each of its wrappers
    folder: str
    is_folder_known: bool  # false after `cd $DIR`, when `folder` is the last known one
    piped_from: str


def _steps(line: str, folder: str) -> Iterator[_Step]:
    exported: list[str] = []
    previous, is_known = "", True
    for segment in parse(line):
        commands = list(_unwrapped(segment.words, [*exported, *segment.env]))
        piped_from = previous if segment.operator == "|" else ""
        yield _Step(segment, commands, folder, is_known, piped_from)
        previous = segment.program
        if previous == "export":
            exported += segment.words[1:]
        elif previous in ("cd", "pushd", "popd") and not segment.nested:
            target = segment.words[-1]
            is_known = len(segment.words) > 1 and not re.search(r"[$`]|^-", target)
            folder = resolve(target, folder) if is_known else folder


def _unwrapped(words: Sequence[str], variables: list[str]) -> Iterator[Command]:
    yield Command.of(words, variables)
    wrapper, rest = basename(words[0]), list(words[1:])
    if wrapper not in _WRAPPERS or (wrapper == "command" and rest[:1] in (["-v"], ["-V"])):
        return
    while rest and (rest[0].startswith("-") or rest[0][:1].isdigit() or _VARIABLE.match(rest[0])):
        word = rest.pop(0)
        if word in _WRAPPERS[wrapper].split():
            del rest[:1]
        elif _VARIABLE.match(word):
            variables = [*variables, word]
    if len(rest) == 3 and rest[0] in ("sh", "bash", "zsh") and rest[1] in ("-c", "-lc"):
        for segment in parse(rest[2]):
            yield from _unwrapped(segment.words, [*variables, *segment.env])
    elif rest:
        yield from _unwrapped(rest, variables)


def _written(step: _Step) -> Iterator[str]:
    """The files that a command edits by hand."""
    command = step.commands[-1]
    name = basename(command.program)
    if name in _PRINTS_TEXT:
        yield from step.segment.writes
    if name == "tee" and step.piped_from in ("", *_PRINTS_TEXT):
        yield from command.operands
    in_place = any(word.startswith(("-i", "--in-place")) for word in command.flags)
    if name in ("sed", "perl") and in_place:
        yield from [word for word in command.operands if word][1:]  # after the script


def _whole_words(text: str) -> list[str]:
    return [word for word in split(text) if ANY not in word]


def _has_subcommands(program: str) -> bool:
    return len(head_of([program, "subcommand"])) > 1


def _spellings(program: str, operands: Sequence[str]) -> dict[str, str]:
    return _SPELLINGS.get((program, *operands[:1])) or _SPELLINGS.get((program,), {})


def _has_flag(command: Command, flag: str) -> bool:
    name, has_value, value = flag.partition("=")
    for given in command.flags:
        given_name, is_joined, joined = given.partition("=")
        given_value = joined if is_joined else command.values.get(given)
        if given_name == name and not has_value:
            return True
        if given_name == name and given_value and (value == ANY or _fits(value, given_value)):
            return True
    return False


def _fits(pattern: str, word: str) -> bool:
    pattern, word = (text.removeprefix("./").rstrip("/") or text[:1] for text in (pattern, word))
    if ANY not in pattern:
        return pattern == word
    glob = "*".join(re.sub(r"[*?[]", r"[\g<0>]", part) for part in pattern.split(ANY))
    return not is_text(word) and fnmatchcase(word, glob)


def _parts(glob: str) -> list[str]:
    """A bare file name means the one at the top, unless it has a wildcard."""
    parts = glob.strip("/").replace("[", "[[]").split("/")
    return ["**", *parts] if len(parts) == 1 and "*" in glob else parts


def _is_within(path: Sequence[str], glob: Sequence[str]) -> bool:
    """Whether the path, or a folder above it, matches."""
    if not glob:
        return True
    if glob[0] == "**":
        return any(_is_within(path[start:], glob[1:]) for start in range(len(path)))
    return bool(path) and fnmatchcase(path[0], glob[0]) and _is_within(path[1:], glob[1:])
