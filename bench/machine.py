"""A scratch machine to run signkeeper on, and the timing of one command there."""

import os
import resource
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

SIGNKEEPER = (sys.executable, "-m", "signkeeper.bot.cli")
SAMPLE_SECONDS = 0.005

Command = Sequence[str | Path]


class Timing(NamedTuple):
    wall: float
    cpu: float  # of all its processes


class Memory(NamedTuple):
    """Peaks, in MB."""

    largest: float  # the resident size of its largest process
    shared: float  # all its processes, with a page that they share counted once (PSS)
    summed: float  # the same, with such a page counted in each


class Machine:
    """Nothing that runs here sees the user's agents, config or bot."""

    def __init__(self, folder: Path, agents: Path | None = None) -> None:
        self.folder, self.state = folder, folder / "state"
        self.state.mkdir(parents=True)
        self.input = folder / "input"  # what every command reads
        self.input.touch()
        self._environment = {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
            "HOME": str(folder),
            "SIGNKEEPER_HOME": str(self.state),
            "CLAUDE_CONFIG_DIR": str(agents or folder),
            "CODEX_HOME": str(folder),
            "GEMINI_CLI_HOME": str(folder),
        }

    @contextmanager
    def running(self, command: Command) -> Iterator[subprocess.Popen[bytes]]:
        with (
            self.input.open("rb") as given,
            (self.folder / "output").open("wb") as output,
            subprocess.Popen(
                command,
                env=self._environment,
                cwd=self.folder,
                stdin=given,
                stdout=output,
                stderr=output,
            ) as process,
        ):
            try:
                yield process
                if process.poll():
                    sys.exit(f"{command} failed:\n{self.output}")
            finally:
                process.terminate()

    @property
    def output(self) -> str:
        """What the latest command has printed."""
        return (self.folder / "output").read_text()

    def time(self, command: Command) -> Timing:
        cpu, start = _cpu_of_children(), time.perf_counter()
        with self.running(command) as process:
            process.wait()
        return Timing(time.perf_counter() - start, _cpu_of_children() - cpu)

    def memory(self, command: Command) -> Memory:
        """In a run of its own, since the sampling slows it."""
        samples = []
        with self.running(command) as process:
            while process.poll() is None:
                with suppress(OSError):  # a process has just ended
                    samples.append(_memory(process.pid))
                time.sleep(SAMPLE_SECONDS)
        return Memory(*map(max, zip(*samples, strict=True)))


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _memory(parent: int) -> Memory:
    family = [str(parent), *Path(f"/proc/{parent}/task/{parent}/children").read_text().split()]
    return Memory(
        largest=max(_megabytes(pid, "status", "VmHWM:") for pid in family),
        shared=sum(_megabytes(pid, "smaps_rollup", "Pss:") for pid in family),
        summed=sum(_megabytes(pid, "status", "VmRSS:") for pid in family),
    )


def _megabytes(pid: str, file: str, field: str) -> float:
    lines = Path("/proc", pid, file).read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e6
