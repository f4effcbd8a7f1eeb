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
from msgspec.structs import replace

from ..text.command import PLACING, VIEWERS, head_of, is_flag, is_text, word_set
from ..text.shell import Segment, parse, resolve
from .commands import ANY, JOINS_FLAGS, Command, other_spellings, other_words, spellings, unwrapped
from .edits import may_generate, removed, written
from .words import split

# An absolute path as seen from the top of the guarded project, or None if it is outside.
Relative = Callable[[str], str | None]

_SYSTEM_FOLDERS = word_set("/bin /sbin /usr/bin /usr/sbin /usr/local/bin /opt/homebrew/bin")
_CHANGES_NOTHING = word_set("--help --dry-run")
_ASKS, _HAS_OWN_H = word_set("-h -V"), word_set("df du free ls shutdown")
_CHANGES_FOLDER = word_set("-C --prefix --cwd --dir --directory")
# With one of these, a command does not look for its project in the working folder.
_NEEDS_NO_FOLDER = PLACING | word_set("--manifest-path --config --file --root --rootdir --global")
_NEEDS_NO_PROJECT = re.compile(
    r"\S+ (?:help|version|new|init|create|search|login|view|info)\b"
    r"|(?:cargo|go)(?: \+\S+)?(?: (?:un)?install \w|$)"
)
_NOWHERE = f"/{ANY}/{ANY}"  # a folder that cannot be known, and so is in no project
_IN_THE_PROJECT = re.compile(r"\$\{?(?:PWD|\w+_PROJECT_DIR)\b|git rev-parse --show-toplevel")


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

    def may_match(self, command: Command) -> bool:
        """As `matches`, but an option may be in a spelling that we can only guess at."""
        flags = [flag for flag in self.flags if not _may_have_flag(command, flag)]
        # `run` may be written `--run`, or come after an option's value.
        first = [word for word in self.subcommands if f"--{word}" not in command.flags]
        operands = command.operands
        while operands and operands[:1] != first[:1] and operands[0] in command.values.values():
            operands = operands[1:]
        looser = replace(self, subcommands=(*first,), flags=(*flags,))
        return looser.matches(command) or looser.matches(command._replace(operands=operands))

    def needed_words(self) -> Iterator[str]:
        others = other_words(basename(self.program), self.subcommands).items()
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
    # The rule is about finding the program, so another PATH is a cure, and so is `npx` or `uv run`.
    is_about_path: bool = False
    runners: tuple[str, ...] = ()  # those that the rule itself offers as a cure
    is_generated: bool = False  # a program makes the files, so they may be deleted and remade

    def breach(self, command: str, edited: Iterable[str], cwd: str, relative: Relative) -> str:
        """The part of a call that breaks the rule, or "". The call is a command, or an edit."""
        paths = [resolve(path, cwd) for path in edited]
        steps = list(_steps(command, cwd)) if command else []
        for done, step in enumerate(steps, 1):
            if self._forbids(step, relative):
                return " ".join([*step.segment.env, *step.segment.raw])
            if self.files:
                last = step.commands[-1]
                changed = [*written(last, step.segment.writes, step.piped_from)]
                later = (each.commands[-1] for each in steps[done:])
                if not (self.is_generated and any(map(may_generate, later))):
                    changed += removed(last)
                paths += (resolve(path, step.folder) for path in changed if step.knows(path))
        inside = (self._inside(path, relative) for path in paths if self.files)
        return next((path for path in inside if path and self._protects(path)), "")

    def needed_words(self) -> list[tuple[bool, str]]:
        """A call can break the rule only if it has all the words of one of these.

        Each comes with whether it is a file's, whose words may be in the working folder instead.
        """
        needed = [" ".join(pattern.needed_words()) for pattern in self.commands]
        for pattern in self.commands:
            needed += () if pattern.program else other_spellings(pattern.flags[0])
        commands = [(False, words) for words in needed]
        globs = (glob.replace("*", ANY) for glob in self.files)
        return commands + [(True, " ".join(_whole_words(glob))) for glob in globs]

    def _forbids(self, step: "_Step", relative: Relative) -> bool:
        commands = [each for each in step.commands if not self._is_cured_by(each.runner)]
        found = [(p, each) for p in self.commands for each in commands if p.matches(each)]
        if not found or any(right.may_match(each) for right in self.unless for each in commands):
            return False
        if self.is_about_path and any(v.startswith("PATH=") for v in commands[-1].variables):
            return False
        return any(self._applies(pattern, each, step, relative) for pattern, each in found)

    def _is_cured_by(self, runner: str) -> bool:
        return bool(runner) and (self.is_about_path or runner in self.runners)

    def _applies(self, pattern: Pattern, given: Command, step: "_Step", relative: Relative) -> bool:
        """Whether a command that matches does anything, and does it where the rule holds."""
        named = {flag.partition("=")[0] for flag in pattern.flags}
        further = {name: value for name, _, value in (f.partition("=") for f in given.flags)}
        further = {name: value for name, value in further.items() if name not in named}
        asks_only = _CHANGES_NOTHING & {*step.commands[-1].flags} - named
        has_no_work = len(given.operands) == len(pattern.subcommands) and len(further) == 1
        is_a_question = has_no_work and given.program not in _HAS_OWN_H and _ASKS & further.keys()
        if asks_only or is_a_question or ("--version" in further and not given.operands):
            return False
        folder = step.folder
        for name in _CHANGES_FOLDER & further.keys() if given.placed else ():
            folder = _moved(folder, further[name])[0]
        inside = self._inside(folder, relative)
        if not pattern.at_root:
            return inside is not None
        is_free = _NEEDS_NO_PROJECT.match(" ".join([given.program, *given.operands]))
        is_free_too = given.placed or not _NEEDS_NO_FOLDER.isdisjoint(further)
        is_bound = not is_free_too and bool(pattern.subcommands or not is_free)
        return inside == "" and step.is_folder_known and is_bound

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
    is_folder_known: bool  # if not, `folder` only says whether it is in the project
    piped_from: str

    def knows(self, path: str) -> bool:
        return not re.search(r"[$`]", path) and (self.is_folder_known or path.startswith("/"))


def _steps(line: str, folder: str) -> Iterator[_Step]:
    exported: list[str] = []
    previous = ""
    # By subshell, the folders that it has been in, each with whether it is known.
    visited: dict[tuple[int, ...], list[tuple[str, bool]]] = {(): [(folder, True)]}
    for segment in parse(line):
        shell, words = segment.subshells, segment.words
        trail = next(visited[shell[:n]] for n in range(len(shell), -1, -1) if shell[:n] in visited)
        folder, is_known = trail[-1]
        commands = list(unwrapped(words, [*exported, *segment.env]))
        piped_from = previous if segment.operator == "|" else ""
        yield _Step(segment, commands, folder, is_known, piped_from)
        previous = segment.program
        if previous == "export":
            exported += words[1:]
        elif "activate" in map(basename, words[1:2]) or words[:2] == ("nvm", "use"):
            exported.append("PATH=")
        elif previous == "popd" or words == ("cd", "-"):
            visited[shell] = trail[:-1] or [(_NOWHERE, False)]
        elif previous in ("cd", "pushd"):
            target = words[-1] if words[1:] else "~"
            folder, is_plain = _moved(folder, target)
            visited[shell] = [*trail, (folder, is_plain and (is_known or target[:1] == "/"))]


def _moved(folder: str, target: str) -> tuple[str, bool]:
    """Where `cd` leads, and whether that is known."""
    if re.search(r"[$`]", target):
        return folder if _IN_THE_PROJECT.search(target) else _NOWHERE, False
    return resolve(target, folder), True


def _whole_words(text: str) -> list[str]:
    return [word for word in split(text) if ANY not in word]


def _may_have_flag(command: Command, flag: str) -> bool:
    """`run` or `-r` may be `--run`, and `-xv` or `--yes` may have `-x` or `-y`."""
    name, given = flag.lstrip("-"), [each.partition("=")[0] for each in command.flags]
    if "=" in flag or flag in spellings(basename(command.program), command.operands).values():
        return False
    if len(name) > 1:
        return command.operands[:1] == [name] or f"-{name[0]}" in given
    return any(each[2] == name if each[1] == "-" else name in each for each in given)


def _has_flag(command: Command, flag: str) -> bool:
    name, has_value, value = flag.partition("=")
    for given in command.flags:
        given_name, is_joined, joined = given.partition("=")
        given_value = joined if is_joined else command.values.get(given)
        takes_the_rest = basename(command.program) in JOINS_FLAGS and given[1:].isalpha()
        if not has_value and (given_name == name or (takes_the_rest and given[:2] == name)):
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
