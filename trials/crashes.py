#!/usr/bin/env python3
"""`kill -9` at random points between a verdict and its card's last edit, then a restart.

    .venv/bin/python trials/crashes.py [--points 200] [--seed 1]

A real `signkeeper run` talks to the Bot API fake on loopback, in a temporary folder. Each is forked
from a process that has done the imports, so it restarts sooner than a service would. The seed
decides the verdicts and when to kill; the report says where each kill landed. It needs Linux.
"""

import argparse
import multiprocessing
import os
import random
import re
import signal
import sqlite3
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from scratch import scratch_environment

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from signkeeper.bot.cli import main as signkeeper
from tests.support.git import git
from tests.support.running import failed_wrapper, work, write_config
from tests.support.telegram import TOKEN, FakeTelegram, Sent

PROCESSES = multiprocessing.get_context("forkserver")
PRELOADED_MODULES = ["signkeeper.bot.cli.run", "signkeeper.bot.telegram.loops", "httpcore"]
STAGES = (
    "before the verdict was stored",
    "before the write",
    "before the commit",
    "before the card's last edit",
)
ORIGINAL = b"# App\n\nKeep changes small.\n"
PROJECTS = 8  # on each machine
GIT_KILLED_SHARE = 0.15
BLOCKING_LOCKS = ("index.lock", "HEAD.lock", "main.lock")
TIMEOUT_SECONDS = 60


class TrialFailed(Exception):
    pass


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise TrialFailed(f"{what}: {found!r}, not {wanted!r}")


def wait_for(what: str, condition: Callable[[], object], every: float = 0.02) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TrialFailed(f"gave up waiting for {what}")
        time.sleep(every)


def run_daemon(environment: dict[str, str], log: Path) -> None:
    os.environ.clear()
    os.environ.update(environment)
    with log.open("a") as file:
        os.dup2(file.fileno(), sys.stderr.fileno())
    signkeeper(["run"])


def children_of(parent: int) -> list[int]:
    children = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"\nPPid:\t{parent}\n" in (process / "status").read_text():
                children.append(int(process.name))
    return children


class Project:
    """Some have no CLAUDE.md yet, and some a hook. All have staged work that must stay staged."""

    def __init__(self, root: Path, rng: random.Random) -> None:
        self.root, self.file = root, root / "CLAUDE.md"
        self.original = ORIGINAL if rng.random() < 0.7 else None
        root.mkdir()
        if self.original:
            self.file.write_bytes(self.original)
        git(root, "init", "-qb", "main")
        git(root, "add", ".")
        # With the same first commit, they would be clones of one project.
        git(root, "commit", "--allow-empty", "-qm", f"Start {root.name}")
        (root / "staged.txt").write_text("Not ours.\n")
        git(root, "add", ".")
        if rng.random() < 0.5:
            hook = root / ".git" / "hooks" / "pre-commit"
            hook.write_text("#!/bin/sh\nsleep 0.05\n")
            hook.chmod(0o755)
        work(root, failed_wrapper(), sessions=3)

    def text(self) -> bytes | None:
        with suppress(FileNotFoundError):
            return self.file.read_bytes()
        return None

    def tip(self) -> str:
        return (self.root / ".git" / "refs" / "heads" / "main").read_text().strip()

    def locks(self) -> list[Path]:
        return list((self.root / ".git").rglob("*.lock"))

    def check(self, *, undone: bool) -> None:
        if undone:
            expect("the file", self.text(), self.original)
        else:
            expect("signs", self.file.read_bytes().count(b"<!-- sign:"), 1)
        expect("commits", int(git(self.root, "rev-list", "--count", "HEAD")) - 1, 1 + undone)
        expect("git status", git(self.root, "status", "--short", "--ignored"), "A  staged.txt")
        expect("locks", self.locks(), [])


class Machine:
    def __init__(self, folder: Path, rng: random.Random) -> None:
        os.environ.clear()
        os.environ.update(scratch_environment(folder))
        self.projects = [Project(folder / f"app{n}", rng) for n in range(PROJECTS)]
        self.database = folder / "SIGNKEEPER_HOME" / "signkeeper.db"
        self.log, self.telegram = folder / "daemon.log", FakeTelegram()
        settings = self.telegram.config(cards_per_day=PROJECTS)
        write_config(telegram=settings, schedule={"scan_seconds": 2})
        self.start()

    def start(self) -> None:
        self.daemon = PROCESSES.Process(target=run_daemon, args=(dict(os.environ), self.log))
        self.daemon.start()

    def kill(self, *, git_too: bool) -> bool:
        """Whether a git process was killed as well."""
        killed = False
        if git_too:
            os.kill(self.daemon.pid, signal.SIGSTOP)
            for child in children_of(self.daemon.pid):
                with suppress(ProcessLookupError):
                    os.killpg(child, signal.SIGKILL)
                    killed = True
        self.daemon.kill()
        return killed

    def close(self) -> None:
        self.daemon.terminate()
        self.daemon.join()
        self.telegram.close()

    def query(self, sql: str, *values: object) -> object:
        with closing(sqlite3.connect(f"file:{self.database}?mode=ro", uri=True)) as db:
            return db.execute(sql, values).fetchone()[0]

    def cards(self, project: Project) -> list[Sent]:
        place = f"\n{project.root.name} · "
        return [message for message in self.telegram.messages if place in message.text]


class VerdictRun:
    """One approval or undo, with a test for each of the STAGES that it goes through."""

    def __init__(self, machine: Machine, project: Project, verb: str, *, typed: bool) -> None:
        self.machine, self.project, self.verb, self.typed = machine, project, verb, typed
        self.card = machine.cards(project)[0]
        text, tip = project.text(), project.tip()
        before = self._status()
        self.stages_passed: list[Callable[[], bool]] = [
            lambda: self._status() != before,
            lambda: project.text() != text,
            lambda: project.tip() != tip,
            lambda: project.tip() != tip and self._shows_commit(self.card),
        ]

    def _status(self) -> object:
        return self.machine.query("SELECT status FROM proposals WHERE id = ?", self.card.number)

    def _shows_commit(self, card: Sent) -> bool:
        return f"committed on main as {self.project.tip()[:7]}" in card.text

    def give(self) -> None:
        if self.typed:
            self.machine.telegram.type(f"/{self.verb} {self.card.number}")
        else:
            self.machine.telegram.tap(self.card, self.verb.title())

    def time_stages(self) -> list[float]:
        self.give()
        durations = []
        for stage, passed in zip(STAGES, self.stages_passed, strict=True):
            start = time.monotonic()
            wait_for(stage, passed, every=0.001)
            durations.append(time.monotonic() - start)
        return durations

    def stage(self) -> str | None:
        return next(
            (s for s, passed in zip(STAGES, self.stages_passed, strict=True) if not passed()), None
        )

    def delete_locks_named_on_card(self) -> None:
        """Delete the locks that a killed git left, knowing only what the card says."""
        locks = self.project.locks()
        wait_for(
            f"the cure for {locks}",
            lambda: "if no git command is running, delete" in self.card.text,
        )
        expect("git's locks", self.project.locks(), locks)
        for name in re.findall(r"/\S+\.lock", self.card.text):
            Path(name).unlink()

    def check(self) -> None:
        machine, undone = self.machine, self.verb == "undo"
        wait_for("the card", self.stages_passed[-1])
        wait_for("the update to be confirmed", lambda: not machine.telegram.updates)
        wait_for("the last copy", lambda: self._shows_commit(machine.cards(self.project)[-1]))
        expect("the status", self._status(), "retired" if undone else "applied")
        expect(
            "pending work",
            machine.query("SELECT count(*) FROM proposals WHERE pending_work != ''"),
            0,
        )
        self.project.check(undone=undone)


def crash(
    verdict: VerdictRun, durations: list[float], rng: random.Random, tally: Counter[str]
) -> None:
    """Each stage is aimed at equally often, however short it is."""
    machine, project = verdict.machine, verdict.project
    git_too, stage, share = rng.random() < GIT_KILLED_SHARE, rng.randrange(4), rng.random()
    verdict.give()
    if git_too:
        lock = project.root / ".git" / "index.lock"
        wait_for("git", lambda: lock.exists() or verdict.stages_passed[2](), every=0.0005)
        time.sleep(share * 0.01)
    else:
        if stage:
            wait_for(STAGES[stage - 1], verdict.stages_passed[stage - 1], every=0.001)
        time.sleep(share * durations[stage])
    git_killed = machine.kill(git_too=git_too)
    killed_at = verdict.stage()
    machine.daemon.join()
    time.sleep(0.1 * git_killed)
    left = project.locks() if git_killed else []
    machine.start()
    if killed_at:
        tally.update(
            ["points", killed_at, f"{'typed' if verdict.typed else 'tapped'} {verdict.verb}"]
        )
        tally["git killed too"] += git_killed
    else:
        tally["too late, so not among the points"] += 1
    if any(lock.name in BLOCKING_LOCKS for lock in left):
        tally["git left a lock, and the card gave the cure"] += 1
        verdict.delete_locks_named_on_card()
    else:
        for lock in left:
            tally[f"git left {re.sub(r'[0-9]+', 'N', lock.name)}, which stops no commit"] += 1
            lock.unlink()
    verdict.check()


def try_machine(machine: Machine, points: int, rng: random.Random, tally: Counter[str]) -> None:
    wait_for("the cards", lambda: len(machine.telegram.cards) == PROJECTS)
    wait_for("their records", lambda: machine.query("SELECT count(*) FROM cards") == PROJECTS)
    timed_project, *others = machine.projects
    durations = VerdictRun(machine, timed_project, "approve", typed=False).time_stages()
    for project in others:
        for verb in ("approve", "undo"):
            if tally["points"] < points:
                verdict = VerdictRun(machine, project, verb, typed=rng.random() < 0.4)
                crash(verdict, durations, rng, tally)
    expect("the database", machine.query("PRAGMA integrity_check"), "ok")
    log = machine.log.read_text()
    expect("the token or a traceback in the log", TOKEN in log or "Traceback" in log, False)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--points", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    PROCESSES.set_forkserver_preload([*PRELOADED_MODULES, "tests.support.running"])
    rng, tally = random.Random(options.seed), Counter[str]()
    while tally["points"] < options.points:
        with tempfile.TemporaryDirectory(prefix="crashes-") as folder:
            with closing(Machine(Path(folder), rng)) as machine:
                try:
                    try_machine(machine, options.points, rng, tally)
                except TrialFailed as error:
                    print(f"FAILED at point {tally['points']}: {error}")
                    print(*(message.text for message in machine.telegram.messages), sep="\n\n")
                    print(machine.log.read_text())
                    return 1
            print(f"{tally['points']} points", flush=True)
    for name in dict.fromkeys([*STAGES, *sorted(tally)]):
        print(f"{tally[name]:5} {name}")
    print("Each ended with one sign, one commit, a clean checkout and a settled card.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
