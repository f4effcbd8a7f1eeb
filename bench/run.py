"""Measure signkeeper on a folder of transcripts. It needs Linux, and room for ten copies."""

import argparse
import asyncio
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import NamedTuple

import inputs
import replies
from machine import SIGNKEEPER, Command, Machine, Timing

from signkeeper.core.agents.sessions import find_transcripts

EXTRACT, STATUS = (*SIGNKEEPER, "extract"), (*SIGNKEEPER, "status")
COPIES = 10
LESSONS = 10_000
GUARDS = 20
BARE_JSON = """
import json, sys
for name in sys.argv[1:]:
    with open(name, encoding="utf-8", errors="replace") as file:
        for line in file:
            try:
                json.loads(line)
            except ValueError:
                pass
"""
LIST_OPENED = """
import sys
from signkeeper.bot.cli import main
sys.addaudithook(lambda event, details: event == "open" and print(details[0]))
main(["extract"])
"""


class Row(NamedTuple):
    work: str
    value: float
    unit: str
    limit: float | None = None
    detail: str = ""

    @property
    def missed(self) -> bool:
        return self.limit is not None and self.value > self.limit

    def __str__(self) -> str:
        value = f"{self.value:.{2 if self.unit in ('×', ' s') else 0}f}{self.unit}"
        limit = "" if self.limit is None else f"{self.limit:g}{self.unit}"
        return f"| {self.work} | {value}{' MISSED' * self.missed} | {limit} | {self.detail} |"


@dataclass
class Bench:
    folder: Path
    files: list[Path]
    scratch: Path
    rounds: int

    def machine(self, agents: Path | None = None) -> Machine:
        return Machine(Path(tempfile.mkdtemp(dir=self.scratch)), agents)

    @cached_property
    def agents(self) -> Path:
        """A scan skips a session whose folder is not on this machine, so it gets moved copies."""
        root = inputs.repository(self.scratch / "project")
        inputs.relocate(self.files, self.scratch / "agents" / "projects", root)
        return self.scratch / "agents"

    def time_alternately(self, *commands: Command) -> list[Timing]:
        """Each command's median. Alternating spreads changes in the machine's load evenly."""
        machine = self.machine()
        return self.medians(lambda _: [machine.time(command) for command in commands])

    def medians(self, one_round: Callable[[int], Sequence[Timing]]) -> list[Timing]:
        return list(map(_median, zip(*map(one_round, range(self.rounds)), strict=True)))


def first(bench: Bench) -> Iterator[Row]:
    bare = [sys.executable, "-c", BARE_JSON, *find_transcripts(bench.agents)]
    memory = bench.machine(bench.agents).memory(EXTRACT)  # first, to fill the caches
    commands = EXTRACT, bare, _preview(bench.agents)
    ours, base, preview = bench.medians(
        lambda _: [bench.machine(bench.agents).time(command) for command in commands]
    )
    yield _time_row("the first `extract`, against `json.loads`", ours, base, 1)
    yield _time_row("the same, against `preview`", ours, preview)
    yield Row("its peak memory: the largest process", memory.largest, " MB", 200)
    yield Row("all its processes, shared pages once", memory.shared, " MB", 200)


def more(bench: Bench) -> Iterator[Row]:
    """The sessions that are added are the folder's latest, which the first scan goes without."""
    machine = bench.machine(bench.agents)
    latest = sorted(find_transcripts(bench.agents), key=inputs.last_day)[-bench.rounds :]
    hidden = [file.rename(file.with_suffix(".later")) for file in latest]
    machine.time(EXTRACT)

    def one_round(number: int) -> list[Timing]:
        hidden[number].rename(latest[number])
        return [machine.time(command) for command in (EXTRACT, STATUS, EXTRACT)]

    ours, status, idle = bench.medians(one_round)
    yield _time_row("one more session, against `status`", ours, status, 1.5)
    yield _time_row("no new session, against `status`", idle, status)
    machine.time([sys.executable, "-c", LIST_OPENED])
    yield Row("transcripts that it opens", machine.output.count(str(bench.agents)), "", 0)


def lessons(bench: Bench) -> Iterator[Row]:
    def with_lessons(count: int) -> Callable[[int], Timing]:
        machine = bench.machine()
        root, folder = inputs.repository(machine.folder / "app"), machine.folder / "projects/app"
        inputs.history(folder, root, count)
        machine.time(EXTRACT)

        def one_more(number: int) -> Timing:
            inputs.session(folder, root, f"more{number}", range(20))
            return machine.time(EXTRACT)

        return one_more

    stores = with_lessons(2000), with_lessons(200)
    many, few = bench.medians(lambda number: [one_more(number) for one_more in stores])
    yield _time_row("one more session, 2,000 lessons against 200", many, few, 2)


def idle(bench: Bench) -> Iterator[Row]:
    machine = bench.machine()
    root = inputs.repository(machine.folder / "app")
    inputs.history(machine.folder / "projects/app", root, 200)
    inputs.git(root, "branch", "without")

    def seconds(new_signs: int) -> float:
        machine.time([sys.executable, Path(__file__).with_name("idle.py"), root, str(new_signs)])
        return float(machine.output)

    none, signs = seconds(0), seconds(200)
    inputs.git(root, "switch", "-q", "without")
    yield _ratio_row("an idle scan, 200 signs against none", signs, none, 5)
    yield _ratio_row("the same on a branch without them", seconds(0), none, 5)


def scale(bench: Bench) -> Iterator[Row]:
    copies = bench.scratch / "copies"
    inputs.multiply(bench.files, copies, COPIES)
    os.sync()
    commands = _preview(copies), _preview(bench.folder)
    large, small = map(bench.machine().memory, commands)
    many, few = bench.time_alternately(*commands)
    shutil.rmtree(copies)
    yield _time_row("ten times the sessions: time", many, few, 11)
    yield _ratio_row("memory, the largest process", large.largest, small.largest, 2, "MB")
    yield _ratio_row("memory, all processes", large.shared, small.shared, 2, "MB")


def knowledge(bench: Bench) -> Iterator[Row]:
    machine = bench.machine()
    root = inputs.repository(machine.folder / "project")
    asyncio.run(inputs.fill_store(machine.state, root, LESSONS))
    busy, idle = replies.knowledge_queries(machine, rounds=4 * bench.rounds)
    yield _latency_row(f"a knowledge query among {LESSONS:,} lessons", idle, 100)
    yield _latency_row("the same from start-up, while all of them are being proposed", busy)


def status(bench: Bench) -> Iterator[Row]:
    scans = (replies.status_during_scan(bench.machine(bench.agents)) for _ in range(bench.rounds))
    if latencies := [
        latency for scan in scans for latency in scan
    ]:  # a short scan ends before the first
        yield _latency_row("`/status` during the first scan", latencies, 100)


def analysis(bench: Bench) -> Iterator[Row]:
    largest = max(find_transcripts(bench.agents), key=lambda file: file.stat().st_size)
    command = [*SIGNKEEPER, "analyze", str(largest), "--json"]
    timing = _median([bench.machine().time(command) for _ in range(bench.rounds)])
    size = f"{largest.stat().st_size / 1e6:.1f} MB"
    yield Row("`analyze` of the largest session", timing.wall, " s", 30, size)


def guard(bench: Bench) -> Iterator[Row]:
    """An editable install slows every start of Python, so measure this with an ordinary one."""
    machine = bench.machine()
    root = inputs.repository(machine.folder / "project")
    rules = [f"Never run `git push --force-{number}`." for number in range(GUARDS - 1)]
    rules.append("Never edit `generated/`.")
    (root / "CLAUDE.md").write_text("".join(f"- {rule}\n" for rule in rules))
    for line in range(1, GUARDS + 1):
        machine.time(["env", "-C", root, *SIGNKEEPER, "enforce", f"CLAUDE.md:{line}"])
    commands = [Path(sys.executable).with_name("signkeeper"), "guard"], [sys.executable, "-c", ""]

    def timed(command: str, rounds: int, *, is_denied: bool) -> list[Timing]:
        event = {"hook_event_name": "PreToolUse", "cwd": str(root), "tool_name": "Bash"}
        machine.input.write_text(json.dumps(event | {"tool_input": {"command": command}}))
        machine.time(commands[0])
        if ('"deny"' in machine.output) != is_denied or (machine.output and not is_denied):
            sys.exit(f"The hook answered `{command}` wrongly: {machine.output}")
        timings = [[machine.time(each) for each in commands] for _ in range(rounds)]
        return [_median(each) for each in zip(*timings, strict=True)]

    ours, bare = timed("git status && git push | tail", 30 * bench.rounds, is_denied=False)
    work = f"`guard`, on a call that none of {GUARDS} guards concerns, against `python -c ''`"
    yield _ratio_row(work, ours.wall * 1000, bare.wall * 1000, 2, "ms")
    yield _ratio_row("the same in processor time", ours.cpu * 1000, bare.cpu * 1000, None, "ms")
    ours, _ = timed("git push --force-0", 3 * bench.rounds, is_denied=True)
    yield Row("a call that is denied", ours.wall * 1000, " ms", detail=f"{ours.cpu:.2f} s of CPU")


def _preview(folder: Path) -> Command:
    return [*SIGNKEEPER, "preview", folder, "--json"]


def _median(timings: Sequence[Timing]) -> Timing:
    return Timing(*map(median, zip(*timings, strict=True)))


def _time_row(work: str, ours: Timing, base: Timing, limit: float | None = None) -> Row:
    row = _ratio_row(work, ours.wall, base.wall, limit)
    return row._replace(detail=f"{row.detail}; of CPU, {ours.cpu:.3g} s against {base.cpu:.3g} s")


def _ratio_row(
    work: str, ours: float, base: float, limit: float | None = None, unit: str = "s"
) -> Row:
    return Row(work, ours / base, "×", limit, f"{ours:.3g} {unit} against {base:.3g} {unit}")


def _latency_row(work: str, latencies: list[float], limit: float | None = None) -> Row:
    detail = f"the slowest of {len(latencies)}; the median is {median(latencies) * 1000:.0f} ms"
    return Row(work, max(latencies) * 1000, " ms", limit, detail)


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    part.__name__: part
    for part in (first, more, lessons, idle, scale, knowledge, status, analysis, guard)
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="one project's transcripts, at any depth")
    parser.add_argument("--rounds", type=int, default=3, help="how often each is timed")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    options = parser.parse_args()
    folder = options.folder.resolve()
    if not folder.is_dir() or not (files := find_transcripts(folder)):
        parser.error(f"{folder} is not a folder of transcripts")
    size = sum(file.stat().st_size for file in files) / 1e6
    print(f"{len(files)} files, {size:.0f} MB; {len(os.sched_getaffinity(0))} cores,", end=" ")
    print(f"load {os.getloadavg()[0]:.1f}; Python {sys.version.split()[0]}\n")
    print("| work | measured | limit | from |\n|---|---|---|---|")
    missed = False
    with tempfile.TemporaryDirectory(prefix="signkeeper-bench-") as scratch:
        bench = Bench(folder, files, Path(scratch).resolve(), max(1, options.rounds))
        for part in options.only:
            for row in PARTS[part](bench):
                print(row, flush=True)
                missed |= row.missed
    return missed


if __name__ == "__main__":
    sys.exit(main())
