"""Fuzz the shell parser, the Markdown editor and the readers, under a cap on memory and time.

    trials/fuzz.py                       every target, for a minute each
    trials/fuzz.py readers --seconds 600 --seed 5000
    trials/fuzz.py shell --seed 17 --seconds 0      that one case again

Cases run in one child process at a time, so a crash in native code is reported with its seed.
"""

import argparse
import faulthandler
import os
import resource
import shutil
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from scratch import scratch_environment

from tests.support.fuzz import TARGETS

MOST_BYTES = 1500 << 20  # of address space, which threads reserve freely
MOST_RESIDENT_KB = 300 << 10
CPU_SECONDS = 5  # for one case


def run_cases(target: str, size: int, seed: int, deadline: float, progress: int) -> None:
    """In the child. It writes each seed to `progress` before trying it, and ends at a failure."""
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    faulthandler.enable()
    faulthandler.register(signal.SIGPROF, chain=True)
    while True:
        os.pwrite(progress, b"%20d" % seed, 0)
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        signal.alarm(20 * CPU_SECONDS)
        began = time.process_time()
        TARGETS[target](Random(seed), size)
        if (took := time.process_time() - began) > CPU_SECONDS / 5:
            print(f"slow: {target} --seed {seed}, {took:.1f} s", flush=True)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        peak //= 1024 if sys.platform == "darwin" else 1
        assert peak < MOST_RESIDENT_KB, f"it took {peak >> 10} MB"
        if target == "readers":
            for folder in Path(os.environ["HOME"]).parent.glob("*"):
                for written in folder.iterdir() if folder.name != "PATH" else ():
                    shutil.rmtree(written, ignore_errors=True)
        if time.monotonic() > deadline:
            return
        seed += 1


def fuzz(target: str, size: int, first: int, seconds: float) -> list[int]:
    """Returns the seeds that failed."""
    seed, failed, deadline = first, [], time.monotonic() + seconds
    with tempfile.TemporaryFile() as progress:
        while seed == first or time.monotonic() < deadline:
            if not (child := os.fork()):
                try:
                    run_cases(target, size, seed, deadline, progress.fileno())
                    os._exit(0)
                except BaseException:
                    print(traceback.format_exc(-5)[-1500:], flush=True)
                    os._exit(1)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            seed = int(os.pread(progress.fileno(), 20, 0))
            if status:
                how = signal.Signals(-status).name if status < 0 else "an exception"
                print(f"FAILED: {target} --seed {seed}, by {how}", flush=True)
                failed.append(seed)
            seed += 1
    print(f"{target}: {seed - first} cases, {len(failed)} failed", flush=True)
    return failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", nargs="?", choices=TARGETS)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--size", type=int, default=20_000, help="of a repeated piece")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        environment = scratch_environment(Path(folder))
        os.environ.clear()
        os.environ.update(environment)
        targets = [options.target] if options.target else TARGETS
        failed = [fuzz(target, options.size, options.seed, options.seconds) for target in targets]
    sys.exit(any(failed))


if __name__ == "__main__":
    main()
