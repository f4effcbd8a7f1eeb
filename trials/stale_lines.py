"""Make lines stale in real repositories, by renames and deletions, and count those that are found.

    trials/stale_lines.py [--lines 50] [--seed 1] REPOSITORY...

Each repository is cloned into a scratch folder, and is not changed. The lines are chosen without
the audit's own parser: a line qualifies if it spells out a tracked file or folder (a file's bare
name will do, if only one file has it), or runs a script of package.json, the Makefile or mise.toml.
The repositories take turns, and so do renames and deletions. It fails below nine in ten.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import cycle
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from scratch import scratch_environment

INSTRUCTION_FILES = ("CLAUDE.md", "AGENTS.md", "GEMINI.md")
TEST_DATA = re.compile(r"fixture|example|template|testdata")
WORD = re.compile(r"(?<![\w./<>{}*$~@-])(?:\./)?([\w.][\w./-]*[\w/])(?![\w/<{*\[-])")
# For each file of tasks: how a line runs one, and how the file defines it.
TASKS = {
    "package.json": (r"\b(?:npm run|(?:pnpm|yarn|bun)(?: run)?) ([\w:-]+)", r'(?<="){}(?=": ")'),
    "Makefile": (r"(?:^|`)make ([\w-]+)", r"(?m)^{}(?=:)"),
    "mise.toml": (r"\bmise run ([\w:-]+)", r'(?m)(?<=^\[tasks\.")(?:{0})(?=")'),
}


class Named(NamedTuple):
    file: str
    line: int
    text: str
    name: str  # a path, or a task
    defined_in: str = ""  # for a task


class Clone:
    def __init__(self, source: Path, folder: Path, environment: dict[str, str]) -> None:
        self.root, self._environment = folder / source.name, environment
        subprocess.run(["git", "clone", "-q", source, self.root], env=environment, check=True)
        self.files = self.run("git", "ls-files", "-z").split("\0")[:-1]
        self.changed: list[tuple[Named, str]] = []  # each with its new name, or ""

    def run(self, *words: str) -> str:
        options = {"cwd": self.root, "env": self._environment, "text": True}
        return subprocess.run(words, check=True, stdout=subprocess.PIPE, **options).stdout

    def stale(self) -> dict[tuple[str, int], dict]:
        answer = json.loads(self.run(sys.executable, "-m", "signkeeper.bot.cli", "audit", "--json"))
        return {(f["file"], f["line"]): f for f in answer["findings"] if f["kind"] == "stale"}

    def candidates(self) -> list[Named]:
        folders = {str(above) for file in self.files for above in PurePosixPath(file).parents}
        names = Counter(PurePosixPath(file).name for file in self.files)
        unique = {n: f for f in self.files if names[n := PurePosixPath(f).name] == 1 and "." in n}
        own = [f for f in self.files if PurePosixPath(f).name in INSTRUCTION_FILES]
        paths = (set(self.files) | folders) - {*TASKS, "."}
        paths = {p for p in paths if not any(f"{file}/".startswith(f"{p}/") for file in own)}
        found = []
        for file in own:
            if TEST_DATA.search(file) or (self.root / file).is_symlink():
                continue
            for number, text in enumerate((self.root / file).read_text().split("\n"), 1):
                for word in WORD.findall(text):
                    path = word.rstrip("/") if "/" in word else unique.get(word, "")
                    found += [Named(file, number, text, path)] * (path in paths)
                for tasks, (command, _) in TASKS.items():
                    for name in re.findall(command, text):
                        if self._definition(tasks, name) and names[tasks] == 1:
                            found.append(Named(file, number, text, name, tasks))
        return found

    def spoil(self, named: Named, *, rename: bool) -> bool:
        """False if an earlier change has touched this line or this name."""
        for earlier, _ in self.changed:
            shorter, longer = sorted([f"{named.name}/", f"{earlier.name}/"], key=len)
            if named[:2] == earlier[:2] or longer.startswith(shorter):
                return False
        path = PurePosixPath(named.name)
        new = str(path.with_stem(f"{path.stem}-renamed")) if rename else ""
        if named.defined_in:
            self._change_task(named, new)
        else:
            self.run("git", *(("mv", named.name, new) if new else ("rm", "-rq", named.name)))
        self.run("git", "commit", "-qam", f"Change {named.name}")
        self.changed.append((named, new))
        return True

    def _definition(self, tasks: str, name: str) -> re.Match[str] | None:
        text = (self.root / tasks).read_text() if tasks in self.files else ""
        return re.search(TASKS[tasks][1].format(re.escape(name)), text)

    def _change_task(self, named: Named, new: str) -> None:
        file, found = self.root / named.defined_in, self._definition(named.defined_in, named.name)
        text = file.read_text()
        if new:
            text = text[: found.start()] + new + text[found.end() :]
        elif file.suffix == ".json":
            package = json.loads(text)
            package["scripts"].pop(named.name, None)
            text = json.dumps(package, indent=2)
        else:  # The definition goes, up to the start of the next.
            rest = re.sub(r"\A.*\n(?:(?![\w-]+:|\[).*\n)*", "", text[found.start() :])
            text = text[: text.rfind("\n", 0, found.start()) + 1] + rest
        file.write_text(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("repositories", nargs="+", type=lambda name: Path(name).resolve())
    parser.add_argument("--lines", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as scratch:
        environment = scratch_environment(Path(scratch, "machine"))
        environment["PYTHONPATH"] = str(Path(__file__).resolve().parents[1] / ".typecheck")
        clones = [Clone(source, Path(scratch), environment) for source in options.repositories]
        waiting = {}
        for clone in clones:
            stale_already = clone.stale()
            waiting[clone] = [each for each in clone.candidates() if each[:2] not in stale_already]
            chance.shuffle(waiting[clone])
        made = 0
        for clone in cycle(clones):
            if made == options.lines or not any(waiting.values()):
                break
            while waiting[clone]:
                if clone.spoil(waiting[clone].pop(), rename=made % 2 == 0):
                    made += 1
                    break
        return report(clones, made)


def report(clones: list[Clone], made: int) -> int:
    found = renamed = corrected = 0
    for clone in clones:
        stale = clone.stale()
        for named, new in clone.changed:
            finding = stale.get(named[:2])
            found += bool(finding)
            renamed += bool(new)
            corrected += bool(new and finding and PurePosixPath(new).name in (finding["fix"] or ""))
            if not finding:
                where = f"{clone.root.name}/{named.file}:{named.line}"
                print(f"Missed {named.name} in {where}: {named.text.strip()[:200]}")
    print(
        f"Found {found} of {made} stale lines. Offered the new name for {corrected} of {renamed}."
    )
    return 0 if made and 10 * found >= 9 * made else 1


if __name__ == "__main__":
    sys.exit(main())
