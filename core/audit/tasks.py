"""The scripts and targets that a project defines: for npm and its kin, make, just, mise and Task.

A name counts as defined if any file of its kind has it, since a line seldom says in which folder
its command is run.
"""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..agents.loading import read_or_empty
from ..instructions import git
from ..text.command import word_set
from .tree import Tree

_NAME = re.compile(r"[A-Za-z_][\w:.-]*(?<![:.-])")
_MOST_FILES = 500
_MOST_COMMITS = 5  # looked at for one name
_TAKES_A_VALUE = word_set("--filter -F --cwd --prefix -C --dir -w --workspace -f --file -j -d")
# With these the name is not looked up in the project, or need not be there.
_LOOKS_ELSEWHERE = word_set("--if-present -g --global --help --version")
# The package managers' own commands, which hide a script of the same name or need none.
_BUILT_IN = word_set(
    "add audit bin cache ci config create dedupe deploy dlx env exec fetch global help i import"
    " info init install link list login ls outdated pack patch pm prune publish rebuild remove rm"
    " setup store unlink up update upgrade version why workspace workspaces x"
)


class Definitions(NamedTuple):
    bodies: dict[str, str]  # by name
    is_complete: bool = True  # false if it includes other files, or makes names up


@dataclass(frozen=True)
class Runner:
    noun: str
    files: re.Pattern[str]
    read: Callable[[str], Definitions]
    shown_as: str  # its file, in a sentence


class Task(NamedTuple):
    runner: Runner
    name: str
    is_explicit: bool  # false if the name could also be a program, as in `pnpm vitest`


class Gone(NamedTuple):
    commit: str = ""  # that removed it
    new_name: str = ""
    was_there: bool = False


def _package_scripts(text: str) -> Definitions:
    scripts = json.loads(text).get("scripts") or {}
    return Definitions({name: str(body) for name, body in scripts.items()})


def _make_targets(text: str) -> Definitions:
    rules = re.findall(r"(?m)^([^\s#:=][^#:=\n]*?) *::?(?![:=])(.*(?:\n\t.*)*)", text)
    bodies = {name: body for names, body in rules for name in names.split()}
    makes_names_up = any(re.match(r"%$|[\w-]+%|%[\w-]|.*\$[({]|\.DEFAULT$", n) for n in bodies)
    includes = re.search(r"(?m)^[-s]?include |\$\(eval ", text)
    return Definitions(bodies, not (makes_names_up or includes))


def _just_recipes(text: str) -> Definitions:
    recipes = re.findall(r"(?m)^@?([\w-]+)(?: [^\n]*?)?:(?!=)(.*(?:\n[ \t]+.*)*)", text)
    aliases = re.findall(r"(?m)^alias ([\w-]+) *:= *(.*)", text)
    includes = re.search(r"(?m)^(?:import|mod|set fallback)\b", text)
    return Definitions(dict([*recipes, *aliases]), not includes)


def _mise_tasks(text: str) -> Definitions:
    table = tomllib.loads(text)
    return Definitions(_with_aliases(table.get("tasks", {}), "alias"), "task_config" not in table)


def _taskfile_tasks(text: str) -> Definitions:
    import yaml  # slow to import

    try:
        table = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError from error
    return Definitions(_with_aliases(table.get("tasks", {}), "aliases"), "includes" not in table)


def _with_aliases(tasks: dict[str, Any], key: str) -> dict[str, str]:
    bodies: dict[str, str] = {}
    for name, task in tasks.items():
        aliases = task.get(key, []) if isinstance(task, dict) else []
        names = [name, *([aliases] if isinstance(aliases, str) else aliases)]
        bodies |= dict.fromkeys(names, str(task))
    return bodies


NPM = Runner("script", re.compile(r"package\.json"), _package_scripts, "package.json")
MAKE = Runner("target", re.compile(r"(?:GNUm|[Mm])akefile|.*\.mk"), _make_targets, "Makefile")
JUST = Runner("recipe", re.compile(r"\.?[Jj]ustfile|.*\.just"), _just_recipes, "justfile")
MISE = Runner("task", re.compile(r"\.?mise(?:\.\w+)*\.toml"), _mise_tasks, "mise.toml")
TASK = Runner("task", re.compile(r"[Tt]askfile(?:\.dist)?\.ya?ml"), _taskfile_tasks, "Taskfile")
_RUNNERS = dict.fromkeys(("npm", "pnpm", "yarn", "bun"), NPM)
_RUNNERS |= {"make": MAKE, "just": JUST, "mise": MISE, "task": TASK}


def task_in(words: Sequence[str]) -> Task | None:
    """The script or target that a command runs."""
    program, rest = words[0], list(words[1:])
    if not (runner := _RUNNERS.get(program)) or not _LOOKS_ELSEWHERE.isdisjoint(rest):
        return None
    operands = []
    while rest and (word := rest.pop(0)) != "--":
        if word in _TAKES_A_VALUE and (word != "-w" or program == "npm"):
            del rest[:1]
        elif not word.startswith("-") and "=" not in word:
            operands.append(word)
    says_run = runner in (NPM, MISE) and operands[:1] in (["run"], ["run-script"], ["r"])
    name = next(iter(operands[says_run:]), "")
    if not _NAME.fullmatch(name) or name.isupper() or "." in name:
        return None
    if runner not in (NPM, MISE) or (says_run and program in ("npm", "pnpm", "mise")):
        return Task(runner, name, True)
    is_own_command = name in _BUILT_IN or (program == "bun" and name in ("test", "build"))
    if not says_run and (is_own_command or (program == "npm" and name not in ("test", "start"))):
        return None
    return Task(runner, name, ":" in name or name in ("test", "build", "lint", "dev", "typecheck"))


class Tasks:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._defined: dict[Runner, Definitions] = {}

    def gone(self, task: Task) -> Gone | None:
        """None if the task is there, or may be."""
        runner, name = task.runner, task.name
        defined = self._definitions(runner)
        if name in defined.bodies or (runner is MISE and self._is_a_file_task(name)):
            return None
        if any(map(self._tree.cannot_see, self._files(runner))):
            return None
        # A name that has left one file may have moved to a file which that one includes.
        if gone := self._removal(task):
            return gone if defined.is_complete or not self._is_mentioned(name) else None
        if runner is MAKE and self._tree.now.stems.ending_in(name):  # make has rules of its own.
            return None
        return Gone() if task.is_explicit and defined.is_complete and defined.bodies else None

    def _files(self, runner: Runner) -> list[str]:
        paths = self._tree.now.files | self._tree.before.files
        return sorted(p for p in paths if runner.files.fullmatch(posixpath.basename(p)))

    def _definitions(self, runner: Runner) -> Definitions:
        if runner not in self._defined:
            files = [file for file in self._files(runner) if file in self._tree.now]
            texts = (read_or_empty(self._tree.root / file) for file in files[:_MOST_FILES])
            found = [_read(runner, text) for text in texts]
            bodies = {name: body for each in found for name, body in each.bodies.items()}
            is_complete = len(files) <= _MOST_FILES and all(each.is_complete for each in found)
            # mise can keep tasks in files of their own, in another format.
            is_complete &= not (runner is MISE and self._tree.now.ending_in("tasks.toml"))
            self._defined[runner] = Definitions(bodies, is_complete)
        return self._defined[runner]

    def _is_a_file_task(self, name: str) -> bool:
        """mise also runs the files of a folder such as `mise-tasks/`."""
        found = self._tree.now.stems.ending_in(name.replace(":", "/"))
        alias = rf"MISE.*alias(es)? *=.*[\"']{re.escape(name)}[\"']"
        is_named = any("tasks/" in path for path in found)
        return is_named or self._tree.git("grep", "-qIiE", "-e", alias, "--", "*tasks/*").ok

    def _is_mentioned(self, name: str) -> bool:
        pattern = rf"^\W*(tasks\.)?\W?{re.escape(name)}\W? *[]:=]"
        return self._tree.git("grep", "-qIE", "-e", pattern, "--", ":!*.md").ok

    def _removal(self, task: Task) -> Gone | None:
        tree, files = self._tree, self._files(task.runner)[:_MOST_FILES]
        if not files:
            return None
        paths = ("--", *map(git.literal, files))
        search = ("log", "--no-show-signature", "--format=%h", f"-{_MOST_COMMITS}")
        # The whole name, or a rename of `migrate` to `db-migrate` would change no count.
        whole = f"-S(^|[^[:alnum:]_:-]){task.name}($|[^[:alnum:]_:-]|:$|:[^[:alnum:]])"
        for commit in ("", *tree.git(*search, "--pickaxe-regex", whole, *paths).text.split()):
            between = (f"{commit}^", commit) if commit else ("HEAD",)
            for file in tree.git("diff", "-z", "--name-only", *between, *paths).names:
                was = git.stored_text(tree.root, between[0], file)
                became = git.stored_text(tree.root, commit, file) if commit else None
                now = became if commit else read_or_empty(tree.root / file)
                old, new = _read(task.runner, was or "").bodies, _read(task.runner, now or "")
                if task.name in old and task.name not in new.bodies and (new.bodies or not now):
                    body, defined = old[task.name], self._definitions(task.runner).bodies
                    same = [n for n in new.bodies if n not in old and new.bodies[n] == body]
                    is_renamed = len(same) == 1 and same[0] in defined
                    return Gone(commit, same[0] if is_renamed else "", was_there=True)
        return None


def _read(runner: Runner, text: str) -> Definitions:
    """A file that cannot be understood may define anything."""
    try:
        return runner.read(text.replace("\r\n", "\n")) if text.strip() else Definitions({})
    except (ValueError, AttributeError, TypeError, RecursionError):
        return Definitions({}, is_complete=False)
